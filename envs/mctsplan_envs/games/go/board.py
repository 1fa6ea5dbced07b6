"""The look-up tables for one size of Go board."""

import numpy as np

from mctsplan import bits
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.go.grid import (
    AROUND,
    LARGEST,
    ROW,
    empty_board,
    points_of_actions,
)
from mctsplan_envs.games.go.patterns import urgent_patterns

_OPENINGS = (-2.0, -0.7, 0.2)
"""The prior of a lone stone on the first line, on the second, and further in."""


class Board:
    """What the rules, the chains and the heuristics look up by point, by action or by pattern."""

    def __init__(self, size: int) -> None:
        self.size = whole_number("size", size, 2, LARGEST)
        points = np.arange(len(empty_board(self.size)[0]))
        self._points = points_of_actions(self.size)
        self._actions = np.zeros(len(points), np.uint16)
        self._actions[self._points] = np.arange(self.size**2)
        self._offsets = np.repeat([*AROUND, 0], 2)  # by the place of a bit in a pattern
        self._hashes = np.array([bits.mix(stone + 1) for stone in range(2 * len(points))], np.int64)
        self._urgent = urgent_patterns()
        self._ranks, self._files = np.divmod(points - ROW - 1, ROW)
        lines = np.min(
            [self._ranks, self._files, self.size - 1 - self._ranks, self.size - 1 - self._files], 0
        )
        self._openings = np.take(_OPENINGS, lines, mode="clip")
