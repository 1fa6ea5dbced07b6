"""A static estimate of what a board will still earn, when one colour is saved up for a large group.

It is the sum of a term for the colours' counts and a term for each column, so that a move changes few terms.
The weights are in points. They come from an evolution strategy on random 15 × 15 boards of five colours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random
from mctsplan_envs.tiles.bitboard import PLANES, RIGHT, UP, Board, count_bits, linked, tiles_in, tiles_of
from mctsplan_envs.tiles.scoring import Tariff

_JITTER = 0.4


class Outlook(NamedTuple):
    saved: int
    """The colour that is saved up, or 0 for none."""
    saved_share: float
    """Of the points that it would earn as one group."""
    other_share: float
    saved_piece: int
    saved_column: int
    # The rest count tiles of the other colours.
    tile: int
    upward_link: int
    sideways_link: int
    sandwich: int
    """Two equal tiles in a column, with one other between them."""
    single: int
    buried: int
    """Below a saved tile."""
    buried_single: int


def draw_outlook(saved: int, rng: Random) -> Outlook:
    """The weights vary, so that two searches from one board take different ways."""
    return Outlook(
        saved=saved,
        saved_share=rng.uniform(0.5, 0.95),
        other_share=rng.uniform(0.0, 0.3),
        saved_piece=_near(-20.0, rng),
        saved_column=_near(-38.0, rng),
        tile=_near(-8.0, rng),
        upward_link=_near(13.0, rng),
        sideways_link=_near(6.0, rng),
        sandwich=_near(6.0, rng),
        single=_near(-20.0, rng),
        buried=_near(-3.0, rng),
        buried_single=_near(-18.0, rng),
    )


def _near(weight: float, rng: Random) -> int:
    return round(weight * rng.uniform(1 - _JITTER, 1 + _JITTER))


def colours_worth(outlook: Outlook, tariff: Tariff, counts: NDArray[np.int64]) -> int:
    """A third of the bonus is at stake while no colour is down to one tile, which could never go."""
    points, hope = 0, tariff.bonus // 3
    for count in counts:
        if count == 1:
            hope = 0
        points += tariff.points[count]
    saved = tariff.points[counts[outlook.saved]]
    return hope + int(outlook.saved_share * saved + outlook.other_share * (points - saved))


def column_worth(outlook: Outlook, board: Board, x: int) -> int:
    tiles, up, right = tiles_in(board, x), board[x, UP], board[x, RIGHT]
    saved = tiles & tiles_of(board, x, outlook.saved)
    others = tiles ^ saved
    singles, buried = others & ~linked(board, x), others & _at_or_below(saved)
    # Euler's formula: vertical runs less the contacts between them equal groups less their holes.
    pieces = count_bits(saved & ~up) - count_bits(saved & right & ~(up & right >> 1))
    return (
        outlook.saved_piece * pieces
        + outlook.saved_column * (saved != 0)
        + outlook.tile * count_bits(others)
        + outlook.upward_link * count_bits(others & up)
        + outlook.sideways_link * count_bits(others & right)
        + outlook.sandwich * count_bits(others & ~up & _like_second_above(board, x))
        + outlook.single * count_bits(singles)
        + outlook.buried * count_bits(buried)
        + outlook.buried_single * count_bits(buried & singles)
    )


def _at_or_below(cells: int) -> int:
    for doubling in range(6):
        cells |= cells >> (1 << doubling)
    return cells


def _like_second_above(board: Board, x: int) -> int:
    unlike = 0
    for plane in range(PLANES):
        unlike |= board[x, plane] ^ board[x, plane] >> 2
    return ~unlike
