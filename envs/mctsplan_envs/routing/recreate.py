"""The recreation of SISR: put each removed stop where it costs least, overlooking a place now and then."""

import math

from mctsplan import Random
from mctsplan_envs.places.distances import distance
from mctsplan_envs.routing.plan import Plan, insert, retime, spare_route
from mctsplan_envs.routing.ruin import Log
from mctsplan_envs.routing.tables import RoutingTables

_BLINK = 0.01
_NEW_ROUTE = 0.02
"""How often the first stop opens a route regardless of cost, which pays only once others have joined it."""
_ENOUGH_NEIGHBOURS = 8
_MOST_LOOKS = 120


def recreate(model: RoutingTables, plan: Plan, log: Log, count: int, allowed: float, rng: Random) -> float:
    """Insert the logged stops, and return the distance that this adds.

    Under a finite `allowed` it gives up, returning infinity, once a stop fits nowhere or that much is spent.
    Otherwise it leaves such stops out.
    """
    _queue(model, log, count, rng)
    added = 0.0
    for index in range(count):
        stop = log[index].queued
        if index == 0 and plan[model.depot].count < model.fleet and rng.random() < _NEW_ROUTE:
            anchor = spare_route(model, plan)
        else:
            anchor = _cheapest_anchor(model, plan, stop, rng)
        if anchor != model.depot:
            added += insert(model, plan, stop, anchor)
            if model.timed:
                retime(model, plan, plan[stop].route)
        # In a matrix that breaks the triangle inequality, a later stop may still shorten a route.
        if allowed < math.inf and (anchor == model.depot or (added > allowed and model.from_points)):
            return math.inf
    return added


def _queue(model: RoutingTables, log: Log, count: int, rng: Random) -> None:
    """Sort the stops by a rule drawn at random, with SISR's weights and, for windows, two more rules."""
    rule = rng.integers(0, 15 if model.timed else 11)
    for index in range(count):
        stop = log[index].stop
        if rule < 4:
            urgency = rng.random()
        elif rule < 8:
            urgency = model.demands[stop] * (1 + 1e-3 * rng.random())
        elif rule < 11:
            urgency = distance(model, model.depot, stop) * (1 if rule < 10 else -1)
        else:
            urgency = (model.opens[stop] if rule < 14 else model.opens[model.depot]) - model.closes[stop]
        at = index
        while at and log[at - 1].urgency < urgency:
            log[at].queued, log[at].urgency = log[at - 1].queued, log[at - 1].urgency
            at -= 1
        log[at].queued, log[at].urgency = stop, urgency


def _cheapest_anchor(model: RoutingTables, plan: Plan, stop: int, rng: Random) -> int:
    """The record after which the stop adds the least distance; the depot if it fits nowhere."""
    least, best = _beside_neighbours(model, plan, stop, rng)
    least, best = _along_routes(model, plan, stop, least, best, rng)
    spare = spare_route(model, plan)
    if plan[model.depot].count < model.fleet and _detour(model, plan, stop, spare) < least:
        return spare
    return best


def _beside_neighbours(model: RoutingTables, plan: Plan, stop: int, rng: Random) -> tuple[float, int]:
    depot, free = plan[model.depot].place, model.room - model.demands[stop]
    least, best, tried = math.inf, depot, 0
    for rank in range(model.neighbours.shape[1]):
        near = plan[model.neighbours[stop, rank]]
        if near.route != depot and plan[near.route].load <= free:
            for anchor in (near.previous, near.place):
                cost = _detour(model, plan, stop, anchor)
                if cost < least and rng.random() > _BLINK:
                    least, best = cost, anchor
            tried += 1
            if tried >= _ENOUGH_NEIGHBOURS and best != depot:
                break
    return least, best


def _along_routes(
    model: RoutingTables, plan: Plan, stop: int, least: float, best: int, rng: Random
) -> tuple[float, int]:
    """Try the touched routes' legs to and from the depot; and whole routes, if the neighbours had no room."""
    depot, free = plan[model.depot].place, model.room - model.demands[stop]
    route, looks = plan[depot].behind, _MOST_LOOKS if best == depot else 0
    while plan[route].touched or (looks > 0 and plan[route].count):
        head = plan[route]
        if head.load <= free:
            anchor = head.previous
            for _ in range(head.count + 1 if head.count < looks else 2):
                cost = _detour(model, plan, stop, anchor)
                if cost < least and rng.random() > _BLINK:
                    least, best = cost, anchor
                anchor, looks = plan[anchor].next, looks - 1
        route, looks = head.behind, looks - 1
    return least, best


def _detour(model: RoutingTables, plan: Plan, stop: int, anchor: int) -> float:
    """The distance added by serving a stop after `anchor`; infinity if that misses a window."""
    before = plan[anchor]
    after = plan[before.next]
    if model.timed and (before.leave > model.closes[stop] or after.due < model.opens[stop]):
        return math.inf
    # Where direction is free, every look-up stays within the stop's own row of the matrix.
    row, column = (stop, before.place) if model.symmetric else (before.place, stop)
    there, onward = distance(model, row, column), distance(model, stop, after.place)
    if model.timed:
        start = max(before.leave + there * model.pace, model.opens[stop])
        if start > model.closes[stop] or start + model.service[stop] + onward * model.pace > after.due:
            return math.inf
    return there + onward - before.leg
