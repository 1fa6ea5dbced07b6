"""A table of stops: their names and their positions."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.places.metrics import formula_of, measure
from mctsplan_envs.sheets.choices import flag
from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.content import content_of
from mctsplan_envs.sheets.grid import listed, quoted
from mctsplan_envs.sheets.headers import KILOMETRES, is_remark
from mctsplan_envs.sheets.numbers import is_ambiguous, is_number, readings
from mctsplan_envs.sheets.table import Table

_ANGLE = re.compile(
    r"([NSEW]?)\s*([-−]?)(\d+(?:[.,]\d+)?)\s*[°º]?"
    r"""(?:\s*(\d+(?:[.,]\d+)?)\s*['′’])?(?:\s*(\d+(?:[.,]\d+)?)\s*["″”])?\s*([NSEW]?)"""
)
_OUTLIER_KM, _OUTLIER_FACTOR = 1000, 30
_CENTRES = 50
_OPEN_SEA, _LAST_TOWN = 3, 72
"""In degrees: there is no land this near to 0, 0, and hardly a town at a higher latitude."""
_ANGLES = ("latitude", "longitude")

Points = list[tuple[float, float]]


def read_points(table: Table) -> tuple[Points, str]:
    """The coordinates and their metric. Of two pairs, the one that is not read is judged as any column."""
    axes = [table.column(role) for role in "xy"]
    given = (
        all(map(table.column, _ANGLES)) if all(axes) else all(candidates(table.columns, r) for r in _ANGLES)
    )
    if not given or (all(axes) and any(axis and axis.assigned for axis in axes)):
        points = _plane_points(table)
        _refuse_degrees(table, points)
        return points, "euclidean"
    latitudes, longitudes = _angles(table, "latitude", 90, "NS"), _angles(table, "longitude", 360, "EW")
    points = list(zip(latitudes, longitudes, strict=True))
    _refuse_outliers(table, points)
    return points, "haversine"


def _refuse_degrees(table: Table, points: Points) -> None:
    """Refuse x and y that look like degrees. Map programs export longitude and latitude under those names."""
    axes = [table.needed(role) for role in "xy"]
    if any(axis.unit in KILOMETRES or axis.confirmed for axis in axes):
        return
    values = np.array(points)
    reach = np.abs(values).max(axis=0)
    possible = reach.max() <= 180 and reach.min() <= 90 and np.mean(values % 0.5 != 0) > 0.5
    if possible:
        table.grid.assume("x and y are on a plane, and are not degrees")
    if any(axis.unit in ("deg", "degrees", "°") for axis in axes) or (possible and _look_geographic(values)):
        x, y = map(table.name_of, axes)
        raise table.grid.error(
            table.line,
            f"{listed([x, y])} look like degrees, such as {points[0][0]:g}, {points[0][1]:g}. If they are, "
            f"pass {flag('column', x, 'longitude')} {flag('column', y, 'latitude')} (or the other way "
            f"round). For a plane, {table.how_to_confirm(*axes)}",
        )


def _look_geographic(values: NDArray[np.float64]) -> bool:
    """Whether the points look geographic. Plane points tend to surround the origin, or to fill 0 to 100."""
    low, high = values.min(axis=0), values.max(axis=0)
    reach, spread, away = np.maximum(high, -low), high - low, np.maximum(low, -high)
    if away.max() > max(spread.max(), _OPEN_SEA):
        return True  # a town or a country
    if (low.min() >= 0 and high.max() <= 100) or not values.any(axis=1).all():
        return False
    continent = (away > np.maximum(spread, _OPEN_SEA)).any()
    return bool(reach.min() <= _LAST_TOWN and (continent or reach.max() > _LAST_TOWN))


def _refuse_outliers(table: Table, points: Points) -> None:
    """Refuse far outliers. Failed geocoding gives 0, 0 or another continent, and angles get swapped."""
    axes = [table.needed(role) for role in _ANGLES]
    if len(points) < 3 or all(axis.confirmed for axis in axes):
        return
    north, east = np.radians(points).T
    centres = np.linspace(0, len(points) - 1, _CENTRES).astype(int)[:, None]
    sphere = formula_of("haversine", "exact")
    apart = measure(sphere, north[centres], east[centres], north, east)
    radii = np.sort(apart, axis=1)[:, max((len(points) - 1) // 2, 1)]  # each holds half of the stops
    best = radii.argmin()
    centre, radius = centres[best, 0], radii[best]
    swapped = measure(sphere, north[centre], east[centre], east, north)
    slipped = ((north == 0) & (east == 0)) | (swapped < 2 * radius)
    far = (apart[best] > _OUTLIER_KM) & (apart[best] > radius * np.where(slipped, 4, _OUTLIER_FACTOR))
    if far.any():
        name = table.column("name")
        outliers = [
            f"{quoted(row.cell(name.position)) if name else 'the stop'} in {table.grid.place(row.line)} "
            f"({points[stop][0]:g}, {points[stop][1]:g})"
            for stop in np.flatnonzero(far)[:8]
            for row in [table.rows[stop]]
        ]
        raise table.grid.error(
            None,
            f"half of the stops lie within {radius:,.0f} km of one place, but {far.sum():,} are over "
            f"{_OUTLIER_KM:,} km from it: {', '.join(outliers)}. Mend coordinates that are missing or "
            f"swapped. If they are right, {table.how_to_confirm(*axes)}",
        )


def axis_with_unit(table: Table) -> Column | None:
    return next((axis for axis in map(table.column, "xy") if axis and axis.stated_unit), None)


def _plane_points(table: Table) -> Points:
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
            table.grid.assume(f"coordinates such as {cells[0]} are decimals")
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


def name_columns(table: Table) -> list[Column]:
    """Those that could name the stops, the best first. A first column of text needs no known header."""
    columns = [column for column in candidates(table.columns, "name") if any(table.peek(column))]
    first = table.columns[0] if table.columns else None
    if first and first.position:  # names under an empty corner cell
        first = Column(first.position - 1, "", None, None)
    if first and not first.meaning and not is_remark(first.header):
        cells = table.peek(first)
        text = all(cells) and not all(map(is_number, cells)) and not content_of(first.header, cells)
        if text and not table.grid.choices.ignores(first.header, first.position):
            columns.append(first)
    return columns


def read_names(table: Table) -> list[str] | None:
    """The stops' names, from the best column in which all differ.

    Otherwise, a repeated name gets its line.
    """
    columns = name_columns(table)
    distinct = [c for c in columns if c.assigned or len(set(table.peek(c)) - {""}) == len(table.rows)]
    column = next(iter(distinct or [c for c in columns if c.meaning]), None)
    return made_unique(table, table.names(column, "name")) if column else None


def made_unique(table: Table, names: list[str]) -> list[str]:
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} ({table.grid.place(row.line)})".lstrip()
        for name, row in zip(names, table.rows, strict=True)
    ]
