"""The compiled model under `solve`, against brute force and published optima."""

import math
import os
from pathlib import Path

import numpy as np
import pytest
from routing_cases import optimum, random_case

import mctsplan
from mctsplan_envs import InstanceError, Routing, read

DATA = os.environ.get("MCTSPLAN_DATA")


def solve(model, steps, algorithm="auto"):
    return mctsplan.solve(model, algorithm, budget=mctsplan.Budget(steps=steps), seed=0)


def scattered(stops, timed):
    rng = np.random.default_rng(stops)
    opens = rng.uniform(100, 600, stops)
    times = {
        "windows": [[0, 1000], *np.column_stack([opens, opens + 120])],
        "service": [0, *rng.uniform(0, 10, stops)],
    }
    loads = {"demands": [0, *rng.uniform(0, 2, stops)], "capacity": 15}
    return {"points": rng.uniform(0, 70, (stops + 1, 2)), **loads, **(times if timed else {})}


@pytest.mark.parametrize("seed", range(100, 220))
def test_small_cases_reach_the_optimum_or_are_said_to_have_none(seed):
    case = random_case(seed)
    try:
        found = solve(Routing(**case), 3_000).solution.objective
    except (InstanceError, mctsplan.ProblemError) as error:
        found = math.inf if isinstance(error, InstanceError) or "No feasible" in str(error) else None
    assert found == pytest.approx(optimum(case))


def test_a_fleet_that_cannot_do_it_is_reported():
    model = Routing([[0, 0], [5, 0], [-5, 0]], windows=[[0, 99], [5, 6], [5, 6]], vehicles=1)
    with pytest.raises(mctsplan.ProblemError, match=r"No feasible solution was found.*fleet of 1"):
        solve(model, 1_000).solution  # noqa: B018


def test_a_perfect_packing_is_found():
    rng = np.random.default_rng(0)
    cuts = np.sort([rng.choice(np.arange(1, 100), 3, replace=False) for _ in range(8)])
    demands = np.diff(cuts, prepend=0, append=100).ravel() / 100
    model = Routing(rng.random((33, 2)), demands=[0, *demands], capacity=1, vehicles=8)
    assert len(solve(model, 40_000).solution.routes) == 8


def test_one_long_route_round_a_circle_is_untangled():
    angles = np.random.default_rng(0).permutation(300) * 2 * np.pi / 300
    model = Routing(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert solve(model, 20_000).solution.objective == pytest.approx(600 * math.sin(math.pi / 300))


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("stops", [600, 2_100])
def test_large_instances_are_improved_by_legal_actions(stops, timed):
    model = Routing(**scattered(stops, timed))
    result = solve(model, 30_000)
    assert result.solution.objective == pytest.approx(-result.value)
    assert result.value > solve(model, 10_000, "nrpa:effort=0").value


@pytest.mark.skipif(not DATA, reason="MCTSPLAN_DATA is not set")
@pytest.mark.parametrize(
    ("name", "vehicles", "best"),
    [
        ("cvrp/A-n45-k7.vrp", 7, 1146),
        ("cvrp/X-n101-k25.vrp", None, 27591),
        ("vrptw/C101.txt", 10, 827.3),
        ("vrptw/R101.txt", 20, 1637.7),
        ("vrptw/RC101.txt", 15, 1619.8),
    ],
)
def test_published_optima_are_approached_under_tight_fleets(name, vehicles, best):
    model = read(Path(DATA, name), vehicles=vehicles)
    assert best <= solve(model, 60_000).solution.objective <= 1.02 * best


def test_the_compiled_model_keeps_within_its_arrays_and_agrees_with_python():
    mctsplan.check_model(Routing(**scattered(25, timed=True), vehicles=4), steps=300)
