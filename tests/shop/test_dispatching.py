"""The dispatching rules, against small worked cases and a published figure."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan_envs import DISPATCHING_RULES, JobShop, UncertainShop, read

# All but the first queue for machine 0 while the first holds it.
CONTEST = {
    "jobs": {
        "holder": [(0, 10)],
        "spt": [(0, 1), (1, 6)],
        "lpt": [(0, 9), (1, 1)],
        "fifo": [(0, 5), (1, 5)],
        "mwkr": [(0, 8), (1, 40)],
        "lwkr": [(0, 3)],
        "mor": [(0, 4), (1, 1), (1, 1), (1, 1)],
        "fdd/mwkr": [(0, 2), (1, 35)],
        "edd": [(0, 6)],
        "atc": [(0, 4), (1, 3)],
    },
    "release": [0, 2, 2, 1, 2, 2, 2, 2, 2, 2],
    "due": [None, 90, 90, 90, 90, 90, None, 90, 5, 18],
    "weights": [1, 1, 1, 1, 1, 1, 1, 1, 1, 3],
}


@pytest.mark.parametrize("rule", DISPATCHING_RULES)
def test_each_rule_picks_its_own_job(rule):
    schedule = JobShop(**CONTEST, objective="tardiness").dispatch(rule)
    assert [entry.job for entry in schedule.operations if (entry.machine, entry.start) == (0, 10)] == [rule]


def test_a_job_goes_where_it_ends_soonest():
    schedule = JobShop([[("a", 2)], [{"a": 3, "b": 9}], [{"a": 4, "b": 4.5}]]).dispatch("spt")
    assert [entry[2:] for entry in schedule.operations] == [("a", 0, 2), ("a", 2, 5), ("b", 0, 4.5)]


def dated(operation):
    return st.lists(
        st.tuples(st.lists(operation, min_size=1, max_size=4), st.integers(0, 9)), min_size=1, max_size=5
    )


@settings(max_examples=100, deadline=None, derandomize=True)
@given(dated(st.tuples(st.integers(0, 2), st.integers(1, 9))), st.sampled_from(DISPATCHING_RULES))
def test_without_uncertainty_a_policy_builds_the_rules_schedule(jobs, rule):
    jobs, release = zip(*jobs, strict=True)
    shop = UncertainShop(jobs, release=release, factors=[1])
    assert shop.play(shop.rule_policy(rule)) == JobShop(jobs, release=release).dispatch(rule)


@pytest.mark.filterwarnings("error")
@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    dated(st.dictionaries(st.integers(0, 2), st.sampled_from([0, 0.1, 1 / 3, 7]), min_size=1)),
    st.sampled_from(DISPATCHING_RULES),
)
def test_the_checker_passes_flexible_schedules_with_odd_numbers(jobs, rule):
    jobs, release = zip(*jobs, strict=True)
    due, weights = [3, *[None] * (len(jobs) - 1)], range(len(jobs))
    schedule = JobShop(jobs, objective="tardiness", release=release, due=due, weights=weights).dispatch(rule)
    assert len(schedule.operations) == sum(map(len, jobs))


def test_most_work_remaining_has_its_published_gap_on_taillard():
    """Corsini et al. (2024) give 19.5% over all 80 instances, of which the data holds 24."""
    if "MCTSPLAN_DATA" not in os.environ:
        pytest.skip("needs MCTSPLAN_DATA")
    folder = Path(os.environ["MCTSPLAN_DATA"]) / "jobshop"
    gaps = [
        read(folder / row["name"]).dispatch("mwkr").objective / float(row["best"]) - 1
        for row in csv.DictReader((folder / "best_known.csv").read_text().splitlines())
        if row["name"].startswith("ta")
    ]
    assert np.mean(gaps) == pytest.approx(0.195, abs=0.02)


def test_an_unknown_rule_lists_the_rules():
    with pytest.raises(mctsplan.SettingError, match=r"'SPT' is not a dispatching rule.*spt, lpt"):
        JobShop([[(0, 1)]]).dispatch("SPT")
