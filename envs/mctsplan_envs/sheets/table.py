"""A header and its rows of data, read column by column."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from mctsplan import SettingError
from mctsplan_envs.sheets.columns import LABELS, Column, choose
from mctsplan_envs.sheets.grid import Grid, Row, Uncalculated, as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import KILOGRAMS, SECONDS, as_unit, plain
from mctsplan_envs.sheets.numbers import Numbers, is_number, uncalculated

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")
_HEADS_UNITS = re.compile(r"unit|uom|einheit")


class Table:
    def __init__(
        self, grid: Grid, line: int, columns: list[Column], rows: list[Row], decimal: str | None
    ) -> None:
        self.grid, self.line, self.columns, self.rows = grid, line, columns, rows
        self.numbers = Numbers(grid, decimal, self._numeric_cells)
        self.unnamed: list[int] = []
        """The positions of data under no header."""
        self._read: set[int] = set()

    def column(self, role: str) -> Column | None:
        """The role's column, unless it has none or it is empty."""
        column = choose(self.grid, self.line, self.columns, role)
        return (
            column if column and not all(is_nothing(row.cell(column.position)) for row in self.rows) else None
        )

    def needed(self, role: str) -> Column:
        column = choose(self.grid, self.line, self.columns, role)
        assert column
        return column

    def cells(self, column: Column) -> list[tuple[int, str]]:
        """The line and the cell of each row. The column now counts as read."""
        self._read.add(column.position)
        return [(row.line, row.cell(column.position)) for row in self.rows]

    def peek(self, column: Column) -> list[str]:
        return [as_name(row.cell(column.position)) for row in self.rows]

    def names(self, column: Column, what: str) -> list[str]:
        for line, cell in self.cells(column):
            if isinstance(cell, Uncalculated):
                raise self.grid.error(line, uncalculated(what))
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise self.grid.error(
                    line, f"{what} is the spreadsheet error {cell}. Mend it, or give a name."
                )
        return self.peek(column)

    def optional_numbers(self, column: Column, what: str) -> list[float | None]:
        read = self.numbers.read
        return [None if is_nothing(cell) else read(cell, line, what) for line, cell in self.cells(column)]

    def one_value(self, column: Column, what: str) -> float:
        """A setting of the whole fleet, which may stand on one row or on all."""
        values = zip(self.rows, self.optional_numbers(column, what), strict=True)
        (first, setting), *others = [(row.line, value) for row, value in values if value is not None]
        for line, value in others:
            if value != setting:
                raise self.grid.error(
                    line,
                    f"{what} is {value:g} here and {setting:g} in {self.grid.place(first)}. "
                    f"The fleet has one value: give it once, or pass --{what}.",
                )
        return setting

    def set_aside(self, column: Column, reason: str) -> None:
        """Take a column out of the running for its role."""
        self.grid.notice(None, f"the column {quoted(column.header)} is not used: {reason}")
        self.columns = [other for other in self.columns if other != column]

    @contextmanager
    def reading(self, column: Column, what: str) -> Iterator[None]:
        """A fault in an optional column may only show that its header means something else."""
        try:
            yield
        except SettingError as fault:
            raise SettingError(
                f"{fault} If the column {quoted(column.header)} is not the {what}, rename it."
            ) from None

    def report_unread(self) -> None:
        unread = [c.header for c in self.columns if c.position not in self._read and any(self.peek(c))]
        if unread:
            self.grid.notice(None, f"columns that are not used: {listed(unread)}.")
        unnamed = [position for position in self.unnamed if position not in self._read]
        units = unnamed + [c.position for c in self.columns if _HEADS_UNITS.search(plain(c.header))]
        for column in self._numeric_columns():
            if column.position in self._read:
                if column.position + 1 in units:
                    self._refuse_units_by_row(column)
                if column.position + 1 in unnamed:
                    self._refuse_split_numbers(column)
        if unnamed:
            numbers = listed([str(position + 1) for position in unnamed]).replace('"', "")
            self.grid.notice(None, f"columns that hold data but have no header are not used: {numbers}.")

    def _refuse_units_by_row(self, column: Column) -> None:
        """Exports often give each number's unit in the next column."""
        sizes = KILOGRAMS if column.role in ("demand", "capacity") else SECONDS
        beside = ((row.line, as_unit(row.cell(column.position + 1))) for row in self.rows)
        units = [(line, unit) for line, unit in beside if unit and unit in sizes]
        for line, unit in units:
            first, usual = units[0]
            if sizes[unit] != sizes[usual]:
                raise self.grid.error(
                    line,
                    f"{quoted(column.header)} is in {unit} here and in {usual} in {self.grid.place(first)}. "
                    "Give the whole column in one unit.",
                )

    def _refuse_split_numbers(self, column: Column) -> None:
        for row in self.rows:
            whole, rest = row.cell(column.position), row.cell(column.position + 1)
            if is_number(whole) and rest.isdigit():
                raise self.grid.error(
                    row.line,
                    f"{quoted(column.header)} is {whole}, and {rest} follows it under no header. "
                    f"If they are one number, write {whole}.{rest}; if not, give that column a header.",
                )

    def _numeric_columns(self) -> list[Column]:
        return [c for c in self.columns if c.role not in (None, *LABELS, "operation")]

    def _numeric_cells(self) -> Iterator[str]:
        return (row.cell(column.position) for column in self._numeric_columns() for row in self.rows)
