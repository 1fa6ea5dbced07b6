"""Mean return of `auto`, untuned and fair, through the command line. Episode i has seed i."""

import argparse
import json
import subprocess
import sys

from measure import machine, mean_with_interval

# Model steps a decision; episodes with the fast lane and without.
CASES = {
    "CartPole-v1": (5_000, 200, 10),
    "Pendulum-v1": (1_000, 10, 10),
    "Acrobot-v1": (20_000, 100, 8),
    "MountainCar-v0": (20_000, 100, 10),
    "MountainCarContinuous-v0": (20_000, 100, 6),
    "FrozenLake-v1": (5_000, 3_000, 150),
    "FrozenLake8x8-v1": (5_000, 1_000, 50),
    "Taxi-v4": (20_000, 2_000, 60),
    "CliffWalking-v1": (20_000, 10, 4),
    "Blackjack-v1": (3_000, 100_000, 2_000),
    "InvertedPendulum-v5": (2_000, 0, 6),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environments", nargs="*", default=list(CASES))
    parser.add_argument("--no-fast-lane", action="store_true")
    parser.add_argument("--workers", default="2")
    options = parser.parse_args()
    print(
        f"{machine()}\n\n| environment | steps | episodes | return | worst |\n| --- | --- | --- | --- | --- |"
    )
    for env_id in options.environments:
        steps, with_lane, without = CASES[env_id]
        episodes = without if options.no_fast_lane else with_lane
        if not episodes:
            continue
        flags = ["--steps", str(steps), "--episodes", str(episodes), "--workers", options.workers, "--json"]
        flags += ["--no-fast-lane"] * options.no_fast_lane
        output = subprocess.check_output([sys.executable, "-m", "mctsplan", "play", env_id, *flags])
        returns = json.loads(output)["returns"]
        row = [env_id, f"{steps:,}", f"{episodes:,}", mean_with_interval(returns), f"{min(returns):.4g}"]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
