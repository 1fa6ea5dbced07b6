"""The places of an instance, as the user gave them, checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.data import LARGEST
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.places.metrics import GEOMETRIES, METRICS, ROUNDINGS, rounded

MOST_POINTS, MOST_MATRIX_NODES = 20_000, 5_000
CHOICES_OF_ROUNDING = ROUNDINGS[:3]
_HOW_ROUNDED = {
    "exact": "exact, not rounded",
    "round": "rounded to {}",
    "truncate": "truncated to one decimal",
    "up": "rounded up to {}",
    "next": "rounded up to {}",
    "down": "rounded down to {}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Places:
    """An instance's nodes and distances, as `checked_places` makes them. The arrays are read-only."""

    size: int
    points: NDArray[np.float64] | None
    """[node, 2]. If `distances` are given too, the points are used only for drawing."""
    distances: NDArray[np.float64] | None
    """[from, to], with zeros on the diagonal."""
    metric: str
    rounding: str
    """The rounding that applies. `distances` have been rounded already."""
    names: tuple[str, ...] | None
    symmetric: bool
    whole: bool
    """Whether every distance is a whole number."""

    @property
    def conventions(self) -> tuple[str, ...]:
        """How the distances were obtained, for an answer's remarks. Nothing, for a matrix as given."""
        if self.distances is None:
            return (describe_distances(GEOMETRIES[METRICS[self.metric][0]], self.rounding),)
        return () if self.rounding == "exact" else (describe_distances("the matrix's", self.rounding),)

    def label(self, node: int) -> str | int:
        """What an answer calls the node: its name, or else its position."""
        return int(node) if self.names is None else self.names[node]

    def tidy(self, length: float) -> int | float:
        """Remove the floating-point error from a sum of distances, so that 0.1 + 0.2 is 0.3."""
        return round(length) if self.whole else float(f"{length:.13g}")

    def describe_length(self, length: float) -> str:
        """For a headline: six digits, or all those before the point, and the unit where it is known."""
        unit = " km" if self.distances is None and self.metric == "haversine" else ""
        return (f"{length:,.6g}" if length < 99_999 else f"{length:,.0f}") + unit


def checked_places(
    points: Any, distances: Any, metric: str, names: Iterable[Any] | None, rounding: str | None = None
) -> Places:
    if not isinstance(metric, str) or metric not in METRICS:
        raise InstanceError(f"metric={metric!r} is not known. Choose one of {', '.join(METRICS)}.")
    require_rounding(rounding)
    if points is None and distances is None:
        raise InstanceError("There are no places. Give points, as rows of x and y, or a matrix of distances.")
    points = None if points is None else _checked_points(points, metric)
    if distances is None:
        rounding = rounding or METRICS[metric][1]
        size, symmetric, whole = len(points), True, rounding not in ("exact", "truncate")
    else:
        rounding = rounding or "exact"
        distances = _checked_distances(distances, rounding)
        size, symmetric = len(distances), np.array_equal(distances, distances.T)
        whole = all(np.array_equal(row, np.floor(row)) for row in distances)
    if points is not None and len(points) != size:
        raise InstanceError(
            f"There are {len(points):,} points but distances for {size:,} nodes. Give a point for each node."
        )
    names = None if names is None else _checked_names(names, size)
    return Places(size, points, distances, metric, rounding, names, symmetric, whole)


def describe_distances(geometry: str, rounding: str, scale: int = 1) -> str:
    """With a `scale`, they are rounded to that fraction of a unit."""
    unit = "whole numbers" if scale == 1 else f"multiples of {1 / scale:g}"
    return f"distances are {geometry}, {_HOW_ROUNDED[rounding].format(unit)} (see --rounding)"


def require_rounding(rounding: Any) -> None:
    if rounding is not None and rounding not in CHOICES_OF_ROUNDING:
        raise InstanceError(
            f"The rounding {rounding!r} is not known. Choose round (to a whole number), "
            "truncate (down to one decimal) or exact."
        )


def _checked_points(given: Any, metric: str) -> NDArray[np.float64]:
    points = _table("points", given, MOST_POINTS, "two numbers a row, such as [[0, 0], [3, 4]]")
    if points.shape[1] != 2:
        raise InstanceError(f"points has the shape {points.shape}. Give two numbers a row: x and y.")
    for node, axis in np.argwhere(~(np.abs(points) <= LARGEST))[:1].tolist():
        raise InstanceError(
            f"Point {node} has the coordinate {points[node, axis]:g}. Give a number within ±{LARGEST:g}.",
            node,
        )
    if metric == "haversine":
        for node, axis in np.argwhere(np.abs(points) > (90, 360))[:1].tolist():
            angle, limit = (("latitude", 90), ("longitude", 360))[axis]
            raise InstanceError(
                f"Point {node} has the {angle} {points[node, axis]:g}, beyond ±{limit}. "
                "Give the latitude, then the longitude, in degrees.",
                node,
            )
    points.flags.writeable = False
    return points


def _checked_distances(given: Any, rounding: str) -> NDArray[np.float64]:
    distances = _table("distances", given, MOST_MATRIX_NODES, "a row and a column of numbers for each node")
    rows, columns = distances.shape
    if rows != columns:
        raise InstanceError(
            f"distances has {rows:,} rows of {columns:,} numbers. Give a row and a column for each node."
        )
    np.fill_diagonal(distances, 0)
    for node, row in enumerate(distances):
        for other in np.flatnonzero(~((row >= 0) & (row <= LARGEST)))[:1]:
            raise InstanceError(
                f"The distance from node {node} to node {other} is {row[other]:g}. Give a number from 0 to "
                f"{LARGEST:g}: a large one where there is no way.",
                node,
            )
        row[:] = rounded(ROUNDINGS.index(rounding), row)
    distances.flags.writeable = False
    return distances


def _table(name: str, given: Any, most_rows: int, form: str) -> NDArray[np.float64]:
    """A copy of `given` as a two-dimensional array with at least one row."""
    try:
        rows = len(given)
        table = np.array(given, np.float64, order="C") if rows <= most_rows else None
    except (TypeError, ValueError, OverflowError):
        raise InstanceError(
            f"{name} is not a table of numbers with rows of one length. Give {form}."
        ) from None
    if table is None:
        remedy = "Split the problem" + (", or give points in its place." if name == "distances" else ".")
        raise InstanceError(f"{name} has {rows:,} rows, and the limit is {most_rows:,}. {remedy}")
    if rows == 0:
        raise InstanceError(f"{name} is empty. Give {form}.")
    if table.ndim != 2:
        raise InstanceError(f"{name} has the shape {table.shape}. Give {form}.")
    return table


def _checked_names(given: Iterable[Any], size: int) -> tuple[str, ...]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InstanceError(f"names={given!r} is not a list. Give a name for each node.")
    names = tuple(str(name) for name in given)
    if len(names) != size:
        raise InstanceError(f"There are {len(names):,} names for {size:,} nodes. Give a name for each node.")
    seen: set[str] = set()
    for node, name in enumerate(names):
        if not name.strip():
            raise InstanceError(f"Node {node} has a blank name. Give every node a name.", node)
        if name in seen:
            raise InstanceError(f"The name {name!r} is used twice. Give each node a name of its own.", node)
        seen.add(name)
    return names
