"""Vehicle routing as a model: one vehicle after another drives from stop to stop."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from mctsplan import ProblemError, State, compiled
from mctsplan_envs.places.chart import positions
from mctsplan_envs.places.distances import between, distance, distance_tables
from mctsplan_envs.places.instance import Places, checked_places
from mctsplan_envs.places.neighbours import nearest_neighbours
from mctsplan_envs.routing.annealing import improved
from mctsplan_envs.routing.savings import savings_routes
from mctsplan_envs.routing.checker import find_fault
from mctsplan_envs.routing.instance import LOAD_NOISE, Instance, checked_instance
from mctsplan_envs.routing.routes import Routes, total_distance
from mctsplan_envs.routing.timing import checked_timing

if TYPE_CHECKING:
    from mctsplan import Effort, Random

KNOBS = [10,10,40,.5,.1, .02,48,.01,12,200, 0,1,.02,1,0, .5,.5,4,8,0]
_NEIGHBOURS = 48
_MOST_LISTED = 500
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
        self.demands = _summable(instance)
        self.room = math.inf if instance.capacity is None else instance.capacity * (1 + LOAD_NOISE)
        self.fleet = min(instance.vehicles or self.size, self.size - 1)
        self.symmetric, self.triangular = places.symmetric, places.distances is None
        self.neighbours = nearest_neighbours(places, _NEIGHBOURS).astype(np.uint32)
        self.near_first = self.size > _MOST_LISTED
        self.spacing, self.penalty = _spacing(places, self.neighbours), _penalty(places, self.depot)
        self.knobs = np.array(KNOBS, float)
        self.suggested, self.leads = _successors(savings_routes(self), self.size, self.depot)
        self.action_space = spaces.Discrete(self.size + self.near_first)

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

    def initial_state(self, rng: Random) -> State:
        served = np.arange(self.size) == self.depot
        clock = float(self.opens[self.depot] + self.service[self.depot])
        return State(here=self.depot, load=0.0, clock=clock, vehicle=0, remaining=self.size - 1, served=served, looking_far=False)

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count, at_depot = 0, state.here == self.depot
        if self.near_first and not (at_depot or state.looking_far):
            for stop in self.neighbours[state.here]:
                if not state.served[stop] and self._fits(state, stop):
                    out[count] = stop
                    count += 1
            out[count] = self.size
            count += 1
        else:
            for stop in range(self.size):
                if not state.served[stop] and (at_depot or self._fits(state, stop)):
                    out[count] = stop
                    count += 1
        if not at_depot:
            out[count] = self.depot
            count += 1
        return count

    def _fits(self, state: State, stop: int) -> bool:
        if state.load + self.demands[stop] > self.room:
            return False
        return not self.timed or state.clock + distance(self, state.here, stop) * self.pace <= self.closes[stop]

    def step(self, state: State, action: int) -> tuple[float, bool]:
        state.looking_far = bool(action == self.size)
        if state.looking_far:
            return 0.0, False
        cost = float(distance(self, state.here, action))
        arrival = state.clock + cost * self.pace
        if arrival > self.closes[action] or (action != self.depot and state.vehicle >= self.fleet):
            cost += self.penalty
        state.here = action
        if action == self.depot:
            state.load, state.clock = 0.0, float(self.opens[action] + self.service[action])
            state.vehicle += 1
            return -cost, state.remaining == 0
        state.load += float(self.demands[action])
        state.clock = float(max(arrival, self.opens[action]) + self.service[action])
        state.served[action] = True
        state.remaining -= 1
        return -cost, False

    def prior(self, state: State, action: int) -> float:
        here = state.here
        if here == self.depot:
            return self.knobs[18] if self.leads[action] else 0.0
        if action == self.suggested[here]:
            return self.knobs[18]
        if action == self.depot or action == self.size:
            return -2 * self.knobs[17]
        length = distance(self, here, action)
        if self.timed:
            length = max(length, 0.5 * (length + (self.opens[action] - state.clock) / self.pace))
        return -self.knobs[17] * math.log(1 + length / self.spacing)

    def action_code(self, state: State, action: int) -> int:
        return state.here << 32 | action

    def improve(self, state: State, actions: NDArray[np.int64], rng: Random, effort: Effort) -> NDArray[np.int64]:
        return improved(self, actions, rng, effort) if state.remaining == self.size - 1 else actions

    def solution(self, actions: Iterable[int]) -> Routes:
        """The routes that the actions drive, verified."""
        runs = groupby((int(node) for node in actions if node != self.size), lambda node: node == self.depot)
        routes = tuple(tuple(run) for at_depot, run in runs if not at_depot)
        objective = total_distance(self.instance, routes)
        if fault := find_fault(self.instance, routes, objective):
            raise ProblemError(
                f"No feasible solution was found: {fault}. Search for longer, or relax the fleet limit or the windows."
            )
        return Routes(objective, routes, self.instance)


def _summable(instance: Instance) -> NDArray[np.float64]:
    """The demands, less their last bits, so that a load is the same in whatever order it is added up."""
    if instance.demands is None:
        return np.zeros(instance.places.size)
    grain = 2 * math.ulp(instance.capacity or instance.demands.sum() or 1.0)
    return np.floor(instance.demands / grain) * grain


def _spacing(places: Places, neighbours: NDArray[np.uint32]) -> float:
    """The usual distance to a close neighbour: the scale of the prior and of temperatures."""
    lengths = between(places, np.arange(places.size)[:, None], neighbours[:, :8])
    return float(np.exp(np.log(lengths[lengths > 0]).mean())) if lengths.any() else 1.0


def _penalty(places: Places, depot: int) -> float:
    """More than any routes can measure: there are fewer than two legs a node."""
    if places.distances is not None:
        longest = places.distances.max()
    else:
        longest = 2 * between(places, depot, np.arange(places.size)).max() + 2
    return float(2 * places.size * longest) or 1.0


def _successors(routes: list[list[int]], size: int, depot: int) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The node that follows each stop, and whether the stop leads its route."""
    following, leads = np.full(size, depot), np.zeros(size, bool)
    for route in routes:
        following[route[:-1]], leads[route[0]] = route[1:], True
    return following, leads
