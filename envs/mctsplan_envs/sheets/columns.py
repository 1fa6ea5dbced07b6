"""Finding the header, and the column for each role."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from mctsplan import SettingError
from mctsplan_envs.sheets.choices import ASSIGNED
from mctsplan_envs.sheets.grid import Grid, Row, listed
from mctsplan_envs.sheets.headers import (
    MEANINGS,
    Meaning,
    alphanumeric,
    in_brackets,
    names_role,
    split_header,
)
from mctsplan_envs.sheets.numbers import is_number

_NEEDED = [
    ("shop", ("job", "machine", "duration")),
    ("stops", ("x", "y")),
    ("stops", ("latitude", "longitude")),
]
_MOST_COLUMNS = 1000
_NO_ROW = Row(0, [])
LABELS = ("job", "machine", "name", "depot")
"""Roles that several columns may fill at once, as an id and a name do."""


class Header(NamedTuple):
    """A row read as the header of a shop or of stops, with its missing roles and a score."""

    row: Row
    kind: str
    needed: tuple[str, ...]
    missing: tuple[str, ...]
    evidence: int


@dataclass(frozen=True)
class Column:
    """A column's position, its header, and the unit and the role that the header gives."""

    position: int
    header: str
    unit: str | None
    meaning: Meaning | None

    @property
    def role(self) -> str | None:
        return self.meaning.role if self.meaning else None

    @property
    def stated_unit(self) -> str | None:
        """The unit, or else what stands in brackets and may be one."""
        return self.unit or in_brackets(self.header)

    @property
    def certain(self) -> bool:
        """Whether the header can hardly mean anything but its role."""
        return bool(self.meaning and self.meaning.certain)

    @property
    def assigned(self) -> bool:
        """Whether `--column` gave the role."""
        return bool(self.meaning and self.meaning.rank == ASSIGNED)

    @property
    def confirmed(self) -> bool:
        """Whether `--column` repeats the header's own role, which confirms cells that look wrong."""
        return self.assigned and names_role(self.header, self.role)


def find_header(grid: Grid) -> Header | None:
    """The first row that has all the columns of a shop or of stops; failing that, the nearest miss."""
    nearest = None
    for row, below in zip_longest(grid.head, grid.head[1:]):
        header = _as_header(grid, row)
        if header and not header.missing:
            # Cells merged down a header of two rows appear in both, and the second says more.
            second = _as_header(grid, below) if below else None
            return second if second and second.needed == header.needed and not second.missing else header
        if header and (nearest is None or header.evidence > nearest.evidence):
            nearest = header
    return nearest


def _as_header(grid: Grid, row: Row) -> Header | None:
    readings = []
    for kind, needed in _NEEDED:
        cells = enumerate(row.cells[:_MOST_COLUMNS])
        found = {known for at, cell in cells if cell and (known := grid.choices.meaning(kind, cell, at))}
        roles = {known.role for known in found}
        missing = tuple(role for role in needed if role not in roles)
        if len(roles) > 1 or missing != needed:
            evidence = len(roles) + 2 * sum(known.certain for known in found if known.role in needed)
            readings.append(Header(row, kind, needed, missing, evidence))
    return max(readings, key=lambda header: (not header.missing, header.evidence), default=None)


def missing_columns(grid: Grid, header: Header) -> SettingError:
    wanted = (
        "A shop has a row for each operation, and needs the columns job, machine and duration"
        if header.kind == "shop"
        else "Stops need the columns x and y, or latitude and longitude"
    )
    it = "them" if len(header.missing) > 1 else "it"
    flags = " ".join(f"--column {role}=HEADER" for role in header.missing)
    return grid.error(
        header.row.line,
        f"there is no column for {' or '.join(header.missing)} among "
        f"{listed([cell for cell in header.row.cells if cell])}. {wanted}. "
        f"Add {it}, or name {it} with {flags}.",
    )


def columns_of(grid: Grid, header: Row, kind: str, needed: tuple[str, ...] = ()) -> list[Column]:
    """The header's columns. The row above is read as group headings, unless that loses a `needed` role."""
    grouped = _columns(grid, header, _row_above(grid, header), kind)
    return (
        grouped
        if {column.role for column in grouped}.issuperset(needed)
        else _columns(grid, header, _NO_ROW, kind)
    )


def _columns(grid: Grid, header: Row, above: Row, kind: str) -> list[Column]:
    columns, group = [], ""
    for position, cell in enumerate(header.cells):
        group = above.cell(position) or group
        if cell:
            known = grid.choices.meaning(kind, cell, position)
            # Under a heading that spans them, "from" and "to" are the window's.
            if not (known and known.certain) and group and not grid.choices.ignores(cell, position):
                known = MEANINGS[kind].get(alphanumeric(group) + split_header(cell)[0], known)
            columns.append(Column(position, cell, split_header(cell)[1], known))
    return columns


def _row_above(grid: Grid, header: Row) -> Row:
    above = [row for row in grid.head if row.line == header.line - 1 and not any(map(is_number, row.cells))]
    return above[0] if above else _NO_ROW


def candidates(columns: list[Column], role: str) -> list[Column]:
    """The columns that could fill a role, the best first."""
    ranked = [(c.meaning.rank, c.position, c) for c in columns if c.meaning and c.meaning.role == role]
    return [column for *_, column in sorted(ranked)]
