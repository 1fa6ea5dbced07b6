"""Vanderbei's sailing problem: cross a lake in the least expected time, under a shifting wind."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import State, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.sailing import drawing
from mctsplan_envs.sailing.compass import EAST, NEUTRAL, NORTH, PORT, STARBOARD

if TYPE_CHECKING:
    from mctsplan import Random

TACK_DELAY = 3.0
WIND_SHIFTS = np.array([[0.3, 0.4, 0.3], *3 * [[0.4, 0.3, 0.3]], [0.4, 0.2, 0.4], *3 * [[0.3, 0.3, 0.4]]])
"""[wind, shift]: the chances that it turns anticlockwise, stays, or turns clockwise."""

# By the heading's angle from the wind, in eighths of a turn clockwise.
_INTO_THE_WIND = 4
_LEG_TIMES = np.array([1, 2, 3, 4, math.inf, 4, 3, 2])
_TACK_OF = np.array([NEUTRAL, STARBOARD, STARBOARD, STARBOARD, NEUTRAL, PORT, PORT, PORT])


@compiled
class Sailing:
    """Sail from (0, 0) to the opposite corner. An action is a heading; a reward is minus the leg's time."""

    def __init__(self, *, size: int = 10) -> None:
        self.size = whole_number("size", size, 2)
        self.action_space = spaces.Discrete(8)
        self.observation_space = spaces.MultiDiscrete([self.size, self.size, 8, 3])

    def initial_state(self, rng: Random) -> State:
        return State(x=0, y=0, wind=rng.integers(8), tack=NEUTRAL)

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if state.x == state.y == self.size - 1:
            return 0
        count = 0
        for heading in range(8):
            x, y = state.x + EAST[heading], state.y + NORTH[heading]
            if 0 <= x < self.size and 0 <= y < self.size and (heading - state.wind) % 8 != _INTO_THE_WIND:
                out[count] = heading
                count += 1
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        angle = (action - state.wind) % 8
        time, tack = float(_LEG_TIMES[angle]), int(_TACK_OF[angle])
        if action % 2:
            time *= math.sqrt(2)
        if tack != state.tack and tack != NEUTRAL and state.tack != NEUTRAL:
            time += TACK_DELAY
        state.x += int(EAST[action])
        state.y += int(NORTH[action])
        state.tack = tack
        state.wind = (state.wind + rng.outcome(WIND_SHIFTS[state.wind]) - 1) % 8
        return -time, state.x == state.y == self.size - 1

    def observe(self, state: State) -> NDArray[np.int64]:
        return np.array([state.x, state.y, state.wind, state.tack], np.int64)

    def describe(self, state: State) -> str:
        return drawing.describe(self.size, state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.size, state)
