"""Vanderbei's sailing problem: cross a lake in the least expected time, under a shifting wind."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, SettingError, State, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.sailing import drawing, plot, solution
from mctsplan_envs.sailing.compass import EAST, NEUTRAL, NORTH, PORT, STARBOARD, TACK_DELAY, WIND_SHIFTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LARGEST = 1_000_000

# By the heading's angle from the wind, in eighths of a turn clockwise.
_INTO_THE_WIND = 4
_LEG_TIMES = np.array([1, 2, 3, 4, math.inf, 4, 3, 2])
_TACK_OF = np.array([NEUTRAL, STARBOARD, STARBOARD, STARBOARD, NEUTRAL, PORT, PORT, PORT])


@compiled(checked=False)
class Sailing:
    """Sail from (0, 0) to the opposite corner. An action is a heading; a reward is minus the leg's time."""

    def __init__(self, *, size: int = 10) -> None:
        self.size = whole_number("size", size, 2, _LARGEST)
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

    def optimal_q_values(self) -> NDArray[np.float64]:
        """Minus the expected time to the goal under best play, as [x, y, wind, tack, action].

        Tacks are 0 (neutral), 1 (starboard) and 2 (port), as in a state. An illegal action has -inf. At the
        goal every action has 0, so that the maximum over actions is a state's value everywhere.
        """
        return solution.iterate_values(self.size)

    def plot_policy(
        self,
        policy: Callable[[State], int] | None = None,
        *,
        wind: int = 0,
        tack: int = NEUTRAL,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the heading that `policy(state)` takes in each cell, for a wind and tack; by default the best.

        A cell's colour is the expected time to the goal under best play. A heading that loses time is red.
        """
        wind, tack = whole_number("wind", wind, 0, 7), whole_number("tack", tack, 0, 2)
        if policy is not None and not callable(policy):
            raise SettingError(f"policy={policy!r} cannot be called. Give a function from state to heading.")
        return plot.plot_headings(self.optimal_q_values()[:, :, wind, tack], policy, wind, tack, ax)
