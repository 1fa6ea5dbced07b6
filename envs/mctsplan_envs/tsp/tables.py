"""A travelling salesman problem as the arrays and numbers that compiled code reads."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.distances import distance_tables
from mctsplan_envs.places.instance import Places
from mctsplan_envs.tsp.bounds import potentials
from mctsplan_envs.tsp.candidates import candidate_edges
from mctsplan_envs.tsp.duplicates import find_duplicates, subset

MOST_MOVES = 30
"""The longest chain of Lin-Kernighan moves."""


class TourTables:
    """What the model and its local search know of the cities. Each array is indexed by city."""

    def __init__(self, places: Places) -> None:
        self.places, self.size, self.symmetric = places, places.size, places.symmetric
        self.matrix, self.coordinates, self.formula = distance_tables(places)
        self.leaving, self.entering, self.passing = potentials(places)
        self.first_duplicate, self.next_duplicate = find_duplicates(places)
        self.candidates, self.candidate_costs = self._candidates()
        # Long chains find more at once, but in a small problem they mostly just undo the kick before them.
        self.chain_length = min(max(self.size // 400, 6), MOST_MOVES) if self.symmetric else MOST_MOVES
        legs = self.candidate_costs[:, :3]
        self.typical_leg = float(np.median(legs[legs > 0])) if (legs > 0).any() else 1.0
        self.tolerance = 1e-7 * self.typical_leg  # a smaller gain may be a rounding error

    def _candidates(self) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Of cities at one spot, only the first can be a candidate, and all have the same candidates."""
        spots, spot_of = np.unique(self.first_duplicate, return_inverse=True)
        ends, costs = candidate_edges(subset(self.places, spots, self.matrix), self.leaving, self.entering)
        return spots[ends[spot_of]].astype(np.int32), costs[spot_of]
