"""The distance formulas. Each works on NumPy arrays, and on single numbers in compiled code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

STRAIGHT, PSEUDO_EUCLIDEAN, MANHATTAN, MAXIMUM, HAVERSINE, GEO = range(6)
GEOMETRIES = (
    "straight lines",
    "TSPLIB's pseudo-Euclidean ones",
    "sums of the differences along the axes",
    "the greatest differences along an axis",
    "great circles in km",
    "TSPLIB's great circles in km",
)
ROUNDINGS = ("exact", "round", "truncate", "up", "next", "down")
"""Users choose among the first three. The others belong to TSPLIB's metrics."""
EXACT, ROUND, TRUNCATE, UP, NEXT, DOWN = range(len(ROUNDINGS))
_ROUNDING_BITS = 3

METRICS = {
    "euclidean": (STRAIGHT, "exact"),
    "euc_2d": (STRAIGHT, "round"),
    "ceil_2d": (STRAIGHT, "up"),
    "truncated": (STRAIGHT, "truncate"),
    "att": (PSEUDO_EUCLIDEAN, "up"),
    "man_2d": (MANHATTAN, "round"),
    "max_2d": (MAXIMUM, "round"),
    "haversine": (HAVERSINE, "exact"),
    "geo": (GEO, "next"),
}
"""Each one's geometry and its own rounding, as in Reinelt's TSPLIB 95 or Solomon's benchmark."""
SPHERICAL = ("haversine", "geo")

_EARTH_KM = 6371.0088  # the IUGG's mean radius
_TSPLIB_EARTH_KM, _TSPLIB_PI = 6378.388, 3.141592


def coordinates_of(points: NDArray[np.float64], metric: str) -> NDArray[np.float64]:
    """The points as `measure` takes them: angles in radians."""
    if metric == "geo":  # DDD.MM: degrees, then minutes
        degrees = np.trunc(points)
        return _TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180
    return np.radians(points) if metric == "haversine" else points


def formula_of(metric: str, rounding: str) -> int:
    """The geometry and the rounding as one number, for `measure`."""
    return METRICS[metric][0] << _ROUNDING_BITS | ROUNDINGS.index(rounding)


def measure(formula: int, x1: Any, y1: Any, x2: Any, y2: Any) -> Any:
    """The distance between two points."""
    geometry, rounding = formula >> _ROUNDING_BITS, formula & ((1 << _ROUNDING_BITS) - 1)
    dx, dy = x1 - x2, y1 - y2
    if geometry == STRAIGHT:
        length = np.sqrt(dx * dx + dy * dy)
    elif geometry == PSEUDO_EUCLIDEAN:
        length = np.sqrt((dx * dx + dy * dy) / 10)
    elif geometry == MANHATTAN:
        length = np.abs(dx) + np.abs(dy)
    elif geometry == MAXIMUM:
        length = np.maximum(np.abs(dx), np.abs(dy))
    else:
        length = _on_the_sphere(geometry, x1, y1, x2, y2)
    return rounded(rounding, length)


def rounded(rounding: int, length: Any) -> Any:
    if rounding == ROUND:
        return np.floor(length + 0.5)
    if rounding == EXACT:
        return length
    if rounding == TRUNCATE:
        return np.floor(10 * length + 1e-9) / 10  # in binary, 0.7 - 0.4 is just below 0.3
    if rounding == DOWN:
        return np.floor(length + 1e-9)
    return np.ceil(length) if rounding == UP else np.floor(length + 1)


def _on_the_sphere(geometry: int, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    if geometry == GEO:
        q1, q2, q3 = np.cos(lon1 - lon2), np.cos(lat1 - lat2), np.cos(lat1 + lat2)
        cosine = np.maximum(np.minimum(((1 + q1) * q2 - (1 - q1) * q3) / 2, 1.0), -1.0)
        return _TSPLIB_EARTH_KM * np.arccos(cosine)
    north, east = np.sin((lat1 - lat2) / 2), np.sin((lon1 - lon2) / 2)
    haversine = north * north + np.cos(lat1) * np.cos(lat2) * (east * east)
    return 2 * _EARTH_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1.0)))
