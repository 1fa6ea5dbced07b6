"""Verifies routes against the data as given. It shares no code with the model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from mctsplan_envs.places.reference import reference_distance
from mctsplan_envs.routing.instance import Instance

Route = Sequence[int]
Distance = Callable[[int, int], float]


def find_fault(instance: Instance, routes: Sequence[Route], objective: float) -> str | None:
    """The first thing wrong with these routes or with their total distance, if anything is."""
    length = reference_distance(instance.places)
    return (
        _coverage_fault(instance, routes)
        or _load_fault(instance, routes)
        or _time_fault(instance, routes, length)
        or _fleet_fault(instance, routes)
        or _objective_fault(instance, routes, length, objective)
    )


def _coverage_fault(instance: Instance, routes: Sequence[Route]) -> str | None:
    stops = set(range(instance.places.size)) - {instance.depot}
    visits = Counter(node for route in routes for node in route)
    for node in visits.keys() - stops:
        return f"a route holds {node}, which is not a stop"
    for stop in stops:
        if visits[stop] != 1:
            return f"stop {instance.places.label(stop)!r} is visited {visits[stop]} times"
    return None if all(len(route) for route in routes) else "a route is empty"


def _load_fault(instance: Instance, routes: Sequence[Route]) -> str | None:
    if instance.demands is None or instance.capacity is None:
        return None
    demands = instance.demands.tolist()
    for vehicle, route in enumerate(routes, 1):
        load = math.fsum(demands[stop] for stop in route)
        if load > instance.capacity and not math.isclose(load, instance.capacity, rel_tol=1e-11):
            return f"vehicle {vehicle} carries {load:.13g}, above the capacity of {instance.capacity:.13g}"
    return None


def _time_fault(instance: Instance, routes: Sequence[Route], length: Distance) -> str | None:
    if instance.windows is None:
        return None
    depot, windows = instance.depot, instance.windows.tolist()
    service = [0.0] * len(windows) if instance.service is None else instance.service.tolist()
    horizon = max(abs(time) for window in windows for time in window if math.isfinite(time))
    rounding = min(1e-6, 1e-8 * horizon) + 5e-13 * abs(windows[depot][0])
    for vehicle, route in enumerate(routes, 1):
        time = windows[depot][0]
        for origin, node in pairwise([depot, *route, depot]):
            earliest, latest = windows[node]
            time = max(time + service[origin] + length(origin, node) / instance.speed, earliest)
            if time - latest > rounding + 5e-13 * abs(latest):
                place = "the depot" if node == depot else f"stop {instance.places.label(node)!r}"
                return f"vehicle {vehicle} reaches {place} at {time:.13g}, after it closes at {latest:.13g}"
    return None


def _fleet_fault(instance: Instance, routes: Sequence[Route]) -> str | None:
    if instance.vehicles is not None and len(routes) > instance.vehicles:
        return f"the routes need more vehicles than the fleet of {instance.vehicles:,}"
    return None


def _objective_fault(
    instance: Instance, routes: Sequence[Route], length: Distance, objective: float
) -> str | None:
    depot = instance.depot
    total = math.fsum(length(a, b) for route in routes for a, b in pairwise([depot, *route, depot]))
    # Two formulas for a great circle agree to nanometres, not to a share of a very short distance.
    leeway = 1e-11 * instance.places.size if instance.places.metric == "haversine" else 0.0
    if math.isclose(total, objective, rel_tol=0 if instance.places.whole else 1e-9, abs_tol=leeway):
        return None
    return f"the total distance is {total:.13g}, not {objective:.13g}"
