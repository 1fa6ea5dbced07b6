"""`solve` on models that have rules alone: each algorithm's mean objective, at equal steps or seconds."""

import argparse
from pathlib import Path

import numpy as np

import rule_models as models
from mctsplan import Budget, solve
from measure import machine, mean_with_interval


def shop(path: Path) -> tuple[np.ndarray, np.ndarray]:
    rows = [line.split() for line in path.read_text().splitlines() if line.strip() and line[0] != "#"]
    pairs = np.array(rows[1:], np.int64)
    return pairs[:, ::2].copy(), pairs[:, 1::2].copy()


def distances(path: Path) -> np.ndarray:
    rows = [line.split()[1:] for line in path.read_text().splitlines() if line[:1].isdigit()]
    places = np.array(rows, float)
    return np.floor(np.linalg.norm(places[:, None] - places, axis=-1) + 0.5)


def problems(data: Path) -> dict[str, object]:
    rng, flow = np.random.default_rng(0), shop(data / "flowshop/tfs051.txt")[1]
    weights, edges = rng.integers(1, 1_000, (100, 5)), np.triu(rng.random((60, 60)) < 0.5, 1)
    values = weights.sum(axis=1) // 5 + rng.integers(500, size=100)
    return {
        "flow": models.FlowShop(flow),
        "flow-end": models.FlowShop(flow, at_end=True),
        "tour": models.Tour(distances(data / "tsp/kroA100.tsp")),
        "job": models.JobShop(*shop(data / "jobshop/ta01")),
        "knapsack": models.Knapsack(values, weights, weights.sum(axis=0) // 4),
        "bins": models.BinPacking(rng.integers(20, 101, 120), 150),
        "colours": models.Colouring(edges | edges.T),
        "samegame": models.SameGame(rng.integers(1, 6, (15, 15)).astype(np.int8)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--algorithms", nargs="+", default=["auto", "beam"])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    budget = Budget(steps=options.steps) if options.steps else Budget(seconds=options.seconds)
    header = ["model", *options.algorithms]
    print(f"{machine()}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for name, model in problems(options.data).items():
        if name in (options.only or [name]):
            runs = [
                [abs(solve(model, algorithm, budget=budget, seed=seed).value) for seed in range(options.runs)]
                for algorithm in options.algorithms
            ]
            print(f"| {name} | {' | '.join(mean_with_interval(values, 1) for values in runs)} |", flush=True)


if __name__ == "__main__":
    main()
