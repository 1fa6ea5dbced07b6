"""A routing instance as the arrays and numbers that compiled code reads."""

import math

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import between, distance_tables, farthest
from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.neighbours import nearest_neighbours
from mctsplan_envs.routing.instance import LOAD_TOLERANCE, Instance
from mctsplan_envs.routing.timing import checked_timing

_NEIGHBOURS = 32
_MOST_LISTED = 500
"""With more nodes, listing them all at each step would cost more than improving the routes does."""


class RoutingTables:
    """What the model and its local search know of an instance. Each array is indexed by node."""

    _cooling = 0.04
    """The ratio of `improve`'s first temperature at the end of a solve to that at its beginning."""

    def __init__(self, instance: Instance) -> None:
        places = instance.places
        self.instance, self.size, self.depot = instance, places.size, instance.depot
        self.matrix, self.coordinates, self.formula = distance_tables(places)
        self.opens, closes, self.service, tolerance = checked_timing(instance, self.matrix)
        self.closes, self.time_per_distance = closes + tolerance, 1 / instance.speed
        self.departure = float(self.opens[self.depot] + self.service[self.depot])
        self.timed = bool(np.isfinite(closes).any())
        self.demands = _summable(instance)
        self.load_limit = math.inf if instance.capacity is None else instance.capacity * (1 + LOAD_TOLERANCE)
        self.fleet = min(instance.vehicles or self.size, self.size - 1)
        self.symmetric, self.from_points = places.symmetric, places.distances is None
        self.neighbours = nearest_neighbours(places, _NEIGHBOURS).astype(np.uint32)
        self.lists_nearby = self.size > _MOST_LISTED
        self.typical_leg, self.penalty = _typical_leg(places, self.neighbours), _penalty(places, self.depot)


def _summable(instance: Instance) -> NDArray[np.float64]:
    """The demands, rounded down in their last bits so that their sums are exact in any order."""
    if instance.demands is None:
        return np.zeros(instance.places.size)
    grain = 2 * math.ulp(instance.capacity or instance.demands.sum() or 1.0)
    return np.floor(instance.demands / grain) * grain


def _typical_leg(places: Places, neighbours: NDArray[np.uint32]) -> float:
    """The usual distance to a close neighbour: the scale of the prior and of temperatures."""
    nodes = np.arange(places.size)
    lengths = between(places, nodes[:, None], neighbours[:, :8])
    if np.count_nonzero(lengths) < lengths.size / 4:  # the stops crowd at a few addresses
        lengths = between(places, nodes[:, None], nodes[:: max(places.size // 32, 1)]) / 4
    lengths = lengths[lengths > 0]
    if not lengths.size:
        return 1.0
    # A huge number for "no way" must not set the scale.
    return float(np.median(lengths[lengths < 1e3 * np.quantile(lengths, 0.1)]))


def _penalty(places: Places, depot: int) -> float:
    """A penalty above the length of any solution, which has fewer than two legs for each node."""
    longest = 2 * farthest(places, depot) + 2 if places.distances is None else places.distances.max()
    return float(2 * places.size * longest) or 1.0
