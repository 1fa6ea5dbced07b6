"""Start-up time, memory, and how promptly a search stops."""

import os
import signal
import subprocess
import sys
import tempfile
from resource import RUSAGE_SELF, getrusage
from time import perf_counter

import numpy as np

from mctsplan import Budget, Planner
from mctsplan_envs import ConnectFour, Sailing
from measure import machine, mean_with_interval

FIRST_DECISION = [sys.executable, "-m", "mctsplan", "play", "CartPole-v1", "--max-steps", "1", "--json"]


def seconds_to_first_decision(cache: str) -> float:
    started = perf_counter()
    subprocess.run(
        FIRST_DECISION, env={**os.environ, "MCTSPLAN_CACHE": cache}, capture_output=True, check=True
    )
    return perf_counter() - started


def seconds_to_stop(planner: Planner, after: float) -> float:
    """The alarm stands in for Ctrl-C: Python handles both between two of the core's chunks."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    started = perf_counter()
    signal.setitimer(signal.ITIMER_REAL, after)
    try:
        planner.plan(Budget(seconds=60))
    except KeyboardInterrupt:
        return perf_counter() - started - after
    raise AssertionError("The search was not interrupted.")


def seconds_for_help() -> float:
    started = perf_counter()
    subprocess.run([sys.executable, "-m", "mctsplan", "--help"], capture_output=True, check=True)
    return perf_counter() - started


def rate_of_uct(simulations: int, seed: int) -> float:
    return (
        simulations / Planner(ConnectFour(), "uct", seed=seed).plan(Budget(simulations=simulations)).seconds
    )


def main() -> None:
    print(f"{machine()}\n\n| | measured | samples |\n| --- | --- | --- |")
    cold, warm = [], []
    for _ in range(4):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(seconds_to_first_decision(cache))
            warm += [seconds_to_first_decision(cache) for _ in range(3)]
    print(f"| first decision in CartPole, compiling | {mean_with_interval(cold, 1)} s | {len(cold)} |")
    print(f"| first decision in a later run | {mean_with_interval(warm, 2)} s | {len(warm)} |")

    helps = [seconds_for_help() for _ in range(10)]
    print(f"| mctsplan --help | {mean_with_interval(helps, 2)} s | {len(helps)} |")
    kept = [
        rate_of_uct(10**7, seed) / np.mean([rate_of_uct(10**5, at) for at in range(5)]) for seed in range(4)
    ]
    print(
        f"| Connect Four, the rate at 10⁷ simulations over that at 10⁵ | {mean_with_interval(kept, 2)} | 4 |"
    )
    print(f"| the process's peak memory then | {getrusage(RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB | 1 |")

    searches = {
        "Connect Four, uct": Planner(ConnectFour(), "uct", seed=0),
        "Connect Four, auto": Planner(ConnectFour(), seed=0),
        "Sailing 60×60": Planner(Sailing(size=60), seed=0),
    }
    for name, planner in searches.items():
        tree = planner.plan(Budget(steps=5_000_000)).tree
        print(f"| bytes an edge, {name} | {tree.nbytes / tree.edges:.1f} | {tree.edges:,} edges |")
        delays = [seconds_to_stop(planner, after) for after in np.linspace(0.05, 3, 20)]
        print(f"| longest delay of Ctrl-C, {name} | {max(delays) * 1e3:.0f} ms | {len(delays)} |")


if __name__ == "__main__":
    main()
