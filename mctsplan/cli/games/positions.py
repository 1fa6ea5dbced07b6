"""Reading a game's positions, each given as the moves that lead to it or in the game's own notation."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mctsplan.cli.games.notation import Notation
from mctsplan.cli.games.score_column import ScoreColumn
from mctsplan.errors import MctsplanError, SettingError
from mctsplan.notices import notify
from mctsplan.saving import reading
from mctsplan_envs.files.text import decode, likeliest_encoding


class Position(NamedTuple):
    moves: str
    state: Any


def position_after(notation: Notation, moves: str) -> Position:
    """Parse a position, and refuse it if the game is over."""
    state, rules = notation.game.position(moves), notation.rules
    if rules.masked and not rules.model.legal_actions(state, np.empty(rules.actions.count, np.int64)):
        raise SettingError(f"The game is over in the position {moves!r}. Give one that has a move to make.")
    return Position(moves, state)


def read_positions(notation: Notation, path: Path) -> list[Position]:
    """Read one position from each line. A score after it is ignored."""
    numbered = enumerate(map(_content, re.split(r"\r\n?|\n", _text_of(path))), 1)
    lines = {number: line for number, line in numbered if line}
    if not lines:
        raise SettingError(f"{path} holds no position. Write the moves of one position on each line.")
    while all(line[0] in ",;" for line in lines.values()):  # a spreadsheet's empty column
        lines = {number: line[1:].lstrip() for number, line in lines.items()}
    column, positions, scored = ScoreColumn(notation.game, lines.values()), [], []
    for number, line in lines.items():
        try:
            if line[0] in ",;":
                raise SettingError(f"{line!r} starts with an empty cell. Put the moves there.")
            position, has_score = _first_valid(notation, column.readings(line))
        except MctsplanError as error:
            raise SettingError(f"{path}, line {number}: {error}") from None
        positions.append(position)
        scored += [number] * has_score
    if 0 < len(scored) < len(lines):
        notify(
            f"{path}: {len(scored):,} of {len(lines):,} positions, first on line {scored[0]}, end with a "
            "number that was taken for a score and ignored."
        )
    return positions


def _content(line: str) -> str:
    """Without the comment, and without a spreadsheet's quotes and last empty cells."""
    return re.sub(r"[\s,;]+$", "", line.partition("#")[0].replace('"', "")).lstrip()


def _first_valid(notation: Notation, readings: list[tuple[str, bool]]) -> tuple[Position, bool]:
    """Return the first reading that is a valid position, or raise the first reading's error."""
    try:
        return position_after(notation, readings[0][0]), readings[0][1]
    except MctsplanError:
        for text, has_score in readings[1:]:
            with suppress(MctsplanError):
                return position_after(notation, text), has_score
        raise


def _text_of(path: Path) -> str:
    with reading(path, "Give the path of a text file."):
        data = path.read_bytes()
    text = decode(str(path), data, likeliest_encoding(data), "Save it as text, with a position on each line.")
    if "\0" in text:
        raise SettingError(f"{path} is not a text file. Save it as text, with a position on each line.")
    return text
