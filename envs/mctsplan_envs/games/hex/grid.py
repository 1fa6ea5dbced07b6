"""The cells of a Hex board, in rows of a fixed length so that a neighbour is a constant away.

Stones outside the board stand for its edges:

    . X X X .
     O . . . O
      O . . . O
       O . . . O
        . X X X .
"""

import numpy as np
from numpy.typing import NDArray

EMPTY, BLACK, WHITE = 0, 1, 2
ROW = 32
INDEX = ROW * ROW - 1
"""Masking with this changes no index, but lets the compiler omit its test for a negative one."""
RING = (-ROW, 1 - ROW, 1, ROW, ROW - 1, -1)
"""A cell's neighbours, clockwise."""


def bordered(size: int, top: int, bottom: int, left: int, right: int) -> NDArray[np.uint16]:
    """An empty board with these values along its edges."""
    board, inner = np.zeros((size + 2, ROW), np.uint16), slice(1, size + 1)
    board[0, inner], board[size + 1, inner] = top, bottom
    board[inner, 0], board[inner, size + 1] = left, right
    return board.ravel()


def cells_of_actions(size: int) -> NDArray[np.uint16]:
    lines = np.arange(1, size + 1, dtype=np.uint16)
    return np.add.outer(lines * ROW, lines).ravel()


def as_index(cell: int) -> int:
    """The same cell, in a form from which the compiler can tell that no neighbour's index is negative."""
    return (int(cell) - ROW & INDEX) + ROW
