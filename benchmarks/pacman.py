"""Pac-Man: the agent against its rollout policy alone, and with each of its parts taken out.

python benchmarks/pacman.py goals --games 10 --seconds 0.04
python benchmarks/pacman.py first-maze --games 60 --seconds 0.04
python benchmarks/pacman.py ablation --games 20 --steps 10000
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import mctsplan
from mctsplan.algorithms.text import as_algorithm
from mctsplan_envs import PacMan
from mctsplan_envs.pacman.environment import PacManEnv
from mctsplan_envs.pacman.tactics import PILLS
from measure import machine, mean_with_interval, score_with_interval


class Game(NamedTuple):
    score: int
    cleared_first: bool
    mazes: int
    deaths: int


def play(model: Any, algorithm: Any, budget: mctsplan.Budget, seed: int, first_maze: bool = False) -> Game:
    """With no algorithm, the rollout policy plays alone."""
    env, rng = PacManEnv(), mctsplan.Random(seed)
    env.model = model
    _, info = env.reset(seed=seed)
    planner = algorithm and mctsplan.Planner(env, algorithm, budget=budget, seed=seed)
    done, cleared_first, deaths = False, False, 0
    while not (done or (first_maze and info["level"] > 1)):
        before = info
        action = planner.plan().action if planner else model.rollout_policy(env.state, rng)
        observation, _, done, _, info = env.step(action)
        if planner:
            planner.advance(action, observation)
        cleared_first |= before["level"] == 1 and info["cleared"] == 1
        deaths += info["lives"] < before["lives"]
    return Game(info["score"], cleared_first, info["cleared"], deaths)


def without(*members: str) -> Any:
    """The game, lacking some of the model's members."""
    kept = {name: member for name, member in vars(PacMan).items() if name not in (*members, "__dict__")}
    return type(f"PacManWithout_{'_'.join(members)}", (), kept)()


class WithOneTactic(PacMan):
    def choose_tactic(self, state: mctsplan.State, last: Any, value: float) -> Any:
        _, *events = PacMan.choose_tactic(self, state, last, value)
        state.tactic = PILLS
        return state.tactic, *events


def short_sighted() -> PacMan:
    model = PacMan()
    model._long_term_goals = False
    return model


def cleared(games: list[Game]) -> str:
    count = sum(game.cleared_first for game in games)
    return score_with_interval(count, 0, len(games) - count)


def print_row(title: str, games: list[Game], last: str) -> None:
    scores, _, mazes, deaths = np.transpose(games)
    cells = mean_with_interval(scores, 0), cleared(games), f"{mazes.mean():.1f}", f"{deaths.mean():.1f}"
    print(f"| {title} | {len(games)} | {' | '.join(cells)} | {last} |", flush=True)


def print_header(last: str) -> None:
    print(f"| Player | Games | Score | First maze cleared, % | Mazes cleared | Lives lost | {last} |")
    print("| --- " * 7 + "|")


def ratio_with_interval(above: list[Game], below: list[Game]) -> str:
    """Of the mean scores, by the delta method."""
    samples = [np.array([game.score for game in games]) for games in (above, below)]
    ratio = samples[0].mean() / samples[1].mean()
    margins = [float(mean_with_interval(scores / scores.mean(), 6).split()[-1]) for scores in samples]
    return f"{ratio:.1f} ± {ratio * math.hypot(*margins):.1f}"


def goals(seeds: range, budget: mctsplan.Budget, alone: int) -> None:
    print_header("Times the policy's score")
    policy = [play(PacMan(), None, budget, seeds.start + game) for game in range(alone)]
    print_row("rollout policy alone", policy, "1")
    agent = [play(PacMan(), "auto", budget, seed) for seed in seeds]
    print_row("agent", agent, ratio_with_interval(agent, policy))


def first_maze(seeds: range, budget: mctsplan.Budget) -> None:
    games = [play(PacMan(), "auto", budget, seed, first_maze=True) for seed in seeds]
    print(f"First maze cleared in {cleared(games)} % of {len(games)} games")


def variants(full: Any) -> Iterator[tuple[str, Any, Any]]:
    yield "full agent", PacMan(), full
    yield "no junction macros", PacMan(), replace(full, macros=None)
    yield "no variable depth", PacMan(), replace(full, macros=replace(full.macros, reach=None))
    yield "one tactic", WithOneTactic(), full
    yield "no long-term goals", short_sighted(), full
    yield "max backups", PacMan(), replace(full, backup="max")
    yield "no reuse", PacMan(), replace(full, reuse=False, decay=None)
    yield "reuse without decay", PacMan(), replace(full, decay=1.0)
    yield "random rollouts", without("rollout_policy"), full


def ablation(seeds: range, budget: mctsplan.Budget) -> None:
    full = as_algorithm(mctsplan.Planner(PacMan(), seed=0).plan(budget).algorithm)
    print(f"The full agent is {full}\n")
    print_header("Score less the full agent's")
    reference = None
    for title, model, algorithm in variants(full):
        games = [play(model, algorithm, budget, seed) for seed in seeds]
        scores = np.array([game.score for game in games])
        print_row(title, games, "" if reference is None else mean_with_interval(scores - reference, 0))
        reference = scores if reference is None else reference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["goals", "first-maze", "ablation"])
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--alone", type=int, default=200, help="games of the rollout policy alone")
    parser.add_argument("--seed", type=int, default=0, help="that of the first game")
    budgets = parser.add_mutually_exclusive_group()
    budgets.add_argument("--seconds", type=float, default=0.04, help="a move")
    budgets.add_argument("--steps", type=int, help="a move")
    given = parser.parse_args()
    budget = mctsplan.Budget(steps=given.steps) if given.steps else mctsplan.Budget(seconds=given.seconds)
    seeds = range(given.seed, given.seed + given.games)
    print(f"{machine()}; {budget}\n")
    if given.part == "goals":
        goals(seeds, budget, given.alone)
    else:
        {"first-maze": first_maze, "ablation": ablation}[given.part](seeds, budget)


if __name__ == "__main__":
    main()
