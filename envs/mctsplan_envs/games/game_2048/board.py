"""A 2048 board as one word. Each cell has four bits, which hold its tile's power of two, or 0 if empty.

The cells start at these bits:

     0  4  8 12
    16 20 24 28
    32 36 40 44
    48 52 56 60
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from mctsplan import bits

UP, RIGHT, DOWN, LEFT = range(4)
SIDE, HIGHEST_POWER = 4, 15
ROW = 0xFFFF
ONES = 0x1111_1111_1111_1111
"""A mask with the lowest bit of each cell."""
_LOWEST_MERGE = 4

Slides = NDArray[np.int32]


@cache
def build_slides() -> Slides:
    """A table by row: the row after sliding left in the low 16 bits, and the points ÷ 4 above them."""
    rows = np.arange(ROW + 1, dtype=np.int32)
    slid, points, filled, waiting = (np.zeros_like(rows) for _ in range(4))
    for shift in range(0, 16, 4):
        power = rows >> shift & 15
        merges = (power == waiting) & (power > 0) & (power < HIGHEST_POWER)
        lands = (power > 0) & ~merges
        slid += np.where(merges, 1 << filled >> 4, power << filled)
        points += merges * (2 << power)
        filled += 4 * lands
        waiting = np.where(merges, 0, np.where(lands, power, waiting))
    return slid | points // _LOWEST_MERGE << 16


def _swapped(board: int, mask: int, distance: int) -> int:
    """Exchange the bits of the mask with those this far above them."""
    differing = (board ^ board >> distance) & mask
    return board ^ differing ^ bits.left(differing, distance)


def transposed(board: int) -> int:
    return _swapped(_swapped(board, 0x0000_F0F0_0000_F0F0, 12), 0x0000_0000_FF00_FF00, 24)


def mirrored(board: int) -> int:
    """Left and right change places."""
    return _swapped(_swapped(board, 0x0F0F_0F0F_0F0F_0F0F, 4), 0x00FF_00FF_00FF_00FF, 8)


def empty_cells(board: int) -> int:
    """A mask with the lowest bit of each empty cell."""
    board |= board >> 2
    return ~(board | board >> 1) & ONES


def slide(slides: Slides, board: int, direction: int) -> tuple[int, int]:
    """The board after a slide, and the points that it scores."""
    upright, backwards = direction & 1 == 0, RIGHT <= direction <= DOWN
    board = transposed(board) if upright else board
    board = mirrored(board) if backwards else board
    slid = points = 0
    for shift in range(0, 64, 16):
        entry = int(slides[board >> shift & ROW])
        slid |= bits.left(entry & ROW, shift)
        points += entry >> 16
    slid = mirrored(slid) if backwards else slid
    return transposed(slid) if upright else slid, _LOWEST_MERGE * points


def open_directions(board: int) -> int:
    """A bit for each direction in which a tile has a gap or its equal beside it."""
    empty, directions = empty_cells(board), 0
    for distance, firsts, back, forth in (
        (4, 0x0111_0111_0111_0111, LEFT, RIGHT),
        (16, 0x0000_1111_1111_1111, UP, DOWN),
    ):
        pairs, next_empty = empty_cells(board ^ board >> distance) & ~empty, empty >> distance
        directions |= int((pairs | empty & ~next_empty) & firsts != 0) << back
        directions |= int((pairs | next_empty & ~empty) & firsts != 0) << forth
    return directions


def powers(board: int) -> NDArray[np.int8]:
    return np.array([board >> shift & 15 for shift in range(0, 64, 4)], np.int8).reshape(SIDE, SIDE)
