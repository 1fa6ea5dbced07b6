"""Permutation flow shops and open shops, against brute force."""

from itertools import permutations

import numpy as np
import pytest

import mctsplan
from mctsplan_envs import JobShop
from mctsplan_envs.shop.checker import check_schedule
from mctsplan_envs.shop.flow import FlowShop
from mctsplan_envs.shop.open import OpenShop


def random_shop(seed, jobs, machines):
    rng = np.random.default_rng(seed)
    times, release = rng.integers(0, 9, (jobs, machines)) / 2, rng.integers(0, 6, jobs) * (seed % 2)
    return times.tolist(), release.tolist(), JobShop([list(enumerate(row)) for row in times], release=release)


def makespan(times, release, operations):
    job_free, machine_free = list(release), [0] * len(times[0])
    for job, machine in operations:
        job_free[job] = machine_free[machine] = (
            max(job_free[job], machine_free[machine]) + times[job][machine]
        )
    return max(job_free)


def solved(model, steps):
    return mctsplan.solve(model, budget=mctsplan.Budget(steps=steps), seed=0).solution.objective


@pytest.mark.parametrize("seed", range(12))
def test_a_flow_shop_gets_its_best_permutation(seed):
    jobs = (1, 2, 6)[seed % 3]
    times, release, shop = random_shop(seed, jobs, 4)
    orders = ([(job, at) for job in order for at in range(4)] for order in permutations(range(jobs)))
    assert solved(FlowShop(shop), 3_000) == min(makespan(times, release, order) for order in orders)


@pytest.mark.parametrize("seed", range(12))
def test_an_open_shop_gets_its_best_order(seed):
    times, release, shop = random_shop(seed, *((2, 3), (3, 2))[seed % 4 // 2])
    orders = permutations(np.ndindex(len(times), len(times[0])))
    assert solved(OpenShop(shop), 20_000) == min(makespan(times, release, order) for order in orders)


def test_the_checker_tells_the_kinds_apart():
    jobs = {job: [{0: 1}, {1: 1}] for job in "ab"}

    def check(kind, starts):
        rows = [("ab"[n // 2], n % 2, n % 2, start, start + 1) for n, start in enumerate(starts)]
        limits = {"release": [0, 0], "due": [9, 9], "weights": [1, 1]}
        check_schedule(jobs, rows, max(starts) + 1, objective="makespan", kind=kind, **limits)

    check("job", [0, 3, 1, 2])
    check("open", [0, 1, 1, 0])
    for kind, starts, fault in (
        ("flow", [0, 3, 1, 2], "overtakes"),
        ("job", [0, 1, 1, 0], "before"),
        ("open", [0, 0, 1, 2], "before"),
    ):
        with pytest.raises(mctsplan.ProblemError, match=fault):
            check(kind, starts)
