"""The games played again on plain lists, to verify an answer. It shares no code with the models."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from mctsplan import ProblemError

_POINTS = {
    "SameGame": lambda size: (size - 2) ** 2,
    "Clickomania": lambda size: size,
    "Bubble Breaker": lambda size: size * (size - 1),
}


class Removal(NamedTuple):
    colour: Hashable
    origins: list[tuple[int, int]]
    """The row and column in which each of its tiles stood at the start."""
    points: int


class Replay:
    """A game in progress. Each column lists its tiles from the bottom, by where they stood at the start."""

    def __init__(self, game: str, rows: Sequence[Sequence[Hashable]]) -> None:
        self._game, self._rows = game, rows
        self._columns = [[(row, x) for row in reversed(range(len(rows)))] for x in range(len(rows[0]))]

    def colour(self, row: int, column: int) -> Hashable:
        """`None` where there is no tile."""
        height = len(self._rows) - 1 - row
        if not (0 <= column < len(self._columns) and 0 <= height < len(self._columns[column])):
            return None
        first_row, first_column = self._columns[column][height]
        return self._rows[first_row][first_column]

    def group(self, row: int, column: int) -> set[tuple[int, int]]:
        colour = self.colour(row, column)
        if colour is None:
            return set()
        found, waiting = {(row, column)}, [(row, column)]
        while waiting:
            row, column = waiting.pop()
            for cell in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
                if cell not in found and self.colour(*cell) == colour:
                    found.add(cell)
                    waiting.append(cell)
        return found

    def play(self, row: int, column: int) -> Removal:
        colour, cells = self.colour(row, column), self.group(row, column)
        if len(cells) < 2:
            raise ProblemError(f"The moves are wrong: row {row}, column {column} is in no group by then.")
        # Top rows go first, so that no tile falls before its turn.
        origins = [self._columns[x].pop(len(self._rows) - 1 - y) for y, x in sorted(cells)]
        self._columns = [tiles for tiles in self._columns if tiles]
        return Removal(colour, origins, _POINTS[self._game](len(cells)))

    def is_over(self) -> bool:
        rows, columns = range(len(self._rows)), range(len(self._columns))
        return all(len(self.group(row, column)) < 2 for row in rows for column in columns)

    def end_points(self) -> int:
        if self._game != "SameGame":
            return 0
        left = Counter(self._rows[row][column] for tiles in self._columns for row, column in tiles)
        return -sum((count - 2) ** 2 for count in left.values()) if left else 1000


def verify(
    game: str, rows: Sequence[Sequence[Hashable]], moves: Iterable[tuple[int, int]], score: int
) -> list[Removal]:
    """What each move removes. Raises unless the moves are legal, end the game and earn `score`."""
    replay = Replay(game, rows)
    removals = [replay.play(row, column) for row, column in moves]
    if not replay.is_over():
        raise ProblemError("The moves are wrong: they stop while a group remains.")
    earned = sum(removal.points for removal in removals) + replay.end_points()
    if earned != score:
        raise ProblemError(f"The moves are wrong: they earn {earned}, not {score}.")
    return removals
