"""Other solvers on the same instances, as their manuals set them up. Each returns its best objective.

They need `pip install ortools pyvrp`. Reading and building a model do not count against their time.
"""

import itertools
import math
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from mctsplan_envs import read


def cp_sat(path: Path, seconds: float, workers: int, seed: int) -> float:
    """A job shop, as intervals that do not overlap."""
    from ortools.sat.python import cp_model

    jobs = [[next(iter(step.items())) for step in job] for job in read(path).instance.jobs.values()]
    horizon = int(sum(duration for job in jobs for _, duration in job))
    model, on_machine = cp_model.CpModel(), {}
    makespan = model.new_int_var(0, horizon, "")
    for job in jobs:
        ready = 0
        for machine, duration in job:
            start = model.new_int_var(0, horizon, "")
            interval = model.new_fixed_size_interval_var(start, int(duration), "")
            on_machine.setdefault(machine, []).append(interval)
            model.add(start >= ready)
            ready = start + int(duration)
        model.add(makespan >= ready)
    for intervals in on_machine.values():
        model.add_no_overlap(intervals)
    model.minimize(makespan)

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, workers
    solver.parameters.random_seed = seed
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return solver.objective_value if found else math.inf


def or_tools(path: Path, seconds: float, workers: int, seed: int) -> float:
    """Capacitated routing by guided local search. It has no seed, so the workers differ in how they start."""
    starts = itertools.cycle(["PATH_CHEAPEST_ARC", "SAVINGS"])
    return _best_of(_guided_local_search, [(path, seconds, next(starts)) for _ in range(workers)])


def pyvrp(path: Path, seconds: float, workers: int, seed: int) -> float:
    """Capacitated routing by PyVRP's defaults, with a seed for each worker."""
    return _best_of(_pyvrp, [(path, seconds, seed * workers + number) for number in range(workers)])


def _best_of(run: Callable[..., float], arguments: list[tuple]) -> float:
    """Both routing solvers use one core, so each gets a process a worker."""
    with ProcessPoolExecutor(len(arguments), multiprocessing.get_context("spawn")) as pool:
        return min(pool.map(run, *zip(*arguments, strict=True)))


def _guided_local_search(path: Path, seconds: float, start: str) -> float:
    import vrplib
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    data = vrplib.read_instance(path)
    vehicles = int(1.2 * data["demand"].sum() / data["capacity"]) + 3
    nodes = pywrapcp.RoutingIndexManager(data["dimension"], vehicles, 0)
    model = pywrapcp.RoutingModel(nodes)
    distances = np.floor(data["edge_weight"] + 0.5).astype(int).tolist()
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(distances))
    loads = model.RegisterUnaryTransitVector(data["demand"].tolist())
    model.AddDimension(loads, 0, data["capacity"], True, "load")

    settings = pywrapcp.DefaultRoutingSearchParameters()
    settings.first_solution_strategy = getattr(routing_enums_pb2.FirstSolutionStrategy, start)
    settings.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    settings.time_limit.FromMilliseconds(int(1000 * seconds))
    solution = model.SolveWithParameters(settings)
    return solution.ObjectiveValue() if solution else math.inf


def _pyvrp(path: Path, seconds: float, seed: int) -> float:
    import pyvrp

    data = pyvrp.read(path, round_func="round")
    return pyvrp.solve(data, pyvrp.stop.MaxRuntime(seconds), seed=seed, collect_stats=False).cost()
