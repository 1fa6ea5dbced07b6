"""The checker, and the forms that verified routes take."""

import json
import math
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from routing_cases import actions_of, random_case, route_length

from mctsplan import ProblemError
from mctsplan_envs import InstanceError, Routing, read
from mctsplan_envs.routing.checker import find_fault

DATA = os.environ.get("MCTSPLAN_DATA")
PUBLISHED = (
    sorted(path for part in ("cvrp", "vrptw") for path in Path(DATA, part).glob("*.sol")) if DATA else []
)


@pytest.fixture
def town():
    return Routing(
        [[3, 4], [0, 0], [6, 8], [0, -2]],
        names=["$a$", "yard", "_b", "007"],
        depot=1,
        demands=[0.1, 0, 0.2, 0.3],
        capacity=0.3,
        windows=[[10, 12], [1, 40], [0, 14], [0, math.inf]],
        service=[1.5, 0, 2, 0],
        vehicles=2,
        speed=2,
    )


@pytest.mark.parametrize("path", PUBLISHED, ids=[path.stem for path in PUBLISHED])
def test_published_solutions_pass_with_their_costs(path):
    model = read(path.with_suffix(".vrp" if path.parent.name == "cvrp" else ".txt"))
    lines = path.read_text().splitlines()
    routes = [
        [int(stop) for stop in line.split(":")[1].split()] for line in lines if line.startswith("Route")
    ]
    cost = next(float(line.split()[-1]) for line in lines if line.lower().startswith("cost"))
    assert model.solution(actions_of(routes)).objective == cost


@pytest.mark.parametrize(
    ("routes", "objective", "fault"),
    [
        ([[0, 2]], 20, "stop '007' is visited 0 times"),
        ([[0, 2], [3, 2]], 24, "stop '_b' is visited 2 times"),
        ([[0, 1, 2], [3]], 24, "holds 1, which is not a stop"),
        ([[0, 2], [3], []], 24, "a route is empty"),
        ([[0, 3], [2]], 24, "vehicle 1 carries 0.4"),
        ([[0], [2], [3]], 34, "more vehicles than the fleet of 2"),
        ([[0, 2], [3]], 24.001, "is 24, not 24.001"),
    ],
)
def test_the_checker_finds_each_fault(town, routes, objective, fault):
    assert fault in find_fault(town.instance, routes, objective)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.randoms(use_true_random=False))
def test_the_checker_agrees_with_exact_arithmetic(seed, random):
    case = random_case(seed)
    try:
        model = Routing(**case)
    except InstanceError:
        return
    stops = [node for node in range(model.size) if node != case["depot"]]
    random.shuffle(stops)
    count = random.randint(1, min(len(stops), case.get("vehicles", 9)))
    routes = [stops[first::count] for first in range(count)]
    length = sum(route_length(case, route) for route in routes)
    if length < math.inf:
        assert model.solution(actions_of(routes, case["depot"])).objective == float(length)
    else:
        with pytest.raises(ProblemError, match="No feasible solution"):
            model.solution(actions_of(routes, case["depot"]))


@pytest.mark.parametrize("action", [-1, 7])
def test_an_action_that_is_no_node_is_refused(town, action):
    with pytest.raises(ProblemError, match=f"Action {action} is no node"):
        town.solution([action, 1])


def test_the_table_follows_each_vehicle(town):
    assert town.solution([0, 2, 1, 3, 1]).table() == (
        ("vehicle", "stop", "arrival", "start", "load", "distance"),
        [
            (1, "$a$", 3.5, 10, 0.1, 5),
            (1, "_b", 14, 14, 0.3, 10),
            (1, "yard", 21, 21, 0.3, 20),
            (2, "007", 2, 2, 0.3, 2),
            (2, "yard", 3, 3, 0.3, 4),
        ],
    )


def test_plain_stops_have_no_times_or_loads():
    answer = Routing([[0, 0], [3, 4]], metric="euc_2d").solution([1, 0])
    assert answer.table() == (("vehicle", "stop", "distance"), [(1, 1, 5), (1, 0, 10)])
    assert json.dumps(answer.as_dict()) == '{"objective": 10, "routes": [[1]], "depot": 0}'


def test_names_are_shown_and_positions_are_kept(town):
    answer = town.solution(np.array([0, 2, 1, 3, 1]))
    assert answer.routes == ((0, 2), (3,))
    assert answer.as_dict()["routes"] == [["$a$", "_b"], ["007"]]
    assert str(answer) == "2 routes, total distance 24\nvehicle 1: $a$, _b\nvehicle 2: 007"


def test_a_long_listing_is_cut_short():
    model = Routing([[stop, 0] for stop in range(61)])
    lines = str(model.solution(actions_of([range(1, 31), *([stop] for stop in range(31, 61))]))).splitlines()
    assert lines[1].endswith("13, 14, (15 more), 30")
    assert lines[21:] == ["and 11 more"]


def test_the_map_draws_each_route_from_the_depot(town):
    ax = town.solution([0, 2, 1, 3, 1]).plot(Figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [3, 4], [6, 8], [0, 0]]
