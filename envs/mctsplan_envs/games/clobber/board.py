"""Clobber's moves on bitboards. A set of cells is one word:

    3  0  1  2  3
    2  4  5  6  7
    1  8  9 10 11
       a  b  c  d

Two neighbours of unlike colour are a contact, and give each player one move. So an action names a contact,
by its left or upper cell.
"""

from mctsplan import SettingError, bits
from mctsplan_envs.common.settings import whole_number

_MOST_CELLS, _MOST_FILES = 64, 26


class Board:
    """The masks for one size of board, and the move generation that the rules and the heuristics share."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows = whole_number("rows", rows, 1)
        self.columns = whole_number("columns", columns, 1, _MOST_FILES)
        cells = self.rows * self.columns
        if not 2 <= cells <= _MOST_CELLS:
            raise SettingError(
                f"rows={rows}, columns={columns} is not valid: rows × columns must be from 2 to "
                f"{_MOST_CELLS}. Choose a board such as rows=5, columns=6 or rows=8, columns=8."
            )
        self._has_right = bits.word(sum(1 << cell for cell in range(cells) if (cell + 1) % self.columns))

    def _contacts(self, own: int, other: int) -> tuple[int, int]:
        """The cells whose neighbour to the right is of the other colour, and those whose lower one is."""
        across = own & bits.right(other, 1) | other & bits.right(own, 1)
        down = own & bits.right(other, self.columns) | other & bits.right(own, self.columns)
        return across & self._has_right, down

    def _pair(self, action: int) -> int:
        """The two cells of a move."""
        return bits.left(1 | bits.left(1, self.columns) if action & 1 else 3, action >> 1)
