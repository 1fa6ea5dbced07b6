"""Vehicle routing as a model: one vehicle after another drives from stop to stop."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from mctsplan import compiled
from mctsplan_envs.places.distances import distance_tables
from mctsplan_envs.places.instance import checked_places
from mctsplan_envs.routing.instance import LOAD_NOISE, checked_instance
from mctsplan_envs.routing.timing import checked_timing

if TYPE_CHECKING:
    pass

_NEIGHBOURS = 48
_MOST_LISTED = 2_000
"""With more nodes, listing every stop at every step would make one rollout take seconds."""


@compiled
class Routing:
    """Serve every stop from one depot, over the least total distance.

    Give `points` ([node, 2]) with their `metric`, or `distances` ([from, to]). `demands`, `service` times and
    `windows` ([node, 2]: the earliest and latest start of service) have an entry for every node, the depot
    included. `vehicles` limits the number of routes. Travel takes distance / `speed`.

    An action is the node to drive to: a stop that fits, or the depot, where the next vehicle takes over.
    A reward is minus the distance driven.
    """

    minimises = True

    def __init__(
        self,
        points: ArrayLike | None = None,
        *,
        distances: ArrayLike | None = None,
        metric: str = "euclidean",
        names: Iterable[str] | None = None,
        depot: int = 0,
        demands: ArrayLike | None = None,
        capacity: float | None = None,
        windows: ArrayLike | None = None,
        service: ArrayLike | None = None,
        vehicles: int | None = None,
        speed: float = 1.0,
    ) -> None:
        places = checked_places(points, distances, metric, names)
        instance = checked_instance(places, depot, demands, capacity, windows, service, vehicles, speed)
        self.instance, self.size, self.depot = instance, places.size, instance.depot
        self.matrix, self.coordinates, self.formula = distance_tables(places)
        self.opens, closes, self.service, self.grace = checked_timing(instance, self.matrix)
        self.closes, self.pace = closes + self.grace, 1 / instance.speed
        self.timed = bool(np.isfinite(closes).any())
        self.demands = np.zeros(self.size) if instance.demands is None else instance.demands
        self.room = math.inf if instance.capacity is None else instance.capacity * (1 + LOAD_NOISE)
        self.fleet = min(instance.vehicles or self.size, self.size - 1)
        self.action_space = spaces.Discrete(self.size)

    @property
    def summary(self) -> str:
        instance, stops = self.instance, self.size - 1
        parts = ["vehicle routing", f"{stops:,} stop{'s' if stops > 1 else ''}"]
        if instance.capacity is not None:
            parts.append(f"capacity {instance.capacity:.13g}")
        if self.timed:
            parts.append("time windows")
        if instance.vehicles is not None:
            parts.append(f"fleet of {instance.vehicles:,}")
        return ", ".join(parts)
