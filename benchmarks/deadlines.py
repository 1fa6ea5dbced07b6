"""How long decisions take under a budget of seconds, and whether memory grows over a long episode.

python benchmarks/deadlines.py latency --decisions 500
python benchmarks/deadlines.py memory --decisions 10000 --seconds 0.002

The caller's own clock times `plan`, from an episode's first decision on. Run it on a quiet machine.
"""

import argparse
import resource
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from time import perf_counter

import gymnasium as gym
import numpy as np

import mctsplan
import mctsplan_envs  # noqa: F401
from measure import machine

ENDLESS = 10**9
Case = tuple[Callable[[], gym.Env], dict]

CASES: dict[str, Case] = {
    "Pac-Man": (lambda: gym.make("mctsplan/PacMan-v0"), {}),
    "physical TSP": (lambda: gym.make("mctsplan/PhysicalTSP-v0"), {}),
    "RockSample": (lambda: gym.make("mctsplan/RockSample-v0"), {}),
    "Tiger": (lambda: gym.make("mctsplan/Tiger-v0", max_episode_steps=ENDLESS), {"algorithm": "pomcp"}),
    "LightDark": (lambda: gym.make("mctsplan/LightDark-v0"), {}),
    "Connect Four": (lambda: gym.make("mctsplan/ConnectFour-v0"), {}),
    "Sailing, 100×100": (lambda: gym.make("mctsplan/Sailing-v0", size=100), {}),
    "CartPole, uct": (
        lambda: gym.make("CartPole-v1", max_episode_steps=ENDLESS),
        {"algorithm": "uct:depth=50"},
    ),
    "Pendulum in Python": (lambda: gym.make("Pendulum-v1", max_episode_steps=ENDLESS), {"fast_lane": False}),
}


def decisions(case: Case, seconds: float) -> Iterator[tuple[float, float]]:
    """The seconds that `plan` and then `advance` take, through as many episodes as are asked for."""
    env = case[0]()
    env.reset(seed=0)
    planner = mctsplan.Planner(env, budget=mctsplan.Budget(seconds=seconds), seed=0, **case[1])
    while True:
        began = perf_counter()
        action = planner.plan().action
        planning = perf_counter() - began
        observation, _, terminated, truncated, _ = env.step(action)
        began = perf_counter()
        planner.advance(action, observation)
        yield planning, perf_counter() - began
        if terminated or truncated:
            env.reset()
            planner.reset()


def latency(name: str, count: int, seconds: float) -> str:
    planning, advancing = 1e3 * np.transpose(list(islice(decisions(CASES[name], seconds), count)))
    within = 100 * np.mean(planning <= 1.05e3 * seconds)
    times = planning[0], *np.percentile(planning, (50, 99, 100)), np.percentile(advancing, 99)
    return f"{within:.1f} | " + " | ".join(f"{time:.1f}" for time in times)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def memory(name: str, count: int, seconds: float) -> str:
    sizes = [resident_megabytes() for _ in islice(decisions(CASES[name], seconds), count)]
    return " | ".join(f"{max(quarter):.0f}" for quarter in np.array_split(sizes, 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["latency", "memory"])
    parser.add_argument("--problems", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--decisions", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=0.04)
    given = parser.parse_args()
    if given.part == "latency":
        measure, columns = (
            latency,
            ["On time, %", "First, ms", "Median", "99th", "Longest", "`advance`, 99th"],
        )
    else:
        measure, columns = memory, [f"Peak MB, quarter {number}" for number in range(1, 5)]
    print(f"{machine()}; {given.decisions:,} decisions of {given.seconds} s\n")
    print(f"| Problem | {' | '.join(columns)} |\n" + "| --- " * (len(columns) + 1) + "|")
    for name in given.problems:
        print(f"| {name} | {measure(name, given.decisions, given.seconds)} |", flush=True)


if __name__ == "__main__":
    main()
