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

from mctsplan import SettingError
from mctsplan_envs.common.settings import whole_number

_WORD_BITS = 64


class Board:
    """The masks for one size of board, and the test for a line."""

    def __init__(self, rows: int, columns: int, connect: int) -> None:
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


def _fours(discs: int, stride: int) -> int:
    pairs = discs & discs >> stride
    return pairs & pairs >> 2 * stride
