"""Bitboards: sets of cells as the bits of an integer, for compiled code."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random, bits

FILE_A = 0x0101010101010101
NOT_A, NOT_H = ~FILE_A, 0x7F7F7F7F7F7F7F7F
"""Masks for an 8×8 board that has a byte for each rank."""


def around(squares: int) -> int:
    """These squares of a board of 8×8, and their neighbours."""
    wide = squares | bits.left(squares, 1) & NOT_A | bits.right(squares, 1) & NOT_H
    return wide | bits.left(wide, 8) | bits.right(wide, 8)


def any_of(members: int, rng: Random) -> int:
    """The index of a random set bit. At least one bit must be set."""
    return bits.nth(members, rng.integers(bits.count(members)))


def grid_of(mover: int, own: int, other: int, rows: int, columns: int) -> NDArray[np.int8]:
    """Two bitboards as a grid, in which the lowest bit is in row 0. It cannot be compiled.

    A cell is 0 if empty, 1 for the first player's piece and 2 for the second's.
    """
    cells, seconds = np.arange(rows * columns).reshape(rows, columns), own if mover else other
    return (((own | other) >> cells & 1) + (seconds >> cells & 1)).astype(np.int8)
