"""Reading a distance matrix, a row at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.data import LARGEST
from mctsplan_envs.places.instance import MOST_MATRIX_NODES
from mctsplan_envs.sheets.clutter import is_decoration, is_note, says_total
from mctsplan_envs.sheets.columns import Column, columns_of
from mctsplan_envs.sheets.grid import Grid, Number, Row, as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import KILOMETRES, SECONDS, as_unit, split_header
from mctsplan_envs.sheets.layout import Layout, key
from mctsplan_envs.sheets.numbers import Numbers, readings
from mctsplan_envs.sheets.rows import with_unit_of_cells
from mctsplan_envs.sheets.stops import made_unique
from mctsplan_envs.sheets.table import Table

_PLAIN = re.compile(r"[0-9.,;]+")
_THREE_DIGITS = {mark: re.compile(rf"[{mark}]\d{{3}};") for mark in ".,"}
_INFINITE = ("inf", "infinity", "∞", "x")
_EVIDENCE_CELLS = 100_000


def read_matrix(
    grid: Grid, layout: Layout, decimal: str | None
) -> tuple[NDArray[np.float64], list[str] | None, Table]:
    """The distances, the names, and the table of the columns beside them. Nodes are in the rows' order."""
    size = len(layout.positions)
    if size > MOST_MATRIX_NODES:
        raise grid.error(
            layout.first_line,
            f"the matrix has {size:,} columns, and the limit is {MOST_MATRIX_NODES:,}. "
            "Solve it in parts, or give coordinates.",
        )
    numbers = Numbers(grid, decimal, lambda: islice(_cells(grid, layout), _EVIDENCE_CELLS))
    headers = [as_name(layout.header.cells[at]) for at in layout.positions] if layout.header else []
    beside = _positions_beside(layout)
    distances = np.empty((size, size))
    rows: list[Row] = []
    labels: list[str] = []
    own_columns: list[int] = []
    for row in _matrix_rows(grid, layout, headers):
        own = len(rows)
        if layout.label is not None:
            labels.append(as_name(row.cell(layout.label)))
            if headers and headers[own : own + 1] != labels[-1:]:
                own = _own_column(grid, row, labels[-1], headers)
        _check_shape(grid, layout, row, len(rows), own in own_columns)
        distances[len(rows)] = _distances(grid, numbers, row, layout.positions, own)
        _refuse_infinite(grid, row, distances[len(rows)], layout.positions, headers)
        own_columns.append(own)
        rows.append(_only(row, beside))
    if len(rows) < size:
        absent = [name for column, name in enumerate(headers) if column not in own_columns]
        lacking = f"a row for {listed(absent)}" if absent else "the other rows"
        raise grid.error(
            rows[-1].line if rows else layout.first_line,
            f"the matrix ends after {len(rows):,} rows, but has {size:,} columns. "
            f"Add {lacking}, or name a column that is no stop with --ignore. "
            "If the file was cut off, save it again.",
        )
    if own_columns != sorted(own_columns):
        distances = distances[:, own_columns]
    _refuse_zero_triangle(grid, distances)
    _fill_triangle(grid, distances, rows, own_columns)
    header = _only(layout.header or Row(layout.first_line, []), beside)
    columns = [with_unit_of_cells(grid, header, column, rows) for column in columns_of(grid, header, "stops")]
    table = Table(grid, header.line, columns, rows, decimal)
    table.harmless.update(column for column in columns if says_total(column.header))
    return distances, made_unique(table, labels or headers) if labels or headers else None, table


def unit_of_matrix(grid: Grid, layout: Layout) -> Column | None:
    """What the matrix measures, if its corner says so ("km", "Time (min)") or else its number format."""
    corner = layout.header.cell(layout.label) if layout.header and layout.label is not None else ""
    cells = islice(_cells(grid, layout), 100)
    shown = next((cell.unit for cell in cells if isinstance(cell, Number) and cell.unit), "")
    for text, unit in (corner, split_header(corner)[1]), (shown, as_unit(shown)):
        if unit in KILOMETRES | SECONDS:
            return Column(0, text, unit, None)
    return None


def _only(row: Row, positions: list[int]) -> Row:
    """The row with all other cells blanked."""
    cells = [""] * (max(positions, default=-1) + 1)
    for position in positions:
        cells[position] = row.cell(position)
    return Row(row.line, cells)


def _cells(grid: Grid, layout: Layout) -> Iterator[str]:
    return (row.cell(position) for row in grid.rows_from(layout.first_line) for position in layout.positions)


def _positions_beside(layout: Layout) -> list[int]:
    taken = {*layout.positions, layout.label}
    return [position for position in layout.header.filled() if position not in taken] if layout.header else []


def _matrix_rows(grid: Grid, layout: Layout, headers: list[str]) -> Iterator[Row]:
    count, previous = 0, 0
    for row in grid.rows_from(layout.first_line):
        if is_decoration(row):
            continue
        complete = count >= len(layout.positions)
        first = next(cell for cell in row.cells if cell)
        if complete and says_total(first) and first not in headers:
            grid.assume("a row of totals, which is left out", row.line)
        elif complete and is_note(row, previous, spaced=grid.separator == " "):
            grid.assume(f"{quoted(' '.join(row.cells))} is a note, and ends the matrix", row.line)
            return
        else:
            count += 1
            yield row
        previous = row.line


def _own_column(grid: Grid, row: Row, name: str, headers: list[str]) -> int:
    """Find the column with the row's name, where rows and columns are in different orders."""
    if headers.count(name) == 1:
        return headers.index(name)
    alike = [column for column, header in enumerate(headers) if key(header) == key(name)]
    if len(alike) != 1:
        raise grid.error(
            row.line,
            f"the row {quoted(name)} has no column of its own among {listed(headers)}. "
            "Give rows and columns the same names, in the same order.",
        )
    return alike[0]


def _refuse_infinite(
    grid: Grid, row: Row, distances: NDArray[np.float64], positions: list[int], headers: list[str]
) -> None:
    for column in np.flatnonzero(distances > LARGEST)[:1]:
        raise grid.error(
            row.line,
            f"the distance to {quoted(headers[column]) if headers else f'stop {column}'} is "
            f"{quoted(row.cell(positions[column]))}, which seems to mark that there is no way. Beyond "
            f"{LARGEST:.0e}, sums lose the real distances. Replace it with a number just above any whole "
            "tour, such as 1000000.",
        )


def _check_shape(grid: Grid, layout: Layout, row: Row, above: int, repeated: bool) -> None:
    size = len(layout.positions)
    if above == size or repeated:
        raise grid.error(
            row.line, f"this is a row too many for a matrix of {size:,} columns. Give each stop one of both."
        )
    width = len(layout.header.cells) if layout.header else layout.positions[-1] + 1
    if any(row.cells[width:]):
        raise grid.error(
            row.line,
            f"the row has more cells than the matrix's {size:,} columns. "
            "Remove the others, or put quotes around a cell that contains the separator.",
        )


def _distances(grid: Grid, numbers: Numbers, row: Row, positions: list[int], own: int) -> NDArray[np.float64]:
    """A row's distances, with NaN where a cell is blank."""
    padded = row.cells + [""] * (positions[-1] + 1 - len(row.cells))
    cells = [padded[position] for position in positions]
    if any(readings(cells[own]).values()):
        grid.assume("the diagonal plays no part")
    cells[own] = "0"
    if grid.separator and (values := _plain_numbers(numbers, cells)) is not None:
        return values
    return np.array(
        [
            np.nan
            if is_nothing(cell)
            else np.inf
            if cell.lower() in _INFINITE
            else numbers.read(cell, row.line, "distance")
            for cell in cells
        ]
    )


def _plain_numbers(numbers: Numbers, cells: list[str]) -> NDArray[np.float64] | None:
    """A whole row at once, where it has nothing but digits and decimal marks: ten times as fast."""
    text = ";".join(cells) + ";"
    if not _PLAIN.fullmatch(text) or text.count(";") != len(cells):
        return None
    if any(
        pattern.search(text) and numbers.mark_for(mark) != mark for mark, pattern in _THREE_DIGITS.items()
    ):
        return None
    with suppress(ValueError):
        return np.array(text[:-1].replace(",", ".").split(";"), np.float64)
    return None


def _refuse_zero_triangle(grid: Grid, distances: NDArray[np.float64]) -> None:
    """Refuse a triangle of zeros. It may pad a symmetric table, or be meant, as for free changeovers."""
    above = any(row[own + 1 :].any() for own, row in enumerate(distances))
    below = any(row[:own].any() for own, row in enumerate(distances))
    if len(distances) > 2 and above != below:
        raise grid.error(
            None,
            f"every distance {'below' if above else 'above'} the diagonal is 0. If distances are the same "
            "both ways, leave those cells blank or fill them in. If those ways are free, make one of them "
            "0.000001.",
        )


def _fill_triangle(grid: Grid, distances: NDArray[np.float64], rows: list[Row], columns: list[int]) -> None:
    """Mirror a matrix that gives only one triangle, and refuse any other blanks."""
    blank = np.isnan(distances)
    if not blank.any():
        return
    lower = np.tri(len(distances), k=-1, dtype=bool)
    if np.array_equal(blank, lower) or np.array_equal(blank, lower.T):
        distances[blank] = distances.T[blank]
        grid.assume("distances are the same both ways, as the matrix is a triangle")
        return
    both_ways = blank & blank.T
    row, column = divmod(int((both_ways if both_ways.any() else blank).argmax()), len(distances))
    remedy = "Give a number: a large one where there is no way."
    if rows[row].line == grid.unfinished_line:
        remedy = "If the file was cut off, save it again; or give a number."
    raise grid.error(rows[row].line, f"distance {columns[column] + 1} of this row is blank. {remedy}")
