"""Placing and capturing stones.

Each stone has the head of its chain in `heads`, and the chain's next stone in `links`, which make a ring.
A head has the chain's `sizes` and `liberties`. Empty points and edges are their own heads, and the liberties
of an empty point are its empty neighbours. So all four neighbours of a move are treated alike, without
branches on their contents, which a processor cannot predict.
"""

from mctsplan import State, bits
from mctsplan_envs.games.go.board import Board
from mctsplan_envs.games.go.grid import (
    AROUND,
    BLACK,
    CORNERS,
    EMPTY,
    ITSELF,
    NOWHERE,
    OPPOSITE,
    SIDES,
    as_index,
    empties,
    stones,
)
from mctsplan_envs.games.go.liberties import are_only, liberty


def is_legal(state: State, point: int, player: int) -> bool:
    """Whether a stone on this empty point would have a liberty, and would not retake a ko."""
    return empties(int(state.patterns[point])) & SIDES != 0 or _survives_enclosed(state, point, player)


def is_sensible(state: State, point: int, player: int) -> bool:
    """Whether a stone on this empty point is legal, and fills no eye of the player's."""
    pattern = int(state.patterns[point])
    if empties(pattern) & SIDES:
        return True
    return not is_eye(pattern, player) and _survives_enclosed(state, point, player)


def is_eye(pattern: int, player: int) -> bool:
    """All sides are the player's, and the opponent has at most one corner, or none at an edge."""
    if pattern >> player & SIDES != SIDES:
        return False
    at_edge = pattern & pattern >> 1 & SIDES != 0
    return bits.count(stones(pattern, 1 - player) & CORNERS) + at_edge < 2


def _survives_enclosed(state: State, point: int, player: int) -> bool:
    """Whether a stone with no empty neighbour lives: it must join a chain with a liberty, or capture."""
    point = as_index(point)
    single, helpers = liberty(point), 0
    for side in range(4):
        neighbour = point + AROUND[side]
        in_atari = are_only(int(state.liberties[state.heads[neighbour]]), single)
        helpers += int(state.board[neighbour]) == BLACK + (player ^ in_atari)
    return helpers > 0 and point != state.ko


def place_stone(game: Board, state: State, point: int, player: int) -> None:
    point = as_index(point)
    state.vacancies -= 1
    place, moved = state.places[point], state.vacant[state.vacancies]
    state.vacant[place], state.places[moved] = moved, place
    pattern, single, dead = int(state.patterns[point]), liberty(point), 0
    for side in range(4):
        head = state.heads[point + AROUND[side]]
        state.liberties[head] -= single
        dead |= (int(state.liberties[head]) == 0) << 2 * side
    _toggle(game, state, point, player)
    _join(game, state, point, stones(pattern, player) & SIDES)
    state.surplus, state.ko = state.surplus + 1 - 2 * player, NOWHERE
    dead &= stones(pattern, 1 - player)
    if dead:
        _capture_around(game, state, point, dead, player)


def _join(game: Board, state: State, point: int, friends: int) -> None:
    """Add the new stone to its first friendly neighbour's chain, or start one. Then merge any others."""
    head = state.heads[point + game._offsets[bits.lowest(friends | ITSELF)]]
    own, state.liberties[point], state.sizes[point] = state.liberties[point], 0, 0
    state.liberties[head] += own
    state.sizes[head] += 1
    state.heads[point], state.links[point] = head, point
    state.links[point], state.links[head] = state.links[head], point
    for side in range(4):
        friends &= ~(bool(state.heads[point + AROUND[side]] == head) << 2 * side)
    while friends:
        _merge(state, state.heads[point], state.heads[point + game._offsets[bits.lowest(friends)]])
        friends = bits.without_lowest(friends)


def _toggle(game: Board, state: State, point: int, player: int) -> None:
    """Put a stone on the board, or take it off."""
    point, colour = as_index(point), BLACK + player
    state.board[point] ^= colour
    state.hash ^= int(game._hashes[2 * point + (player & 1)])
    for side in range(8):
        state.patterns[point + AROUND[side]] ^= colour << 2 * OPPOSITE[side]


def _merge(state: State, head: int, other: int) -> None:
    if head == other:
        return
    if state.sizes[head] < state.sizes[other]:
        head, other = other, head
    stone = other
    while state.heads[stone] != head:
        state.heads[stone] = head
        stone = state.links[stone]
    state.links[head], state.links[other] = state.links[other], state.links[head]
    state.sizes[head] += state.sizes[other]
    state.liberties[head] += state.liberties[other]
    state.liberties[other] = 0


def _capture_around(game: Board, state: State, point: int, dead: int, player: int) -> None:
    """`dead` has the sides, as in a pattern, whose chains have no liberty left."""
    point, before = as_index(point), state.vacancies
    surrounded = int(state.patterns[point]) >> 1 - player & SIDES == SIDES
    stone = NOWHERE
    while dead:
        stone = as_index(point + game._offsets[bits.lowest(dead)])
        _remove_chain(game, state, stone, 1 - player)
        dead = bits.without_lowest(dead)
    state.surplus += (state.vacancies - before) * (1 - 2 * player)
    state.ko = stone if surrounded & (state.vacancies == before + 1) else NOWHERE


def _remove_chain(game: Board, state: State, stone: int, player: int) -> None:
    """Does nothing if the chain has gone already."""
    captured = state.heads[stone]
    while state.board[stone] != EMPTY:
        _toggle(game, state, stone, player)
        state.heads[stone] = stone
        state.vacant[state.vacancies], state.places[stone] = stone, state.vacancies
        state.vacancies += 1
        for side in range(4):
            neighbour = stone + AROUND[side]
            head = state.heads[neighbour]
            state.liberties[neighbour if head == captured else head] += liberty(stone)
        stone = as_index(state.links[stone])
