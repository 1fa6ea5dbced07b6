"""Othello's moves on bitboards. A set of squares is one word:

   a  b  c  d  e  f  g  h
1  0  1  2  3  4  5  6  7
2  8  9 10 11 12 13 14 15
   ...
8 56 57 58 59 60 61 62 63

To turn discs, a product gathers each line through the square into a byte, and tables do the rest.
"""

import numpy as np
from numpy.typing import NDArray

from mctsplan import bits
from mctsplan_envs.common.bitboards import FILE_A

PASS = 64
_INNER_FILES = 0x7E7E7E7E7E7E7E7E
_STRIDES = (1, 7, 8, 9)
_FILE_TO_TOP = 0x0102040810204080
"""Multiplying file a by this gathers its squares, in order, into the top byte."""


def _line_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Two tables by a disc's place and a line's byte.

    The first takes the opponent's discs, and gives the square beyond their run on each side. The second takes
    those of the two squares that the mover holds, and gives the discs that are flipped.
    """
    places, byte = np.ogrid[:8, :256]
    ends = enclosed = np.zeros((8, 256), np.int64)
    for shift in (np.left_shift, np.right_shift):
        run = 1 << places
        for _ in range(7):
            run = run | shift(run, 1) & byte
        end = shift(run, 1) & ~run & 255
        ends, enclosed = ends | end, enclosed | np.where(end, run ^ 1 << places, 0)[:, ::-1]
    return ends.astype(np.uint8), enclosed.astype(np.uint8)


def _words(squares: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.packbits(squares, axis=-1, bitorder="little").view("<i8")[..., 0].astype(np.int64)


_ENDS, _ENCLOSED = _line_tables()
_RANKS, _FILES = np.divmod(np.arange(64), 8)
_LINES = _words(np.array([key[:, None] == key for key in (_RANKS, _RANKS + _FILES, _RANKS - _FILES)]))
"""[line, square]: its rank and its two diagonals. Each has at most one square on a file."""
_ON_EVERY_RANK = _words(np.arange(256)[:, None] >> _FILES & 1 == 1)
_DOWN_FILE_A = _words(np.arange(256)[:, None] >> _RANKS & 1 == 1) & FILE_A


def moves_of(own: int, other: int) -> int:
    """The squares where a disc of `own` would turn some of `other`."""
    ends = 0
    for stride in _STRIDES:
        rising, falling = _runs(own, other, stride)
        ends |= bits.left(rising, stride) | bits.right(falling, stride)
    return ends & ~(own | other)


def after_move(own: int, other: int, square: int) -> tuple[int, int]:
    """Both sets of discs, once `own` has played on this square."""
    rank, file = int(square) >> 3 & 7, int(square) & 7
    down = _turned(rank, (own >> file & FILE_A) * _FILE_TO_TOP, (other >> file & FILE_A) * _FILE_TO_TOP)
    turned = bits.left(_DOWN_FILE_A[down], file)
    for way in range(3):
        line = int(_LINES[way, square & 63])
        turned |= line & int(_ON_EVERY_RANK[_turned(file, (own & line) * FILE_A, (other & line) * FILE_A)])
    return own | bits.left(1, square) | turned, other ^ turned


def _turned(place: int, own: int, other: int) -> int:
    """The discs that a disc at this place flips, in a line that has been gathered into the top bytes."""
    return int(_ENCLOSED[place, int(_ENDS[place, bits.right(other, 56)]) & bits.right(own, 56)])


def _runs(starts: int, discs: int, stride: int) -> tuple[int, int]:
    """The unbroken lines of up to six `discs` that lead away from `starts`, to higher bits and to lower."""
    if stride != 8:
        discs &= _INNER_FILES  # so that no line wraps into the next rank
    rising, falling = discs & bits.left(starts, stride), discs & bits.right(starts, stride)
    rising |= discs & bits.left(rising, stride)
    falling |= discs & bits.right(falling, stride)
    pairs = discs & bits.left(discs, stride)
    for _ in range(2):
        rising |= pairs & bits.left(rising, 2 * stride)
        falling |= bits.right(pairs, stride) & bits.right(falling, 2 * stride)
    return rising, falling
