"""The recreation of SISR: put each removed stop where it costs least, overlooking a place now and then."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from mctsplan_envs.places.distances import distance
from mctsplan_envs.routing.plan import Plan, insert, retime, spare_route
from mctsplan_envs.routing.ruin import Log

if TYPE_CHECKING:
    from mctsplan import Random
    from mctsplan_envs.routing.rules import Routing


def recreate(model: Routing, plan: Plan, log: Log, count: int, allowed: float, rng: Random) -> float:
    """Insert the logged stops, and return the distance that this adds.

    Under a finite `allowed` it gives up, returning infinity, once a stop fits nowhere or that much is spent.
    Otherwise it leaves such stops out.
    """
    _queue(model, log, count, rng)
    added, new_route = 0.0, rng.random() < model.knobs[5]
    for index in range(count):
        stop = log[index].queued
        if new_route and index == 0 and plan[model.depot].count < model.fleet:
            anchor = spare_route(model, plan)
        else:
            anchor = _cheapest_anchor(model, plan, stop, rng)
        if anchor != model.depot:
            added += insert(model, plan, stop, anchor)
            if model.timed:
                retime(model, plan, plan[stop].route)
        if allowed < math.inf and (anchor == model.depot or (added > allowed and model.triangular)):
            return math.inf
    return added


def _queue(model: Routing, log: Log, count: int, rng: Random) -> None:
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


def _cheapest_anchor(model: Routing, plan: Plan, stop: int, rng: Random) -> int:
    """The record after which the stop adds the least distance; the depot if it fits nowhere."""
    depot, free = plan[model.depot].place, model.room - model.demands[stop]
    least, best = math.inf, depot
    tried = 0
    for rank in range(min(model.neighbours.shape[1], int(model.knobs[6]))):
        near = plan[model.neighbours[stop, rank]]
        if near.route != depot and plan[near.route].load <= free:
            for anchor in (near.previous, near.place):
                cost = _detour(model, plan, stop, anchor, least)
                if cost < least and rng.random() > model.knobs[7]:
                    least, best = cost, anchor
            tried += 1
            if tried >= model.knobs[8] and best != depot:
                break
    # Neighbours miss the long legs to and from the depot, and the routes that only pass by.
    route, budget = plan[depot].behind, int(model.knobs[9] if best == depot else model.knobs[10])
    while plan[route].count and route != depot and (plan[route].touched or budget > 0):
        head = plan[route]
        if head.load <= free:
            anchor, whole = head.previous, head.count < budget
            for _ in range(head.count + 1 if whole else 2):
                cost = _detour(model, plan, stop, anchor, least)
                if cost < least and rng.random() > model.knobs[7]:
                    least, best = cost, anchor
                anchor, budget = plan[anchor].next, budget - 1
        route, budget = head.behind, budget - 1
    if plan[depot].count < model.fleet and _detour(model, plan, stop, spare_route(model, plan), least) < least:
        best = spare_route(model, plan)
    return best


def _detour(model: Routing, plan: Plan, stop: int, anchor: int, least: float) -> float:
    """The distance added by serving a stop after `anchor`; infinity if that misses a window."""
    before = plan[anchor]
    after = plan[before.next]
    if model.timed and (before.leave > model.closes[stop] or after.due < model.opens[stop]):
        return math.inf
    there = distance(model, stop, before.place) if model.symmetric else distance(model, before.place, stop)
    onward = distance(model, stop, after.place)
    if model.timed:
        start = max(before.leave + there * model.pace, model.opens[stop])
        if start > model.closes[stop] or start + model.service[stop] + onward * model.pace > after.due:
            return math.inf
    return there + onward - before.leg
