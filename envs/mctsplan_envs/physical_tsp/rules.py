"""The physical travelling salesman problem of Perez, Rohlfshagen and Lucas."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, SettingError, State, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.physical_tsp import drawing
from mctsplan_envs.physical_tsp.maps import MOST_WAYPOINTS, Map, random_map, read_map
from mctsplan_envs.physical_tsp.physics import COSINES, HEADINGS, RADIUS, SINES, TOP_SPEED, fly
from mctsplan_envs.physical_tsp.route import (
    CRUISE_SPEED,
    TARGETS,
    Route,
    distance_left,
    route_for,
    shortest_order,
    write_targets,
)
from mctsplan_envs.physical_tsp.tiles import COLLECTED, TILE, WAYPOINT

TICKS_PER_WAYPOINT = 1_000
"""The ticks allowed for each next waypoint."""
_WAYPOINTS = 10
_REACH = RADIUS + 4.0
"""Less than half a tile, so only the waypoint of the ship's own tile can be collected."""
_TRAIL_MARKS, _TICKS_PER_MARK = 256, 8
_TURN_TICKS = 20
"""The time estimated for turning at each waypoint. Without it, hovering beside one would score as well."""
_UP = 3 * HEADINGS // 4


@compiled(checked=False)
class PhysicalTSP:
    """Collect every waypoint, soon. An action is 0 (straight), 1 (left) or 2 (right), plus 3 for thrust.

    Each episode has a new map with 10 `waypoints`, unless `instance_seed` fixes one or `map` gives one.
    """

    lookahead = 120

    def __init__(
        self, *, waypoints: int | None = None, instance_seed: int | None = None, map: str | None = None
    ) -> None:
        self._map = _fixed_map(waypoints, instance_seed, map)
        tiles = (self._map or random_map(0, _count(waypoints))).tiles
        self._waypoints = int((tiles == WAYPOINT).sum())
        self._tick_cost = 1 / (
            TICKS_PER_WAYPOINT * self._waypoints
        )  # all the time allowed is worth one waypoint
        self._hold, self._order = 15, shortest_order
        self.action_space = spaces.Discrete(6)
        height, width = tiles.shape
        low = np.array([0, 0, -TOP_SPEED, -TOP_SPEED, -1, -1, 0], np.float32)
        high = np.array(
            [TILE * width, TILE * height, TOP_SPEED, TOP_SPEED, 1, 1, TICKS_PER_WAYPOINT], np.float32
        )
        self.observation_space = spaces.Dict(
            ship=spaces.Box(low, high), tiles=spaces.Box(0, COLLECTED, tiles.shape, np.uint8)
        )

    def initial_state(self, rng: Random) -> State:
        """`targets`, `fields` and `length_after` guide the search, and stay empty in real play."""
        tiles, (row, column) = self._map or random_map(rng.integers(2**53), self._waypoints)
        return State(
            x=(column + 0.5) * TILE,
            y=(row + 0.5) * TILE,
            vx=0.0,
            vy=0.0,
            heading=_UP,
            tick=0,
            waited=0,
            left=self._waypoints,
            tiles=tiles.copy(),
            trail=np.zeros((_TRAIL_MARKS, 2), np.int16),
            targets=np.zeros((TARGETS, 2), np.int64),
            fields=np.zeros((TARGETS, *tiles.shape), np.uint16),
            length_after=np.zeros(TARGETS),
        )

    def step(self, state: State, action: int) -> tuple[float, bool]:
        if state.tick % _TICKS_PER_MARK == 0:
            mark = state.tick // _TICKS_PER_MARK % _TRAIL_MARKS
            state.trail[mark, 0], state.trail[mark, 1] = int(state.x), int(state.y)
        fly(state, action)
        state.tick += 1
        state.waited += 1
        return _collect(state) - self._tick_cost, state.left == 0 or state.waited >= TICKS_PER_WAYPOINT

    def continuation(self, state: State, action: int) -> int:
        """Macro-actions end at the same ticks from one decision to the next, so that the tree stays valid."""
        return action if state.tick % self._hold else -1

    def choose_tactic(self, state: State, last: Route | None, value: float) -> Route:
        route = route_for(state, last, self._order)
        write_targets(state, route)
        return route

    def leaf_value(self, state: State) -> float:
        """The reward for all remaining waypoints, minus the cost of the estimated time to collect them."""
        ticks = distance_left(state) / CRUISE_SPEED + _TURN_TICKS * state.left
        return state.left - self._tick_cost * ticks

    def observe(self, state: State) -> dict[str, NDArray[Any]]:
        facing = COSINES[state.heading], SINES[state.heading]
        ship = np.array(
            [state.x, state.y, state.vx, state.vy, *facing, TICKS_PER_WAYPOINT - state.waited], np.float32
        )
        return {"ship": ship, "tiles": state.tiles.copy()}

    def describe(self, state: State) -> str:
        return drawing.describe(state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(state)


def _collect(state: State) -> float:
    row, column = int(state.y / TILE), int(state.x / TILE)
    if state.tiles[row, column] != WAYPOINT:
        return 0.0
    dx, dy = state.x - (column + 0.5) * TILE, state.y - (row + 0.5) * TILE
    if dx * dx + dy * dy >= _REACH * _REACH:
        return 0.0
    state.tiles[row, column] = COLLECTED
    state.left -= 1
    state.waited = 0
    return 1.0


def _count(waypoints: int | None) -> int:
    return _WAYPOINTS if waypoints is None else whole_number("waypoints", waypoints, 1, MOST_WAYPOINTS)


def _fixed_map(waypoints: int | None, seed: int | None, text: str | None) -> Map | None:
    if text is None:
        return None if seed is None else random_map(whole_number("instance_seed", seed, 0), _count(waypoints))
    for name, value in [("waypoints", waypoints), ("instance_seed", seed)]:
        if value is not None:
            raise SettingError(f"{name}={value!r} is for a random map. Leave it out, or leave out map=.")
    return read_map(text)
