"""The distance formulas. Each serves NumPy arrays and, compiled, single numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

METRICS = ("euclidean", "euc_2d", "ceil_2d", "truncated", "att", "man_2d", "max_2d", "haversine", "geo")
"""A metric's position here is its `formula` in compiled code."""
EUCLIDEAN, EUC_2D, CEIL_2D, TRUNCATED, ATT, MAN_2D, MAX_2D, HAVERSINE, GEO = range(len(METRICS))
SPHERICAL = ("haversine", "geo")
FRACTIONAL = ("euclidean", "truncated", "haversine")

_EARTH_KM = 6371.0088  # the IUGG's mean radius
_TSPLIB_EARTH_KM, _TSPLIB_PI = 6378.388, 3.141592


def coordinates_of(points: NDArray[np.float64], metric: str) -> NDArray[np.float64]:
    """The points as `measure` takes them: angles in radians."""
    if metric == "geo":  # DDD.MM: degrees, then minutes
        degrees = np.trunc(points)
        return _TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180
    return np.radians(points) if metric == "haversine" else points


def measure(formula: int, x1: Any, y1: Any, x2: Any, y2: Any) -> Any:
    """The distance between two points, rounded as in Reinelt's TSPLIB 95 or Solomon's benchmark."""
    if formula >= HAVERSINE:
        return _on_the_sphere(formula, x1, y1, x2, y2)
    dx, dy = x1 - x2, y1 - y2
    if formula == MAN_2D:
        return np.floor(np.abs(dx) + np.abs(dy) + 0.5)
    if formula == MAX_2D:
        return np.floor(np.maximum(np.abs(dx), np.abs(dy)) + 0.5)
    if formula == ATT:
        return np.ceil(np.sqrt((dx * dx + dy * dy) / 10))
    length = np.sqrt(dx * dx + dy * dy)
    if formula == EUC_2D:
        return np.floor(length + 0.5)
    if formula == CEIL_2D:
        return np.ceil(length)
    if formula == TRUNCATED:
        return np.floor(10 * length) / 10
    return length


def _on_the_sphere(formula: int, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    if formula == GEO:
        q1, q2, q3 = np.cos(lon1 - lon2), np.cos(lat1 - lat2), np.cos(lat1 + lat2)
        cosine = np.maximum(np.minimum(((1 + q1) * q2 - (1 - q1) * q3) / 2, 1.0), -1.0)
        return np.floor(_TSPLIB_EARTH_KM * np.arccos(cosine) + 1)
    north, east = np.sin((lat1 - lat2) / 2), np.sin((lon1 - lon2) / 2)
    haversine = north * north + np.cos(lat1) * np.cos(lat2) * (east * east)
    return 2 * _EARTH_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1.0)))
