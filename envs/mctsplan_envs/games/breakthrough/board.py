"""Breakthrough's moves on bitboards. A set of cells is one word:

    4   0  1  2  3     the second player's home
    3   4  5  6  7
    2   8  9 10 11
    1  12 13 14 15     the first player's home
        a  b  c  d

Left and right are as the board is drawn, for both players.
"""

import numpy as np

from mctsplan import SettingError, State, bits
from mctsplan_envs.common.settings import whole_number

Movers = tuple[int, int, int]
"""The pieces that can go left, straight and right."""

_MOST_CELLS = 64
_ACTIONS = 256
_CELLS, _WAYS = np.divmod(np.arange(_ACTIONS, dtype=np.int64), 3)
_ORIGINS = 1 << _CELLS % _MOST_CELLS
"""The origin cell of each action. A look-up is faster than dividing by 3 at every step of a rollout."""


class Board:
    """The masks for one size of board, and the move generation that the rules and the heuristics share."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows, self.columns = whole_number("rows", rows, 3), whole_number("columns", columns, 2)
        cells = self.rows * self.columns
        if cells > _MOST_CELLS:
            raise SettingError(
                f"rows={rows}, columns={columns} is too large: rows × columns may be at most {_MOST_CELLS}. "
                "Choose a smaller board, such as rows=8, columns=8 or rows=10, columns=6."
            )
        first_file = sum(1 << cell for cell in range(0, cells, self.columns))
        self._has_left = bits.word((1 << cells) - 1 - first_file)
        self._has_right = bits.right(self._has_left, 1)
        self._top = (1 << self.columns) - 1
        self._bottom = bits.left(self._top, cells - self.columns)
        self._targets = 1 << np.add.outer([-self.columns, self.columns], _CELLS + _WAYS - 1) % _MOST_CELLS

    def _movers(self, state: State, pieces: int, targets: int) -> Movers:
        """Which of these pieces of the player to move can go to one of the targets."""
        open_ahead = self._ahead(targets & ~state.own, 1 - state.mover)
        return (
            pieces & self._has_left & bits.left(open_ahead, 1),
            pieces & open_ahead & ~self._ahead(state.other, 1 - state.mover),
            pieces & self._has_right & bits.right(open_ahead, 1),
        )

    def _ends(self, state: State, action: int) -> tuple[int, int]:
        """The cell that a move leaves and the one that it enters, each as a set."""
        action &= _ACTIONS - 1  # lets the compiler omit its test for a negative index
        return int(_ORIGINS[action]), int(self._targets[state.mover & 1, action])

    def _ahead(self, cells: int, player: int) -> int:
        """The cells one row nearer to this player's goal."""
        return bits.left(cells, self.columns) if player else bits.right(cells, self.columns)

    def _goal(self, player: int) -> int:
        return self._bottom if player else self._top
