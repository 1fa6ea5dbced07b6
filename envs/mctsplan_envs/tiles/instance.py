"""Checking a board as the user gives it."""

import reprlib
from collections import Counter
from numbers import Integral
from typing import Any

from mctsplan_envs.common.data import is_list
from mctsplan_envs.common.errors import InstanceError

Tile = str | int
Rows = tuple[tuple[Tile, ...], ...]

MOST_SIDE = 60
MOST_COLOURS = 26

_FORM = "Give the rows, top first, as strings of letters or lists of whole numbers: ['RRG', 'BGG']."


def checked_rows(board: Any) -> Rows:
    """The board's rows, top first. The `item` of an error is the row at fault."""
    if not is_list(board):
        raise InstanceError(f"board={reprlib.repr(board)} is not a list of rows. {_FORM}")
    given = list(board)
    if len(given) > MOST_SIDE:
        raise InstanceError(f"The board has {len(given)} rows; the limit is {MOST_SIDE}. Give a smaller one.")
    rows = tuple(_checked_row(row, place) for place, row in enumerate(given))
    if not any(rows):
        raise InstanceError(f"The board has no tiles. {_FORM}")
    usual = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    for place, row in enumerate(rows):
        if len(row) != usual:
            raise InstanceError(
                f"Row {place} of the board (from 0) has length {len(row)}, but another has length {usual}. "
                "Make all rows equally long.",
                place,
            )
    if (count := len(colours_of(rows))) > MOST_COLOURS:
        raise InstanceError(f"The board has {count} colours; the limit is {MOST_COLOURS}. Use fewer.")
    return rows


def colours_of(rows: Rows) -> list[Tile]:
    """The distinct tiles in order, numbers before letters."""
    return sorted({tile for row in rows for tile in row}, key=lambda tile: (isinstance(tile, str), tile))


def _checked_row(row: Any, place: int) -> tuple[Tile, ...]:
    if not (isinstance(row, str) or is_list(row)):
        raise InstanceError(f"Row {place} of the board (from 0) is {reprlib.repr(row)}. {_FORM}", place)
    tiles = list(row)
    if len(tiles) > MOST_SIDE:
        raise InstanceError(
            f"The board has {len(tiles)} columns; the limit is {MOST_SIDE}. Give a smaller one.", place
        )
    return tuple(_checked_tile(tile, place) for tile in tiles)


def _checked_tile(tile: Any, place: int) -> Tile:
    if isinstance(tile, str) and len(tile) == 1 and tile.isalnum():
        return str(tile)
    if isinstance(tile, Integral) and not isinstance(tile, bool) and int(tile) >= 0:
        return int(tile)
    raise InstanceError(
        f"Row {place} of the board (from 0) holds {reprlib.repr(tile)}, which is not a colour. "
        "Fill every cell with one letter or digit, or with a whole number, 0 or more.",
        place,
    )
