"""Telling the score that may end a line of a positions file from a move or a roll of the dice.

Where moves are numbers, many a score would be a legal move too, so the layout has to decide:

    4453 2    4,4,5,3 2    4 4 5 -2      set apart from the moves, or signed: a score
    4 4 5 3                              written like the moves: one of them
    4 2                                  as the file's other lines suggest
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mctsplan.errors import SettingError
from mctsplan.model.game import Game

_GAP = re.compile(r"[\s,;]+")
_NUMBER = re.compile(r"[-+−]?\d+(\.\d*)?")


class _Line(NamedTuple):
    """A line that ends with a number, split before that number."""

    head: str
    gap: str
    is_signed: bool
    """Whether the number has a sign or a fraction."""
    numbers: int
    """How many moves the head has, if any of them is a number; else 0."""

    @property
    def shows_score(self) -> bool:
        if self.numbers == 1:
            return self.is_signed or self.gap in ";\t"
        return self.is_signed or self.gap not in map(_separator_kind, _GAP.findall(self.head))


class ScoreColumn:
    """Decides, from all the lines of a file, whether the last number of each is a score."""

    def __init__(self, game: Game, lines: Iterable[str]) -> None:
        self._game, self._reads_moves = game, type(game).position is Game.position
        numeric = [line for line in map(self._split, lines) if line and line.numbers]
        self._has_scores = any(line.shows_score for line in numeric)
        self._separates_moves = any(line.numbers > 1 and not line.shows_score for line in numeric)

    def readings(self, text: str) -> list[tuple[str, bool]]:
        """The positions that the line may mean, the likeliest first, and whether each leaves out a score."""
        line = self._split(text)
        if line is None:
            readings = [(text, False)]
        elif line.numbers:
            has_score = self._ends_with_score(line, text)
            readings = [(re.sub(r"\s*,\s*", ",", line.head if has_score else text), has_score)]
        elif line.is_signed and self._reads_moves:
            readings = [(line.head, True), (text, False)]
        else:
            readings = [(text, False), (line.head, True)]
        # A spreadsheet may have held a move in each cell.
        return readings + [(moves.replace(";", " "), cut) for moves, cut in readings if ";" in moves]

    def _split(self, text: str) -> _Line | None:
        gaps = list(_GAP.finditer(text))
        if not gaps or not _NUMBER.fullmatch(last := text[gaps[-1].end() :]):
            return None
        head, numbers = text[: gaps[-1].start()], 0
        if self._reads_moves and any(word.isdecimal() for word in _GAP.split(head)):
            numbers = len(self._game.split_moves(head.replace(";", " ")))
        return _Line(head, _separator_kind(gaps[-1].group()), not last.isdecimal(), numbers)

    def _ends_with_score(self, line: _Line, text: str) -> bool:
        if line.shows_score:
            return True
        if line.numbers == 1:
            runs_together = len(self._game.split_moves(line.head * 2)) == 2
            return self._has_scores or (runs_together and line.gap == " " and not self._separates_moves)
        if self._has_scores:
            raise SettingError(
                f"{text!r} does not show which numbers are moves, and other lines end with a score. "
                "Put commas between the moves, and a space before a score."
            )
        return False


def _separator_kind(gap: str) -> str:
    return next((mark for mark in ";,\t" if mark in gap), " ")
