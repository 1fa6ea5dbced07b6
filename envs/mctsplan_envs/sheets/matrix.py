"""Reading a distance matrix, a row at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.instance import MOST_MATRIX_NODES
from mctsplan_envs.sheets.clutter import is_decoration, is_note, says_total
from mctsplan_envs.sheets.columns import Column, columns_of
from mctsplan_envs.sheets.grid import Grid, Row, as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import KILOMETRES, SECONDS, split_header
from mctsplan_envs.sheets.layout import Layout, key
from mctsplan_envs.sheets.numbers import Numbers
from mctsplan_envs.sheets.table import Table

_PLAIN = re.compile(r"[0-9.,;]+")
_THREE_DIGITS = {mark: re.compile(rf"[{mark}]\d{{3}};") for mark in ".,"}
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
    headers = _column_names(grid, layout)
    beside = _positions_beside(layout)
    distances = np.empty((size, size))
    rows: list[Row] = []
    labels: dict[str, int] = {}
    own_columns: list[int] = []
    for row in _matrix_rows(grid, layout, headers):
        own = len(rows)
        if layout.label is not None:
            name = _row_name(grid, row, layout.label, labels)
            own = _own_column(grid, row, name, headers) if headers else own
        _check_shape(grid, layout, row, len(rows), own in own_columns)
        distances[len(rows)] = _distances(grid, numbers, row, layout.positions, own)
        own_columns.append(own)
        rows.append(Row(row.line, [row.cell(position) for position in beside]))
    if len(rows) < size:
        absent = [name for name, column in headers.items() if column not in own_columns]
        lacking = f"a row for {listed(absent)}" if absent else "the other rows"
        raise grid.error(
            rows[-1].line if rows else layout.first_line,
            f"the matrix ends after {len(rows):,} rows, but has {size:,} columns. "
            f"Add {lacking}; if the file was cut off, save it again.",
        )
    if own_columns != sorted(own_columns):
        distances = distances[:, own_columns]
    _report_zero_triangle(grid, distances)
    _fill_triangle(grid, distances, rows, own_columns)
    header = layout.header or Row(layout.first_line, [])
    columns = columns_of(grid, Row(header.line, [header.cell(position) for position in beside]), "stops")
    return distances, list(labels or headers) or None, Table(grid, header.line, columns, rows, decimal)


def corner_with_unit(layout: Layout) -> Column | None:
    """The header's cell above the rows' names, if it says what the matrix measures: "km" or "Time (min)"."""
    if layout.header is None or layout.label is None:
        return None
    corner = layout.header.cell(layout.label)
    unit = split_header(corner)[1]
    return Column(layout.label, corner, unit, None) if unit in KILOMETRES | SECONDS else None


def _cells(grid: Grid, layout: Layout) -> Iterator[str]:
    return (row.cell(position) for row in grid.rows_from(layout.first_line) for position in layout.positions)


def _positions_beside(layout: Layout) -> list[int]:
    taken = {*layout.positions, layout.label}
    return [position for position in layout.header.filled() if position not in taken] if layout.header else []


def _column_names(grid: Grid, layout: Layout) -> dict[str, int]:
    names: dict[str, int] = {}
    if layout.header:
        for column, position in enumerate(layout.positions):
            name = as_name(layout.header.cells[position])
            if names.setdefault(name, column) != column:
                raise grid.error(
                    layout.header.line, f"two columns are called {quoted(name)}. Rename or remove one."
                )
    return names


def _matrix_rows(grid: Grid, layout: Layout, headers: dict[str, int]) -> Iterator[Row]:
    count, previous = 0, 0
    for row in grid.rows_from(layout.first_line):
        if is_decoration(row):
            continue
        complete = count >= len(layout.positions)
        first = next(cell for cell in row.cells if cell)
        if complete and says_total(first) and first not in headers:
            grid.notice(row.line, "this row of totals is left out.")
        elif complete and is_note(row, previous, spaced=grid.separator == " "):
            grid.notice(row.line, f"{quoted(' '.join(row.cells))} is read as a note, which ends the matrix.")
            return
        else:
            count += 1
            yield row
        previous = row.line


def _row_name(grid: Grid, row: Row, label: int, lines: dict[str, int]) -> str:
    name = as_name(row.cell(label))
    if not name:
        raise grid.error(row.line, "the row has no name, as the others do. Give it its stop's name.")
    if lines.setdefault(name, row.line) != row.line:
        raise grid.error(
            row.line, f"{quoted(name)} has a row in {grid.place(lines[name])} too. Rename or remove one."
        )
    return name


def _own_column(grid: Grid, row: Row, name: str, headers: dict[str, int]) -> int:
    if name in headers:
        return headers[name]
    alike = [column for header, column in headers.items() if key(header) == key(name)]
    if len(alike) != 1:
        raise grid.error(
            row.line,
            f"the row {quoted(name)} has no column among {listed(list(headers))}. Give both the same names.",
        )
    return alike[0]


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
    cells[own] = "0"
    if grid.separator and (values := _plain_numbers(numbers, cells)) is not None:
        return values
    return np.array(
        [np.nan if is_nothing(cell) else numbers.read(cell, row.line, "distance") for cell in cells]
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


def _report_zero_triangle(grid: Grid, distances: NDArray[np.float64]) -> None:
    """The zeros may pad a symmetric table, or be meant, as in changeovers from light to dark paint."""
    above = any(row[own + 1 :].any() for own, row in enumerate(distances))
    below = any(row[:own].any() for own, row in enumerate(distances))
    if len(distances) > 2 and above != below:
        grid.notice(
            None,
            f"every distance {'below' if above else 'above'} the diagonal is 0, so those ways are free. "
            "If distances are the same both ways, fill both triangles.",
        )


def _fill_triangle(grid: Grid, distances: NDArray[np.float64], rows: list[Row], columns: list[int]) -> None:
    """A table of distances that are the same both ways often gives only one triangle."""
    blank = np.isnan(distances)
    if not blank.any():
        return
    lower = np.tri(len(distances), k=-1, dtype=bool)
    if np.array_equal(blank, lower) or np.array_equal(blank, lower.T):
        distances[blank] = distances.T[blank]
        grid.notice(None, "the matrix is a triangle, so distances are the same both ways.")
        return
    both_ways = blank & blank.T
    row, column = divmod(int((both_ways if both_ways.any() else blank).argmax()), len(distances))
    remedy = "Give a number: a large one where there is no way."
    if rows[row].line == grid.unfinished_line:
        remedy = "If the file was cut off, save it again; or give a number."
    raise grid.error(rows[row].line, f"distance {columns[column] + 1} of this row is blank. {remedy}")
