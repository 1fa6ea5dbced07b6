"""The points of a Go board, in rows of a fixed length so that a neighbour is a constant away.

Each point keeps its pattern: the contents of the eight points around it, two bits each, in this order:

    7 3 6
    1 . 2
    5 0 4
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

EMPTY, BLACK, WHITE, EDGE = 0, 1, 2, 3
"""An edge has the bits of both colours."""
LARGEST = 19
ROW = LARGEST + 1
AROUND = (-ROW, -1, 1, ROW, 1 - ROW, -1 - ROW, ROW + 1, ROW - 1)
OPPOSITE = (3, 2, 1, 0, 7, 6, 5, 4)
SIDES, CORNERS = 0x0055, 0x5500
"""Masks of a pattern, with the lower bit of each side and of each corner."""
ITSELF = 1 << 16
"""A bit beyond the pattern, which stands for the point itself."""
NOWHERE = 0
"""A point off the board."""
INDEX = 511
"""Masking with this changes no index, but lets the compiler omit its test for a negative one."""
_FIRST = ROW + 1


def as_index(point: int) -> int:
    """The same point, in a form from which the compiler can tell that no neighbour's index is negative."""
    return (int(point) - _FIRST & INDEX) + _FIRST


def empties(pattern: int) -> int:
    """The lower bit of each empty neighbour."""
    return ~(pattern | pattern >> 1) & (SIDES | CORNERS)


def stones(pattern: int, player: int) -> int:
    """The lower bit of each of the player's stones."""
    return (pattern >> player & ~pattern >> 1 - player) & (SIDES | CORNERS)


def points_of_actions(size: int) -> NDArray[np.uint16]:
    lines = np.arange(size, dtype=np.uint16)
    return np.add.outer(lines * ROW, lines + _FIRST).ravel()


@cache
def empty_board(size: int) -> tuple[NDArray[np.int8], NDArray[np.uint16]]:
    """The contents and the pattern of each point."""
    board = np.full((size + 2) * ROW + 1, EDGE, np.int8)
    board[points_of_actions(size)] = EMPTY
    patterns = np.zeros(len(board), np.uint16)
    for side, offset in enumerate(AROUND):
        patterns |= np.roll(board, -offset).astype(np.uint16) << 2 * side
    return board, patterns
