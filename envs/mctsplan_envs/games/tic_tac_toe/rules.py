"""Tic-tac-toe. A cell's number is its action, and its bit on a board:

   a b c
1  0 1 2
2  3 4 5
3  6 7 8
"""

import re
from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Game, Random, State, compiled
from mctsplan_envs.common.bitboards import grid_of
from mctsplan_envs.games.tic_tac_toe import drawing

_CELLS = 9
_NAMES = [column + row for row in "123" for column in "abc"]
_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # an octal digit is a row
_HAS_LINE = np.array([any(marks & line == line for line in _LINES) for marks in range(1 << _CELLS)])


@compiled(checked=False)
class TicTacToe(Game):
    """Two players mark the cells of a 3×3 board in turn; three in a line win."""

    stake = 1.0

    def __init__(self) -> None:
        self.action_space = spaces.Discrete(_CELLS)
        self.observation_space = spaces.Box(0, 2, (3, 3), np.int8)

    def initial_state(self, rng: Random) -> State:
        """`taken` holds all marks, and `last` those of the player who moved last."""
        return State(taken=0, last=0, moves=0)

    def player(self, state: State) -> int:
        return state.moves & 1

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        if _HAS_LINE[state.last]:
            return 0
        count = 0
        for cell in range(_CELLS):
            out[count] = cell
            count += 1 - (state.taken >> cell & 1)
        return count

    def step(self, state: State, action: int) -> tuple[tuple[float, float], bool]:
        state.taken |= 1 << int(action)
        state.last ^= state.taken
        state.moves += 1
        if _HAS_LINE[state.last]:
            return ((1.0, -1.0) if state.moves & 1 else (-1.0, 1.0)), True
        return (0.0, 0.0), state.moves == _CELLS

    def observe(self, state: State) -> NDArray[np.int8]:
        """The board, top row first: 0 is empty, 1 the first player's cross and 2 the second's nought."""
        return grid_of(state.moves & 1, state.last ^ state.taken, state.last, 3, 3)

    def describe(self, state: State) -> str:
        return drawing.describe(self.observe(state))

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self.observe(state))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return _NAMES[actions[0]]

    def split_moves(self, text: str) -> list[str]:
        """Spaces and commas between the cells are optional, as in "a1b2"."""
        return re.findall(r"[^\s,]\d*", text)
