"""A header and its rows of data, read column by column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from mctsplan import SettingError
from mctsplan_envs.sheets.choices import by_place, flag, name_key
from mctsplan_envs.sheets.columns import LABELS, Column, candidates
from mctsplan_envs.sheets.grid import Grid, Row, Uncalculated, as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import names_role
from mctsplan_envs.sheets.numbers import Numbers, uncalculated

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")


class Table:
    """A table's columns and rows. It tracks which columns were read, for `accounting` to check the rest."""

    def __init__(
        self, grid: Grid, line: int, columns: list[Column], rows: list[Row], decimal: str | None
    ) -> None:
        self.grid, self.line, self.columns, self.rows = grid, line, columns, rows
        self.numbers = Numbers(grid, decimal, self._numeric_cells)
        self.doubts: dict[Column, str] = {}
        """Why a column that is not read is to be refused, whatever it holds."""
        self.harmless: set[Column] = set()
        """Columns that are understood, and have no effect on this problem."""
        self.given_as_flags: set[str] = set()
        self._read: set[int] = set()
        self._headers = Counter(name_key(column.header) for column in columns)

    def column(self, role: str) -> Column | None:
        """The best non-empty column for the role. Any others stay unread, so `accounting` checks them."""
        found = candidates(self.columns, role)
        return next(
            (c for c in found if not all(is_nothing(row.cell(c.position)) for row in self.rows)), None
        )

    def needed(self, role: str) -> Column:
        return self.column(role) or candidates(self.columns, role)[0]

    def mark_harmless(self, role: str) -> None:
        self.harmless.update(filter(None, [self.column(role)]))

    def all_columns(self) -> list[Column]:
        """The columns, including those that hold data under no header."""
        unnamed = {at for row in self.rows for at in row.filled()} - {c.position for c in self.columns}
        return [*self.columns, *(Column(position, "", None, None) for position in sorted(unnamed))]

    def was_read(self, column: Column) -> bool:
        return column.position in self._read

    def unread(self) -> list[Column]:
        return [column for column in self.all_columns() if not self.was_read(column)]

    def roles_read(self) -> set[str | None]:
        return {column.role for column in self.columns if self.was_read(column)}

    def name_of(self, column: Column) -> str:
        """What flags call it: its header, unless that is missing or shared."""
        return column.header if self._headers[name_key(column.header)] == 1 else by_place(column.position)

    def how_to_confirm(self, *columns: Column) -> str:
        """Advice on the flags that would make these columns `confirmed`."""
        if all(names_role(column.header, column.role) for column in columns):
            return "pass " + " ".join(flag("column", self.name_of(c), str(c.role)) for c in columns)
        roles = [str(column.role) for column in columns]
        return f"use the headers {listed(roles)} and pass {' '.join(flag('column', r, r) for r in roles)}"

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

    def drop_role(self, column: Column) -> Column:
        """Remove a column's role. It is then checked like any unknown column."""
        aside = self.columns[self.columns.index(column)] = replace(column, meaning=None)
        return aside

    @contextmanager
    def reading(self, column: Column, what: str) -> Iterator[None]:
        """Add advice to ignore the column to any error, since its header may mean something else."""
        try:
            yield
        except SettingError as fault:
            raise SettingError(
                f"{fault} If the column {quoted(column.header)} is not the {what}, "
                f"pass {flag('ignore', self.name_of(column))}."
            ) from None

    def _numeric_cells(self) -> Iterator[str]:
        numeric = [c for c in self.columns if c.role not in (None, *LABELS, "operation")]
        return (row.cell(column.position) for column in numeric for row in self.rows)
