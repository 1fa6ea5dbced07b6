"""The travelling salesman problem, as a choice of the next city."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from mctsplan import Effort, Random, State, compiled
from mctsplan_envs.common.remarks import Readable
from mctsplan_envs.common.wording import counted
from mctsplan_envs.places.chart import draw_frame, in_unit_square, positions
from mctsplan_envs.places.distances import between, distance
from mctsplan_envs.places.instance import checked_places
from mctsplan_envs.tsp.bounds import MOST_EXACT, shortest_length
from mctsplan_envs.tsp.checker import check_tour, failed_check
from mctsplan_envs.tsp.kicks import shorten
from mctsplan_envs.tsp.lin_kernighan import cost
from mctsplan_envs.tsp.ring import NO_CITY
from mctsplan_envs.tsp.tables import TourTables
from mctsplan_envs.tsp.tour import Tour, make_tour

HOME = 0
MOST_LISTED = 500
"""With more cities, listing them all at each step would cost more than shortening the tour does."""
_PRIOR_EXPONENT, _LEAST_LEG = 8.0, 0.1
"""An edge's prior weight falls with this power of its cost, after adding this fraction of a typical leg."""


@compiled(checked=False)
class TSP(TourTables, Readable):
    """Leave city 0, visit every other city once and come back, by the shortest way.

    An action is the next city, and its reward is minus the distance. Beyond 500 cities only those nearby are
    offered, with the action `size`, which goes nowhere and offers all the others.

    `rounding` ("round", "truncate" or "exact") replaces the metric's own, or rounds the `distances`.
    """

    minimises = True

    def __init__(
        self,
        points: ArrayLike | None = None,
        *,
        distances: ArrayLike | None = None,
        metric: str = "euclidean",
        rounding: str | None = None,
        names: Iterable[Any] | None = None,
    ) -> None:
        super().__init__(checked_places(points, distances, metric, names, rounding))
        self.first_shown = HOME  # where answers begin: a spreadsheet's depot may be on any row
        kind = "travelling salesman" if self.symmetric else "asymmetric travelling salesman"
        self.summary = f"{kind}, {counted(self.size, 'city', 'cities')}"
        self.action_space = spaces.Discrete(self.size + (self.size > MOST_LISTED))
        self.observation_space = spaces.Box(0, 1, (self.size, 4), np.float32)
        self.least_length = self._least_length()
        self.city_keys = np.random.default_rng(0).integers(2**63, size=self.size)

    def _least_length(self) -> float:
        if self.size <= MOST_EXACT:
            return shortest_length(self.matrix)
        length = float(self.passing.sum())
        return float(math.ceil(length)) if self.places.whole else length

    def initial_state(self, rng: Random) -> State:
        """`came_from` is NO_CITY for an unvisited city. `ahead` sums `passing` over those, except HOME."""
        return State(
            here=HOME,
            left=self.size,
            came_from=np.full(self.size, NO_CITY, np.int16),
            ahead=float(self.passing[1:].sum()),
            visited=0,
            looking_far=False,
        )

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if state.left <= 1:
            out[0] = HOME
            return state.left
        if self.size > MOST_LISTED and not state.looking_far:
            return self._nearby(state, out)
        count = 0
        for city in range(1, self.size):
            out[count] = city
            count += int(state.came_from[city] == NO_CITY)
        return count

    def _nearby(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for rank in range(-1, self.candidates.shape[1]):
            city = self.next_duplicate[state.here] if rank < 0 else self.candidates[state.here, rank]
            if city > HOME and state.came_from[city] == NO_CITY:
                out[count] = city
                count += 1
        out[count] = self.size
        return count + 1

    def step(self, state: State, action: int) -> tuple[float, bool]:
        state.looking_far = bool(action == self.size)
        if state.looking_far:
            return 0.0, False
        leg = distance(self, state.here, action)
        state.came_from[action] = state.here
        state.here = int(action)
        state.left -= 1
        state.visited ^= int(self.city_keys[action])
        if action != HOME:
            state.ahead -= self.passing[action]
        return -leg, state.left == 0

    def key(self, state: State) -> int:
        """Zobrist's key of the cities visited, whose order does not change the future."""
        return state.visited ^ (2 * state.here + int(state.looking_far))

    def prior(self, state: State, action: int) -> float:
        if action == self.size:  # less likely than any city that is offered
            length = 2 * self.candidate_costs[state.here, -1] if self.candidates.shape[1] else 1.0
        else:
            length = max(cost(self, state.here, action), 0.0)
        return -_PRIOR_EXPONENT * math.log(length / self.typical_leg + _LEAST_LEG)

    def action_code(self, state: State, action: int) -> int:
        """Code an action by its edge, undirected if symmetric, so rollouts can follow a tour backwards."""
        a, b = state.here, action
        return min(a, b) << 32 | max(a, b) if self.symmetric else a << 32 | b

    def bound(self, state: State) -> float:
        if state.left == self.size:
            return -self.least_length
        if state.left == 0:
            return 0.0
        return -(self.leaving[state.here] + state.ahead + self.entering[HOME])

    def improve(
        self, state: State, actions: NDArray[np.int64], rng: Random, effort: Effort
    ) -> NDArray[np.int64]:
        if state.left < self.size or state.looking_far:
            return actions
        order, count = np.empty(self.size, np.int32), 0
        for action in actions:
            if action < self.size and self.first_duplicate[action] == action:
                order[count] = action
                count += 1
        better = self._actions_along(shorten(self, order[:count], rng, effort))
        return better if self._length(better) <= self._length(actions) else actions

    def _actions_along(self, order: NDArray[np.int32]) -> NDArray[np.int64]:
        """The actions that follow `order` from HOME, visiting each city's duplicates straight after it."""
        actions, count = np.empty(2 * self.size, np.int64), 0
        start = 0
        while order[start] != HOME:
            start += 1
        here = HOME
        for place in range(start, start + len(order)):
            city: Any = np.int64(order[place % len(order)])
            if city != HOME and self.size > MOST_LISTED and not self._is_candidate(here, city):
                actions[count] = self.size
                count += 1
            while city != NO_CITY:
                actions[count] = here = city
                count += int(city != HOME)
                city = self.next_duplicate[city]
        actions[count] = HOME
        return actions[: count + 1]

    def _is_candidate(self, here: int, city: int) -> bool:
        found = False
        for rank in range(self.candidates.shape[1]):
            found |= self.candidates[here, rank] == city
        return found

    def _length(self, actions: NDArray[np.int64]) -> float:
        here, length = HOME, 0.0
        for action in actions:
            if action < self.size:
                here, length = action, length + distance(self, here, action)
        return length

    def solution(self, actions: Sequence[int]) -> Tour:
        """The tour that the actions make, once the checker has passed it."""
        stops = np.array([HOME, *(action for action in actions if action != self.size)])
        if len(stops) < 2 or stops[-1] != HOME or not 0 <= stops.min() <= stops.max() < self.size:
            raise failed_check(f"it does not go by cities from 0 to {self.size - 1} and back to {HOME}")
        order = np.roll(stops[:-1], -(stops[:-1] == self.first_shown).argmax())
        tour = make_tour(
            self.places, order.tolist(), between(self.places, order, np.roll(order, -1)).tolist()
        )
        check_tour(self.places, tour.order, tour.objective)
        return tour._with_remarks_of(self)

    @cached_property
    def _positions(self) -> NDArray[np.float64]:
        return in_unit_square(positions(self.places))

    def observe(self, state: State) -> NDArray[np.float32]:
        """[city, 4]: x and y, scaled from 0 to 1; whether it is yet to be entered; whether we are there."""
        flags = [state.came_from == NO_CITY, np.arange(self.size) == state.here]
        return np.column_stack([self._positions, *flags]).astype(np.float32)

    def describe(self, state: State) -> str:
        path = self._path(state)
        stops = " → ".join(str(self.places.label(city)) for city in path)
        return f"{stops}\nlength {self._length(np.array(path)):.10g}, {counted(state.left, 'leg')} to go"

    def draw(self, state: State) -> NDArray[np.uint8]:
        return draw_frame(self._positions, [self._path(state)], home=HOME)

    def _path(self, state: State) -> list[int]:
        path = [int(state.here)]
        for _ in range(self.size - state.left):
            path.append(int(state.came_from[path[-1]]))
        return path[::-1]
