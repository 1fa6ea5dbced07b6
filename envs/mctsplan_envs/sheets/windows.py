"""The stops' time windows and service times, and the speed that links them to distances."""

import math
import re
from typing import Any

from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.grid import quoted
from mctsplan_envs.sheets.headers import KILOMETRES, KILOMETRES_AN_HOUR
from mctsplan_envs.sheets.table import Table, is_nothing
from mctsplan_envs.sheets.times import MINUTE, Cells, on_the_clock, read_times, unit_of, without_dates

_RANGE = re.compile(r"\[?(.+?)(?:\s+-\s+|\s*[–—]\s*|\s+to\s+|\.\.)(.+?)\]?|([^-]+?)\s*-\s*([^-]+)")
_OPEN = ("inf", "infinity", "∞", "any", "anytime", "any time", "all day")

End = tuple[Column, Cells]


def read_windows(table: Table, speed: float | None, *, geographic: bool) -> tuple[dict[str, Any], str]:
    """The arguments of Routing that concern time, and a remark on their unit for its errors."""
    ends = _ends(table)
    if not ends:
        return {}, ""
    cells = without_dates(table, [cells for _, cells in ends])
    both = cells[0] + cells[1]
    clock = on_the_clock(both)
    unit = MINUTE if clock else unit_of(ends[0][0], both) or unit_of(ends[1][0], both)
    if clock and not any(column.unit for column, _ in ends):
        read_times(table, ends[0][0], both, "window", unit)  # refuses plain numbers at the other end
    earliest, latest = (
        read_times(table, column, end, what, unit)
        for (column, _), end, what in zip(ends, cells, ("window start", "window end"), strict=True)
    )
    windows = [(a or 0.0, math.inf if b is None else b) for a, b in zip(earliest, latest, strict=True)]
    _check_order(table, windows, [cells for _, cells in ends])
    arguments: dict[str, Any] = {"windows": windows}
    if column := table.column("service"):
        arguments["service"] = [
            time or 0.0 for time in read_times(table, column, table.cells(column), "service", unit)
        ]
    arguments["speed"] = _speed(table, speed, unit if clock or geographic else None, geographic=geographic)
    if clock:
        arguments["clock"] = True
    return arguments, " Times are in minutes after midnight." if clock else ""


def _ends(table: Table) -> list[End]:
    """The cells that open the windows and those that close them."""
    window, pair = table.column("window"), [table.column("earliest"), table.column("latest")]
    given = [column for column in pair if column]
    certain = [column for column in given if column.meaning and column.meaning.certain]
    if window and certain:
        raise table.grid.error(
            table.line,
            f"{quoted(window.header)} and {quoted(certain[0].header)} both give windows. "
            "Remove or rename one.",
        )
    if window:
        return _split_ranges(table, window)
    # "From" and "to" may be anything, so they must come as a pair and hold times.
    if not certain and not (len(given) == 2 and all(_holds_times(table, column) for column in given)):
        return []
    blank = [(row.line, "") for row in table.rows]
    return [
        (column, [(line, "" if cell.lower() in _OPEN else cell) for line, cell in table.cells(column)])
        if column
        else (given[0], blank)
        for column in pair
    ]


def _holds_times(table: Table, column: Column) -> bool:
    return any(cell[:1].isdigit() for cell in table.peek(column))


def _split_ranges(table: Table, column: Column) -> list[End]:
    starts, ends = [], []
    for line, cell in table.cells(column):
        start = end = ""
        if match := _RANGE.fullmatch(cell):
            start, end = (part for part in match.groups() if part)
        elif not is_nothing(cell) and cell.lower() not in _OPEN:
            raise table.grid.error(
                line, f"window {quoted(cell)} is not one range. Write it as 08:00-12:00 or 30-90."
            )
        starts.append((line, start))
        ends.append((line, end))
    return [(column, starts), (column, ends)]


def _check_order(table: Table, windows: list[tuple[float, float]], cells: list[Cells]) -> None:
    for (earliest, latest), (line, start), (_, end) in zip(windows, *cells, strict=True):
        if latest < earliest:
            hint = (
                "Count the hours on past noon and midnight (14:00, 26:00)."
                if ":" in end
                else "Swap or mend them."
            )
            raise table.grid.error(line, f"the window closes at {end}, before it opens at {start}. {hint}")


def _speed(table: Table, speed: float | None, unit: int | None, *, geographic: bool) -> float:
    """Distance per unit of time. Where that unit is known, the user's speed is in km/h."""
    column = table.column("speed") if speed is None else None
    if column:
        speed = table.one_value(column, "speed")
    if unit is None:
        if geographic:
            table.grid.notice(
                None,
                f"the windows have no unit, so vehicles cover {speed or 1:g} km in one unit of their time. "
                'For --speed in km/h, write them as 08:30, or state a unit, as in "latest (min)".',
            )
        return 1.0 if speed is None else speed
    if speed is None:
        raise table.grid.error(
            table.line,
            "the windows need a speed to turn distances into times. Pass --speed in km/h, "
            "or add a speed column.",
        )
    axis = None if geographic else table.column("x")
    return speed * _factor(column, KILOMETRES_AN_HOUR) / _factor(axis, KILOMETRES) * unit / 3600


def _factor(column: Column | None, units: dict[str, float]) -> float:
    return units.get(column.unit, 1.0) if column and column.unit else 1.0
