"""The physical travelling salesman: the full agent, and without each of its parts. Map i has seed i."""

import argparse

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

import mctsplan
import mctsplan_envs  # noqa: F401
from measure import machine, mean_with_interval, score_with_interval


def nearest_first(lengths: NDArray[np.float64]) -> list[int]:
    order, left = [0], set(range(1, len(lengths)))
    while left:
        order.append(min(left, key=lengths[order[-1]].__getitem__))
        left.remove(order[-1])
    return order[1:]


# What each agent changes in the model.
AGENTS = {"full": {}, "nearest-first": {"_order": nearest_first}, "no-macros": {"_hold": 1}}


def fly(env: gym.Env, budget: mctsplan.Budget, seed: int) -> mctsplan.State:
    env.reset(seed=seed)
    planner, done = mctsplan.Planner(env, budget=budget, seed=seed), False
    while not done:
        action = planner.plan().action
        observation, _, done, _, _ = env.step(action)
        planner.advance(action, observation)
    return env.unwrapped.state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", choices=list(AGENTS), default=list(AGENTS))
    parser.add_argument("--maps", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0, help="of the first map")
    parser.add_argument("--waypoints", type=int, default=10)
    parser.add_argument("--steps", type=int, default=20_000, help="model steps a tick")
    parser.add_argument("--seconds", type=float, help="a tick, in place of --steps")
    options = parser.parse_args()
    budget = (
        mctsplan.Budget(seconds=options.seconds) if options.seconds else mctsplan.Budget(steps=options.steps)
    )
    print(f"{machine()}\n{budget}\n")
    print("| agent | maps | completed, % | waypoints | ticks, where completed |\n" + "| --- " * 5 + "|")
    for agent in options.agents:
        env = gym.make("mctsplan/PhysicalTSP-v0", waypoints=options.waypoints)
        vars(env.unwrapped.model).update(AGENTS[agent])
        ends = [fly(env, budget, options.seed + number) for number in range(options.maps)]
        ticks = [end.tick for end in ends if not end.left]
        row = [
            agent,
            str(len(ends)),
            score_with_interval(len(ticks), 0, len(ends) - len(ticks)),
            summary([options.waypoints - end.left for end in ends], 2),
            summary(ticks, 0),
        ]
        print(f"| {' | '.join(row)} |", flush=True)


def summary(samples: list[int], digits: int) -> str:
    return mean_with_interval(samples, digits) if len(samples) > 1 else str(samples[0]) if samples else "none"


if __name__ == "__main__":
    main()
