"""Numbers written with either decimal mark, and perhaps with thousands separators."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property

from mctsplan_envs.sheets.grid import Grid, Number, Uncalculated, as_name, quoted
from mctsplan_envs.sheets.headers import SECONDS

_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?P<group>[{group} '’])(?:\d{{2,3}}(?P=group))*\d{{3}}|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_MARK_NAMES = {".": "point", ",": "comma"}


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    if isinstance(cell, Number):
        return dict.fromkeys(".,", cell.value)
    if cell.isascii() and cell.isdigit():
        return dict.fromkeys(".,", float(cell))
    text = unicodedata.normalize("NFKC", as_name(cell)).replace("−", "-")
    return {
        mark: float(text.replace(match["group"] or " ", "").replace(mark, "."))
        for mark, pattern in _WRITTEN_WITH.items()
        if (match := pattern.fullmatch(text))
    }


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def is_ambiguous(cell: str) -> bool:
    """Whether the value depends on the decimal mark, as those of 1,500 and 1.500 do."""
    return len(set(readings(cell).values())) > 1


class Numbers:
    """Reads a grid's numbers. `cells` gives those that may show which decimal mark the file uses."""

    def __init__(self, grid: Grid, decimal: str | None, cells: Callable[[], Iterable[str]]) -> None:
        self._grid, self._decimal, self._cells = grid, decimal, cells
        self._told = decimal is not None
        self._formats: dict[str, tuple[str, int]] = {}

    @cached_property
    def mark(self) -> str | None:
        """The file's decimal mark, or None if nothing settles it."""
        if self._decimal:
            return self._decimal
        marks = {mark for cell in self._cells() if len(found := readings(cell)) == 1 for mark in found}
        return marks.pop() if len(marks) == 1 else None

    def read(self, cell: str, line: int, what: str, *, signed: bool = False) -> float:
        found = readings(cell)
        if not found:
            raise self._grid.error(line, _not_a_number(cell, what))
        if isinstance(cell, Number) and cell.unit:
            self._require_one_unit(cell.unit, line, what)
        value = (
            next(iter(found.values()))
            if len(set(found.values())) == 1
            else self._disambiguate(cell, line, what)
        )
        if not math.isfinite(value):
            raise self._grid.error(line, f"{what} {quoted(cell)} is too large. Give it in a larger unit.")
        if value < 0 and not signed:
            raise self._grid.error(line, f"{what} {quoted(cell)} is negative. Give 0 or more.")
        return value

    def _require_one_unit(self, unit: str, line: int, what: str) -> None:
        usual, first = self._formats.setdefault(what, (unit, line))
        if unit != usual and SECONDS.get(unit, unit) != SECONDS.get(usual, usual):
            raise self._grid.error(
                line,
                f"the cell's number format shows {what} in {quoted(unit)} here and in {quoted(usual)} in "
                f"{self._grid.place(first)}. Give the whole column in one unit.",
            )

    def mark_for(self, written: str) -> str | None:
        """The decimal mark by which to read an ambiguous number that is written with this sign."""
        # Spreadsheets that group thousands with points never separate cells with these.
        point_is_decimal = written == "." and self._grid.separator in (",", "|", " ")
        return self.mark or ("." if point_is_decimal else None)

    def _disambiguate(self, cell: str, line: int, what: str) -> float:
        found = readings(cell)
        written = min(found, key=lambda mark: abs(found[mark]))
        mark = self.mark_for(written)
        if mark is None:
            raise self._grid.error(
                line,
                f"{what} {quoted(cell)} is ambiguous: it is {found[',']:g} with a decimal comma and "
                f"{found['.']:g} with a decimal point. Say which with --decimal , or --decimal .",
            )
        if mark != written and not self._told:
            self._told = True
            self._grid.assume(
                f"{what} {quoted(cell)} is {found[mark]:g}, as other numbers have a decimal "
                f"{_MARK_NAMES[mark]}",
                line,
            )
        return found[mark]


def _not_a_number(cell: str, what: str) -> str:
    if not cell:
        return f"{what} is blank. Give a number."
    if isinstance(cell, Uncalculated):
        return uncalculated(what)
    if cell.startswith("#"):
        return f"{what} is the spreadsheet error {quoted(cell)}. Mend its formula, or give a number."
    if re.match(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b", cell):
        return (
            f"{what} {quoted(cell)} is a date. Give a number; for a time, count from the start of the plan."
        )
    if re.fullmatch(r"[\d.,]+\s*[^\W\d]+\.?", cell):
        return f"{what} {quoted(cell)} is not a number. Give all in one unit, without its name (1,5 or 1.5)."
    return f"{what} {quoted(cell)} is not a number. Write it in digits, such as 12 or 1.5."


def uncalculated(what: str) -> str:
    return (
        f"{what} is a formula that was saved without its result. "
        "Open the workbook in a spreadsheet program, recalculate it and save it; or enter the value."
    )
