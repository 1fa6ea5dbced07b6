"""Rows of cells, whether from a text file or a sheet, and the messages that point into them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from mctsplan import SettingError
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.sheets.choices import Choices

HEAD_ROWS = 100
"""How many rows, empty ones apart, may pass before the header."""

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_NOTHING = ("", "-", "–", "—", "n/a", "na", "none", "null")
_KEPT_AS_TEXT = re.compile(r'="(.*)"')


class Number(str):
    """A workbook's numeric cell: the text that it shows, and a value that needs no interpreting."""

    value: float
    unit: str = ""
    """What its format shows beside the digits, as in 2 h."""


class Uncalculated(str):
    """A formula that was saved without its result."""


class Row(NamedTuple):
    """A row's line number, from 1, and its cells."""

    line: int
    cells: list[str]

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def filled(self) -> list[int]:
        return [position for position, cell in enumerate(self.cells) if cell]


@dataclass
class Grid:
    """The cells of a sheet or a text file, with the user's flags and the assumptions made in reading it."""

    source: str
    """The file, and the sheet in a workbook, as messages name them."""
    rows: Callable[[], Iterator[Row]]
    """Reads the rows that are not empty, anew at each call: a large matrix is never held as cells."""
    separator: str | None = None
    """The character between cells, or None in a workbook."""
    unfinished_line: int | None = None
    """The last line, if no line break ends it."""
    choices: Choices = field(default_factory=Choices)
    assumed: list[str] = field(default_factory=list)

    @cached_property
    def head(self) -> list[Row]:
        return list(islice(self.rows(), HEAD_ROWS))

    def rows_from(self, line: int) -> Iterator[Row]:
        return (row for row in self.rows() if row.line >= line)

    def place(self, line: int) -> str:
        return f"{'row' if self.separator is None else 'line'} {line}"

    def error(self, line: int | None, message: str) -> SettingError:
        return SettingError(f"{self.source}{'' if line is None else f', {self.place(line)}'}: {message}")

    def assume(self, phrase: str, line: int | None = None) -> None:
        """Record an assumption, which the answer will show."""
        self.assumed.append(phrase if line is None else f"{self.place(line)}: {phrase}")

    @contextmanager
    def locating_errors(self, line_of: Callable[..., int], remark: str = "") -> Iterator[None]:
        """Add to a model's `InstanceError` the line of the item at fault."""
        try:
            yield
        except InstanceError as fault:
            raise self.error(line_of(*fault.item) if fault.item else None, f"{fault}{remark}") from None


def is_nothing(cell: str) -> bool:
    return cell.lower() in _NOTHING


def is_count(cells: Sequence[str]) -> bool:
    """Whether they run 0, 1, 2 or 1, 2, 3."""
    digits = [cell.lstrip("0") or cell[:1] for cell in cells]
    return any(digits == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def as_name(cell: str) -> str:
    """A cell as it looks on the screen, so that names that look the same are the same."""
    if kept := _KEPT_AS_TEXT.fullmatch(cell):
        cell = kept[1]
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ").strip()


def quoted(cell: str, most: int = 40) -> str:
    text = " ".join(as_name(cell).split())
    return f'"{text}"' if len(text) <= most else f'"{text[:most]}..."'


def listed(cells: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(cells) - most:,} more" if len(cells) > most else ""
    return ", ".join(map(quoted, cells[:most])) + rest
