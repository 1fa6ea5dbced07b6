"""Fitting the routes to the fleet, by the fleet minimisation of SISR."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.routing.plan import (
    Plan,
    any_late,
    remove,
    settle,
    steps_a_round,
)
from mctsplan_envs.routing.recreate import recreate
from mctsplan_envs.routing.ruin import Log, any_stop, ruin, undo

if TYPE_CHECKING:
    from mctsplan import Effort, Random
    from mctsplan_envs.routing.rules import Routing

Numbers = NDArray[np.int64]

MOST_RETRIED = 8
"""The absent stops that one move tries to place."""
_MOVES_A_ROUND = 3
_TEMPERATURE = 1.0


def drop_faulty_routes(model: Routing, plan: Plan) -> None:
    """Empty the late routes, then the smallest ones until the fleet suffices."""
    most = 0
    while most == 0 or plan[model.depot].count > model.fleet:
        smallest = model.size
        for route in range(model.size, len(plan)):
            head = plan[route]
            if head.late or (head.count <= most and plan[model.depot].count > model.fleet):
                while head.count:
                    remove(model, plan, head.next)
            elif head.count:
                smallest = min(smallest, head.count)
        most = smallest


def serve_everyone(model: Routing, plan: Plan, log: Log, rng: Random, effort: Effort) -> bool:
    """Ruin and recreate until no stop is absent. Returns False if the effort is spent first."""
    absent, weights, missing = np.zeros(model.size, np.int64), np.zeros(model.size, np.int64), 0
    for stop in range(model.size):
        weights[stop] = 1
        if stop != model.depot and plan[stop].route == model.depot:
            absent[missing] = stop
            missing += 1
    while missing and effort.spend(steps_a_round(model, plan)):
        for _ in range(_MOVES_A_ROUND):
            if missing:
                missing = _retry(model, plan, log, absent, missing, weights, rng)
                settle(model, plan)
    return missing == 0


def _retry(
    model: Routing, plan: Plan, log: Log, absent: Numbers, missing: int, weights: Numbers, rng: Random
) -> int:
    """One move for the first `missing` stops of `absent`. Returns how many are missing after it.

    A stop weighs more each time that it stays out, until lighter ones make way for it.
    """
    resting = _draw_to_the_end(absent, missing, rng)
    seed = absent[missing - 1] if rng.random() < 0.5 else any_stop(model, rng)
    count, change = ruin(model, plan, log, seed, rng)
    burden = 0
    for index in range(resting, missing):
        weights[absent[index]] += 1
        log[count].stop, log[count].anchor = absent[index], model.depot
        count, burden = count + 1, burden + weights[absent[index]]
    change += recreate(model, plan, log, count, math.inf, rng)
    left, new_burden = _left_out(model, plan, log, count, weights)
    tolerable = change < -_TEMPERATURE * model.spacing * math.log(1.0 - rng.random())
    better = resting + left < missing or new_burden < burden or (new_burden == burden and tolerable)
    if better and not any_late(model, plan):
        return _list_absent(model, plan, log, count, absent, resting)
    undo(model, plan, log, count)
    return missing


def _draw_to_the_end(absent: Numbers, missing: int, rng: Random) -> int:
    """Shuffle the stops to retry to the end of the first `missing`. Returns where they begin."""
    resting = max(missing - MOST_RETRIED, 0)
    for last in range(resting, missing):
        drawn = rng.integers(0, last + 1)
        absent[last], absent[drawn] = absent[drawn], absent[last]
    return resting


def _left_out(model: Routing, plan: Plan, log: Log, count: int, weights: Numbers) -> tuple[int, int]:
    """How many logged stops are on no route, and their weight."""
    left = burden = 0
    for index in range(count):
        if plan[log[index].stop].route == model.depot:
            left, burden = left + 1, burden + weights[log[index].stop]
    return left, burden


def _list_absent(model: Routing, plan: Plan, log: Log, count: int, absent: Numbers, listed: int) -> int:
    """Append the logged stops that are on no route, and return the list's new length."""
    for index in range(count):
        if plan[log[index].stop].route == model.depot:
            absent[listed] = log[index].stop
            listed += 1
    return listed
