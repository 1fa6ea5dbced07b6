"""Hex. Connections are kept in a union-find with few branches, as random play makes them unpredictable.

Each stone is a node, and older stones have higher numbers. Above them all are the four edges. A group's root
is its highest node, so a player has won once the lower of their edges has a parent. Node 0 is no stone.
"""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, SettingError, State, bits, compiled
from mctsplan_envs.common.bitboards import any_of
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.common.boards import square_name
from mctsplan_envs.games.hex import drawing
from mctsplan_envs.games.hex.grid import (
    BLACK,
    EMPTY,
    INDEX,
    RING,
    WHITE,
    as_index,
    bordered,
    cells_of_actions,
)
from mctsplan_envs.games.hex.heuristics import centrality, ring_at, ring_tables


def _join(state: State, entry: int, node: int) -> None:
    """Join a new stone to its neighbours. Two that are next to each other are in one group already."""
    nodes, parents = state.nodes, state.parents
    first = parents[parents[max(nodes[entry + 2 * RING[0]], nodes[entry + 2 * RING[1]])]]
    second = parents[parents[max(nodes[entry + 2 * RING[2]], nodes[entry + 2 * RING[3]])]]
    third = parents[parents[max(nodes[entry + 2 * RING[4]], nodes[entry + 2 * RING[5]])]]
    # Two steps nearly always reach the roots.
    while parents[first] ^ first | parents[second] ^ second | parents[third] ^ third:
        first, second, third = parents[first], parents[second], parents[third]
    nodes[entry] = parents[first] = parents[second] = parents[third] = max(node, first, second, third)
    parents[0] = 0


@compiled(checked=False)
class Hex(Game):
    """Black joins the top and bottom edges, White the left and right. An action is a cell, row by row.

    With `swap`, there is one more action: White's first move may take over Black's stone, mirrored.
    """

    stake = 1.0
    commutes = True

    def __init__(self, *, size: int = 11, swap: bool = False) -> None:
        if not isinstance(swap, bool | np.bool_):
            raise SettingError(f"swap={swap!r} is not valid. Give true or false.")
        self.size, self.swap = whole_number("size", size, 2, 26), bool(swap)
        self._area = self.size**2
        self._cells = cells_of_actions(self.size)
        self._actions = bordered(self.size, 0, 0, 0, 0)
        self._actions[self._cells] = np.arange(self._area)
        self._hashes = np.array([bits.mix(stone + 1) for stone in range(2 * self._area)], np.int64)
        self._saves, self._ring_priors = ring_tables()
        self._centrality = centrality(self.size)
        self.action_space = spaces.Discrete(self._area + self.swap)
        self.observation_space = spaces.Box(0, 2, (self.size, self.size), np.int8)

    def initial_state(self, rng: Random) -> State:
        """The first `vacancies` of `vacant` are the actions of the empty cells; `places` says where each is.

        `nodes` has two entries a cell, one for each player: some node of the stone's group, or 0.
        """
        actions, edge = np.arange(self._area, dtype=np.uint16), self._area + 1
        sides = bordered(self.size, edge, edge + 1, 0, 0), bordered(self.size, 0, 0, edge + 2, edge + 3)
        return State(
            board=bordered(self.size, BLACK, BLACK, WHITE, WHITE).astype(np.int8),
            nodes=np.stack(sides, axis=1).ravel(),
            parents=np.arange(edge + 4, dtype=np.uint16),
            vacant=actions,
            places=actions.copy(),
            vacancies=self._area,
            moves=0,
            last=0,
            hash=0,
        )

    def player(self, state: State) -> int:
        return state.moves & 1

    def key(self, state: State) -> int:
        return state.hash ^ state.moves

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if self._has_won(state, 1 - state.moves & 1):
            return 0
        for place in range(state.vacancies):
            out[place] = state.vacant[place]
        if self._may_swap(state):
            out[state.vacancies] = self._area
        return state.vacancies + self._may_swap(state)

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        action, player = int(action), state.moves & 1
        if action == self._area:
            action = self._take_back_and_mirror(state)
        action, node = action & INDEX, state.vacancies & INDEX
        place, moved = state.places[action], state.vacant[node - 1 & INDEX]
        state.vacant[place], state.places[moved] = moved, place
        state.vacancies, state.moves, state.last = node - 1, state.moves + 1, action
        state.hash ^= int(self._hashes[2 * action + player])
        cell = as_index(self._cells[action])
        state.board[cell] = BLACK + player
        _join(state, 2 * cell + player, node)
        if self._has_won(state, player):
            return ((-1.0, 1.0) if player else (1.0, -1.0)), True
        return (0.0, 0.0), False

    def _has_won(self, state: State, player: int) -> bool:
        edge = (self._area & INDEX) + 1 + 2 * player
        return int(state.parents[edge]) != edge

    def _may_swap(self, state: State) -> bool:
        return self.swap and state.moves == 1

    def _take_back_and_mirror(self, state: State) -> int:
        first = state.last
        cell = int(self._cells[first])
        state.board[cell], state.nodes[2 * cell], state.hash = EMPTY, 0, 0
        state.vacant[state.vacancies], state.places[first] = first, state.vacancies
        state.vacancies += 1
        return first % self.size * self.size + first // self.size

    def rollout_policy(self, state: State, rng: Random) -> int:
        place = rng.integers(state.vacancies + self._may_swap(state)) & INDEX
        return int(state.vacant[place]) if place < state.vacancies else self._area

    def rollout_allows(self, state: State, action: int) -> bool:
        if action == self._area:
            return self._may_swap(state)
        return int(state.board[self._cells[action]]) == EMPTY

    def heuristic_action(self, state: State, rng: Random) -> int:
        """Save a bridge that the last move intruded into, be it between two stones or to an edge."""
        cell = as_index(self._cells[state.last])
        sides = int(self._saves[state.moves & 1, ring_at(state, cell)])
        if not sides or not state.moves:
            return -1
        return int(self._actions[cell + RING[any_of(sides, rng)]])

    def prior(self, state: State, action: int) -> float:
        """Saving a bridge is best, then cutting and contact; a dead cell is worst."""
        if action == self._area:
            return 0.0
        player, cell, last = state.moves & 1, as_index(self._cells[action]), as_index(self._cells[state.last])
        prior = float(self._ring_priors[player, ring_at(state, cell)] + self._centrality[action])
        for side in range(6):
            if state.moves and cell == last + RING[side]:
                prior += 1.5 if int(self._saves[player, ring_at(state, last)]) >> side & 1 else 0.3
        return prior

    def owner(self, state: State, action: int) -> int:
        return int(state.board[self._cells[action]]) - BLACK if action < self._area else -1

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 a black stone and 2 a white one."""
        return state.board[self._cells].reshape(self.size, self.size)

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state), divmod(state.last, self.size) if state.moves else None)

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        row, column = divmod(actions[0], self.size)
        return "swap" if row == self.size else square_name(column, row)
