"""Routes as linked lists, in one array of records.

    0 .. size − 1     the nodes. The depot's record heads the ring of routes, and counts those in use.
    size ..           a head for each route, which stands for the depot in the ring of that route's stops.

In the ring of routes the most recently touched come first, and the empty ones last.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import distance
from mctsplan_envs.routing.tables import RoutingTables

Plan = NDArray[Any]

# With unsigned links, the compiler omits its test for a negative index.
_FIELDS = [
    ("place", np.uint32),
    ("next", np.uint32),
    ("previous", np.uint32),
    ("route", np.uint32),  # its head; the depot for a stop that is on no route
    ("leg", np.float64),  # the distance to `next`
    ("leave", np.float64),  # the earliest departure
    ("due", np.float64),  # the latest arrival that keeps the rest of the route on time
    # Of a route:
    ("load", np.float64),
    ("count", np.int32),
    ("ahead", np.uint32),
    ("behind", np.uint32),
    ("touched", np.bool_),
    ("late", np.bool_),
    # The best plan seen, and a list of the records that may differ from it:
    ("changed", np.bool_),
    ("next_changed", np.uint32),
    ("best_next", np.uint32),
]
_RECORD = np.dtype((np.record, np.dtype(_FIELDS, align=True)))


def empty_plan(model: RoutingTables) -> Plan:
    depot = model.depot
    plan = np.zeros(2 * model.size, _RECORD)
    plan[depot].ahead = plan[depot].behind = plan[depot].next_changed = depot
    for stop in range(model.size):
        plan[stop].place, plan[stop].route = stop, depot
    for route in range(model.size, len(plan)):
        head = plan[route]
        head.place = depot
        head.next = head.previous = head.best_next = head.route = head.ahead = head.behind = route
        head.leave, head.due = model.departure, model.closes[depot]
        _queue_behind(plan, head.route, plan[depot].ahead)
    return plan


def spare_route(model: RoutingTables, plan: Plan) -> int:
    return plan[model.depot].ahead


def steps_per_round(model: RoutingTables, plan: Plan) -> int:
    """The steps of effort that a round of moves costs. With time windows, long routes cost more."""
    return 1 + model.size // (100 * max(plan[model.depot].count, 1)) if model.timed else 1


def insert(model: RoutingTables, plan: Plan, stop: int, anchor: int) -> float:
    """Put a stop after `anchor`. Returns the change in distance, and leaves the route's times stale."""
    before, node = plan[anchor], plan[stop]
    route, after, old = before.route, before.next, before.leg
    link(model, plan, anchor, stop)
    link(model, plan, stop, after)
    head = plan[route]
    if head.count == 0:
        plan[model.depot].count += 1
    node.route = route
    head.count += 1
    head.load += model.demands[stop]
    touch(model, plan, route)
    return before.leg + node.leg - old


def remove(model: RoutingTables, plan: Plan, stop: int) -> float:
    """Take a stop off its route. Returns the change in distance, and leaves the route's times stale."""
    node = plan[stop]
    route, before = node.route, plan[node.previous]
    old = before.leg + node.leg
    link(model, plan, node.previous, node.next)
    head = plan[route]
    node.route = model.depot
    head.count -= 1
    head.load -= model.demands[stop]
    if head.count:
        touch(model, plan, route)
    else:
        head.touched = head.late = False
        plan[model.depot].count -= 1
        _queue_behind(plan, route, plan[model.depot].ahead)
    return before.leg - old


def link(model: RoutingTables, plan: Plan, first: int, second: int) -> None:
    node, after = plan[first], plan[second]
    node.next, after.previous = second, first
    node.leg = distance(model, node.place, after.place)
    if not node.changed:
        node.changed = True
        node.next_changed = plan[model.depot].next_changed
        plan[model.depot].next_changed = first


def touch(model: RoutingTables, plan: Plan, route: int) -> None:
    if not plan[route].touched:
        plan[route].touched = True
        _queue_behind(plan, route, plan[model.depot].place)


def _queue_behind(plan: Plan, route: int, leader: int) -> None:
    """Move a route within the ring of routes."""
    if route != leader:
        head = plan[route]
        plan[head.ahead].behind, plan[head.behind].ahead = head.behind, head.ahead
        head.ahead, head.behind = leader, plan[leader].behind
        plan[head.behind].ahead = plan[leader].behind = route


def retime(model: RoutingTables, plan: Plan, route: int) -> None:
    """Savelsbergh's earliest departures and latest arrivals, with which an insertion is checked in O(1)."""
    head = plan[route]
    late, clock, stop = False, head.leave + head.leg * model.time_per_distance, head.next
    while stop != route:
        node, start = plan[stop], max(clock, model.opens[stop])
        late |= start > model.closes[stop]
        node.leave = start + model.service[stop]
        clock, stop = node.leave + node.leg * model.time_per_distance, node.next
    head.late = late or clock > head.due
    due, stop = head.due, head.previous
    while stop != route:
        node = plan[stop]
        due = min(due - (node.leg * model.time_per_distance + model.service[stop]), model.closes[stop])
        node.due, stop = due, node.previous


def retime_touched(model: RoutingTables, plan: Plan) -> None:
    route = plan[model.depot].behind
    while model.timed and plan[route].touched:
        retime(model, plan, route)
        route = plan[route].behind


def any_late(model: RoutingTables, plan: Plan) -> bool:
    """Whether a touched route is late. Without the triangle inequality, a removal can cause that."""
    route = plan[model.depot].behind
    while plan[route].touched and not plan[route].late:
        route = plan[route].behind
    return plan[route].touched


def end_move(model: RoutingTables, plan: Plan) -> None:
    """End a move: no route counts as touched any more."""
    route = plan[model.depot].behind
    while plan[route].touched:
        plan[route].touched = False
        route = plan[route].behind


def keep_as_best(model: RoutingTables, plan: Plan) -> None:
    """Record the plan as the best. It copies only the links that have changed since the last call."""
    index = plan[model.depot].next_changed
    while index != model.depot:
        node = plan[index]
        node.best_next, node.changed, index = node.next, False, node.next_changed
    plan[model.depot].next_changed = model.depot
