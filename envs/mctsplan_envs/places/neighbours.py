"""Each node's nearest neighbours, without ever holding all the distances between points."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.metrics import SPHERICAL, coordinates_of

_CELL = 48
"""The most points in a cell of the k-d partition."""
_ROWS_AT_ONCE = 128
_NORMS = {"man_2d": 1, "max_2d": np.inf}


def nearest_neighbours(places: Places, count: int, *, incoming: bool = False) -> NDArray[np.int32]:
    """[node, rank]: the `count` nearest other nodes, or all of them if they are fewer; the nearest first.

    Nearest to go to; with `incoming`, nearest to come from.
    """
    count = min(count, places.size - 1)
    if count == 0:
        return np.empty((places.size, 0), np.int32)
    if places.distances is not None:
        return _from_matrix(places.distances.T if incoming else places.distances, count)
    return _from_points(embedded(places), count, _NORMS.get(places.metric, 2))


def embedded(places: Places) -> NDArray[np.float64]:
    """Points whose straight-line distances rank like the true ones. Angles become points on a sphere."""
    assert places.points is not None
    if places.metric not in SPHERICAL:
        return places.points
    latitude, longitude = coordinates_of(places.points, places.metric).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def cells_of(points: NDArray[np.float64], nodes: NDArray[np.int64], most: int) -> list[NDArray[np.int64]]:
    """Halve `nodes` across their widest extent until each part has at most `most` (Bentley's k-d tree)."""
    if len(nodes) <= most:
        return [nodes]
    widest = np.ptp(points[nodes], axis=0).argmax()
    low, high = np.array_split(nodes[np.argsort(points[nodes, widest], kind="stable")], 2)
    return cells_of(points, low, most) + cells_of(points, high, most)


def _from_matrix(matrix: NDArray[np.float64], count: int) -> NDArray[np.int32]:
    nodes = np.arange(len(matrix))
    nearest = np.empty((len(matrix), count), np.int32)
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = nodes[first : first + _ROWS_AT_ONCE]
        # Each row starts after its own node, so that ties do not give all nodes the same few neighbours.
        others = (rows[:, None] + nodes[1:]) % len(matrix)
        nearest[rows] = np.take_along_axis(others, _least(matrix[rows[:, None], others], count), axis=1)
    return nearest


def _from_points(points: NDArray[np.float64], count: int, norm: float) -> NDArray[np.int32]:
    """Search cell by cell. The neighbours within a cell bound how far away other cells need searching."""
    cells = cells_of(points, np.arange(len(points)), max(_CELL, 2 * count + 2))
    lows = np.array([points[cell].min(axis=0) for cell in cells])
    highs = np.array([points[cell].max(axis=0) for cell in cells])
    nearest = np.empty((len(points), count), np.int32)
    for index, cell in enumerate(cells):
        reach = np.partition(_lengths(points, cell, cell, norm), count - 1, axis=1)[:, count - 1].max()
        gaps = np.maximum(np.maximum(lows - highs[index], lows[index] - highs), 0)
        close = np.flatnonzero(np.linalg.norm(gaps, norm, axis=1) < reach)
        others = np.concatenate([cell, *(cells[other] for other in close if other != index)])
        nearest[cell] = others[_least(_lengths(points, cell, others, norm), count)]
    return nearest


def _lengths(
    points: NDArray[np.float64], cell: NDArray[np.int64], others: NDArray[np.int64], norm: float
) -> NDArray[np.float64]:
    """[node of the cell, other]. `others` begins with the cell; a node is infinitely far from itself."""
    offsets = np.array([axis[cell, None] - axis[others] for axis in points.T])
    lengths = np.linalg.norm(offsets, norm, axis=0)
    np.fill_diagonal(lengths, np.inf)
    return lengths


def _least(values: NDArray[np.float64], count: int) -> NDArray[np.int64]:
    """The columns of each row's `count` least values, in rising order."""
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    order = np.argsort(np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
