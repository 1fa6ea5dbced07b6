"""Vehicle routing as a model: one vehicle after another drives from stop to stop."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from mctsplan import Effort, ProblemError, Random, State, compiled
from mctsplan_envs.common.remarks import Readable
from mctsplan_envs.common.wording import counted
from mctsplan_envs.places.chart import in_unit_square, positions
from mctsplan_envs.places.distances import distance
from mctsplan_envs.places.instance import checked_places
from mctsplan_envs.routing import drawing
from mctsplan_envs.routing.annealing import improved
from mctsplan_envs.routing.checker import find_fault
from mctsplan_envs.routing.instance import checked_instance
from mctsplan_envs.routing.routes import Routes, total_distance
from mctsplan_envs.routing.tables import RoutingTables

_PRIOR_EXPONENT = 10.0
"""A leg's prior weight falls with this power of its length."""
_DEPOT_PENALTY = 8.0
"""Extra distance in the depot's prior, in typical legs, so that vehicles do not return half empty."""


@compiled(checked=False)
class Routing(RoutingTables, Readable):
    """Serve every stop from one depot, over the least total distance.

    Give `points` ([node, 2]) with their `metric`, or `distances` ([from, to]). `demands`, `service` times and
    `windows` ([node, 2]: the earliest and latest start of service) have an entry for every node, the depot
    included. `vehicles` limits the number of routes. Travel takes distance / `speed`. With `clock`, times
    are minutes after midnight, and the answer's table shows them as 08:30. `rounding` is as for `TSP`.

    An action is the node to drive to: a stop that fits, or the depot, where the next vehicle takes over.
    Beyond 500 nodes only nearby stops are offered, with the action `size`, which offers all the others.
    A reward is minus the distance driven, and a penalty for a late arrival or for a stop beyond the fleet.
    """

    minimises = True
    longest_route: float | None = None
    """A file's limit on the length of a route, which the windows enforce. It is kept only for the summary."""

    def __init__(
        self,
        points: ArrayLike | None = None,
        *,
        distances: ArrayLike | None = None,
        metric: str = "euclidean",
        rounding: str | None = None,
        names: Iterable[str] | None = None,
        depot: int = 0,
        demands: ArrayLike | None = None,
        capacity: float | None = None,
        windows: ArrayLike | None = None,
        service: ArrayLike | None = None,
        vehicles: int | None = None,
        speed: float = 1.0,
        clock: bool = False,
    ) -> None:
        places = checked_places(points, distances, metric, names, rounding)
        instance = checked_instance(
            places, depot, demands, capacity, windows, service, vehicles, speed, clock
        )
        super().__init__(instance)
        self.action_space = spaces.Discrete(self.size + self.lists_nearby)
        self.observation_space = spaces.Box(0, 1, (self.size, drawing.COLUMNS), np.float32)

    @property
    def summary(self) -> str:
        instance, parts = self.instance, ["vehicle routing", counted(self.size - 1, "stop")]
        if instance.capacity is not None:
            parts.append(f"capacity {instance.capacity:.13g}")
        if self.longest_route is not None:
            parts.append(f"routes of at most {self.longest_route:.13g}")
        elif self.timed:
            parts.append("time windows")
        if instance.vehicles is not None:
            parts.append(f"fleet of {instance.vehicles:,}")
        return ", ".join(parts)

    def initial_state(self, rng: Random) -> State:
        """`turn` numbers the leg that reached each stop, from 1. It is 0 for a stop yet to be served."""
        turn = np.zeros(self.size, np.int32)
        turn[self.depot] = -1
        return State(
            here=self.depot,
            vehicle=0,
            load=0.0,
            clock=self.departure,
            remaining=self.size - 1,
            turn=turn,
            looking_far=False,
        )

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        """From the depot any stop is legal, if need be at a penalty, so there is no dead end."""
        count, at_depot = 0, state.here == self.depot
        nearby = self.lists_nearby and not (at_depot or state.looking_far)
        for index in range(self.neighbours.shape[1] if nearby else self.size):
            stop = self.neighbours[state.here, index] if nearby else index
            if state.turn[stop] == 0 and (at_depot or _fits(self, state, stop)):
                out[count] = stop
                count += 1
        if nearby:
            out[count] = self.size
            count += 1
        if not at_depot:
            out[count] = self.depot
            count += 1
        return count

    def step(self, state: State, action: int) -> tuple[float, bool]:
        state.looking_far = bool(action == self.size)
        if state.looking_far:
            return 0.0, False
        cost = float(distance(self, state.here, action))
        arrival = state.clock + cost * self.time_per_distance
        if arrival > self.closes[action] or (action != self.depot and state.vehicle >= self.fleet):
            cost += self.penalty
        state.here = int(action)
        if action == self.depot:
            state.vehicle, state.load, state.clock = state.vehicle + 1, 0.0, self.departure
            return -cost, state.remaining == 0
        state.load += float(self.demands[action])
        state.clock = float(max(arrival, self.opens[action]) + self.service[action])
        state.turn[action] = self.size - state.remaining + state.vehicle
        state.remaining -= 1
        return -cost, False

    def prior(self, state: State, action: int) -> float:
        """Prefer near stops. Waiting counts half as much as driving, and the depot is penalised."""
        if action == self.size:
            length = distance(self, state.here, self.neighbours[state.here, -1])
        elif action == self.depot:
            length = 2 * distance(self, state.here, action) + _DEPOT_PENALTY * self.typical_leg
        else:
            length = distance(self, state.here, action)
            if self.timed:
                length += max((self.opens[action] - state.clock) / self.time_per_distance - length, 0.0) / 2
        return -_PRIOR_EXPONENT * math.log(1 + length / self.typical_leg)

    def action_code(self, state: State, action: int) -> int:
        """Code an action by its leg, so that a rollout that has left a learned route can rejoin any."""
        return state.here << 32 | action

    def improve(
        self, state: State, actions: NDArray[np.int64], rng: Random, effort: Effort
    ) -> NDArray[np.int64]:
        return improved(self, actions, rng, effort) if state.remaining == self.size - 1 else actions

    def solution(self, actions: Iterable[int]) -> Routes:
        """The routes that the actions drive, once the checker has passed them."""
        nodes = [int(node) for node in actions if node != self.size]
        for node in (node for node in nodes if not 0 <= node < self.size):
            raise ProblemError(f"Action {node} is no node. Give the actions of one episode, in order.")
        runs = groupby(nodes, lambda node: node == self.depot)
        routes = tuple(tuple(run) for at_depot, run in runs if not at_depot)
        objective = total_distance(self.instance, routes)
        if fault := find_fault(self.instance, routes, objective):
            raise ProblemError(
                f"No feasible solution was found: {fault}. "
                "Search for longer, allow more vehicles or widen the windows."
            )
        return Routes(objective, routes, self.instance)._with_remarks_of(self)

    @cached_property
    def _positions(self) -> NDArray[np.float64]:
        return in_unit_square(positions(self.instance.places))

    def observe(self, state: State) -> NDArray[np.float32]:
        return drawing.observe(self, state, self._positions)

    def describe(self, state: State) -> str:
        return drawing.describe(self, state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self, state, self._positions)


def _fits(model: Routing, state: State, stop: int) -> bool:
    if state.load + model.demands[stop] > model.load_limit:
        return False
    return (
        not model.timed
        or state.clock + distance(model, state.here, stop) * model.time_per_distance <= model.closes[stop]
    )
