"""Lower bounds on a tour's length."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import between
from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.neighbours import nearest_neighbours

MOST_EXACT = 14
"""The most cities for which `shortest_length` is used. It then takes a few milliseconds."""
_MOST_BALANCED = 1_200
_STAGES, _SWEEPS = 7, 25

Potentials = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]


def potentials(places: Places) -> Potentials:
    """Node potentials: lower bounds on the cost of leaving each city, entering it, and passing through it."""
    if places.symmetric:
        cities = np.arange(places.size)[:, None]
        nearest = nearest_neighbours(places, 2) if places.size > 1 else cities
        halves = between(places, cities, nearest) / 2
        return halves[:, 0], halves[:, 0], _summable(halves[:, 0] + halves[:, -1])
    assert places.distances is not None
    leaving, entering = _assignment_duals(places.distances, places.whole)
    return leaving, entering, _summable(leaving + entering)


def shortest_length(matrix: NDArray[np.float64]) -> float:
    """By Held and Karp's dynamic programme over the sets of cities other than the first."""
    others = len(matrix) - 1
    if others == 0:
        return 0.0
    sets = np.arange(1 << others)
    paths = np.full((len(sets), others), np.inf)  # [the set visited, its last city]
    paths[1 << np.arange(others), np.arange(others)] = matrix[0, 1:]
    for count in range(2, others + 1):
        layer = sets[np.bitwise_count(sets) == count]
        for last in range(others):
            ending = layer[layer & (1 << last) > 0]
            paths[ending, last] = (paths[ending ^ (1 << last)] + matrix[1:, last + 1]).min(axis=1)
    return float((paths[-1] + matrix[1:, 0]).min())


def _assignment_duals(
    distances: NDArray[np.float64], whole: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Numbers with leaving[a] + entering[b] ≤ distances[a, b], whose sum is nearly the most possible."""
    costs = distances.copy()
    np.fill_diagonal(costs, np.inf)
    entering = _balanced(costs) if len(costs) <= _MOST_BALANCED else np.zeros(len(costs))
    if whole:
        entering = np.round(entering)
    costs -= entering
    leaving = costs.min(axis=1)
    costs -= leaving[:, None]
    return leaving, entering + costs.min(axis=0)


def _balanced(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    """The columns' duals, by Sinkhorn's scaling at falling temperatures."""
    size = len(costs)
    entering = np.zeros(size)
    spreads = np.partition(costs, (size - 1) // 4, axis=1)[:, (size - 1) // 4] - costs.min(axis=1)
    temperature = float(np.median(spreads))
    for _ in range(_STAGES if temperature > 0 else 0):
        reduced = costs - entering
        reduced -= reduced.min(axis=1, keepdims=True)
        least = reduced.min(axis=0)
        kernel = np.exp(np.maximum((least - reduced) / temperature, -200))
        scales = np.ones(size)
        for _ in range(_SWEEPS):  # einsum, unlike @, starts no threads
            scales = 1 / np.einsum("ij,i->j", kernel, 1 / np.einsum("ij,j->i", kernel, scales))
        entering += least + temperature * np.log(scales)
        temperature /= 3
    return entering


def _summable(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Round the values down in their last bits, so that their sums are exact in any order."""
    unit = 2.0 ** max(int(np.frexp(np.abs(values).sum())[1]) - 52, -1000)
    return np.floor(values / unit) * unit
