"""Clarke and Wright's savings (1964), over pairs of neighbours. The prior leans to these routes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import between

if TYPE_CHECKING:
    from mctsplan_envs.routing.rules import Routing

_CANDIDATES = 24


class _Chain(NamedTuple):
    """Stops in a row. Reached at time t, no later than `due`, it is left at max(t + `takes`, `ready`)."""

    first: int
    last: int
    load: float
    due: float
    takes: float
    ready: float


def savings_routes(model: Routing) -> list[list[int]]:
    """Routes that ignore the fleet limit, made by joining chains end to end, the greatest saving first."""
    depot, reversible = model.depot, model.symmetric and not model.timed
    ready = model.opens + model.service
    columns = (array.tolist() for array in (model.demands, model.closes, model.service, ready))
    by_end = {stop: _Chain(stop, stop, *row) for stop, row in enumerate(zip(*columns, strict=True))}
    del by_end[depot]
    joins: list[list[int]] = [[] for _ in range(model.size)]
    for a, b, length in _pairs_by_saving(model, reversible):
        if a not in by_end or b not in by_end:
            continue
        front, back = by_end[a], by_end[b]
        if front is back or front.load + back.load > model.room:
            continue
        if reversible:
            front = front if front.last == a else front._replace(first=front.last, last=a)
            back = back if back.first == b else back._replace(first=b, last=back.first)
        drive = length * model.pace
        if front.last == a and back.first == b and front.ready + drive <= back.due:
            del by_end[a], by_end[b]
            by_end[front.first] = by_end[back.last] = _joined(front, drive, back)
            joins[a].append(b)
            joins[b].append(a)
    return [_walk(joins, end) for end, chain in by_end.items() if end == chain.first]


def _pairs_by_saving(model: Routing, reversible: bool) -> zip[tuple[int, int, float]]:
    places, nodes = model.instance.places, np.arange(model.size)
    near = model.neighbours[:, :_CANDIDATES]
    lengths = between(places, nodes[:, None], near)
    savings = between(places, nodes, model.depot)[:, None] + between(places, model.depot, nodes)[near] - lengths
    if model.timed:
        latest = np.minimum(model.closes, 1e300)[:, None] + model.service[:, None]
        savings -= model.knobs[19] * np.maximum((model.opens[near] - latest) / model.pace - lengths, 0)
    origins = np.broadcast_to(nodes[:, None], near.shape)
    order = np.argsort(-savings, axis=None, kind="stable")
    order = order[savings.ravel()[order] >= 0]
    a, b, length = (array.ravel()[order].tolist() for array in (origins, near, lengths))
    return zip(a, b, length, strict=True)


def _joined(front: _Chain, drive: float, back: _Chain) -> _Chain:
    return _Chain(
        front.first,
        back.last,
        load=front.load + back.load,
        due=min(front.due, back.due - drive - front.takes),
        takes=front.takes + drive + back.takes,
        ready=max(front.ready + drive + back.takes, back.ready),
    )


def _walk(joins: list[list[int]], first: int) -> list[int]:
    route = [first, *joins[first]]
    while len(joins[route[-1]]) == 2:
        route.append(sum(joins[route[-1]]) - route[-2])
    return route
