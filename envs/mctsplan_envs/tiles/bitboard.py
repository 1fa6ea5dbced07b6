"""A board as bits, and the mechanics that the three games share.

A board is an array [column, word], and bit y of a word is the cell at height y. Five words spell each tile's
colour in binary, with 0 for no tile. Two more hold the links between equal neighbours, so that a group is
found without a look at the colours:

    height 2    B   G           UP     RIGHT
                    |           0 0    0 0
           1    R   G           0 1    0 0
                |               1 0    1 0
           0    R - R

Columns count from 1, between two that stay empty, so that no loop needs a case for the edge.
"""

import numpy as np
from numpy.typing import NDArray

from mctsplan import bits

Board = NDArray[np.int64]

PLANES = 5
UP, RIGHT = PLANES, PLANES + 1
GROUP = PLANES + 2
"""The word in which `mark_group` marks cells. It is 0 between moves."""
WORDS = PLANES + 3

_LOW_63_BITS = 2**63 - 1
_ODD_MIXER = 0x5851F42D4C957F2D  # Knuth's MMIX multiplier


def from_grid(grid: NDArray[np.int8]) -> Board:
    """`grid` is [row, column], top row first."""
    rows, columns = grid.shape
    board = np.zeros((columns + 2, WORDS), np.int64)
    for plane in range(PLANES):
        board[1:-1, plane] = (1 << np.arange(rows)) @ (grid[::-1] >> plane & 1)
    link(board, 1, columns)
    return board


def to_grid(board: Board, rows: int) -> NDArray[np.int8]:
    heights = np.arange(rows)[::-1, None]
    return np.sum([(board[1:-1, plane] >> heights & 1) << plane for plane in range(PLANES)], 0, np.int8)


def cell_at(x: int, y: int) -> int:
    return x << 6 | y


def coordinates(cell: int) -> tuple[int, int]:
    return cell >> 6, cell & 63


def tiles_in(board: Board, x: int) -> int:
    tiles = 0
    for plane in range(PLANES):
        tiles |= board[x, plane]
    return tiles


def tiles_of(board: Board, x: int, colour: int) -> int:
    others = 0
    for plane in range(PLANES):
        others |= board[x, plane] ^ -(colour >> plane & 1)
    return ~others


def colour_at(board: Board, x: int, y: int) -> int:
    colour = 0
    for plane in range(PLANES):
        colour |= (board[x, plane] >> y & 1) << plane
    return colour


def linked(board: Board, x: int) -> int:
    """The cells that belong to a group."""
    up = board[x, UP]
    return up | up << 1 | board[x, RIGHT] | board[x - 1, RIGHT]


def corners(board: Board, x: int) -> int:
    """The linked cells with no link down or left. Each group has one or more: its first cell is one."""
    up = board[x, UP]
    return (up | board[x, RIGHT]) & ~(up << 1 | board[x - 1, RIGHT])


def has_move(board: Board, width: int) -> bool:
    x = 1
    while x <= width and not board[x, UP] | board[x, RIGHT]:
        x += 1
    return x <= width


def link(board: Board, first: int, last: int) -> None:
    """Renew the links in and around these columns."""
    for x in range(first - 1, last + 1):
        tiles = unlike_above = unlike_right = 0
        for plane in range(PLANES):
            word = board[x, plane]
            tiles |= word
            unlike_above |= word ^ word >> 1
            unlike_right |= word ^ board[x + 1, plane]
        board[x, UP], board[x, RIGHT] = tiles & ~unlike_above, tiles & ~unlike_right


def _whole_runs(cells: int, up: int) -> int:
    """Extend `cells` to everything that is linked to them within their column."""
    while cells >> 1 & up & ~cells:
        cells |= cells >> 1 & up
    return cells | ((cells & up) + up) ^ up  # the addition's carry fills each run upwards


def mark_group(board: Board, x: int, y: int) -> tuple[int, int]:
    """Mark the group of a cell, and return its first and last column."""
    first = last = x
    cells = 1 << y
    while True:
        cells = _whole_runs(cells | board[x, GROUP], board[x, UP])
        board[x, GROUP] = cells
        cells &= board[x - 1, RIGHT] & ~board[x - 1, GROUP]
        if cells:
            x -= 1
        while not cells and x <= last:
            cells = board[x, GROUP] & board[x, RIGHT] & ~board[x + 1, GROUP]
            x += 1
        if not cells:
            return first, last
        first, last = min(first, x), max(last, x)


def first_cell(board: Board, x: int, y: int) -> int:
    """The lowest cell in the leftmost column of a cell's group."""
    first, last = mark_group(board, x, y)
    cell = cell_at(first, bits.lowest(board[first, GROUP]))
    unmark(board, first, last)
    return cell


def unmark(board: Board, first: int, last: int) -> None:
    for x in range(first, last + 1):
        board[x, GROUP] = 0


def remove(board: Board, counts: NDArray[np.int64], width: int, cell: int) -> tuple[int, int]:
    """Remove a cell's group from the board and its colour's count. Return its size and the columns left."""
    x, y = coordinates(cell)
    colour = colour_at(board, x, y)
    first, last = mark_group(board, x, y)
    size, width = remove_marked(board, first, last, width)
    counts[colour] -= size
    return size, width


def remove_marked(board: Board, first: int, last: int, width: int) -> tuple[int, int]:
    """Remove the marked group, and return its size and the number of columns left."""
    size = emptied = 0
    for x in range(first, last + 1):
        size += bits.count(board[x, GROUP])
        _let_fall(board, x)
        emptied += tiles_in(board, x) == 0
    if emptied:
        _close_up(board, first, width)
        last = width
    link(board, first, last)
    return size, width - emptied


def _let_fall(board: Board, x: int) -> None:
    gaps, board[x, GROUP] = board[x, GROUP], 0
    while gaps:
        below = ~gaps & (gaps - 1)
        above = gaps & (gaps + below + 1)
        drop = bits.count(gaps ^ above)
        for plane in range(PLANES):
            board[x, plane] = board[x, plane] & below | board[x, plane] >> drop & ~below
        gaps = above >> drop


def _close_up(board: Board, first: int, width: int) -> None:
    target = first
    for x in range(first, width + 1):
        filled = tiles_in(board, x) != 0
        for plane in range(PLANES):
            word, board[x, plane] = board[x, plane], 0
            board[target, plane] = word
        target += filled


def key(board: Board, width: int) -> int:
    key = 0
    for x in range(1, width + 1):
        key ^= column_key(board, x)
    return key


def column_key(board: Board, x: int) -> int:
    key = int(x) * _ODD_MIXER & _LOW_63_BITS
    for plane in range(PLANES):
        key = (key ^ key >> 32 ^ int(board[x, plane])) * _ODD_MIXER & _LOW_63_BITS
    return key ^ key >> 32
