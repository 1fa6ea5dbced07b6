"""Sailing solved exactly. It shares no stepping code with the model, so that each checks the other."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.sailing.compass import EAST, NEUTRAL, NORTH, PORT, STARBOARD, TACK_DELAY, WIND_SHIFTS

_TOLERANCE = 1e-10


def iterate_values(size: int) -> NDArray[np.float64]:
    """The optimal Q values, by value iteration: [x, y, wind, tack, action]."""
    times, next_tacks = _legs()
    x, y, wind, heading = np.ix_(range(size), range(size), range(8), range(8))
    values = np.zeros((size, size, 8, 3))
    while True:
        # [x, y, wind before it shifts, tack], with a border of −inf that rules out leaving the lake.
        arrived = np.full((size + 2, size + 2, 8, 3), -np.inf)
        arrived[1:-1, 1:-1] = sum(
            WIND_SHIFTS[:, shift + 1, None] * np.roll(values, -shift, axis=2) for shift in (-1, 0, 1)
        )
        onward = arrived[1 + x + EAST[heading], 1 + y + NORTH[heading], wind, next_tacks]
        q_values = onward[:, :, :, None, :] - times
        q_values[-1, -1] = 0.0
        previous, values = values, q_values.max(axis=-1)
        if np.abs(values - previous).max() < _TOLERANCE:
            return q_values


def _legs() -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """A leg's time, [wind, tack, heading], and the tack that it leaves the boat on, [wind, heading]."""
    wind, tack, heading = np.ix_(range(8), range(3), range(8))
    turn = (heading - wind + 4) % 8 - 4  # from -4, into the wind, to 3
    times = np.where(turn == -4, np.inf, 1 + abs(turn)) * np.hypot(EAST, NORTH)
    crosses = ((tack == PORT) & (turn > 0)) | ((tack == STARBOARD) & (turn < 0))
    next_tacks = np.select([turn > 0, turn < 0], [STARBOARD, PORT], NEUTRAL)
    return times + TACK_DELAY * crosses, next_tacks[:, 0]
