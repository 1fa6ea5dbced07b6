"""The constructor refuses what no routes can serve, and says where the fault is."""

import math

import pytest

from mctsplan_envs import InstanceError, Routing

LINE = {"points": [[0, 0], [10, 0], [20, 0], [30, 0]], "names": ["yard", "007", "mill", "quay"]}
OPEN = [0, math.inf]


@pytest.mark.parametrize(
    ("data", "message", "item"),
    [
        (
            {"demands": [0, 1, 9, 1], "capacity": 8},
            "Stop 'mill' has the demand 9, above the capacity of 8",
            (2,),
        ),
        ({"demands": [0, -1, 1, 1]}, "Stop '007' has the demand -1", (1,)),
        ({"demands": [0, 1, 1, None]}, "Stop 'quay' has the demand nan", (3,)),
        ({"demands": [2, 1, 1, 1]}, "Depot 'yard' has the demand 2", (0,)),
        ({"demands": [1, 1, 1]}, "has 3 numbers.*4 nodes, the depot included", ()),
        ({"demands": [0, "x", 1, 1]}, "not a regular list of numbers", ()),
        ({"capacity": 5}, "no demands", ()),
        ({"demands": [0, 1, 1, 1], "capacity": 0}, "capacity=0 is not valid", ()),
        ({"demands": [0, 4, 4, 3], "capacity": 5, "vehicles": 2}, "add up to 11.*at least 3 vehicles", ()),
        ({"demands": [0, 3, 3, 3], "capacity": 5, "vehicles": 2}, "3 stops each take over half", ()),
        ({"vehicles": 0}, "vehicles=0 is not valid", ()),
        ({"vehicles": 1.5}, "vehicles=1.5 is not valid", ()),
        ({"depot": 4}, "depot=4 is not a node", ()),
        ({"speed": math.nan}, "speed=nan is not valid", ()),
        ({"service": 5}, "service is one number", ()),
        ({"service": [0, 0, math.inf, 0]}, "Stop 'mill' has the service time inf", (2,)),
        ({"windows": [OPEN, [9, 8], OPEN, OPEN]}, "Stop '007' has the window 9 to 8", (1,)),
        ({"windows": [OPEN, OPEN, [0, 19], OPEN]}, "'mill' cannot be reached before 20.*closes at 19", (2,)),
        ({"windows": [OPEN, OPEN, [0, 39], OPEN], "speed": 0.5}, "cannot be reached before 40", (2,)),
        ({"windows": [[5, 99], [0, 14], OPEN, OPEN]}, "cannot be reached before 15", (1,)),
        ({"windows": [[0, 59], OPEN, OPEN, OPEN]}, "'quay'.*when the depot closes at 59", (3,)),
        ({"windows": [[0, 99], OPEN, [80, 90], OPEN]}, "'mill' cannot be served before 80", (2,)),
        ({"windows": [[0, 99], *[OPEN] * 3], "service": [0, 39, 39, 39], "vehicles": 1}, "add up to 117", ()),
    ],
)
def test_bad_data_is_refused(data, message, item):
    with pytest.raises(InstanceError, match=message) as caught:
        Routing(**LINE, **data)
    assert caught.value.item == item


def test_a_depot_alone_is_refused():
    with pytest.raises(InstanceError, match="no stop"):
        Routing([[0, 0]])


def test_a_stop_that_only_a_detour_reaches_in_time_is_accepted():
    ring = [[0, 1, 9, 9], [9, 0, 1, 9], [9, 9, 0, 1], [1, 9, 9, 0]]
    model = Routing(distances=ring, windows=[[0, 4], OPEN, [0, 2], OPEN])
    assert model.solution([1, 2, 3, 0]).objective == 4


def test_a_detour_must_keep_the_windows_on_its_way():
    ring = [[0, 1, 9], [9, 0, 1], [1, 9, 0]]
    with pytest.raises(InstanceError, match="Stop 2 cannot be reached before 6"):
        Routing(distances=ring, windows=[OPEN, [5, 7], [0, 3]])


def test_the_summary_names_the_constraints():
    model = Routing(**LINE, demands=[0, 1, 1, 1], capacity=2.5, windows=[[0, 99]] * 4, vehicles=2)
    assert model.summary == "vehicle routing, 3 stops, capacity 2.5, time windows, fleet of 2"
