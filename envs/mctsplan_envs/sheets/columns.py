"""Finding the header, and the column for each role."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from mctsplan import SettingError
from mctsplan_envs.sheets.grid import Grid, Row, listed, quoted
from mctsplan_envs.sheets.headers import MEANINGS, Meaning, meaning, split_header, squeezed
from mctsplan_envs.sheets.numbers import is_number

_NEEDED = [
    ("shop", ("job", "machine", "duration")),
    ("stops", ("latitude", "longitude")),
    ("stops", ("x", "y")),
]
LABELS = ("job", "machine", "name", "depot")
"""Roles that several columns may fill at once, as an id and a name do."""


class Header(NamedTuple):
    row: Row
    kind: str
    needed: tuple[str, ...]
    missing: tuple[str, ...]


@dataclass(frozen=True)
class Column:
    position: int
    header: str
    unit: str | None
    meaning: Meaning | None


def find_header(grid: Grid) -> Header | None:
    """The first row that has all the columns of a shop or of stops; failing that, the nearest miss."""
    best, best_score = None, (False, 0)
    for row in grid.head:
        complete = best is not None and not best.missing
        for kind, needed in _NEEDED:
            found = [known for cell in row.cells[:200] if cell and (known := meaning(kind, cell))]
            roles = {known.role for known in found}
            missing = tuple(role for role in needed if role not in roles)
            score = (
                not missing,
                len(roles) + 2 * sum(known.certain for known in found if known.role in needed),
            )
            if score > best_score and (len(roles) > 1 or len(missing) < len(needed)):
                best, best_score = Header(row, kind, needed, missing), score
        if complete:  # the row after it was tried too, as a header of two rows says more in its second
            break
    return best


def missing_columns(grid: Grid, header: Header) -> SettingError:
    wanted = (
        "A shop needs the columns job, machine and duration"
        if header.kind == "shop"
        else "Stops need the columns x and y, or latitude and longitude"
    )
    return grid.error(
        header.row.line,
        f"there is no column for {' or '.join(header.missing)} among "
        f"{listed([cell for cell in header.row.cells if cell])}. {wanted}: add or rename one.",
    )


def columns_of(grid: Grid, header: Row, kind: str) -> list[Column]:
    above = _row_above(grid, header)
    columns, group = [], ""
    for position, cell in enumerate(header.cells):
        group = above.cell(position) or group
        if cell:
            known = meaning(kind, cell)
            # Under a heading that spans them, "from" and "to" are the window's.
            if not (known and known.certain) and group:
                known = MEANINGS[kind].get(squeezed(group) + split_header(cell)[0], known)
            columns.append(Column(position, cell, split_header(cell)[1], known))
    return columns


def _row_above(grid: Grid, header: Row) -> Row:
    above = [row for row in grid.head if row.line == header.line - 1 and not any(map(is_number, row.cells))]
    return above[0] if above else Row(0, [])


def candidates(columns: list[Column], role: str) -> list[Column]:
    """The columns that could fill a role, the best first."""
    ranked = [(c.meaning.rank, c.position, c) for c in columns if c.meaning and c.meaning.role == role]
    return [column for *_, column in sorted(ranked)]


def choose(grid: Grid, line: int, columns: list[Column], role: str) -> Column | None:
    """The column for a role. Of two with an equal claim, neither is guessed to be the one."""
    found = candidates(columns, role)
    if len(found) > 1:
        first, second = found[:2]
        assert first.meaning
        assert second.meaning
        clear = role in LABELS or first.meaning.rank == 0 or first.meaning.certain > second.meaning.certain
        if first.meaning == second.meaning or not clear:
            raise grid.error(
                line,
                f"columns {first.position + 1} ({quoted(first.header)}) and {second.position + 1} "
                f"({quoted(second.header)}) could both be the {role}. Rename or remove the one that is not.",
            )
    return found[0] if found else None
