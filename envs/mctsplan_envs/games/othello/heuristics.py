"""The evaluation, priors and rollout heuristic of Othello. The squares beside a corner have names:

corner C .
     C X .
     . . .
"""

import math

import numpy as np

from mctsplan import bits
from mctsplan_envs.common.bitboards import around
from mctsplan_envs.games.common.values import squashed
from mctsplan_envs.games.othello.board import after_move, moves_of

_CORNERS = bits.word(0x8100000000000081)
_X_SQUARES = 0x0042000000004200
_END_RANKS, _END_FILES = bits.word(0xFF000000000000FF), bits.word(0x8181818181818181)
_EDGES = _END_RANKS | _END_FILES
_SECOND_RING = 0x007E424242427E00

_STAGE_DISCS = 20
_WEIGHTS = np.array(
    [
        [-0.102, -0.154, -0.125, -0.269],  # having the move
        [0.137, 0.138, 0.038, 0.315],  # an odd number of empty squares, which gives the last move
        [-0.034, 0.010, 0.095, 0.664],  # mobility
        [0.072, 0.122, 0.160, -0.099],  # mobility apart from the risky squares
        [0.039, 0.041, 0.410, 0.408],  # corners that can be taken
        [-0.030, -0.034, -0.291, -0.171],  # corners that the opponent could take
        [0.002, 0.012, -0.009, -0.144],  # empty squares beside the opponent's discs
        [-0.001, -0.042, -0.018, -0.186],  # frontier discs
        [-0.001, 0.010, -0.005, 0.071],  # discs
        [0.345, 0.343, 0.463, -0.125],  # corners
        [-0.517, -0.512, -0.167, 0.108],  # X squares beside an empty corner
        [-0.305, -0.307, -0.114, 0.021],  # C squares beside an empty corner
        [0.025, 0.020, 0.020, 0.128],  # stable discs
        [0.111, 0.102, 0.032, -0.046],  # edge discs
        [-0.057, -0.036, -0.028, 0.059],  # discs one step from an edge
        [-0.128, -0.115, -0.095, 0.004],  # separate lines of unstable edge discs
    ]
)
"""The weights of each of `_features`, with 4, 24, 44 and 64 discs on the board.

They are a least-squares fit to the λ-returns of self-play by two-ply search.
"""


def value(own: int, other: int, moves: int) -> float:
    """The expected return of `own`, who has these moves and is to play."""
    stage, rest = divmod(min(bits.count(own | other) - 4, 59), _STAGE_DISCS)
    early = late = 0.0
    for place, term in enumerate(_features(own, other, moves)):
        early += term * _WEIGHTS[place, stage]
        late += term * _WEIGHTS[place, stage + 1]
    lead = early + (late - early) * rest / _STAGE_DISCS
    return squashed(lead)


def move_prior(own: int, other: int, moves: int, square: int) -> float:
    """A move's log-odds: take corners, keep away from empty ones, and leave few replies."""
    placed, risky = bits.left(1, square), _beside_empty_corners(own | other)
    own, other = after_move(own, other, square)
    replies = moves_of(other, own)
    score = 0.25 * (bits.count(moves) - bits.count(replies)) - 1.5 * bits.count(replies & _CORNERS)
    if placed & risky:
        return score - (2.0 if placed & _X_SQUARES else 0.7)
    return score + (3.0 if placed & _CORNERS else 0.0)


def heuristic_moves(taken: int, moves: int) -> int:
    """The corners, or else the squares that are not beside an empty one, or else all."""
    return moves & _CORNERS or moves & ~_beside_empty_corners(taken) or moves


def _beside_empty_corners(taken: int) -> int:
    """The X and C squares that can still give a corner away."""
    return around(_CORNERS & ~taken) & ~_CORNERS


def _features(own: int, other: int, moves: int) -> tuple[float, ...]:
    """The evaluation's features. Most are the mover's count minus the opponent's."""
    taken, replies = own | other, moves_of(other, own)
    risky, frontier, stable = _beside_empty_corners(taken), around(~taken), _stable_on_edges(own, other)
    return (
        1.0,
        float(bits.count(taken) & 1),
        math.sqrt(bits.count(moves)) - math.sqrt(bits.count(replies)),
        math.sqrt(bits.count(moves & ~risky)) - math.sqrt(bits.count(replies & ~risky)),
        float(bits.count(moves & _CORNERS)),
        float(bits.count(replies & _CORNERS)),
        _lead(around(other), around(own), ~taken),
        _lead(own, other, frontier),
        _lead(own, other, taken),
        _lead(own, other, _CORNERS),
        _lead(own, other, risky & _X_SQUARES),
        _lead(own, other, risky & _EDGES),
        _lead(own, other, stable),
        _lead(own, other, _EDGES),
        _lead(own, other, _SECOND_RING),
        _lead(_edge_line_starts(own), _edge_line_starts(other), _EDGES & ~stable),
    )


def _edge_line_starts(discs: int) -> int:
    """The discs that have none of their own just before them along an edge."""
    return discs & ~(bits.left(discs, 1) & 0x7E0000000000007E | bits.left(discs, 8) & _END_FILES)


def _lead(own: int, other: int, squares: int) -> float:
    return float(bits.count(own & squares) - bits.count(other & squares))


def _stable_on_edges(own: int, other: int) -> int:
    """The edge discs that a line of their own colour joins to a corner. They can never be turned."""
    stable = (own | other) & _CORNERS
    if not stable:
        return 0
    along = (own & bits.right(own, 1) | other & bits.right(other, 1)) & 0x7F0000000000007F
    down = (own & bits.right(own, 8) | other & bits.right(other, 8)) & _END_FILES
    for span in (1, 2, 4):
        grown = bits.left(stable & along, span) | bits.right(stable, span) & along
        stable |= grown | bits.left(stable & down, 8 * span) | bits.right(stable, 8 * span) & down
        along &= bits.right(along, span)
        down &= bits.right(down, 8 * span)
    return stable
