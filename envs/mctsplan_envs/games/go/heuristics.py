"""Local tactics in Go, for rollouts and priors. They only read liberties, and never change the state."""

from mctsplan import Random, State, bits
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.games.go.board import Board
from mctsplan_envs.games.go.chains import is_eye, is_legal, is_sensible
from mctsplan_envs.games.go.grid import (
    AROUND,
    BLACK,
    EDGE,
    EMPTY,
    NOWHERE,
    SIDES,
    WHITE,
    as_index,
    empties,
    stones,
)
from mctsplan_envs.games.go.liberties import are_only, count, is_atari, last_liberty, liberty

_LARGE_SELF_ATARI = 4
"""Rollouts allow a self-atari of fewer stones than this, which is needed to kill a group from inside."""
_RANDOM_TRIES = 4
_PROXIMITY_BONUS = (0.0, 0.7, 0.6, 0.3)
"""The prior's bonus, by the Manhattan distance from the last move."""


def heuristic_point(game: Board, state: State, player: int, rng: Random) -> int:
    """MoGo's rollout policy: answer an atari, else match a 3×3 pattern, else play anywhere; or NOWHERE."""
    if state.last != NOWHERE:
        point = _answer_atari(game, state, state.last, player) or _pattern_near(game, state, player, rng)
        if point != NOWHERE:
            return point
    for _ in range(_RANDOM_TRIES):
        point = as_index(state.vacant[rng.integers(state.vacancies)])
        if (
            is_sensible(state, point, player)
            and _stones_in_self_atari(state, point, player) < _LARGE_SELF_ATARI
        ):
            return point
    return NOWHERE


def _answer_atari(game: Board, state: State, last: int, player: int) -> int:
    """Capture the last move's chain, or save one that it has put in atari."""
    last = as_index(last)
    point = _capture_of(state, last, player)
    friends = stones(int(state.patterns[last]), player) & SIDES
    while friends and point == NOWHERE:
        friend = as_index(last + game._offsets[bits.lowest(friends)])
        if is_atari(int(state.liberties[state.heads[friend]])):
            point = _rescue(state, friend, player)
        friends = bits.without_lowest(friends)
    return point


def _capture_of(state: State, stone: int, player: int) -> int:
    liberties = int(state.liberties[state.heads[stone]])
    if not is_atari(liberties):
        return NOWHERE
    point = last_liberty(liberties)
    return point if is_legal(state, point, player) else NOWHERE


def _rescue(state: State, stone: int, player: int) -> int:
    """Capture a neighbour of this chain in atari, or else extend it if that gains a liberty."""
    head = state.heads[stone]
    for _ in range(state.sizes[head]):
        stone = as_index(state.links[stone])
        for side in range(4):
            if state.board[stone + AROUND[side]] == WHITE - player:
                point = _capture_of(state, stone + AROUND[side], player)
                if point != NOWHERE:
                    return point
    point = last_liberty(int(state.liberties[head]))
    escapes = is_sensible(state, point, player) and not _stones_in_self_atari(state, point, player)
    return point if escapes else NOWHERE


def _pattern_near(game: Board, state: State, player: int, rng: Random) -> int:
    last, matches = as_index(state.last), 0
    for side in range(8):
        matches |= bool(game._urgent[state.patterns[last + AROUND[side]]]) << 2 * side
    matches &= empties(int(state.patterns[last]))
    while matches:
        match = any_of(matches, rng)
        point = as_index(last + game._offsets[match])
        if is_sensible(state, point, player) and not _stones_in_self_atari(state, point, player):
            return point
        matches ^= 1 << match
    return NOWHERE


def _stones_in_self_atari(state: State, point: int, player: int) -> int:
    """The size of the chain that a move would leave in atari without capturing, or 0."""
    point = as_index(point)
    liberties, single, size = int(state.liberties[point]), liberty(point), 1
    if count(liberties) > 1:
        return 0
    first = second = third = NOWHERE
    for side in range(4):
        neighbour = point + AROUND[side]
        content, head = state.board[neighbour], int(state.heads[neighbour])
        if content == BLACK + player:
            liberties -= single
            if head != first and head != second and head != third:
                liberties, size = liberties + int(state.liberties[head]), size + int(state.sizes[head])
                first, second, third = head, first, second
        elif content == WHITE - player and are_only(int(state.liberties[head]), single):
            return 0
    return size if is_atari(liberties) else 0


def point_prior(game: Board, state: State, point: int, player: int) -> float:
    point = as_index(point)
    pattern = int(state.patterns[point])
    if is_eye(pattern, player):
        return -12.0
    lost = _stones_in_self_atari(state, point, player)
    if lost:
        return -1.5 if lost < _LARGE_SELF_ATARI else -3.0
    prior = _tactics(state, point, player) + 0.7 * bool(game._urgent[pattern])
    if state.last != NOWHERE:
        steps = abs(game._ranks[point] - game._ranks[state.last])
        steps += abs(game._files[point] - game._files[state.last])
        prior += _PROXIMITY_BONUS[steps] if steps < len(_PROXIMITY_BONUS) else 0.0
    if not stones(pattern, 0) | stones(pattern, 1):
        prior += float(game._openings[point])
    return prior


def _tactics(state: State, point: int, player: int) -> float:
    """The prior for the best that a move does to a chain beside it: capture it, save it or give atari."""
    point, single, best = as_index(point), liberty(point), 0.0
    for side in range(4):
        content, head = state.board[point + AROUND[side]], state.heads[point + AROUND[side]]
        liberties = int(state.liberties[head])
        if content in (EMPTY, EDGE):
            continue
        if are_only(liberties, single):
            best = max(best, (1.0 if content == BLACK + player else 1.3) + 0.8 * bool(state.sizes[head] > 1))
        elif content == WHITE - player:
            for other in range(4):
                liberties -= single * bool(state.heads[point + AROUND[other]] == head)
            best = max(best, 0.5 * is_atari(liberties))
    return best
