"""Tuning the rollout policy's priorities to one shop, on simulated durations.

A search compares actions on independent samples, whose noise hides small differences. Here, competing
priorities are compared on the same durations (common random numbers), and the result serves every later
decision.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.uncertain_shop.tables import NONE, UncertainShopTables

# Priorities are in mean durations. The constants were tuned on random shops.
COST_OF_WAITING = 1.0
COST_OF_IDLE_TIME = 6.0
_SPREAD = 1.3
_FIRST_STEP = 8.0
_PAIRS = 500
_MOST_ROUNDS = 100
_MOST_WORK = 1e9
"""The limit on the tuning, in iterations over a job: a few seconds. Each operation costs 25 + jobs."""

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class _Shop(NamedTuple):
    """The attributes of an `UncertainShop` that `_makespans` reads."""

    machines: int
    unit: float
    first_operation: Ints
    machine: Ints
    next_machine: Ints
    duration: Floats
    mean_duration: Floats
    release: Floats
    factors: Floats
    mean_factors: Floats


def initial_priorities(shop: UncertainShopTables) -> Floats:
    """[operations]: high for a short operation that much work and many operations follow."""
    following = shop.first_operation[shop.job + 1] - np.arange(shop.operations)
    return (shop.work_after - 2 * shop.mean_duration) / shop.unit + 0.7 * following


def tune(shop: UncertainShopTables, priority: Floats) -> Floats:
    """Lower the expected makespan by an evolution strategy with mirrored samples (Salimans et al. 2017)."""
    rounds = min(_MOST_ROUNDS, int(_MOST_WORK / (2 * _PAIRS * shop.operations * (shop.jobs + 25))))
    if not rounds:
        return priority
    generator, tuned, shape = np.random.default_rng(0), priority.copy(), (_PAIRS, shop.operations)

    def gains_of(ours: Floats, theirs: Floats) -> Floats:
        stages = shop.distribution.draw(generator, *shape)
        return makespans(shop, theirs, stages) - makespans(shop, ours, stages)

    for step in np.linspace(_FIRST_STEP, 0, rounds, endpoint=False):
        change = _SPREAD * generator.standard_normal(shape)
        gains = gains_of(tuned + change, tuned - change)
        if not gains.any():
            break
        tuned += step * (gains[:, None] * change).mean(axis=0) / np.sqrt(np.mean(gains**2))
    # A large shop gets few rounds, which may do harm.
    better = gains_of(np.tile(tuned, (_PAIRS, 1)), np.tile(priority, (_PAIRS, 1))).sum() > 0
    return tuned if better else priority


def makespans(shop: UncertainShopTables, priority: Floats, stages: Ints) -> Floats:
    """The rollout policy's makespan with each row of `priority`, if operations end at that row's stages."""
    return _compiled()(_Shop(*(getattr(shop, name) for name in _Shop._fields)), priority, stages)


@cache
def _compiled() -> Any:
    import numba  # here, so that `import mctsplan_envs` stays quick

    for helper in (_next_to_choose, _choose, _expected_arrival):
        numba.extending.register_jitable(forceinline=True, _nrt=False)(helper)
    return numba.njit(_makespans)


class _Run(NamedTuple):
    operation: Ints  # [jobs], the first that has not started
    needs: Ints  # [jobs], its machine
    arrival: Floats  # [jobs], the true time, which a choice may only compare with the present
    began: Floats  # [jobs], the start of the operation before
    free: Floats  # [machines]
    waiting_since: Floats  # [machines]


def _makespans(shop: _Shop, priority: Floats, stages: Ints) -> Floats:
    """A second implementation of the model's rules, for durations drawn in advance. It is much faster."""
    ends, jobs = np.zeros(len(priority)), len(shop.release)
    operation, needs = np.empty(jobs, np.int64), np.empty(jobs, np.int64)
    arrival, began = np.zeros(jobs), np.zeros(jobs)
    free, waiting_since = np.zeros(shop.machines), np.zeros(shop.machines)
    progress = _Run(operation, needs, arrival, began, free, waiting_since)
    for run in range(len(priority)):
        for job in range(jobs):
            operation[job], arrival[job] = shop.first_operation[job], shop.release[job]
            needs[job] = shop.machine[operation[job]]
        for machine in range(shop.machines):
            free[machine], waiting_since[machine] = 0.0, -1.0
        unstarted = len(shop.duration)
        while unstarted:
            now, machine = _next_to_choose(progress)
            job = _choose(shop, progress, priority, run, now, machine)
            waiting_since[machine] = now if job == NONE else -1.0
            if job != NONE:
                started = operation[job]
                end = now + shop.duration[started] * shop.factors[stages[run, started]]
                began[job], arrival[job], free[machine], ends[run] = now, end, end, max(ends[run], end)
                operation[job], needs[job] = started + 1, shop.next_machine[started]
                unstarted -= 1
    return ends


def _next_to_choose(progress: _Run) -> tuple[float, int]:
    """The earliest time at which a machine can start a job, and the lowest such machine."""
    now, chooser = math.inf, NONE
    for job in range(len(progress.needs)):
        machine, arrival = progress.needs[job], progress.arrival[job]
        time = max(arrival, progress.free[machine])
        sooner = (time < now) | ((time == now) & (machine < chooser))
        if sooner & (machine != NONE) & (arrival > progress.waiting_since[machine]):
            now, chooser = time, machine
    return now, chooser


def _choose(shop: _Shop, progress: _Run, priority: Floats, run: int, now: float, machine: int) -> int:
    """The job that the rollout policy starts, or NONE if it waits."""
    best, here, coming, first_end, first_arrival = NONE, -math.inf, -math.inf, math.inf, math.inf
    for job in range(len(progress.needs)):
        if progress.needs[job] == machine:
            operation = progress.operation[job]
            if progress.arrival[job] > now:
                arrival = _expected_arrival(shop, progress, job, now)
                cost = COST_OF_WAITING + COST_OF_IDLE_TIME * (arrival - now) / shop.unit
                coming, first_arrival = (
                    max(coming, priority[run, operation] - cost),
                    min(first_arrival, arrival),
                )
            else:
                first_end = min(first_end, now + shop.mean_duration[operation])
                if priority[run, operation] > here:
                    best, here = job, priority[run, operation]
    return NONE if coming > here and first_arrival < first_end else best


def _expected_arrival(shop: _Shop, progress: _Run, job: int, now: float) -> float:
    if progress.operation[job] == shop.first_operation[job]:
        return shop.release[job]
    duration, stage = shop.duration[progress.operation[job] - 1], 0
    while progress.began[job] + duration * shop.factors[stage] <= now:
        stage += 1
    return progress.began[job] + duration * shop.mean_factors[stage]
