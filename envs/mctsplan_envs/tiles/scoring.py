"""What sets the three games apart."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Scoring(NamedTuple):
    """The scoring rules of one game."""

    game: str
    points: Callable[[int], int]
    """The points for a group of this size. `bound` assumes that splitting a group never earns more."""
    penalty: Callable[[int], int] = lambda count: 0
    """For a colour of which this many tiles are left at the end."""
    bonus: int = 0
    """For clearing the board."""


# As in Baier, "Monte-Carlo Tree Search Enhancements for One-Player and Two-Player Domains" (2015), §3.1.
SAME_GAME = Scoring("SameGame", lambda size: (size - 2) ** 2, lambda count: (count - 2) ** 2, 1000)
CLICKOMANIA = Scoring("Clickomania", lambda size: size)
BUBBLE_BREAKER = Scoring("Bubble Breaker", lambda size: size * (size - 1))


class ScoreTable(NamedTuple):
    """A scoring as tables by the number of tiles, for compiled code."""

    points: NDArray[np.int64]
    penalties: NDArray[np.int64]
    bonus: int


def end_points(table: ScoreTable, counts: NDArray[np.int64]) -> int:
    left = penalty = 0
    for count in counts:
        left += count
        penalty += table.penalties[count]
    return -penalty if left else table.bonus
