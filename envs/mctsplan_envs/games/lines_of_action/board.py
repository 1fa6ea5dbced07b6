"""Sets of squares as words: a1 is bit 0, h1 bit 7 and h8 bit 63."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from mctsplan import bits
from mctsplan_envs.common.bitboards import around

STRIDES = (8, 9, 1, -7, -8, -9, -1, 7)
"""N, NE, E, SE, S, SW, W, NW. Opposite directions differ by 4."""
_STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))


@cache
def rays() -> NDArray[np.int64]:
    """At 8 × square + direction, the squares from there to the edge, without the square itself."""
    table = np.zeros(512, np.int64)
    for action in range(512):
        (rank, file), (across, up) = divmod(action // 8, 8), _STEPS[action % 8]
        line = [(file + n * across, rank + n * up) for n in range(1, 8)]
        table[action] = bits.word(sum(1 << 8 * y + x for x, y in line if 0 <= x < 8 and 0 <= y < 8))
    return table


def first_group(pieces: int) -> int:
    """The pieces that are connected to the lowest."""
    group, grown = 0, pieces ^ bits.without_lowest(pieces)
    while grown != group:
        group, grown = grown, around(grown) & pieces
    return group


def is_connected(pieces: int) -> bool:
    return first_group(pieces) == pieces


def meeting_points(pieces: int) -> int:
    """The squares that touch every group, except perhaps one lone piece: a winning move ends on one."""
    all_groups, all_but_one = -1, -1
    while pieces and all_but_one:
        group = first_group(pieces)
        near = around(group)
        all_but_one = all_but_one & near | (0 if bits.without_lowest(group) else all_groups)
        all_groups &= near
        pieces ^= group
    return all_but_one
