"""The evaluation function, the priors and the rollout heuristic of Breakthrough."""

import numpy as np

from mctsplan import State, bits
from mctsplan_envs.games.breakthrough.board import Board, Movers
from mctsplan_envs.games.common.values import squashed

_TEMPO = 0.027
_WEIGHTS = np.array(
    [
        [0.533, 0.533],  # pieces
        [-0.221, -0.220],  # on the home row; their benefit is counted below, as fewer holes
        [-0.031, -0.031],  # guarded
        [-0.024, 0.075],  # attacked
        [0.073, -0.482],  # whether any has more attackers than guards, and so is not safe
        [0.086, 0.066],  # safe, three steps from the goal
        [0.087, -0.140],  # two steps from it
        [0.317, 0.279],  # there and safe
        [-0.068, 0.366],  # there and not attacked
        [0.980, 0.940],  # cells one step from the goal that can be entered safely
        [0.081, 0.081],  # that the opponent guards at most once
        [0.200, 0.197],  # that the opponent does not guard: holes
        [0.164, 0.182],  # holes two steps from a piece
        [0.297, 0.105],  # holes one step from a cell that can be entered safely
    ]
)
"""The weight of each of `_features`, for the player to move and for the opponent.

They are a least-squares fit to the λ-returns of self-play by two-ply search, on 8×8 and 6×6.
"""
_LARGEST_ESTIMATE, _WON_IN_THREE = 0.98, 0.99


def heuristic_movers(game: Board, state: State) -> Movers:
    """The moves of the first kind that exists: wins, defences, breakthroughs, safe captures, safe steps."""
    own, other, mover = state.own, state.other, state.mover
    goal, home = game._goal(mover), game._goal(1 - mover)
    one_away = _approach(game, mover)[0]
    attacked, attacked_twice = _attacks(game, other, 1 - mover)
    _, backed = _attacks(game, own, mover)
    intruders = other & _approach(game, 1 - mover)[0]
    for pieces, targets in (
        (own, goal),
        (own, intruders),
        (own, one_away & ~attacked),
        (own, other & ~attacked),
        (own & ~home, other & (backed | ~attacked_twice)),
        (own & ~home, ~attacked),
    ):
        movers = game._movers(state, pieces, targets)
        if movers[0] | movers[1] | movers[2]:
            return movers
    return 0, 0, 0


def move_prior(game: Board, state: State, action: int) -> float:
    """Captures and safe advances are good; giving up a piece or the home row is bad."""
    mover = state.mover
    origin, target = game._ends(state, action)
    goal, home = game._goal(mover), game._goal(1 - mover)
    if target & goal:
        return 6.0
    intruders = state.other & _approach(game, 1 - mover)[0]
    if intruders:
        return 4.0 if target & intruders else -4.0
    score = (2.0 if target & state.other else 0.0) - (1.0 if origin & home else 0.0)
    if target & _outnumbered(game, state.own ^ origin, state.other, mover):
        return score - 1.5
    one_away, two_away, three_away = _approach(game, mover)
    return score + (
        3.0 if target & one_away else 1.0 if target & two_away else 0.4 if target & three_away else 0.0
    )


def value(game: Board, state: State) -> float:
    """The expected return of the player to move."""
    decided = _race(game, state)
    if decided:
        return decided
    lead = _TEMPO
    mover = _features(game, state.own, state.other, state.mover)
    opponent = _features(game, state.other, state.own, 1 - state.mover)
    for place in range(len(mover)):
        lead += _WEIGHTS[place, 0] * mover[place] - _WEIGHTS[place, 1] * opponent[place]
    return _LARGEST_ESTIMATE * squashed(lead)


def _race(game: Board, state: State) -> float:
    """The mover's value if a piece within two steps of the goal decides the game; otherwise 0."""
    own, other, mover = state.own, state.other, state.mover
    one_away = _approach(game, mover)[0]
    if own & one_away:
        return 1.0
    intruders = other & _approach(game, 1 - mover)[0]
    if intruders:
        stoppable = not bits.without_lowest(intruders) and intruders & _attacks(game, own, mover)[0]
        return 0.0 if stoppable else -1.0
    left, straight, right = game._movers(state, own, one_away & ~_attacks(game, other, 1 - mover)[0])
    return _WON_IN_THREE if left | straight | right else 0.0


def _features(game: Board, own: int, other: int, player: int) -> tuple[int, ...]:
    guarded, guarded_twice = _attacks(game, own, player)
    attacked, attacked_twice = _attacks(game, other, 1 - player)
    one_away, two_away, three_away = _approach(game, player)
    safe = ~_outnumbered(game, own, other, player)
    steps = game._ahead(own, player)
    # A piece that enters a cell diagonally no longer guards it.
    entries = guarded & ~own & (~attacked | guarded_twice & ~attacked_twice) | steps & ~(own | other) & safe
    holes = one_away & ~attacked
    return (
        bits.count(own),
        bits.count(own & game._goal(1 - player)),
        bits.count(own & guarded),
        bits.count(own & attacked),
        min(bits.count(own & ~safe), 1),
        bits.count(own & three_away & safe),
        bits.count(own & two_away),
        bits.count(own & two_away & safe),
        bits.count(own & two_away & ~attacked),
        bits.count(one_away & entries),
        bits.count(one_away & ~attacked_twice),
        bits.count(holes),
        bits.count(holes & _reach(game, guarded | steps, player)),
        bits.count(holes & _reach(game, entries, player)),
    )


def _approach(game: Board, player: int) -> tuple[int, int, int]:
    """The rows that are one, two and three steps from this player's goal."""
    one_away = game._ahead(game._goal(player), 1 - player)
    two_away = game._ahead(one_away, 1 - player)
    return one_away, two_away, game._ahead(two_away, 1 - player)


def _reach(game: Board, cells: int, player: int) -> int:
    """Where this player's pieces could step from these cells, on an empty board."""
    return game._ahead(cells, player) | _attacks(game, cells, player)[0]


def _attacks(game: Board, pieces: int, player: int) -> tuple[int, int]:
    """The cells where at least one of this player's pieces could capture, and those where two could."""
    ahead = game._ahead(pieces, player)
    left, right = bits.right(ahead & game._has_left, 1), bits.left(ahead & game._has_right, 1)
    return left | right, left & right


def _outnumbered(game: Board, own: int, other: int, player: int) -> int:
    """The cells that have more attackers among `other` than guards among `own`."""
    guarded, guarded_twice = _attacks(game, own, player)
    attacked, attacked_twice = _attacks(game, other, 1 - player)
    return attacked & ~guarded | attacked_twice & ~guarded_twice
