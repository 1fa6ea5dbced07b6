"""The uncertain shop: the planner's makespan against every dispatching rule's, on the same durations."""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import mctsplan
from mctsplan_envs import DISPATCHING_RULES, UncertainShop, read
from measure import machine, mean_with_interval

INSTANCES = ["default", "ft10", "la21", "ta01"]
ALONE = "rollout policy"


def make_shop(name: str, options: argparse.Namespace) -> UncertainShop:
    jobs = {} if name == "default" else {"jobs": read(options.data / "jobshop" / name).instance.jobs}
    return gym.make("mctsplan/UncertainShop-v0", rehearse=not options.no_rehearsal, **jobs).unwrapped.model


def planned(shop: UncertainShop, options: argparse.Namespace, seed: int) -> float:
    budget = mctsplan.Budget(steps=options.steps)
    planner = mctsplan.Planner(shop, options.algorithm, budget=budget, seed=seed)
    return shop.play(lambda state: planner.plan(state=state).action, seed=seed).objective


def unplanned(shop: UncertainShop, episodes: int, name: str) -> list[float]:
    policy: Callable[[Any], int] = shop.rollout_policy if name == ALONE else shop.rule_policy(name)
    return [shop.play(policy, seed=seed).objective for seed in range(episodes)]


def saving(ours: Any, theirs: Any) -> Any:
    """For each episode that both played, in percent of their mean."""
    theirs = np.array(theirs[: len(ours)])
    return 100 * (theirs - ours) / theirs.mean()


def print_table(rows: list[list[Any]]) -> None:
    header, *body = rows
    print(
        "", *(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *body]), sep="\n"
    )


def report(results: dict[str, dict[str, list[float]]]) -> None:
    """Episode i has the same durations for all. The best rule is the best over all the rules' episodes."""
    rows: list[list[Any]] = [
        ["instance", "episodes", "planner", "best rule", "planner's saving, %", f"{ALONE}'s saving, %"]
    ]
    pooled = []
    for name, runs in results.items():
        best = min(DISPATCHING_RULES, key=lambda rule: np.mean(runs[rule]))
        ours, alone = saving(runs["planner"], runs[best]), saving(runs[ALONE], runs[best])
        pooled += [*ours]
        makespan, search = mean_with_interval(runs["planner"], 0), mean_with_interval(ours, 1)
        rows.append(
            [name, len(ours), makespan, best, search, f"{mean_with_interval(alone, 1)} ({len(alone)})"]
        )
    print_table([*rows, ["all", len(pooled), "", "", mean_with_interval(pooled, 1), ""]])

    rows = [["planner's saving over, %", *results]]
    for rule in (*DISPATCHING_RULES, ALONE):
        rows.append([rule, *(mean_with_interval(saving(r["planner"], r[rule]), 1) for r in results.values())])
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds jobshop/")
    parser.add_argument("instances", nargs="*", default=INSTANCES)
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--steps", type=int, default=200_000, help="for each decision")
    parser.add_argument("--episodes", type=int, default=8, help="the rules play at least 60")
    parser.add_argument("--no-rehearsal", action="store_true")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    print(f"{machine()}; {options.algorithm}, {options.steps:,} steps a decision", flush=True)

    shops = {name: make_shop(name, options) for name in options.instances}
    for shop in shops.values():
        mctsplan.Planner(shop)  # compiles and rehearses once, for all the workers
    results, names = {}, (*DISPATCHING_RULES, ALONE)
    with ProcessPoolExecutor(options.workers) as pool:
        for name, shop in shops.items():
            ours = pool.map(partial(planned, shop, options), range(options.episodes))
            theirs = pool.map(partial(unplanned, shop, max(options.episodes, 60)), names)
            results[name] = {"planner": list(ours), **dict(zip(names, theirs, strict=True))}
    report(results)


if __name__ == "__main__":
    main()
