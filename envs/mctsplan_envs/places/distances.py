"""Distances for the models: looked up in a matrix for few places, and computed from coordinates for many."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.metrics import coordinates_of, formula_of, measure

MOST_TABULATED = 2_000
"""The most points whose distances are computed in advance. Their matrix takes 32 MB."""
_ROWS_AT_ONCE = 64


def distance(model: Any, a: int, b: int) -> float:
    """From node `a` to node `b`. `model` has the three `distance_tables` as attributes."""
    # With unsigned indices, the compiler omits its test for negative ones.
    i, j = np.uint64(a), np.uint64(b)
    if model.matrix.shape[0]:
        return model.matrix[i, j]
    if a == b:
        return 0.0
    at = model.coordinates
    return measure(model.formula, at[i, 0], at[i, 1], at[j, 0], at[j, 1])


def distance_tables(places: Places) -> tuple[NDArray[np.float64], NDArray[np.float64], int]:
    """A model's `matrix`, `coordinates` and `formula`. The array that is not needed has no rows."""
    formula = formula_of(places.metric, places.rounding)
    if places.points is not None and places.distances is None and places.size > MOST_TABULATED:
        return np.empty((0, 0)), coordinates_of(places.points, places.metric), formula
    matrix = places.distances
    if matrix is None:
        nodes, matrix = np.arange(places.size), np.empty((places.size, places.size))
        for first in range(0, places.size, _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            matrix[rows] = between(places, nodes[rows, None], nodes)
    return matrix, np.empty((0, 2)), formula


def between(places: Places, origins: Any, destinations: Any) -> NDArray[np.float64]:
    """The distances between two arrays of nodes, which broadcast. For plain Python only."""
    if places.distances is not None:
        return places.distances[origins, destinations]
    assert places.points is not None
    start = coordinates_of(places.points[origins], places.metric)
    end = coordinates_of(places.points[destinations], places.metric)
    formula = formula_of(places.metric, places.rounding)
    lengths = measure(formula, start[..., 0], start[..., 1], end[..., 0], end[..., 1])
    return np.where(np.equal(origins, destinations), 0.0, lengths)


def farthest(places: Places, origin: int) -> float:
    """The longest distance from this node."""
    return float(between(places, origin, np.arange(places.size)).max())
