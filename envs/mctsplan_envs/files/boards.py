"""Boards of tiles: an optional header `rows columns colours`, then the rows from the top."""

import re
from itertools import islice
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.common.wording import counted
from mctsplan_envs.files.source import RESTORE, Line, Source, accept_only, locating_errors
from mctsplan_envs.tiles.instance import MOST_SIDE
from mctsplan_envs.tiles.rules import BubbleBreaker, Clickomania, SameGame

GAMES = {"samegame": SameGame, "clickomania": Clickomania, "bubble-breaker": BubbleBreaker}

_HEADER = re.compile(r"[0-9]+\s+[0-9]+(\s+[0-9]+)?")
_LETTERS = re.compile(r"[A-Za-z]+|[A-Za-z](\s+[A-Za-z])+")
_DIGITS = re.compile(r"[0-9]{2,}")


def recognise(source: Source) -> bool:
    header, rows = _split(source.head)
    plain = [bool(_LETTERS.fullmatch(row.text) or _DIGITS.fullmatch(row.text)) for row in rows]
    if header:
        return 2 * sum(plain) > len(rows) or _is_numbered_board(header, rows)
    # A column of words under a title is no board: a board's rows are of one length.
    return (
        len(rows) > 1 and all(plain) and 2 * sum(_width(row) == _width(rows[0]) for row in rows) > len(rows)
    )


def is_grid(source: Source) -> bool:
    """Whether the file is rows of whole numbers. It is then a board only if --game says so."""
    return bool(source.head) and all(cell.isdecimal() for line in source.head for cell in _cells(line))


def read(source: Source, options: dict[str, Any]) -> Any:
    accept_only(source.path, options, "a board", "game")
    game = _game(options.get("game", "samegame"))
    if "game" not in options:
        source.assumed.append("the rules are SameGame's (see --game)")
    lines = list(islice(source, MOST_SIDE + 2))
    header, rows = _split(lines) if recognise(source) else (None, lines)
    if header:
        _require_shape(header, rows)
    for row in rows:
        if _width(row) != _width(rows[0]):
            raise row.error(
                f"this row has {counted(_width(row), 'tile')}, but the first has {_width(rows[0]):,}. "
                "Make the rows equally long, or copy the file again if it was cut off."
            )
    board = _colours(rows)
    if header and len(header.words) == 3:
        _require_colours(header, rows)
    with locating_errors(rows):
        return game(board)


def _game(name: object) -> type:
    for known, game in GAMES.items():
        if re.sub(r"[-_ ]", "", str(name).lower()) == known.replace("-", ""):
            return game
    raise SettingError(f"Unknown game {name!r}. Choose from: {', '.join(GAMES)}.")


def _split(lines: list[Line]) -> tuple[Line | None, list[Line]]:
    return (lines[0], lines[1:]) if lines and _HEADER.fullmatch(lines[0].text) else (None, lines)


def _cells(row: Line) -> list[str]:
    cells = row.text.replace(",", " ").replace(";", " ").split()
    return cells if len(cells) > 1 else list(row.text)


def _width(row: Line) -> int:
    return len(_cells(row))


def _is_numbered_board(header: Line, rows: list[Line]) -> bool:
    """Whether the rows fit the header's size and colours. A flexible shop's header also has three numbers."""
    if len(header.words) < 3 or not rows or len({len(row.words) for row in rows}) > 1:
        return False
    size = sorted([str(len(rows)), str(len(rows[0].words))])
    colours = {word for row in rows for word in row.words}
    return size == sorted(header.words[:2]) and len(colours) <= float(header.words[2])


def _require_shape(header: Line, rows: list[Line]) -> None:
    height, width = (header.whole(word, "the board's size", 1) for word in header.words[:2])
    header.require_at_most(max(height, width), MOST_SIDE, "tiles on a side")
    if _width(rows[0]) == height:  # some programs write the width first
        height, width = width, height
    if _width(rows[0]) != width:
        raise rows[0].error(
            f"the header gives {counted(width, 'column')}, but this row has {_width(rows[0]):,}. {RESTORE}"
        )
    if len(rows) != height:
        fault = "more follow" if len(rows) > height else f"the file ends after {len(rows)}"
        raise rows[min(height, len(rows) - 1)].error(
            f"the header gives {counted(height, 'row')}, but {fault}. {RESTORE}"
        )


def _require_colours(header: Line, rows: list[Line]) -> None:
    most = header.whole(header.words[2], "the number of colours", 1)
    cells = [(cell, row) for row in rows for cell in _cells(row)]
    colours = [cell for cell, _ in cells]
    if len(set(colours)) > most:
        rarest = min(sorted(set(colours)), key=colours.count)
        raise cells[colours.index(rarest)][1].error(
            f"the header gives {counted(most, 'colour')}, but the board has {len(set(colours))}, of which "
            f'"{rarest}" is the rarest. Correct the tile or the header.'
        )


def _colours(rows: list[Line]) -> list[str] | list[list[int]]:
    if not any(letter.isdecimal() for letter in rows[0].text):
        return ["".join(_cells(row)) for row in rows]
    return [[row.whole(cell, "colour") for cell in _cells(row)] for row in rows]
