"""Improvement by ruin and recreation: first to fit the fleet, then to shorten the routes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.routing.plan import (
    Plan, any_late, empty_plan, insert, keep_as_best, remove, retime_touched, settle, spare_route,
)
from mctsplan_envs.routing.recreate import recreate
from mctsplan_envs.routing.ruin import ENTRY, MOST_REMOVED, Log, ruin, undo
from mctsplan_envs.routing.exchanges import exchange

if TYPE_CHECKING:
    from mctsplan import Effort, Random
    from mctsplan_envs.routing.rules import Routing

Actions = NDArray[np.int64]
_MOST_RETRIED = 8


def improved(model: Routing, actions: Actions, rng: Random, effort: Effort) -> Actions:
    plan, log = _plan_of(model, actions), np.zeros(MOST_REMOVED + _MOST_RETRIED, ENTRY)
    _drop_faulty_routes(model, plan)
    complete = _serve_everyone(model, plan, log, rng, effort)
    keep_as_best(model, plan)
    if complete:
        _anneal(model, plan, log, rng, effort)
    return _actions_of(model, plan, complete)


def _anneal(model: Routing, plan: Plan, log: Log, rng: Random, effort: Effort) -> None:
    above_best = 0.0
    while effort.spend():
        hot = model.knobs[11] * (model.knobs[13] ** effort.overall)
        temperature = model.spacing * hot * (model.knobs[12] / hot) ** effort.used
        allowed = -temperature * math.log(1.0 - rng.random())
        seed = _any_stop(model, rng)
        if rng.random() < model.knobs[14]:
            above_best += exchange(model, plan, seed, allowed)
        else:
            count, change = ruin(model, plan, log, seed, rng)
            change += recreate(model, plan, log, count, allowed - change, rng)
            if change <= allowed and not any_late(model, plan):
                above_best += change
            else:
                undo(model, plan, log, count)
        settle(model, plan)
        if above_best < 0:
            keep_as_best(model, plan)
            above_best = 0.0


def _serve_everyone(model: Routing, plan: Plan, log: Log, rng: Random, effort: Effort) -> bool:
    """SISR's fleet minimisation: a stop weighs more each time it is left out, until others make way for it."""
    absent, weights, missing = np.zeros(model.size, np.int64), np.zeros(model.size, np.int64), 0
    for stop in range(model.size):
        weights[stop] = 1
        if stop != model.depot and plan[stop].route == model.depot:
            absent[missing] = stop
            missing += 1
    while missing and effort.spend():
        retried = min(missing, _MOST_RETRIED)
        for last in range(missing - 1, missing - 1 - retried, -1):
            drawn = rng.integers(0, last + 1)
            absent[last], absent[drawn] = absent[drawn], absent[last]
        seed = absent[missing - 1] if rng.random() < model.knobs[15] else _any_stop(model, rng)
        count, change = ruin(model, plan, log, seed, rng)
        relief = 0
        for index in range(missing - retried, missing):
            log[count].stop, log[count].anchor = absent[index], model.depot
            count, relief = count + 1, relief + weights[absent[index]]
        change += recreate(model, plan, log, count, math.inf, rng)
        left = 0
        for index in range(count):
            if plan[log[index].stop].route == model.depot:
                relief, left = relief - weights[log[index].stop], left + 1
        allowed = -model.knobs[16] * model.spacing * math.log(1.0 - rng.random())
        if (left < retried or relief > 0 or (relief == 0 and change < allowed)) and not any_late(model, plan):
            missing -= retried
            for index in range(count):
                if plan[log[index].stop].route == model.depot:
                    absent[missing] = log[index].stop
                    missing += 1
        else:
            undo(model, plan, log, count)
        settle(model, plan)
        for index in range(max(missing - _MOST_RETRIED, 0), missing):
            weights[absent[index]] += 1
    return missing == 0


def _any_stop(model: Routing, rng: Random) -> int:
    node = rng.integers(0, model.size - 1)
    return node + 1 if node >= model.depot else node


def _plan_of(model: Routing, actions: Actions) -> Plan:
    plan = empty_plan(model)
    anchor = spare_route(model, plan)
    for action in actions:
        if action == model.depot:
            anchor = spare_route(model, plan)
        elif action != model.size:
            stop = plan[action].place
            insert(model, plan, stop, anchor)
            anchor = stop
    retime_touched(model, plan)
    settle(model, plan)
    return plan


def _drop_faulty_routes(model: Routing, plan: Plan) -> None:
    """Empty the late routes, then the smallest ones until the fleet suffices."""
    most = 0
    while most == 0 or plan[model.depot].count > model.fleet:
        for route in range(model.size, len(plan)):
            head = plan[route]
            if head.late or (head.count <= most and plan[model.depot].count > model.fleet):
                while head.count:
                    remove(model, plan, head.next)
        most += 1


def _actions_of(model: Routing, plan: Plan, complete: bool) -> Actions:
    """The best plan kept. A stop that it leaves out gets a vehicle of its own."""
    actions, count = np.zeros(3 * model.size, np.int64), 0
    for route in range(model.size, len(plan)):
        stop = plan[route].best_next
        while stop != route:
            following = plan[stop].best_next
            actions[count] = stop
            count += 1
            if following == route:
                actions[count] = model.depot
                count += 1
            elif model.near_first and not _is_neighbour(model, stop, following):
                actions[count] = model.size
                count += 1
            stop = following
    for node in range(0 if complete else model.size):
        if node != model.depot and plan[node].route == model.depot:
            actions[count], actions[count + 1] = node, model.depot
            count += 2
    return actions[:count]


def _is_neighbour(model: Routing, stop: int, other: int) -> bool:
    rank = 0
    while rank < model.neighbours.shape[1] and model.neighbours[stop, rank] != other:
        rank += 1
    return rank < model.neighbours.shape[1]
