"""Connect Four on bitboards.

A board is one word. Above each column is a bit that stays empty, so that no line wraps into the next:

     .  .  .  .  .  .  .
     5 12 19 26 33 40 47
     4 11 18 25 32 39 46
     3 10 17 24 31 38 45
     2  9 16 23 30 37 44
     1  8 15 22 29 36 43
     0  7 14 21 28 35 42
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, SettingError, State, compiled
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.games.connect_four import drawing, heuristics

if TYPE_CHECKING:
    from mctsplan import Random

_WORD_BITS = 64


@compiled(checked=False)
class ConnectFour(Game):
    """Two players drop discs into columns; `connect` in a line win. An action is a column, from 0."""

    stake = 1.0
    prefers_rollouts = True

    def __init__(self, *, rows: int = 6, columns: int = 7, connect: int = 4) -> None:
        self.rows, self.columns = whole_number("rows", rows, 2), whole_number("columns", columns, 2)
        self._height = self.rows + 1
        if self._height * self.columns > _WORD_BITS:
            raise SettingError(
                f"rows={rows}, columns={columns} is too large: (rows + 1) × columns may be at most "
                f"{_WORD_BITS}. Choose a smaller board, such as rows=7, columns=8 or rows=6, columns=9."
            )
        self.connect = whole_number("connect", connect, 2, max(self.rows, self.columns))
        self._usual = (self.rows, self.connect) == (6, 4)
        self._bottom = sum(1 << column * self._height for column in range(self.columns))
        self._cells = self._bottom * ((1 << self.rows) - 1)
        self._odd_rows = self._bottom * sum(1 << row for row in range(0, self.rows, 2))
        self._middle = ((1 << self.rows) - 1) << self.columns // 2 * self._height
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
        return heuristics.sensible_column(self, state, rng)

    def prior(self, state: State, action: int) -> float:
        return heuristics.appeal(self, state, action)

    def leaf_value(self, state: State) -> tuple[float, float]:
        value = heuristics.first_players_lead(self, state)
        return value, -value

    def _top_cell(self, discs: int, column: int) -> int:
        return discs >> (column * self._height + self.rows - 1) & 1

    def _has_line(self, discs: int) -> bool:
        """Each pass keeps the discs that start a line one longer."""
        if self._usual:  # shifts by constants are cheaper
            return (_fours(discs, 1) | _fours(discs, 6) | _fours(discs, 7) | _fours(discs, 8)) != 0
        up = across = rising = falling = discs
        for _ in range(self.connect - 1):
            up &= up >> 1
            across &= across >> self._height
            rising &= rising >> (self._height + 1)
            falling &= falling >> (self._height - 1)
        return (up | across | rising | falling) != 0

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


def _fours(discs: int, stride: int) -> int:
    pairs = discs & discs >> stride
    return pairs & pairs >> 2 * stride
