"""The few edges from each city that a short tour is likely to use."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import between
from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.neighbours import cells_of, embedded, nearest_neighbours

_CANDIDATES, _AROUND = 10, 7
"""The candidates of each city, and how many of them at most are Gabriel neighbours, not just nearest."""
_CELL = 24
_ROWS_AT_ONCE = 64


def candidate_edges(
    places: Places, leaving: NDArray[np.float64], entering: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Two arrays [city, rank]: where each edge leads, and its `cost`; the cheapest first.

    The nearest cities alone would never lead out of a cluster, or off a row of drill holes.
    """
    cities = np.arange(places.size)[:, None]
    if places.symmetric:
        near = nearest_neighbours(places, _CANDIDATES)
    else:
        assert places.distances is not None
        near = nearest_neighbours(replace(places, distances=places.distances - entering), _CANDIDATES)
    both = np.hstack([_around(places, near), near])
    earlier = np.tri(both.shape[1], k=-1, dtype=bool)
    spare = ((both[:, :, None] == both[:, None, :]) & earlier).any(axis=2) | (both == cities)
    chosen = np.take_along_axis(both, np.argsort(spare, axis=1, kind="stable")[:, : near.shape[1]], axis=1)
    costs = between(places, cities, chosen)
    if not places.symmetric:
        costs = costs - leaving[cities] - entering[chosen]
    ranks = np.argsort(costs, axis=1, kind="stable")
    return np.take_along_axis(chosen, ranks, axis=1).astype(np.int32), np.take_along_axis(
        costs, ranks, axis=1
    )


def _around(places: Places, near: NDArray[np.int32]) -> NDArray[np.int64]:
    """Each city's Gabriel neighbours: among all others if there is a matrix, else among the cells around."""
    cities = np.arange(places.size)
    found = np.empty((places.size, _AROUND), np.int64)
    if places.distances is not None:
        for first in range(0, places.size, _ROWS_AT_ONCE):
            rows = cities[first : first + _ROWS_AT_ONCE]
            found[rows] = _gabriel(places, rows, cities)
        return found
    cells = cells_of(embedded(places), cities, _CELL)
    hubs = np.array([cell[len(cell) // 2] for cell in cells])
    cell_of = np.empty(places.size, np.int64)
    cell_of[hubs] = np.arange(len(cells))
    for cell, others in zip(cells, cell_of[_gabriel(places, hubs, hubs)], strict=True):
        pool = np.concatenate([near[cell].ravel(), cell, *(cells[other] for other in others)])
        found[cell] = _gabriel(places, cell, np.unique(pool))
    return found


def _gabriel(places: Places, cities: NDArray[np.int64], pool: NDArray[np.int64]) -> NDArray[np.int64]:
    """[city, rank]: take the nearest of the pool, drop all that lie behind it, and repeat.

    By Pythagoras, x lies behind p as seen from a if ap² + px² < ax². Rows are filled up with their own city.
    """
    found = np.repeat(cities[:, None], _AROUND, axis=1)
    squares = _from_each(places, cities, pool) ** 2
    squares[cities[:, None] == pool] = np.inf
    for rank in range(_AROUND):
        nearest, least = pool[squares.argmin(axis=1)], squares.min(axis=1)
        if np.isinf(least).all():
            break
        found[:, rank] = np.where(np.isfinite(least), nearest, cities)
        onward = _from_each(places, nearest, pool) ** 2
        squares[(least[:, None] + onward < squares) | (onward == 0)] = np.inf
    return found


def _from_each(places: Places, cities: NDArray[np.int64], pool: NDArray[np.int64]) -> NDArray[np.float64]:
    if places.distances is not None and len(pool) == places.size:
        return places.distances[cities]  # whole rows are copied several times faster
    return between(places, cities[:, None], pool)
