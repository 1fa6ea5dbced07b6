"""The rules and notation of Connect Four."""

import re
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, compiled
from mctsplan_envs.games.connect_four import drawing, heuristics
from mctsplan_envs.games.connect_four.board import Board


@compiled(checked=False)
class ConnectFour(Board, Game):
    """Two players drop discs into columns; `connect` in a line win. An action is a column, from 0."""

    stake = 1.0
    prefers_rollouts = True

    def __init__(self, *, rows: int = 6, columns: int = 7, connect: int = 4) -> None:
        super().__init__(rows, columns, connect)
        self.action_space = spaces.Discrete(self.columns)
        self.observation_space = spaces.Box(0, 2, (self.rows, self.columns), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`taken` holds all discs, and `last` those of the player who moved last."""
        return State(taken=0, last=0, moves=0)

    def player(self, state: State) -> int:
        return state.moves & 1

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if self._has_line(state.last):
            return 0
        count = 0
        for column in range(self.columns):
            out[count] = column
            count += 1 - self._top_cell(state.taken, column)
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        # Adding a column's bottom bit carries up to its first empty cell.
        state.taken |= state.taken + (1 << int(action) * self._height)
        state.last ^= state.taken
        state.moves += 1
        if self._has_line(state.last):
            return ((1.0, -1.0) if state.moves & 1 else (-1.0, 1.0)), True
        return (0.0, 0.0), state.moves == self.rows * self.columns

    def rollout_policy(self, state: State, rng: Random) -> int:
        """Uniform over the legal columns. Few are full, so drawing again is faster than listing them."""
        column = rng.integers(self.columns)
        while self._top_cell(state.taken, column):
            column = rng.integers(self.columns)
        return column

    def rollout_allows(self, state: State, action: int) -> bool:
        return not self._top_cell(state.taken, action)

    def winning_action(self, state: State) -> int:
        return heuristics.winning_column(self, state)

    def heuristic_action(self, state: State, rng: Random) -> int:
        return heuristics.heuristic_column(self, state, rng)

    def prior(self, state: State, action: int) -> float:
        return heuristics.move_prior(self, state, action)

    def leaf_value(self, state: State) -> tuple[float, float]:
        value = heuristics.first_players_lead(self, state)
        return value, -value

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 the first player's disc and 2 the second's."""
        board, taken = np.empty((self.rows, self.columns), np.int8), state.taken
        seconds = state.last ^ taken if state.moves & 1 else state.last
        for row in range(self.rows):
            for column in range(self.columns):
                bit = column * self._height + self.rows - 1 - row
                board[row, column] = (taken >> bit & 1) + (seconds >> bit & 1)
        return board

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return str(actions[0] + 1)

    def split_moves(self, text: str) -> list[str]:
        """Columns count from 1, as in "4453". Beyond nine columns, spaces or commas must part them."""
        return re.findall(r"[^\s,]" if self.columns <= 9 else r"[^\s,]+", text)
