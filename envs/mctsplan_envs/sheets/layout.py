"""Recognising a distance matrix, and where its names and numbers stand."""

from collections import Counter
from typing import NamedTuple

from mctsplan_envs.sheets.clutter import is_decoration, says_total
from mctsplan_envs.sheets.grid import Grid, Row, as_name, is_count, is_nothing
from mctsplan_envs.sheets.headers import as_unit, meaning, plain
from mctsplan_envs.sheets.numbers import is_number, readings

_SAMPLE = 12  # rows and columns


class Layout(NamedTuple):
    """Where a matrix's distances and names stand in a grid."""

    first_line: int
    """The line of the first row of distances."""
    positions: list[int]
    """The positions of the columns of distances."""
    header: Row | None
    label: int | None
    """The position of the rows' names."""


def find_layout(grid: Grid) -> Layout | None:
    rows = [row for row in grid.head if not is_decoration(row)]
    for start, top in enumerate(rows[:-1]):
        below = rows[start + 1 :]
        if len(below) > 2 and all(is_nothing(cell) or as_unit(cell) for cell in below[0].cells):
            del below[0]
        if len(top.filled()) > 1:
            named = _spans(top, below) and (_named_both_ways(grid, top, below) or _named_above(top, below))
            if layout := named or _headless([top, *below]):
                return layout
        if sum(map(is_number, top.cells)) > 1:  # no title, so not to be passed over
            break
    return None


def is_unmistakable(grid: Grid, layout: Layout) -> bool:
    """Whether this is a matrix even though its header reads as another table's, as with stops X and Y."""
    if layout.header is None:
        return False
    names = {key(layout.header.cells[position]) for position in layout.positions}
    if layout.label is None:
        return sum(meaning("stops", name) is None and meaning("shop", name) is None for name in names) > 5
    labels = [key(row.cell(layout.label)) for row in grid.head if row.line >= layout.first_line]
    return len(names.intersection(labels)) > 2 and labels[0] in names


def is_cross_table(grid: Grid) -> bool:
    """Whether labelled rows of numbers stand under labelled columns, as jobs' times on machines do."""
    if len(grid.head) < 3 or len(grid.head[0].cells) < 3:
        return False
    top, *below = grid.head[:_SAMPLE]
    known = meaning("shop", top.cells[0])
    return (not top.cells[0] or bool(known and known.role == "job") or "\\" in top.cells[0]) and all(
        row.cells[0] and len(row.cells) == len(top.cells) and not any(map(_is_text, row.cells[1:]))
        for row in below
    )


def _is_filler(cell: str) -> bool:
    """Whether the cell is a usual filler for the diagonal: blank, 0, x or infinity."""
    return is_nothing(cell) or cell.lower() in ("x", "inf", "∞", "nan") or 0 in readings(cell).values()


def key(cell: str) -> str:
    return plain(as_name(cell))


def _spans(top: Row, below: list[Row]) -> bool:
    """Whether the row is wide enough for a header, which may lack only the corner cell. A title is not."""
    return below[0].filled()[-1] <= top.filled()[-1] + any(map(_is_text, below[0].cells))


def _named_both_ways(grid: Grid, top: Row, below: list[Row]) -> Layout | None:
    sample = below[:_SAMPLE]
    label = min(row.filled()[0] for row in [top, *sample])
    if top.cell(label) and key(top.cell(label)) == key(sample[0].cell(label)) and _is_text(top.cell(label)):
        top = Row(top.line, ["", *top.cells])  # the header has no corner cell
    names = {key(cell) for cell in top.cells if cell}
    for position in (label, *(row.filled()[-1] for row in sample[:1])):
        labels = [row.cell(position) for row in sample]
        if position != label and not any(map(_is_text, labels)):
            continue
        positions = _node_columns(grid, top, below, position)
        if len(positions) < 2 or not _holds_numbers(sample, positions):
            continue
        matching = 2 * sum(key(cell) in names for cell in labels) > len(labels)
        if any(_is_text(top.cells[at]) for at in positions):
            fits = matching or (_is_text(labels[0]) and _has_diagonal(sample, positions))
        else:
            # Numbered jobs on numbered machines match too, so the diagonal must show distances.
            own = {key(top.cells[at]): at for at in positions}
            diagonal = [own.get(key(cell), positions[0]) for cell in labels]
            fits = matching and _numbers_are_names(top, sample, positions, position)
            fits = fits and _has_diagonal(sample, diagonal)
        if fits:
            return Layout(below[0].line, positions, top, position)
    return None


def _node_columns(grid: Grid, top: Row, below: list[Row], label: int) -> list[int]:
    """The header's columns, less those of totals, of remarks and of what stops have, such as a demand."""
    rows = {key(row.cell(label)): row for row in below}

    def is_node(position: int) -> bool:
        header = top.cells[position]
        if key(header) in rows:
            return not says_total(header) or _is_filler(rows[key(header)].cell(position))
        cells = [row.cell(position) for row in below[:_SAMPLE]]
        remarks = any(map(_is_text, cells)) and not any(map(is_number, cells))
        known = grid.choices.meaning("stops", header, position)
        return not (
            remarks
            or grid.choices.ignores(header, position)
            or says_total(header)
            or (known and known.certain and known.role not in ("name", "depot", "x", "y"))
        )

    return [position for position in top.filled() if position != label and is_node(position)]


def _numbers_are_names(top: Row, sample: list[Row], positions: list[int], label: int) -> bool:
    """Whether the first row and column are numeric names. An unnamed symmetric matrix looks much the same."""
    corner = top.cell(label)
    if _is_text(corner):
        return True
    if is_number(corner):
        return False
    return corner != sample[0].cell(positions[0]) or is_count([top.cells[at] for at in positions])


def _named_above(top: Row, below: list[Row]) -> Layout | None:
    positions = top.filled()
    names = [top.cells[position] for position in positions]
    if not (any(map(_is_text, names[1:])) or is_count(names)):
        return None
    corner_alone = not any(row.cell(positions[0]) for row in below)
    for nodes in (positions[1:], positions) if corner_alone else (positions,):
        if _holds_numbers(below, nodes) and _has_diagonal(below, nodes):
            return Layout(below[0].line, nodes, top, None)
    return None


def _headless(rows: list[Row]) -> Layout | None:
    sample = rows[:_SAMPLE]
    filled = Counter(position for row in sample for position in row.filled())
    positions = sorted(position for position, count in filled.items() if 2 * count >= len(sample))
    if not positions or not any(map(is_number, rows[0].cells)):
        return None
    label = positions.pop(0) if _is_text(rows[0].cell(positions[0])) else None
    fits = _holds_numbers(rows[:1], positions) and _holds_numbers(sample, positions)
    return Layout(rows[0].line, positions, None, label) if fits and _has_diagonal(sample, positions) else None


def _is_text(cell: str) -> bool:
    return not _is_filler(cell) and not is_number(cell)


def _holds_numbers(rows: list[Row], positions: list[int]) -> bool:
    cells = [row.cell(position) for row in rows[:_SAMPLE] for position in positions[:_SAMPLE]]
    return sum(map(is_number, cells)) > 2 * sum(map(_is_text, cells))


def _has_diagonal(rows: list[Row], positions: list[int]) -> bool:
    """Whether the diagonal is blank, zero or one large number. Nothing else marks a matrix without names."""
    diagonal = [row.cell(position) for row, position in zip(rows[:_SAMPLE], positions, strict=False)]
    if len(diagonal) < 2:
        return False
    largest = [max(readings(rows[0].cell(at)).values(), default=0) for at in positions[:_SAMPLE]]
    sentinel = len(set(diagonal)) == 1 and largest[0] > max(*largest[1:], 98)
    return sentinel or all(map(_is_filler, diagonal))
