"""What goes into a shop and what comes out: bad input, the checker, the schedule and its chart."""

import io
import json
import math
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

from mctsplan import ProblemError
from mctsplan_envs import InstanceError, JobShop
from mctsplan_envs.shop.checker import check_schedule

ONE = [[(0, 1)]]


@pytest.mark.parametrize(
    ("jobs", "arguments", "message", "item"),
    [
        ([], {}, "no jobs", ()),
        ("abc", {}, "Give a list of jobs", ()),
        ([[(0, 1)], []], {}, "one or more operations", (1,)),
        ([[(0, 1), (0, -2)]], {}, "duration of operation 1 of job 0 is -2", (0, 1)),
        ({"a": [(0, "3")]}, {}, "of job 'a' is '3'", (0, 0)),
        ([[(0, math.nan)]], {}, "is nan", (0, 0)),
        ([[(0, 10**400)]], {}, "larger unit", (0, 0)),
        ([[(0, 1e15), (0, 1e15)]], {}, "add up to more", ()),
        ([[(0.5, 1)]], {}, "whole number or text", (0, 0)),
        ([[{}]], {}, "choice of machines", (0, 0)),
        ([[[(0, 1), (1, 2)]]], {}, "choice of machines", (0, 0)),
        ([(0, 1)], {}, "0 is not valid as operation 0", (0, 0)),
        ([50_001 * [(0, 1)]], {}, "50,000 operations", ()),
        (ONE, {"objective": "flow"}, "objective='flow'", ()),
        (ONE, {"objective": "tardiness", "due": [None]}, "No job has a due date", ()),
        (ONE, {"release": [0, 0]}, "does not fit 1 job", ()),
        (ONE, {"weights": [-1]}, "weight of job 0 is -1", (0,)),
    ],
)
def test_bad_input_is_named_and_located(jobs, arguments, message, item):
    with pytest.raises(InstanceError, match=message) as caught:
        JobShop(jobs, **arguments)
    assert caught.value.item == item


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_of_fractions_gives_times_without_noise(dtype):
    schedule = JobShop(np.array([[(7, 0.1), (3, 0.2)]], dtype)).solution([0, 1])
    assert json.dumps(schedule.table()[1]) == "[[0, 0, 7, 0.0, 0.1], [0, 1, 3, 0.1, 0.3]]"


def test_tardiness_has_no_noise_beside_large_dates():
    dates = {"release": [1_700_000_000.1], "due": [1_700_000_000.2], "weights": [0.7]}
    assert JobShop([[(0, 0.4)]], objective="tardiness", **dates).solution([0]).objective == 0.21


def test_a_huge_alternative_does_not_blur_small_durations():
    model = JobShop([[{0: 0.001, 1: 1e12}, (0, 0.002)]])
    assert model.bound(model.initial_state(None)) == -0.003
    assert model.solution([0, 2]).objective == 0.003


def test_a_schedule_keeps_names_and_whole_numbers():
    model = JobShop(
        {"007": [("saw", 2), {1: 3, "saw": 9}], 5: [(1, 4)]}, objective="tardiness", due=[4, None]
    )
    schedule = pickle.loads(pickle.dumps(model.solution([0, 3, 1])))
    rows = [("007", 0, "saw", 0, 2), ("007", 1, 1, 4, 7), (5, 0, 1, 0, 4)]
    header = ("job", "operation", "machine", "start", "end")
    expected = {
        "objective": 3,
        "makespan": 7,
        "schedule": [dict(zip(header, row, strict=True)) for row in rows],
    }
    assert model.summary == "flexible job shop, 2 jobs on 2 machines, weighted tardiness"
    assert schedule.table() == (header, rows)
    assert json.dumps(schedule.as_dict()) == json.dumps(expected)
    assert str(schedule).splitlines()[::2] == [
        "weighted tardiness 3, makespan 7, 1 of 2 jobs late",
        "1: 5 (0-4), 007 (4-7)",
    ]


JOBS = {"a": [{0: 2}, {1: 3}], "b": [{0: 1, 1: 0}]}
A0, A1, B0 = ("a", 0, 0, 1, 3), ("a", 1, 1, 3, 6), ("b", 0, 0, 0, 1)


@pytest.mark.parametrize(
    ("rows", "objective", "claimed", "message"),
    [
        ([A0, A1], "makespan", 6, "is missing"),
        ([A0, A1, B0, B0], "makespan", 6, "appears twice"),
        ([A0, ("a", 1, 0, 3, 6), B0], "makespan", 6, "cannot do"),
        ([A0, ("a", 1, 1, 3, 5), B0], "makespan", 5, "takes 2, not 3"),
        ([A0, ("a", 1, 1, 2, 5), B0], "makespan", 5, "before it is ready at 3"),
        ([("a", 0, 0, 0, 2), A1, ("b", 0, 0, 2, 3)], "makespan", 6, "before it is ready at 1"),
        ([A0, A1, ("b", 0, 0, 2, 3)], "makespan", 6, "two operations"),
        ([A0, A1, ("b", 0, 1, 4, 4)], "makespan", 6, "two operations"),
        ([A0, A1, B0], "makespan", 5, "is 6, not 5"),
        ([A0, A1, B0], "tardiness", 2, "is 4.0, not 2"),
    ],
)
def test_the_checker_finds_each_kind_of_fault(rows, objective, claimed, message):
    with pytest.raises(ProblemError, match=message):
        check_schedule(
            JOBS, rows, claimed, objective=objective, release=[1, 0], due=[4, math.inf], weights=[2, 1]
        )


def test_the_chart_has_a_bar_an_operation_and_survives_odd_names():
    jobs = {r"$\bad$": [("_m", 500), ("$", 0)], "_x": [("_m", 1)], 300 * "n": [("a\nb", 2)]}
    ax = JobShop(jobs, due=[400, None, None]).solution(range(4)).plot(Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    bars = [path.get_extents().intervalx.tolist() for path in ax.collections[0].get_paths()]
    assert bars == [[0, 500], [500, 501], [0, 2]]
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend == [r"\$\bad\$", "_x", f"{11 * 'n'}…{12 * 'n'}", "after due date"]


def test_a_long_listing_is_cut_short():
    lines = str(JobShop(50 * [[(machine, 1) for machine in range(40)]]).solution(range(2000))).splitlines()
    assert len(lines) < 25
    assert max(map(len, lines)) <= 100
    assert lines[-1] == "... and 20 more"
