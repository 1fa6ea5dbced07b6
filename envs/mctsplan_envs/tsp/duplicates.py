"""Cities at one spot. They are visited one after another, so the local search need only know the first."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.instance import Places
from mctsplan_envs.tsp.ring import NO_CITY


def find_duplicates(places: Places) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each city: the first city at its spot, and the next one there or NO_CITY.

    A matrix has no duplicates: it may break the triangle inequality, so a second visit can be a short cut.
    """
    first_duplicate, next_duplicate = np.arange(places.size), np.full(places.size, NO_CITY)
    if places.distances is None:
        assert places.points is not None
        latest: dict[tuple[float, float], int] = {}
        for city, (x, y) in enumerate(places.points.tolist()):
            if (x, y) in latest:
                first_duplicate[city], next_duplicate[latest[x, y]] = first_duplicate[latest[x, y]], city
            latest[x, y] = city
    return first_duplicate, next_duplicate


def subset(places: Places, cities: NDArray[np.int64], matrix: NDArray[np.float64]) -> Places:
    """These cities alone, with their part of the model's `matrix` if it has one."""
    if len(cities) < places.size:
        assert places.points is not None
        matrix = matrix[np.ix_(cities, cities)] if len(matrix) else matrix
        places = replace(places, size=len(cities), points=places.points[cities], names=None)
    return replace(places, distances=matrix if len(matrix) else None)
