"""A static estimate of what a board will still earn, when one colour is saved up for a large group.

It is the sum of a term for the colours' counts and a term for each column, so that a move changes few terms.
The weights are in points. They come from an evolution strategy on random 15 × 15 boards of five colours.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random, bits
from mctsplan_envs.tiles.bitboard import PLANES, RIGHT, UP, Board, linked, tiles_in, tiles_of
from mctsplan_envs.tiles.scoring import ScoreTable

_JITTER = 0.4


class Weights(NamedTuple):
    """The weights of the evaluation function."""

    saved: int
    """The colour that is saved up, or 0 for none."""
    saved_share: float
    """The fraction that is expected of the points that the colour would earn as one group."""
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


def random_weights(saved: int, rng: Random) -> Weights:
    """Draw the weights at random around the tuned ones, so that two searches from one board differ."""
    return Weights(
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


def colours_value(weights: Weights, table: ScoreTable, counts: NDArray[np.int64]) -> int:
    """The value of the colours' counts.

    It includes a third of the clearing bonus, unless some colour has a single tile, which can never be
    removed.
    """
    points, bonus = 0, table.bonus // 3
    for count in counts:
        if count == 1:
            bonus = 0
        points += table.points[count]
    saved = table.points[counts[weights.saved]]
    return bonus + int(weights.saved_share * saved + weights.other_share * (points - saved))


def column_value(weights: Weights, board: Board, x: int) -> int:
    tiles, up, right = tiles_in(board, x), board[x, UP], board[x, RIGHT]
    saved = tiles & tiles_of(board, x, weights.saved)
    others = tiles ^ saved
    singles, buried = others & ~linked(board, x), others & _at_or_below(saved)
    # Estimate the number of groups as vertical runs minus contacts between them (Euler's formula).
    pieces = bits.count(saved & ~up) - bits.count(saved & right & ~(up & right >> 1))
    return (
        weights.saved_piece * pieces
        + weights.saved_column * (saved != 0)
        + weights.tile * bits.count(others)
        + weights.upward_link * bits.count(others & up)
        + weights.sideways_link * bits.count(others & right)
        + weights.sandwich * bits.count(others & ~up & _like_second_above(board, x))
        + weights.single * bits.count(singles)
        + weights.buried * bits.count(buried)
        + weights.buried_single * bits.count(buried & singles)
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
