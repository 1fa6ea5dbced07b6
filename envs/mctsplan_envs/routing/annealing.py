"""Improvement of finished routes: first to fit the fleet, then by simulated annealing."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.routing.exchanges import exchange
from mctsplan_envs.routing.fleet import MOST_RETRIED, drop_faulty_routes, serve_everyone
from mctsplan_envs.routing.plan import (
    Plan,
    any_late,
    empty_plan,
    insert,
    keep_as_best,
    retime_touched,
    settle,
    spare_route,
    steps_a_round,
)
from mctsplan_envs.routing.recreate import recreate
from mctsplan_envs.routing.ruin import ENTRY, MOST_REMOVED, Log, any_stop, ruin, undo

if TYPE_CHECKING:
    from mctsplan import Effort, Random
    from mctsplan_envs.routing.rules import Routing

Actions = NDArray[np.int64]

_FIRST_HOT, _LAST_HOT, _COLD = 2.5, 0.5, 0.03
"""Temperatures, in units of the model's `spacing`."""
_MOVES_A_ROUND, _EXCHANGES_A_ROUND = 5, 2


def improved(model: Routing, actions: Actions, rng: Random, effort: Effort) -> Actions:
    plan, log = _plan_of(model, actions), np.zeros(MOST_REMOVED + MOST_RETRIED, ENTRY)
    drop_faulty_routes(model, plan)
    complete = serve_everyone(model, plan, log, rng, effort)
    keep_as_best(model, plan)
    if complete:
        _anneal(model, plan, log, rng, effort)
    return _actions_of(model, plan)


def _anneal(model: Routing, plan: Plan, log: Log, rng: Random, effort: Effort) -> None:
    """Each call cools to the same temperature. Later calls start cooler, to keep more of what was learned."""
    hot, above_best = _FIRST_HOT * (_LAST_HOT / _FIRST_HOT) ** effort.overall, 0.0
    while effort.spend(steps_a_round(model, plan)):
        temperature = model.spacing * hot * (_COLD / hot) ** effort.used
        for move in range(_MOVES_A_ROUND):
            allowed, seed = -temperature * math.log(1.0 - rng.random()), any_stop(model, rng)
            if move < _EXCHANGES_A_ROUND:
                above_best += exchange(model, plan, seed, allowed)
            else:
                above_best += _ruin_and_recreate(model, plan, log, seed, allowed, rng)
            settle(model, plan)
            if above_best < 0:
                keep_as_best(model, plan)
                above_best = 0.0


def _ruin_and_recreate(model: Routing, plan: Plan, log: Log, seed: int, allowed: float, rng: Random) -> float:
    """Keep the move if it costs at most `allowed`. Returns its cost, or 0."""
    count, change = ruin(model, plan, log, seed, rng)
    change += recreate(model, plan, log, count, allowed - change, rng)
    if change <= allowed and not any_late(model, plan):
        return change
    undo(model, plan, log, count)
    return 0.0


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


def _actions_of(model: Routing, plan: Plan) -> Actions:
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
    for node in range(model.size):
        if node != model.depot and plan[node].route == model.depot:
            actions[count], actions[count + 1] = node, model.depot
            count += 2
    return actions[:count]


def _is_neighbour(model: Routing, stop: int, other: int) -> bool:
    rank = 0
    while rank < model.neighbours.shape[1] and model.neighbours[stop, rank] != other:
        rank += 1
    return rank < model.neighbours.shape[1]
