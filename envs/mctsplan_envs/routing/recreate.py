"""SISR's recreate step, greedy insertion with blinks: each position is skipped with a small probability."""

import math

from mctsplan import Random
from mctsplan_envs.places.distances import distance
from mctsplan_envs.routing.plan import Plan, insert, retime, spare_route
from mctsplan_envs.routing.ruin import Log
from mctsplan_envs.routing.tables import RoutingTables

_BLINK = 0.01
_NEW_ROUTE = 0.02
"""The chance that the first stop opens a new route whatever it costs. Greedy insertion rarely would."""
_ENOUGH_NEIGHBOURS = 8
_MOST_POSITIONS = 120


def recreate(model: RoutingTables, plan: Plan, log: Log, count: int, allowed: float, rng: Random) -> float:
    """Insert the logged stops, and return the distance that this adds.

    Under a finite `allowed` it gives up, returning infinity, once a stop fits nowhere or that much is spent.
    Otherwise it leaves such stops out.
    """
    _sort_for_insertion(model, log, count, rng)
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


def _sort_for_insertion(model: RoutingTables, log: Log, count: int, rng: Random) -> None:
    """Sort the stops by a rule drawn at random, with SISR's weights and, for windows, two more rules."""
    rule = rng.integers(0, 15 if model.timed else 11)
    for index in range(count):
        stop = log[index].stop
        if rule < 4:
            sort_key = rng.random()
        elif rule < 8:
            sort_key = model.demands[stop] * (1 + 1e-3 * rng.random())
        elif rule < 11:
            sort_key = distance(model, model.depot, stop) * (1 if rule < 10 else -1)
        else:
            sort_key = (model.opens[stop] if rule < 14 else model.opens[model.depot]) - model.closes[stop]
        at = index
        while at and log[at - 1].sort_key < sort_key:
            log[at].queued, log[at].sort_key = log[at - 1].queued, log[at - 1].sort_key
            at -= 1
        log[at].queued, log[at].sort_key = stop, sort_key


def _cheapest_anchor(model: RoutingTables, plan: Plan, stop: int, rng: Random) -> int:
    """The record after which the stop adds the least distance; the depot if it fits nowhere."""
    least, best = _beside_neighbours(model, plan, stop, rng)
    least, best = _along_routes(model, plan, stop, least, best, rng)
    spare = spare_route(model, plan)
    if plan[model.depot].count < model.fleet and _detour(model, plan, stop, spare) < least:
        return spare
    return best


def _beside_neighbours(model: RoutingTables, plan: Plan, stop: int, rng: Random) -> tuple[float, int]:
    depot, free = plan[model.depot].place, model.load_limit - model.demands[stop]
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
    """Try the first and last legs of the touched routes. If no neighbour had room, try whole routes."""
    depot, free = plan[model.depot].place, model.load_limit - model.demands[stop]
    route, positions_left = plan[depot].behind, _MOST_POSITIONS if best == depot else 0
    while plan[route].touched or (positions_left > 0 and plan[route].count):
        head = plan[route]
        if head.load <= free:
            anchor = head.previous
            for _ in range(head.count + 1 if head.count < positions_left else 2):
                cost = _detour(model, plan, stop, anchor)
                if cost < least and rng.random() > _BLINK:
                    least, best = cost, anchor
                anchor, positions_left = plan[anchor].next, positions_left - 1
        route, positions_left = head.behind, positions_left - 1
    return least, best


def _detour(model: RoutingTables, plan: Plan, stop: int, anchor: int) -> float:
    """The distance added by serving a stop after `anchor`; infinity if that misses a window."""
    before = plan[anchor]
    after = plan[before.next]
    if model.timed and (before.leave > model.closes[stop] or after.due < model.opens[stop]):
        return math.inf
    # For a symmetric matrix, read both distances from the stop's row, which is faster.
    row, column = (stop, before.place) if model.symmetric else (before.place, stop)
    there, onward = distance(model, row, column), distance(model, stop, after.place)
    if model.timed:
        start = max(before.leave + there * model.time_per_distance, model.opens[stop])
        if (
            start > model.closes[stop]
            or start + model.service[stop] + onward * model.time_per_distance > after.due
        ):
            return math.inf
    return there + onward - before.leg
