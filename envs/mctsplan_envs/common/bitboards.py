"""Sets of cells as words, for compiled code."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random, bits

FILE_A = 0x0101010101010101
NOT_A, NOT_H = ~FILE_A, 0x7F7F7F7F7F7F7F7F
"""On a board of 8×8, with a byte for each rank."""


def around(squares: int) -> int:
    """These squares of a board of 8×8, and their neighbours."""
    wide = squares | bits.left(squares, 1) & NOT_A | bits.right(squares, 1) & NOT_H
    return wide | bits.left(wide, 8) | bits.right(wide, 8)


def any_of(members: int, rng: Random) -> int:
    """The place of one of the set bits, each as likely. There must be one."""
    return bits.nth(members, rng.integers(bits.count(members)))


def grid_of(mover: int, own: int, other: int, rows: int, columns: int) -> NDArray[np.int8]:
    """The lowest bit's row first: 0 is empty, 1 the first player's piece and 2 the second's. Python only."""
    cells, seconds = np.arange(rows * columns).reshape(rows, columns), own if mover else other
    return (((own | other) >> cells & 1) + (seconds >> cells & 1)).astype(np.int8)
