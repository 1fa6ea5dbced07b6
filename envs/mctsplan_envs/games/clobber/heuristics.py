"""The evaluation function and the priors of Clobber.

A stone is active if it has an opposing neighbour. A friendly stone behind it gives a move in reserve: in the
row X X O, X moves last whoever starts.
"""

import numpy as np

from mctsplan import State, bits
from mctsplan_envs.games.clobber.board import Board
from mctsplan_envs.games.common.values import squashed

_TEMPO = 0.112
_WEIGHTS = np.array(
    [
        [-0.071, -0.090],  # active stones
        [0.186, 0.207],  # with two opposing neighbours or more
        [0.211, 0.251],  # with a friend
        [-0.212, -0.247],  # with both
        [-0.047, -0.061],  # with an active friend
        [-0.198, -0.145],  # beside two opposing stones that have no other neighbour
        [-0.130, -0.113],  # beside one such, and another opposing stone
        [-0.021, -0.087],  # idle stones with two active friends
        [0.066, 0.115],  # with two friends, of which one is active
        [-0.021, -0.019],  # with only idle friends
    ]
)
"""The weight of each of `_features`, for the player to move and for the opponent.

They are a least-squares fit to the λ-returns of self-play by two-ply search, on 5×6 and 8×8.
"""


def move_prior(game: Board, state: State, action: int) -> float:
    """The last move wins; any other is judged by how much it raises the mover's lead."""
    pair = game._pair(action)
    own, other = state.own ^ pair, state.other & ~pair
    if not own & _beside(game, other)[0]:
        return 4.0
    return -3.0 * (_lead(game, other, own) + _lead(game, state.own, state.other))


def value(game: Board, state: State) -> float:
    """The expected return of the player to move."""
    return squashed(_lead(game, state.own, state.other))


def _lead(game: Board, own: int, other: int) -> float:
    lead, mover, opponent = _TEMPO, _features(game, own, other), _features(game, other, own)
    for place in range(len(mover)):
        lead += _WEIGHTS[place, 0] * mover[place] - _WEIGHTS[place, 1] * opponent[place]
    return lead


def _features(game: Board, own: int, other: int) -> tuple[int, ...]:
    by_friend, by_friends = _beside(game, own)
    by_foe, by_foes = _beside(game, other)
    active, idle = own & by_foe, own & ~by_foe
    by_active, by_actives = _beside(game, active)
    by_loner, by_loners = _beside(game, other & by_friend & ~by_friends & ~by_foe)
    return (
        bits.count(active),
        bits.count(own & by_foes),
        bits.count(active & by_friend),
        bits.count(own & by_foes & by_friend),
        bits.count(active & by_active),
        bits.count(own & by_loners),
        bits.count(own & by_foes & by_loner),
        bits.count(idle & by_actives),
        bits.count(idle & by_friends & by_active),
        bits.count(idle & by_friend & ~by_active),
    )


def _beside(game: Board, stones: int) -> tuple[int, int]:
    """The cells that have at least one of these stones as a neighbour, and those that have two."""
    left, right = bits.right(stones, 1) & game._has_right, bits.left(stones & game._has_right, 1)
    up, down = bits.right(stones, game.columns), bits.left(stones, game.columns)
    return left | right | up | down, left & right | up & down | (left | right) & (up | down)
