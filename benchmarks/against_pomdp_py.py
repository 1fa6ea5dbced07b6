"""Simulations a second of POMCP on RockSample (7, 8), against pomdp-py's POMCP on its own RockSample.

Both sides search a fresh tree from the start of the same field, with the same depth, discount, simulations
and particles, and roll out uniformly over their legal actions. pomdp-py has no end of an episode: after the
exit it steps on, in a state that no longer changes, until the depth is reached. So its simulations can have
more steps, and the ratio of steps a second is given too. It also lets the rover sample empty ground.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import pomdp_py
from pomdp_py.problems.rocksample import rocksample_problem as peer

import mctsplan
from mctsplan_envs import RockSample
from measure import machine, mean_with_interval

_KNOWLEDGE = ("rollout_policy", "prior", "leaf_value")
_EXPLORATION = 20  # Silver and Veness's, for a search that does not rescale its values
_OUR_SEARCHES = 10
"""Ours are short, so a round times several."""

Search = Callable[[int], tuple[float, float]]
"""From a seed to the CPU seconds and the steps of one search."""


def without_knowledge() -> Any:
    """A copy of the class, since a subclass cannot drop a method."""
    dropped = (*_KNOWLEDGE, "__dict__", "__weakref__")
    members = {name: member for name, member in vars(RockSample).items() if name not in dropped}
    return type("PlainRockSample", (), members)()


def ours(model: Any, algorithm: str, options: argparse.Namespace, seed: int) -> tuple[float, float]:
    belief = mctsplan.Belief(model, size=options.particles, seed=seed)
    budget = mctsplan.Budget(simulations=options.simulations)
    planner = mctsplan.Planner(model, algorithm, budget=budget, belief=belief, seed=seed)
    seconds, steps = 0.0, 0
    for _ in range(_OUR_SEARCHES):
        planner.reset()
        started = time.process_time()
        result = planner.plan()
        seconds, steps = seconds + time.process_time() - started, steps + result.steps
        assert result.simulations == result.visits.sum() == options.simulations
    return seconds / _OUR_SEARCHES, steps / _OUR_SEARCHES


def peers_seconds(options: argparse.Namespace, seed: int) -> float:
    random.seed(seed)
    model = RockSample()
    states = [
        peer.State((0, model.size // 2), tuple(peer.RockType.random() for _ in range(model.rocks)))
        for _ in range(options.particles)
    ]
    places = {(x, y): rock for rock, (x, y) in enumerate(model.places.tolist())}
    agent = peer.RockSampleProblem(
        model.size, model.rocks, states[0], places, pomdp_py.Particles(states)
    ).agent
    planner = pomdp_py.POMCP(
        max_depth=options.depth,
        discount_factor=model.discount,
        num_sims=options.simulations,
        planning_time=-1,
        exploration_const=_EXPLORATION,
        rollout_policy=agent.policy_model,
    )
    started = time.process_time()
    planner.plan(agent)
    seconds = time.process_time() - started
    assert planner.last_num_sims == options.simulations
    return seconds


def peers_steps(options: argparse.Namespace) -> int:
    """Counted in a search of its own, since counting takes time."""
    steps, sample = 0, peer.RSTransitionModel.sample

    def counted(*arguments: Any) -> Any:
        nonlocal steps
        steps += 1
        return sample(*arguments)

    with mock.patch.object(peer.RSTransitionModel, "sample", counted):
        peers_seconds(options, 0)
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=8_192, help="a search")
    parser.add_argument("--depth", type=int, default=30)
    parser.add_argument("--particles", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=5, help="at least 2")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error(f"--rounds {options.rounds} gives no interval. Give 2 or more.")
    plain = f"pomcp:depth={options.depth},rollout.habit=false,backup=mean"
    searches: dict[str, Search] = {
        "mctsplan, random rollouts": partial(ours, without_knowledge(), plain, options),
        "mctsplan, its defaults, with preferred actions": partial(ours, RockSample(), "pomcp", options),
    }
    for search in searches.values():
        search(0)
    steps = peers_steps(options)
    searches = {"pomdp-py, random rollouts": lambda seed: (peers_seconds(options, seed), steps), **searches}

    print(machine("pomdp-py"))
    print(f"{options.simulations:,} simulations, {options.particles:,} particles, CPU time")
    print(f"depth {options.depth}, but for the defaults\n")
    print(
        "| search | simulations a second | steps a simulation | ratio of simulations a second "
        "| ratio of steps a second | rounds |\n" + "| --- " * 6 + "|"
    )
    # [search, round, seconds or steps]. Each round has all searches, so that they meet the same machine.
    rounds = [[search(seed) for search in searches.values()] for seed in range(1, options.rounds + 1)]
    runs = np.swapaxes(rounds, 0, 1)
    for title, (seconds, counts) in zip(searches, np.swapaxes(runs, 1, 2), strict=True):
        ratios = runs[0, :, 0] / seconds
        row = [
            title,
            f"{options.simulations / np.median(seconds):,.0f}",
            f"{counts.mean() / options.simulations:.1f}",
            mean_with_interval(ratios, 0),
            mean_with_interval(ratios * counts / steps, 0),
            str(options.rounds),
        ]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
