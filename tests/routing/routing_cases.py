"""Small random instances, and their optima by trying everything in exact arithmetic."""

import itertools
import math
from fractions import Fraction

import numpy as np


def random_case(seed, most_stops=6):
    """Arguments for Routing, in tenths so that limits are often met exactly. Some have no solution."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, most_stops + 2))
    depot = int(rng.integers(size))
    distances = rng.integers(0, 30, (size, size))  # far from the triangle inequality
    if rng.random() < 0.5:
        distances = np.minimum(distances, distances.T)
    case = {"distances": distances / 10, "depot": depot, "speed": float(rng.choice([0.5, 1, 1, 2]))}
    if rng.random() < 0.7:
        demands = rng.integers(0, 6, size)
        demands[depot] = 0
        case |= {"demands": demands / 10, "capacity": int(rng.integers(5, 12)) / 10}
    if rng.random() < 0.7:
        opens = rng.integers(0, 40, size)
        windows = np.column_stack([opens, opens + rng.integers(0, 40, size)]) / 10
        windows[depot] = rng.choice([0, 0.3]), rng.choice([5.5, 7.1, math.inf])
        case |= {"windows": windows, "service": rng.integers(0, 4, size) / 10}
    if rng.random() < 0.5:
        case["vehicles"] = int(rng.integers(1, 4))
    return case


def exact(number):
    return Fraction(str(number)) if math.isfinite(number) else number


def route_length(case, route):
    """Infinite if the route is overloaded or late."""
    depot, size = case["depot"], len(case["distances"])
    if "demands" in case and sum(exact(case["demands"][stop]) for stop in route) > exact(case["capacity"]):
        return math.inf
    windows, service = case.get("windows", [(0, math.inf)] * size), case.get("service", [0] * size)
    time, length = exact(windows[depot][0]), 0
    for a, b in itertools.pairwise([depot, *route, depot]):
        leg = exact(case["distances"][a][b])
        time = max(time + exact(service[a]) + leg / exact(case["speed"]), exact(windows[b][0]))
        length += leg
        if time > exact(windows[b][1]):
            return math.inf
    return length


def optimum(case):
    """The least total distance; infinite if there is no solution."""
    stops = frozenset(range(len(case["distances"]))) - {case["depot"]}
    groups = [group for count in range(len(stops)) for group in itertools.combinations(stops, count + 1)]
    shortest = {
        frozenset(group): min(route_length(case, route) for route in itertools.permutations(group))
        for group in groups
    }

    def cover(rest, vehicles):
        if not rest or not vehicles:
            return math.inf if rest else 0
        firsts = (group for group in shortest if min(rest) in group and group <= rest)
        return min(shortest[group] + cover(rest - group, vehicles - 1) for group in firsts)

    return float(cover(stops, case.get("vehicles", len(stops))))


def actions_of(routes, depot=0):
    return [node for route in routes for node in (*route, depot)]
