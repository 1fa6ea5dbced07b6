"""The evaluation function and the priors of Lines of Action. The weights were fitted to self-play."""

import math

from mctsplan import bits
from mctsplan_envs.common.bitboards import NOT_A, NOT_H, around
from mctsplan_envs.games.common.values import squashed
from mctsplan_envs.games.lines_of_action.board import first_group

_INNER, _MIDDLE, _CENTRE = 0x007E7E7E7E7E7E00, 0x00003C3C3C3C0000, 0x0000001818000000
"""The central 6×6, 4×4 and 2×2 squares."""
_FILE_BITS = (~0x5555555555555555, ~0x3333333333333333, ~0x0F0F0F0F0F0F0F0F)
_RANK_BITS = (~0x00FF00FF00FF00FF, ~0x0000FFFF0000FFFF, ~0x00000000FFFFFFFF)
"""The squares whose file, or rank, has each bit set."""


def value(own: int, other: int) -> float:
    """The expected return of the player to move."""
    return squashed(0.13 + _score(own, other) - _score(other, own))


def _score(pieces: int, enemies: int) -> float:
    """One side's score, by concentration, centralisation, connectedness, material and walled-in pieces."""
    count, spread = bits.count(pieces), _spread(pieces)
    groups, largest = _groups(pieces)
    concentration = 2.5 / (1 + spread) - 0.44 * spread
    centralisation = (0.26 * bits.count(pieces & _INNER) + 0.22 * bits.count(pieces & _MIDDLE)) / count
    connectedness = 1.55 / groups + (0.17 * _links(pieces) + 0.24 * largest + 0.42 * groups) / count
    walled_in = bits.count(pieces & ~_INNER & around(enemies & _INNER)) / count
    return concentration + centralisation + connectedness - 0.4 * walled_in + 0.125 * count


def _sums(pieces: int) -> tuple[int, int]:
    """The sums of the pieces' files and of their ranks."""
    files = ranks = 0
    for place in range(3):
        files += bits.count(pieces & _FILE_BITS[place]) << place
        ranks += bits.count(pieces & _RANK_BITS[place]) << place
    return files, ranks


def _scaled_distance(square: int, files: int, ranks: int, count: int) -> int:
    """King steps from the centre of mass of `count` pieces, times `count`."""
    return max(abs((square & 7) * count - files), abs((square >> 3) * count - ranks))


def _spread(pieces: int) -> float:
    """The mean distance from the centre of mass, minus roughly the least that is possible."""
    (files, ranks), count, total = _sums(pieces), bits.count(pieces), 0
    while pieces:
        total += _scaled_distance(bits.lowest(pieces), files, ranks, count)
        pieces = bits.without_lowest(pieces)
    return max(total / (count * count) - math.sqrt(count) / 3, 0.0)


def _links(pieces: int) -> int:
    """How many pairs of pieces touch."""
    east, west = bits.left(pieces, 1) & NOT_A, pieces >> 1 & NOT_H
    below = bits.right(pieces, 8)
    return (
        bits.count(pieces & east)
        + bits.count(below & pieces)
        + bits.count(below & east)
        + bits.count(below & west)
    )


def _groups(pieces: int) -> tuple[int, int]:
    """How many groups there are, and the size of the largest."""
    groups = largest = 0
    while pieces:
        group = first_group(pieces)
        groups, largest = groups + 1, max(largest, bits.count(group))
        pieces ^= group
    return groups, largest


def move_prior(own: int, other: int, origin: int, target: int) -> float:
    """Good moves go towards the other pieces and the centre, and capture there."""
    start, end = bits.left(1, origin), bits.left(1, target)
    others = own ^ start
    (files, ranks), count = _sums(others), bits.count(others)
    closer = _scaled_distance(origin, files, ranks, count) - _scaled_distance(target, files, ranks, count)
    score = 0.9 * closer / count + 0.35 * (_centrality(end) - _centrality(start))
    score += 0.3 * min(bits.count(around(end) & others), 2)
    score -= 0.4 * min(bits.count(around(start) & others), 2)
    if end & other:
        score += 1.0 + 0.2 * _centrality(end)
    return score


def _centrality(square: int) -> int:
    return bits.count(square & _INNER) + bits.count(square & _MIDDLE) + bits.count(square & _CENTRE)
