"""2-opt and 2-opt* moves. They move long parts of routes, which ruin and recreate cannot."""

from mctsplan_envs.places.distances import distance
from mctsplan_envs.routing.plan import Plan, insert, remove, retime_touched
from mctsplan_envs.routing.tables import RoutingTables

_CANDIDATES = 10


def exchange(model: RoutingTables, plan: Plan, seed: int, allowed: float) -> float:
    """Join a stop to a near neighbour, if a move does that for at most `allowed`. Returns its cost, or 0."""
    a = plan[seed].place
    for rank in range(min(model.neighbours.shape[1], _CANDIDATES)):
        b = plan[model.neighbours[a, rank]].place
        if plan[a].route == model.depot or plan[b].route == model.depot or b == plan[a].next:
            continue
        apart, joined = plan[a].route != plan[b].route, distance(model, a, b) - plan[a].leg
        after_a, before_b, after_b = plan[plan[a].next], plan[plan[b].previous], plan[plan[b].next]
        if apart:
            cost = joined + distance(model, before_b.place, after_a.place) - before_b.leg
            if cost <= allowed and _swap_tails(model, plan, a, plan[b].previous):
                return cost
        if model.symmetric and not model.timed and a != plan[b].next:
            cost = joined + distance(model, after_a.place, after_b.place) - plan[b].leg
            if cost <= allowed and (_join_heads(model, plan, a, b) if apart else _reverse(model, plan, a, b)):
                return cost
    return 0.0


def _swap_tails(model: RoutingTables, plan: Plan, a: int, b: int) -> bool:
    """2-opt*: the stops after `a` and those after `b` change routes."""
    first, second = plan[a], plan[b]
    if model.timed and not (_in_time(model, plan, a, second.next) and _in_time(model, plan, b, first.next)):
        return False
    count_a, load_a = _tail(model, plan, a)
    count_b, load_b = _tail(model, plan, b)
    if (
        max(plan[first.route].load - load_a + load_b, plan[second.route].load - load_b + load_a)
        > model.load_limit
    ):
        return False
    _move_last(model, plan, second.route, count_b, a)
    _move_last(model, plan, first.route, count_a, b)
    retime_touched(model, plan)
    return True


def _join_heads(model: RoutingTables, plan: Plan, a: int, b: int) -> bool:
    """2-opt* reversed: one route runs out to `a` and back from `b`, and the other takes both tails."""
    first, second = plan[a].route, plan[b].route
    count_a, load_a = _tail(model, plan, a)
    _, load_b = _tail(model, plan, b)
    if max(load_a + load_b, (plan[first].load - load_a) + (plan[second].load - load_b)) > model.load_limit:
        return False
    for _ in range(count_a):
        _move(model, plan, plan[a].next, b)
    while plan[b].route == second:
        _move(model, plan, plan[second].next, a)
    return True


def _reverse(model: RoutingTables, plan: Plan, a: int, b: int) -> bool:
    """2-opt: turn round the stretch after `a` up to `b`, or after `b` up to `a`, whichever is ahead."""
    route, from_a, from_b = plan[a].route, a, b
    while from_a != b and from_b != route and from_b != a and from_a != route:
        from_a, from_b = plan[from_a].next, plan[from_b].next
    first, last = (a, b) if from_a == b or from_b == route else (b, a)
    while plan[first].next != last:
        _move(model, plan, plan[first].next, last)
    return True


def _in_time(model: RoutingTables, plan: Plan, origin: int, target: int) -> bool:
    drive = distance(model, plan[origin].place, plan[target].place) * model.time_per_distance
    return plan[origin].leave + drive <= plan[target].due


def _tail(model: RoutingTables, plan: Plan, anchor: int) -> tuple[int, float]:
    """How many stops follow `anchor`, and their load."""
    count, load, stop = 0, 0.0, plan[anchor].next
    while stop != plan[anchor].route:
        count, load, stop = count + 1, load + model.demands[stop], plan[stop].next
    return count, load


def _move_last(model: RoutingTables, plan: Plan, route: int, count: int, anchor: int) -> None:
    for _ in range(count):
        _move(model, plan, plan[route].previous, anchor)


def _move(model: RoutingTables, plan: Plan, stop: int, anchor: int) -> None:
    remove(model, plan, stop)
    insert(model, plan, stop, anchor)
