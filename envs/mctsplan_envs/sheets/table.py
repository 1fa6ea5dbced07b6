"""A header and its rows of data, read column by column."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from mctsplan import SettingError
from mctsplan_envs.sheets.clutter import is_decoration, is_note, says_total
from mctsplan_envs.sheets.columns import LABELS, Column, Header, choose, columns_of
from mctsplan_envs.sheets.grid import Grid, Row, Uncalculated, as_name, listed, quoted
from mctsplan_envs.sheets.headers import as_unit
from mctsplan_envs.sheets.numbers import Numbers, is_number, readings, uncalculated

_NOTHING = ("", "-", "–", "—", "n/a", "na", "none", "null")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")
_SPARE_ROWS = 100  # for totals and notes, which count towards no limit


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
        for column in self._numeric_columns():
            if column.position in self._read and column.position + 1 in unnamed:
                self._refuse_split_numbers(column)
        if unnamed:
            numbers = listed([str(position + 1) for position in unnamed]).replace('"', "")
            self.grid.notice(None, f"columns that hold data but have no header are not used: {numbers}.")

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
        return [c for c in self.columns if c.meaning and c.meaning.role not in (*LABELS, "operation")]

    def _numeric_cells(self) -> Iterator[str]:
        return (row.cell(column.position) for column in self._numeric_columns() for row in self.rows)


def is_nothing(cell: str) -> bool:
    return cell.lower() in _NOTHING


def read_table(grid: Grid, header: Header, decimal: str | None, most_rows: int) -> Table:
    """The rows below `header`, without the clutter."""
    columns = columns_of(grid, header.row, header.kind)
    below = (row for row in grid.rows_from(header.row.line + 1) if not is_decoration(row))
    rows = list(islice((row for row in below if row.cells != header.row.cells), most_rows + _SPARE_ROWS))
    if len(rows) < most_rows + _SPARE_ROWS:
        if rows and _gives_units(rows[0], columns):
            units = rows.pop(0)
            columns = [replace(c, unit=c.unit or as_unit(units.cell(c.position))) for c in columns]
        needed = [choose(grid, header.row.line, columns, role) for role in header.needed]
        rows = _without_totals(grid, _without_notes(grid, rows), [column for column in needed if column])
    if len(rows) > most_rows:
        raise grid.error(
            rows[most_rows].line, f"the table has more than {most_rows:,} rows, the limit. Solve it in parts."
        )
    if not rows:
        raise grid.error(
            header.row.line, "no rows follow the header. Add them; if the file was cut off, save it again."
        )
    if grid.separator:
        _check_ending(grid, header.row, rows)
        _check_widths(grid, header.row, columns, rows)
    table = Table(grid, header.row.line, columns, rows, decimal)
    table.unnamed = sorted({at for row in rows for at in row.filled()} - {c.position for c in columns})
    return table


def _gives_units(row: Row, columns: list[Column]) -> bool:
    cells = [row.cell(column.position) for column in columns if column.meaning]
    return all(is_nothing(cell) or as_unit(cell) or re.fullmatch(r"[(\[].*[)\]]", cell) for cell in cells)


def _without_notes(grid: Grid, rows: list[Row]) -> list[Row]:
    """Notes begin below an empty row, and no data follow them."""
    spaced = grid.separator == " "
    end = len(rows)
    for index in range(len(rows) - 1, 0, -1):
        if not is_note(rows[index], -1, spaced=spaced):
            break
        if is_note(rows[index], rows[index - 1].line, spaced=spaced):
            end = index
    if end < len(rows):
        grid.notice(
            rows[end].line, f"{quoted(' '.join(rows[end].cells))} is read as a note, which ends the table."
        )
    return rows[:end]


def _without_totals(grid: Grid, rows: list[Row], needed: list[Column]) -> list[Row]:
    """A job or a stop may be called Total, so a totals row must also lack a cell or hold a sum."""
    labels = [column for column in needed if column.meaning and column.meaning.role in LABELS]
    numeric = [column for column in needed if column not in labels]
    kept: list[Row] = []
    totals: list[Row] = []
    for row in rows:
        if any(says_total(cell) for cell in row.cells if len(cell) > 1 and not cell[-1].isdigit()):
            is_total = _lacks_data(row, labels, numeric) or (
                row is rows[-1] and _holds_sums(row, kept, numeric)
            )
        else:
            bare = row is rows[-1] and all(is_number(cell) for cell in row.cells if cell) and not row.cells[0]
            is_total = bare and _holds_sums(row, kept, numeric)
        (totals if is_total else kept).append(row)
    if totals:
        more = f", as are {len(totals) - 1:,} more" if len(totals) > 1 else ""
        grid.notice(totals[0].line, f"this row of totals is left out{more}.")
    return kept


def _lacks_data(row: Row, labels: list[Column], numeric: list[Column]) -> bool:
    if labels:
        return not all(row.cell(column.position) for column in labels)
    return not any(is_number(row.cell(column.position)) for column in numeric)


def _holds_sums(row: Row, above: list[Row], numeric: list[Column]) -> bool:
    def is_sum(position: int) -> bool:
        values = [readings(other.cell(position)) for other in above]
        return any(
            math.isclose(total, sum(value.get(mark, 0) for value in values), rel_tol=1e-4)
            for mark, total in readings(row.cell(position)).items()
        )

    filled = [column.position for column in numeric if is_number(row.cell(column.position))]
    return len(above) > 1 and bool(filled) and all(map(is_sum, filled))


def _check_ending(grid: Grid, header: Row, rows: list[Row]) -> None:
    last, width = rows[-1], min(len(row.cells) for row in [header, *rows[:-1]])
    if last.line == grid.unfinished_line and len(last.cells) < min(width, header.filled()[-1] + 1):
        raise grid.error(
            last.line,
            f"the file ends in the middle of a row, after {len(last.cells)} of {width} cells. "
            "It seems cut off: save it again, or complete the row.",
        )


def _check_widths(grid: Grid, header: Row, columns: list[Column], rows: list[Row]) -> None:
    """A stray separator shifts the cells after it into the wrong columns."""
    width, named = len(header.cells), columns[-1]
    narrowest = max(width, min(len(row.cells) for row in rows))
    for row in rows:
        if grid.separator == " " and len(row.cells) != width:
            raise grid.error(
                row.line,
                f"the row has {len(row.cells)} cells and the header {width}. Where spaces separate cells, "
                'put a name with a space in quotes, and write "" for an empty cell.',
            )
        # In 1,5 the 5 may land in an empty last column, and push only that cell's emptiness over the edge.
        split_number = grid.separator == "," and len(row.cells) > narrowest and row.cell(width - 1).isdigit()
        if any(row.cells[width:]) or (split_number and (named.position < width - 1 or not named.meaning)):
            example = ' (such as "1,5")' if grid.separator == "," else ""
            raise grid.error(
                row.line,
                f"the row has {len(row.cells)} cells and the header {width}. Put quotes around a cell that "
                f"contains the separator{example}, or give every column a header.",
            )
