"""A table of stops: their names, their positions, and which is the depot."""

import re

from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.grid import as_name, listed, quoted
from mctsplan_envs.sheets.headers import plain, squeezed
from mctsplan_envs.sheets.numbers import is_ambiguous, is_number, readings
from mctsplan_envs.sheets.table import Table

_ANGLE = re.compile(
    r"([NSEW]?)\s*([-−]?)(\d+(?:[.,]\d+)?)\s*[°º]?"
    r"""(?:\s*(\d+(?:[.,]\d+)?)\s*['′’])?(?:\s*(\d+(?:[.,]\d+)?)\s*["″”])?\s*([NSEW]?)"""
)
_REMARKS = re.compile(r"note|comment|remark|descr|extra|info")
_YES = ("1", "x", "y", "yes", "true", "ja", "oui")


def read_points(table: Table) -> tuple[list[tuple[float, float]], str]:
    """The coordinates and their metric."""
    flat, round_ = (all(map(table.column, pair)) for pair in (("x", "y"), ("latitude", "longitude")))
    if flat and round_:
        raise table.grid.error(
            table.line,
            "there are both x and y, and latitude and longitude. "
            "Rename or remove the pair that is not to be used.",
        )
    if flat or not all(candidates(table.columns, role) for role in ("latitude", "longitude")):
        return _plane_points(table), "euclidean"
    latitudes, longitudes = _angles(table, "latitude", 90, "NS"), _angles(table, "longitude", 360, "EW")
    return list(zip(latitudes, longitudes, strict=True)), "haversine"


def axis_with_unit(table: Table) -> Column | None:
    return next((axis for axis in map(table.column, "xy") if axis and axis.stated_unit), None)


def _plane_points(table: Table) -> list[tuple[float, float]]:
    x_axis, y_axis = map(table.needed, "xy")
    if x_axis.unit and y_axis.unit and x_axis.unit != y_axis.unit:
        raise table.grid.error(
            table.line, f"{listed([x_axis.header, y_axis.header])} have different units. Give both in one."
        )
    xs, ys = table.cells(x_axis), table.cells(y_axis)
    cells = [cell for _, cell in xs + ys]
    if len(xs) > 2 and table.numbers.mark is None and all(map(is_ambiguous, cells)):
        # Were these thousands, some coordinate would be under 1,000 and have no separator.
        written = "," if "," in cells[0] else "."
        if table.numbers.mark_for(written) is None:
            table.grid.notice(
                None, f"coordinates such as {cells[0]} are read as decimals. --decimal overrides this."
            )
            table.numbers.mark = written
    read = table.numbers.read
    return [
        (read(x, line, "x", signed=True), read(y, line, "y", signed=True))
        for (line, x), (_, y) in zip(xs, ys, strict=True)
    ]


def _angles(table: Table, what: str, limit: int, hemispheres: str) -> list[float]:
    angles = []
    for line, cell in table.cells(table.needed(what)):
        angle = _degrees(cell, hemispheres)
        if angle is None:
            angle = table.numbers.read(cell, line, what, signed=True)
        if abs(angle) > limit:
            raise table.grid.error(
                line,
                f"{what} {quoted(cell)} is beyond ±{limit}°. Check its decimal mark and that the columns "
                "are not swapped; for coordinates on a plane, call them x and y.",
            )
        angles.append(angle)
    return angles


def _degrees(cell: str, hemispheres: str) -> float | None:
    """52.52, 52.52° N or 52°31'12"N."""
    if found := readings(cell):
        return min(found.values(), key=abs)  # no angle has thousands
    match = _ANGLE.fullmatch(cell)
    if not match or (side := match[1] + match[6]) not in ("", *hemispheres):
        return None
    parts = [float((part or "0").replace(",", ".")) for part in match.group(3, 4, 5)]
    if max(parts[1:]) > 60:
        return None
    return (parts[0] + parts[1] / 60 + parts[2] / 3600) * (-1 if match[2] or side == hemispheres[1] else 1)


def read_names(table: Table) -> list[str] | None:
    """From the best column that tells all the stops apart."""
    table.column("name")  # refuses a header that is there twice
    columns = [column for column in candidates(table.columns, "name") if any(table.peek(column))]
    if not columns:
        return _first_column_as_names(table)
    for column in columns:
        if _name_fault(table, column) is None:
            return table.names(column, "name")
    raise table.grid.error(*_name_fault(table, columns[0]) or (None, ""))


def _name_fault(table: Table, column: Column) -> tuple[int, str] | None:
    lines: dict[str, int] = {}
    for row, name in zip(table.rows, table.peek(column), strict=True):
        if not name:
            return row.line, f"{quoted(column.header)} is blank. Give every stop a name."
        if lines.setdefault(name, row.line) != row.line:
            return row.line, (
                f"the stop {quoted(name)} is in {table.grid.place(lines[name])} too. "
                "Give each stop a name of its own, or merge the rows. The return to the start needs no row."
            )
    return None


def _first_column_as_names(table: Table) -> list[str] | None:
    column = table.columns[0]
    if column.position:  # names under an empty corner cell
        column = Column(column.position - 1, "", None, None)
    if column.meaning or _REMARKS.search(plain(column.header)):
        return None
    if any(map(is_number, table.peek(column))) or _name_fault(table, column):
        return None
    return table.names(column, "name")


def find_depot(table: Table, names: list[str] | None, wanted: str | int | None) -> int | None:
    """The position of the stop that `wanted` names, or else of the one that the table calls the depot."""
    labels = [names] if names else []
    labels += [table.peek(column) for column in candidates(table.columns, "name")]
    if wanted is not None:
        return _named_depot(table, labels, as_name(str(wanted)))
    marked = _marked_depots(table) or sorted(
        {stop for column in labels for stop, name in enumerate(column) if squeezed(name) == "depot"}
    )
    if len(marked) > 1:
        raise table.grid.error(
            table.rows[marked[1]].line,
            f"this is a second depot, after {table.grid.place(table.rows[marked[0]].line)}. "
            "Routes share one: remove the other, or choose with --depot.",
        )
    return marked[0] if marked else None


def _marked_depots(table: Table) -> list[int]:
    for column in candidates(table.columns, "depot"):
        marks = ("depot", *_YES) if "depot" in plain(column.header) else ("depot",)
        if marked := [stop for stop, cell in enumerate(table.peek(column)) if plain(cell) in marks]:
            table.cells(column)
            return marked
    return []


def _named_depot(table: Table, labels: list[list[str]], wanted: str) -> int:
    for form in (str, plain):
        for column in labels:
            matches = [stop for stop, name in enumerate(column) if form(name) == form(wanted)]
            if len(matches) == 1:
                return matches[0]
    if labels:
        raise table.grid.error(
            None, f"--depot {quoted(wanted)} names no single stop. Choose from {listed(labels[0])}."
        )
    if wanted not in map(str, range(len(table.rows))):
        raise table.grid.error(
            None,
            f"--depot {quoted(wanted)} is not valid, as the stops have no names. "
            f"Give a position from 0 to {len(table.rows) - 1}.",
        )
    return int(wanted)
