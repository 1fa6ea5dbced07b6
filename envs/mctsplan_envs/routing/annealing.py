"""Improvement of finished routes by simulated annealing."""

import math

import numpy as np
from numpy.typing import NDArray

from mctsplan import Effort, Random
from mctsplan_envs.routing.exchanges import exchange
from mctsplan_envs.routing.fleet import (
    MOST_RETRIED,
    Pool,
    draw_retried,
    drop_faulty_routes,
    left_out,
    log_retried,
    pool_of_absent,
    return_to_pool,
)
from mctsplan_envs.routing.plan import (
    Plan,
    any_late,
    empty_plan,
    end_move,
    insert,
    keep_as_best,
    retime_touched,
    spare_route,
    steps_per_round,
)
from mctsplan_envs.routing.recreate import recreate
from mctsplan_envs.routing.ruin import ENTRY, MOST_REMOVED, Log, any_stop, ruin, undo
from mctsplan_envs.routing.tables import RoutingTables

Actions = NDArray[np.int64]

_START_TEMPERATURE, _END_TEMPERATURE = 2.5, 0.03
"""The first and the last temperature, in units of the model's `typical_leg`."""
_MOVES_PER_ROUND, _EXCHANGES_PER_ROUND = 5, 2


def improved(model: RoutingTables, actions: Actions, rng: Random, effort: Effort) -> Actions:
    """Anneal the routes. Later calls in a solve start cooler, so that they keep more of the routes given."""
    plan, log = _plan_of(model, actions), np.zeros(MOST_REMOVED + MOST_RETRIED, ENTRY)
    drop_faulty_routes(model, plan)
    pool, missing = pool_of_absent(model, plan)
    keep_as_best(model, plan)
    start_temperature = _START_TEMPERATURE * model._cooling**effort.overall
    temperature, above_best, move = 0.0, 0.0, 0
    while move or effort.spend(steps_per_round(model, plan)):
        if move == 0:
            temperature = (
                model.typical_leg * start_temperature * (_END_TEMPERATURE / start_temperature) ** effort.used
            )
        allowed, incomplete = -temperature * math.log(1.0 - rng.random()), missing > 0
        if move < _EXCHANGES_PER_ROUND:
            change = exchange(model, plan, any_stop(model, rng), allowed)
        else:
            change, missing = _ruin_and_recreate(model, plan, log, pool, missing, allowed, rng)
        end_move(model, plan)
        above_best, move = above_best + change, (move + 1) % _MOVES_PER_ROUND
        if incomplete or above_best < 0:
            keep_as_best(model, plan)
            above_best = 0.0
    return _actions_of(model, plan)


def _ruin_and_recreate(
    model: RoutingTables, plan: Plan, log: Log, pool: Pool, missing: int, allowed: float, rng: Random
) -> tuple[float, int]:
    """Make one SISR move. Return the change in distance, and how many stops are missing afterwards.

    The move is kept if it leaves out fewer stops, or stops of less weight. In a tie, it must cost at most
    `allowed`.
    """
    first_retried = draw_retried(pool, missing, rng)
    seed = pool[missing - 1].absent if missing and rng.random() < 0.5 else any_stop(model, rng)
    count, change = ruin(model, plan, log, seed, rng)
    count, weight_sum = log_retried(model, log, count, pool, first_retried, missing)
    change += recreate(model, plan, log, count, math.inf if missing else allowed - change, rng)
    left, new_weight_sum = left_out(model, plan, log, count, pool)
    better = (
        first_retried + left < missing
        or new_weight_sum < weight_sum
        or (new_weight_sum == weight_sum and change <= allowed)
    )
    if better and not any_late(model, plan):
        return change, return_to_pool(model, plan, log, count, pool, first_retried)
    undo(model, plan, log, count)
    return 0.0, missing


def _plan_of(model: RoutingTables, actions: Actions) -> Plan:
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
    end_move(model, plan)
    return plan


def _actions_of(model: RoutingTables, plan: Plan) -> Actions:
    """The actions of the best plan seen. A stop that it leaves out gets a vehicle of its own."""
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
            elif model.lists_nearby and not _is_neighbour(model, stop, following):
                actions[count] = model.size
                count += 1
            stop = following
    for node in range(model.size):
        if node != model.depot and plan[node].route == model.depot:
            actions[count], actions[count + 1] = node, model.depot
            count += 2
    return actions[:count]


def _is_neighbour(model: RoutingTables, stop: int, other: int) -> bool:
    rank = 0
    while rank < model.neighbours.shape[1] and model.neighbours[stop, rank] != other:
        rank += 1
    return rank < model.neighbours.shape[1]
