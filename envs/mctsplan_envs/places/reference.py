"""The checkers' own distances, from the data as given. Nothing here is shared with the models."""

import math
from collections.abc import Callable, Sequence

from mctsplan_envs.places.instance import Places

Point = Sequence[float]


def reference_distance(places: Places) -> Callable[[int, int], float]:
    """A function that gives the distance from one node to another."""
    matrix, formula, rounded = places.distances, _FORMULAS[places.metric], _ROUNDINGS[places.rounding]
    if matrix is not None:
        return lambda a, b: 0.0 if a == b else float(matrix[a, b])
    assert places.points is not None
    points = places.points.tolist()
    return lambda a, b: 0.0 if a == b else float(rounded(formula(points[a], points[b])))


def _squared(p: Point, q: Point) -> float:
    across, up = p[0] - q[0], p[1] - q[1]
    return across * across + up * up


def _geo(p: Point, q: Point) -> float:
    lat1, lon1, lat2, lon2 = (3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in (*p, *q))
    q1, q2, q3 = math.cos(lon1 - lon2), math.cos(lat1 - lat2), math.cos(lat1 + lat2)
    cosine = 0.5 * ((1 + q1) * q2 - (1 - q1) * q3)
    return 6378.388 * math.acos(max(-1, min(cosine, 1)))


def _great_circle(p: Point, q: Point) -> float:
    """By Vincenty's formula for a sphere, which is accurate at every distance."""
    lat1, lat2, turn = math.radians(p[0]), math.radians(q[0]), math.radians(q[1] - p[1])
    east = math.cos(lat2) * math.sin(turn)
    north = math.cos(lat1) * math.sin(lat2) - math.sin(lat1) * math.cos(lat2) * math.cos(turn)
    along = math.sin(lat1) * math.sin(lat2) + math.cos(lat1) * math.cos(lat2) * math.cos(turn)
    return 6371.0088 * math.atan2(math.hypot(east, north), along)


_FORMULAS: dict[str, Callable[[Point, Point], float]] = {
    **dict.fromkeys(["euclidean", "euc_2d", "ceil_2d", "truncated"], lambda p, q: math.sqrt(_squared(p, q))),
    "att": lambda p, q: math.sqrt(_squared(p, q) / 10),
    "man_2d": lambda p, q: abs(p[0] - q[0]) + abs(p[1] - q[1]),
    "max_2d": lambda p, q: max(abs(p[0] - q[0]), abs(p[1] - q[1])),
    "haversine": _great_circle,
    "geo": _geo,
}
_ROUNDINGS: dict[str, Callable[[float], float]] = {
    "exact": float,
    "round": lambda length: int(length + 0.5),
    "truncate": lambda length: int(10 * length + 1e-9) / 10,
    "up": math.ceil,
    "next": lambda length: int(length + 1),
}
