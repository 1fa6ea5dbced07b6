"""The ruin step of SISR (Christiaens and Vanden Berghe 2020): remove strings of stops near each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random
from mctsplan_envs.routing.plan import Plan, insert, remove, retime_touched
from mctsplan_envs.routing.tables import RoutingTables

Log = NDArray[Any]
ENTRY = np.dtype(
    (np.record, [("stop", np.uint32), ("anchor", np.uint32), ("queued", np.uint32), ("sort_key", np.float32)])
)
"""A removed stop, and the record that it followed. `queued` lists the same stops in order of reinsertion."""

_MEAN_REMOVED, _LONGEST_STRING = 10, 10.0
MOST_REMOVED = 4 * _MEAN_REMOVED
_LONG_ROUTE = 40
"""A route with this many stops may lose several strings at once, as it can pass the same spot twice."""
_SPARE_ANOTHER = 0.9


def any_stop(model: RoutingTables, rng: Random) -> int:
    node = rng.integers(0, model.size - 1)
    return node + 1 if node >= model.depot else node


def ruin(model: RoutingTables, plan: Plan, log: Log, seed: int, rng: Random) -> tuple[int, float]:
    """Remove strings near the stop `seed`. Returns how many stops it logged, and the change in distance."""
    longest = min(_LONGEST_STRING, (model.size - 1) / max(plan[model.depot].count, 1))
    strings = int(rng.uniform(1.0, 4 * _MEAN_REMOVED / (1 + longest)))
    count, change = 0, 0.0
    for rank in range(-1, model.neighbours.shape[1]):
        stop = plan[seed if rank < 0 else model.neighbours[seed, rank]].place
        head = plan[plan[stop].route]
        if plan[stop].route == model.depot or (head.touched and head.count < _LONG_ROUTE):
            continue
        length = min(int(rng.uniform(1.0, min(head.count, longest) + 1)), head.count)
        change += _remove_string(model, plan, log, count, stop, length, rng)
        count, strings = count + length, strings - 1
        if strings <= 0:
            break
    retime_touched(model, plan)
    return count, change


def _remove_string(
    model: RoutingTables, plan: Plan, log: Log, first_entry: int, stop: int, length: int, rng: Random
) -> float:
    """Remove `length` stops around `stop`. Half the time, some in the middle stay (a split string)."""
    route, spared, gap_at = plan[stop].route, 0, length
    if 1 < length < plan[route].count and rng.random() < 0.5:
        spared, gap_at = 1, rng.integers(1, length)
        while length + spared < plan[route].count and rng.random() < _SPARE_ANOTHER:
            spared += 1
    for _ in range(rng.integers(0, length + spared)):
        stop = plan[stop].previous
    change = 0.0
    for position in range(length + spared):
        if stop == route:
            stop = plan[stop].next
        following = plan[stop].next
        if not gap_at <= position < gap_at + spared:
            entry = log[first_entry + (position if position < gap_at else position - spared)]
            entry.stop, entry.anchor = stop, plan[stop].previous
            change += remove(model, plan, stop)
        stop = following
    return change


def undo(model: RoutingTables, plan: Plan, log: Log, count: int) -> None:
    """Put the logged stops back where they were, wherever they are now."""
    for index in range(count):
        if plan[log[index].stop].route != model.depot:
            remove(model, plan, log[index].stop)
    for index in range(count - 1, -1, -1):
        if log[index].anchor != model.depot:
            insert(model, plan, log[index].stop, log[index].anchor)
    retime_touched(model, plan)
