"""What `compare` adds to the time of bare episodes, and a model of its scaling from measured task costs."""

import argparse
import heapq
import logging
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

import mctsplan
from mctsplan.experiments.results.file import opened
from mctsplan.experiments.results.records import condition_of_record
from mctsplan.experiments.running import TASKS_ON_DASK, TASKS_PER_WORKER, tasks_of
from mctsplan.workers import run_tasks
from measure import machine, mean_with_interval


class OwnCartPole(CartPoleEnv):
    """As a user's environment would be: with no compiled twin, and made anew for each episode."""


def own_cartpole() -> Any:
    return gym.wrappers.TimeLimit(OwnCartPole(), 50)


def lean(observation: Any) -> int:
    return int(observation[2] + observation[3] > 0)


# The environment, the contender, model steps a decision, and episodes for about a second.
CASES: dict[str, tuple[Any, Any, int, int]] = {
    "CartPole-v1": ("CartPole-v1", "auto", 5_000, 4),
    "FrozenLake-v1": ("FrozenLake-v1", "auto", 5_000, 40),
    "Blackjack-v1": ("Blackjack-v1", "auto", 5_000, 800),
    "CartPole in Python, 50 steps": (own_cartpole, "auto", 500, 4),
    "CartPole-v1, a one-line policy": ("CartPole-v1", lean, 1, 150),
}


def bare_loop(env: Any, contender: Any, budget: mctsplan.Budget) -> Iterator[int]:
    """One environment and one planner for all episodes, and nothing kept. It yields each one's length."""
    env, planner = gym.make(env) if isinstance(env, str) else env(), None
    for seed in count():
        observation, _ = env.reset(seed=seed)
        if not callable(contender):
            planner = planner or mctsplan.Planner(env, contender, budget=budget, seed=seed)
            planner.reset()
        decisions, done = 0, False
        while not done:
            action = planner.plan().action if planner else contender(observation)
            observation, _, terminated, truncated, _ = env.step(action)
            if planner:
                planner.advance(action, observation)
            decisions, done = decisions + 1, terminated or truncated
        yield decisions


def overhead(env: Any, contender: Any, budget: mctsplan.Budget, episodes: int) -> tuple[float, float]:
    """The percentage that a comparison adds with its checks, file and table; and a bare episode's seconds.

    A bare episode follows each of the comparison's, so that a change in the machine's speed meets both.
    """
    loop, bare_seconds, bare_decisions = bare_loop(env, contender, budget), 0.0, 0

    def take_turn(ended: int, total: int) -> None:
        nonlocal bare_seconds, bare_decisions
        if ended:
            before = time.process_time()
            bare_decisions += next(loop)
            bare_seconds += time.process_time() - before

    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        comparison = mctsplan.compare(
            env, contender, budgets=budget, episodes=episodes, output=Path(folder, "r"), progress=take_turn
        )
    comparison.table()
    seconds = time.process_time() - started - bare_seconds
    # The two search with different random numbers, so their episodes' lengths differ a little.
    decisions = sum(episode["length"] for episode in comparison.episodes)
    return 100 * (seconds / decisions / (bare_seconds / bare_decisions) - 1), bare_seconds / episodes


def seconds_to_compare(**settings: Any) -> float:
    started = time.perf_counter()
    mctsplan.compare(**settings)
    return time.perf_counter() - started


def print_overheads(rounds: int, scale: float) -> None:
    print("| case | steps | episodes | bare episode, ms | added, % | rounds |\n|" + " --- |" * 6)
    for title, (env, contender, steps, episodes) in CASES.items():
        case, episodes = (env, contender, mctsplan.Budget(steps=steps)), max(round(episodes * scale), 1)
        overhead(*case, 2)
        added, bare_seconds = zip(*(overhead(*case, episodes) for _ in range(rounds)), strict=True)
        row = [
            title,
            "" if callable(contender) else f"{steps:,}",
            episodes,
            f"{1e3 * np.median(bare_seconds):.3g}",
        ]
        print(f"| {' | '.join(map(str, row))} | {mean_with_interval(added, 1)} | {rounds} |", flush=True)


@dataclass
class Costs:
    """In seconds. A worker waits out the first three; the caller and the scheduler spend the last two."""

    start: float
    worker_task: float
    worker_episode: float
    central_task: float
    central_episode: float


def measure_costs(tasks: int, record: dict[str, Any], pool: dict[str, Any]) -> Costs:
    """With tasks that do nothing but send back a record, which is then written."""

    def echo(episodes: int) -> Iterator[dict[str, Any]]:
        for _ in range(episodes):
            yield dict(record)

    def each(sizes: list[int]) -> np.ndarray:
        marks = []
        with tempfile.TemporaryDirectory() as folder, opened(Path(folder, "r")) as file:
            for item in run_tasks(
                echo, sizes, pool.get("workers", 1), lambda: None, pool.get("scheduler"), print
            ):
                file.add(item)
                marks.append((time.perf_counter(), time.process_time()))
        return np.subtract(marks[-1], marks[0]) / (len(marks) - 1)

    # Before anything else, so that the worker's process has to start, import and load its compiled code.
    smallest = {"envs": "Blackjack-v1", "contenders": "auto", "budgets": {"steps": 100}, "episodes": 1}
    start = seconds_to_compare(**smallest, **pool)
    wall, cpu = each([tasks])
    task_wall, task_cpu = each([1] * tasks)
    slots = pool.get("workers", 1)
    return Costs(start, max(slots * task_wall - wall, 0), wall, max(task_cpu - cpu, 0), cpu)


def modelled_seconds(
    times: dict[Any, list[float]], workers: int, parts: int, costs: Costs, set_up: float
) -> float:
    """Tasks go in order to the worker that is free first, which sets up each pairing that it meets.

    One thread hands out all tasks and takes in all episodes, so its work bounds the time from below.
    """
    tasks = tasks_of({cell: range(len(own)) for cell, own in times.items()}, set(), parts)
    free, met = [(0.0, worker) for worker in range(workers)], set()
    for cell, seeds in tasks:
        now, worker = heapq.heappop(free)
        now += costs.worker_task + sum(times[cell][seed] + costs.worker_episode for seed in seeds)
        now += set_up * ((worker, cell.env) not in met)
        met.add((worker, cell.env))
        heapq.heappush(free, (now, worker))
    central = len(tasks) * costs.central_task + sum(map(len, times.values())) * costs.central_episode
    return costs.start + max(max(free)[0], central)


def print_model(tasks: int, episodes: int) -> None:
    from distributed import Client, LocalCluster

    sample = {"envs": ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Taxi-v4"], "contenders": "auto"}
    sample |= {"budgets": [{"steps": 1_000}, {"steps": 10_000}]}
    mctsplan.compare(**sample, episodes=1, max_steps=1)
    set_up = seconds_to_compare(**sample, episodes=1, max_steps=1) / len(sample["envs"])
    records, times = mctsplan.compare(**sample, episodes=episodes).episodes, {}
    for record in records:
        times.setdefault(condition_of_record(record), []).append(record["seconds"])

    costs = {"processes": measure_costs(tasks, records[0], {"workers": 2})}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        costs["Dask"] = measure_costs(tasks, records[0], {"scheduler": client})  # its scheduler runs here
    print(
        "\n| measured, ms | start | worker: a task | an episode | centre: a task | an episode |\n|"
        + " --- |" * 6
    )
    for name, own in costs.items():
        print(f"| {name} | {' | '.join(f'{1e3 * cost:,.2f}' for cost in vars(own).values())} |")
    seconds = [record["seconds"] for record in records]
    print(f"\n{len(seconds)} episodes, {min(seconds):.3f} to {max(seconds):.3f} s; a set-up {set_up:.3f} s.")
    real = seconds_to_compare(**sample, episodes=episodes, workers=2)
    foreseen = modelled_seconds(times, 2, 2 * TASKS_PER_WORKER, costs["processes"], set_up)
    print(f"They take {real:.1f} s on two processes, and the model says {foreseen:.1f} s.\n")

    print("| modelled | episodes | on one, s | speed-up on 2 | 10 | 30 | 100 |\n|" + " --- |" * 7)
    for each, slower in ((100, 1), (1_000, 1), (100, 30)):
        study = {cell: [slower * one for one in islice(cycle(own), each)] for cell, own in times.items()}
        serial = sum(map(sum, study.values()))
        for name, own in costs.items():
            row = [
                name + f", episodes {slower}× as long" * (slower > 1),
                f"{each * len(study):,}",
                f"{serial:,.0f}",
            ]
            for workers in (2, 10, 30, 100):
                parts = TASKS_ON_DASK if name == "Dask" else TASKS_PER_WORKER * workers
                row.append(f"{serial / modelled_seconds(study, workers, parts, own, set_up):.1f}")
            print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["overhead", "scaling"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=2, help="about the seconds of each timed run")
    parser.add_argument("--tasks", type=int, default=500, help="empty ones, to time their dispatch")
    parser.add_argument("--episodes", type=int, default=10, help="timed in each cell, for the model")
    options = parser.parse_args()
    print(machine(), end="\n\n")
    if options.only != "scaling":
        print_overheads(options.rounds, options.scale)
    if options.only != "overhead":
        print_model(options.tasks, options.episodes)


if __name__ == "__main__":
    main()
