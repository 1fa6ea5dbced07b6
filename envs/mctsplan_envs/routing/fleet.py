"""Fleet minimisation, as in SISR.

The stops of surplus routes are absent until a move finds room for them. A stop's weight rises each time that
it is retried, so that hard stops eventually displace easy ones.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random
from mctsplan_envs.routing.plan import Plan, remove
from mctsplan_envs.routing.ruin import Log
from mctsplan_envs.routing.tables import RoutingTables

Pool = NDArray[Any]
"""Two arrays in one: the first entries of `absent` list the missing stops, and `weight` is by node."""
_ROW = np.dtype((np.record, [("absent", np.int64), ("weight", np.int64)]))

MOST_RETRIED = 8
"""The absent stops that one move tries to place."""


def drop_faulty_routes(model: RoutingTables, plan: Plan) -> None:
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


def pool_of_absent(model: RoutingTables, plan: Plan) -> tuple[Pool, int]:
    """The pool, and how many stops are missing."""
    pool, missing = np.zeros(model.size, _ROW), 0
    for stop in range(model.size):
        pool[stop].weight = 1
        if stop != model.depot and plan[stop].route == model.depot:
            pool[missing].absent = stop
            missing += 1
    return pool, missing


def draw_retried(pool: Pool, missing: int, rng: Random) -> int:
    """Move a random choice of stops to retry to the end of the missing ones. Return where they start."""
    first_retried = max(missing - MOST_RETRIED, 0)
    for index in range(first_retried, missing):
        last, drawn = pool[index], pool[rng.integers(0, index + 1)]
        last.absent, drawn.absent = drawn.absent, last.absent
    return first_retried


def log_retried(
    model: RoutingTables, log: Log, count: int, pool: Pool, first_retried: int, missing: int
) -> tuple[int, int]:
    """Add the stops to retry to those removed. Returns the log's new length, and their weight."""
    weight_sum = 0
    for index in range(first_retried, missing):
        stop = pool[index].absent
        pool[stop].weight += 1
        log[count].stop, log[count].anchor = stop, model.depot
        count, weight_sum = count + 1, weight_sum + pool[stop].weight
    return count, weight_sum


def left_out(model: RoutingTables, plan: Plan, log: Log, count: int, pool: Pool) -> tuple[int, int]:
    """How many logged stops are on no route, and their weight."""
    left = weight_sum = 0
    for index in range(count):
        if plan[log[index].stop].route == model.depot:
            left, weight_sum = left + 1, weight_sum + pool[log[index].stop].weight
    return left, weight_sum


def return_to_pool(
    model: RoutingTables, plan: Plan, log: Log, count: int, pool: Pool, first_retried: int
) -> int:
    """List the logged stops that are on no route after those not retried. Return the new total."""
    missing = first_retried
    for index in range(count):
        if plan[log[index].stop].route == model.depot:
            pool[missing].absent = log[index].stop
            missing += 1
    return missing
