"""Telling a table's rows of data from its units, totals and notes, and from damage."""

import math
import re
from dataclasses import replace
from itertools import islice

from mctsplan_envs.sheets.clutter import begins_as_comment, is_decoration, is_note, says_total
from mctsplan_envs.sheets.columns import LABELS, Column, Header, candidates, columns_of
from mctsplan_envs.sheets.grid import Grid, Number, Row, is_nothing, quoted
from mctsplan_envs.sheets.headers import SECONDS, as_unit, is_money, plain
from mctsplan_envs.sheets.numbers import is_number, readings
from mctsplan_envs.sheets.table import Table

_SPARE_ROWS = 100  # for totals and notes, which count towards no limit
_HEADS_UNITS = re.compile(r"unit|uom|einheit|^$")


def read_table(grid: Grid, header: Header, decimal: str | None, most_rows: int) -> Table:
    """The rows below `header`, without the clutter."""
    columns = columns_of(grid, header.row, header.kind, header.needed)
    below = (row for row in grid.rows_from(header.row.line + 1) if not is_decoration(row))
    rows = list(islice((row for row in below if row.cells != header.row.cells), most_rows + _SPARE_ROWS))
    if len(rows) < most_rows + _SPARE_ROWS:
        if rows and _gives_units(rows[0], columns):
            units = rows.pop(0)
            columns = [replace(c, unit=c.unit or as_unit(units.cell(c.position))) for c in columns]
        needed = [candidates(columns, role)[0] for role in header.needed]
        rows = _without_totals(grid, _without_notes(grid, rows), needed)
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
    _report_doubtful(grid, columns, rows)
    columns = [with_unit_of_cells(grid, header.row, column, rows) for column in columns]
    return Table(grid, header.row.line, columns, rows, decimal)


def with_unit_of_cells(grid: Grid, header: Row, column: Column, rows: list[Row]) -> Column:
    """A unit may stand in the cells' number format, or in the next column."""
    if column.role in (None, *LABELS, "operation"):
        return column
    cells = (row.cell(column.position) for row in rows)
    shown = {cell.unit for cell in cells if isinstance(cell, Number)} - {""}
    if column.role == "demand" and not column.assigned and any(map(is_money, shown)):
        return replace(column, meaning=None)
    if not shown and _HEADS_UNITS.search(plain(header.cell(column.position + 1))):
        shown = {row.cell(column.position + 1) for row in rows} - {""}
    units = {SECONDS.get(unit or "", unit): unit for unit in map(as_unit, sorted(shown))}
    if len(units) != 1 or None in units:
        return column
    ((size, unit),) = units.items()
    if column.unit and SECONDS.get(column.unit, column.unit) != size:
        raise grid.error(
            header.line,
            f"{quoted(column.header)} says {column.unit}, but its cells say {unit}. Make them agree.",
        )
    return replace(column, unit=column.unit or unit)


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
        grid.assume(f"{quoted(' '.join(rows[end].cells))} is a note, and ends the table", rows[end].line)
    return rows[:end]


def _without_totals(grid: Grid, rows: list[Row], needed: list[Column]) -> list[Row]:
    """Remove totals. A job or a stop may be called Total, so the row must also lack a cell or hold a sum."""
    labels = [column for column in needed if column.role in LABELS]
    numeric = [column for column in needed if column not in labels]
    kept: list[Row] = []
    totals: list[Row] = []
    group = 0  # where the rows begin that a subtotal would add up
    for row in rows:
        last = row is rows[-1]
        if any(map(says_total, row.cells)):
            labelled = any(says_total(row.cell(column.position)) for column in labels)
            is_total = (
                _lacks_data(row, labels, numeric)
                or (labelled and _holds_sums(row, kept[group:], numeric))
                or (last and len(kept) > 1 and _holds_sums(row, kept, numeric))
            )
            group = len(kept) + (not is_total)
        else:
            is_total = last and _is_bare(row, kept) and _holds_sums(row, kept, numeric)
        (totals if is_total else kept).append(row)
    if totals:
        more = f", as are {len(totals) - 1:,} more" if len(totals) > 1 else ""
        grid.assume(f"a row of totals, which is left out{more}", totals[0].line)
    return kept


def _is_bare(row: Row, above: list[Row]) -> bool:
    """Whether the row has only numbers, and lacks a cell that all the rows above have."""
    if len(above) < 2 or not all(is_number(cell) for cell in row.cells if cell):
        return False
    return any(all(other.cell(at) for other in above) for at in above[0].filled() if not row.cell(at))


def _lacks_data(row: Row, labels: list[Column], numeric: list[Column]) -> bool:
    """Whether the row lacks what data need.

    A blank job alone is not enough, as the row may continue a job.
    """
    if not labels:
        return not any(re.search(r"\d", row.cell(column.position)) for column in numeric)
    job, machine = (row.cell(column.position) for column in labels)
    return not machine or (not job and (says_total(machine) or says_total(row.cells[row.filled()[0]])))


def _holds_sums(row: Row, above: list[Row], numeric: list[Column]) -> bool:
    def is_sum(position: int) -> bool:
        values = [readings(other.cell(position)) for other in above]
        return any(
            math.isclose(total, sum(value.get(mark, 0) for value in values), rel_tol=1e-4)
            for mark, total in readings(row.cell(position)).items()
        )

    filled = [column.position for column in numeric if is_number(row.cell(column.position))]
    return bool(above and filled) and all(map(is_sum, filled))


def _report_doubtful(grid: Grid, columns: list[Column], rows: list[Row]) -> None:
    labels = [column.position for column in columns if column.role in LABELS]
    for row in rows:
        if begins_as_comment(row) or any(says_total(row.cell(position)) for position in labels):
            start = quoted(", ".join(cell for cell in row.cells if cell))
            grid.assume(f"{start} is data, not a comment or a total", row.line)
            return


def _check_ending(grid: Grid, header: Row, rows: list[Row]) -> None:
    last, width = rows[-1], min(len(row.cells) for row in [header, *rows[:-1]])
    if last.line == grid.unfinished_line and len(last.cells) < min(width, header.filled()[-1] + 1):
        raise grid.error(
            last.line,
            f"the file ends in the middle of a row, after {len(last.cells)} of {width} cells. "
            "It seems cut off: save it again, or complete the row.",
        )


def _check_widths(grid: Grid, header: Row, columns: list[Column], rows: list[Row]) -> None:
    """Refuse rows with too many cells: a stray separator shifts the later cells into the wrong columns."""
    width, named = len(header.cells), columns[-1]
    narrowest = max(width, min(len(row.cells) for row in rows))
    for row in rows:
        if grid.separator == " " and len(row.cells) != width:
            raise grid.error(
                row.line,
                f"the row has {len(row.cells)} cells and the header {width}. Where spaces separate cells, "
                'put a name with a space in quotes, and write "" for an empty cell.',
            )
        # An unquoted 1,5 may put the 5 in an empty last column, so that the extra cell is blank.
        split_number = grid.separator == "," and len(row.cells) > narrowest and row.cell(width - 1).isdigit()
        if any(row.cells[width:]) or (split_number and (named.position < width - 1 or not named.meaning)):
            example = ' (such as "1,5")' if grid.separator == "," else ""
            raise grid.error(
                row.line,
                f"the row has {len(row.cells)} cells and the header {width}. Put quotes around a cell that "
                f"contains the separator{example}, or give every column a header.",
            )
