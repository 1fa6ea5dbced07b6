"""The stops' time windows and service times, and the speed that links them to distances."""

import math
import re
from typing import Any

from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.grid import is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import KILOMETRES, KILOMETRES_PER_HOUR, SECONDS
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.times import (
    MINUTE,
    NO_LIMIT,
    Cells,
    check_units,
    clock_seconds,
    drop_role_unless_times,
    on_the_clock,
    read_times,
    unit_of,
    without_dates,
)

_RANGE = re.compile(r"\[?(.+?)(?:\s+-\s+|\s*[–—]\s*|\s+to\s+|\.\.)(.+?)\]?|([^-]+?)\s*-\s*([^-]+)")
_ONE_END = re.compile(r"(?:after|from)\s+(?P<start>\d.*)|(?:before|by|until)\s+(?P<end>\d.*)", re.IGNORECASE)
_HOUR = re.compile(r"(?:0?[1-9]|1[0-2])(?::[0-5]\d)?")
_WITHOUT_COLON = re.compile(r"(0[1-9])[.,]?([0-5]\d)")
_LARGEST_KM = 40_000
_LENGTH_IN_SPEED = {"mph": "miles", "m/s": "metres"}

End = tuple[Column, Cells]


def read_windows(
    table: Table, speed: float | None, measure: Column | None, *, geographic: bool
) -> tuple[dict[str, Any], str]:
    """The arguments of Routing that concern time, and a remark on their unit for its errors."""
    for role in ("earliest", "latest", "service"):
        drop_role_unless_times(table, role)
    ends = _ends(table)
    if not ends:
        table.mark_harmless("service")  # without windows, time has no bearing on the distance
        table.mark_harmless("speed")
        return {}, ""
    cells = without_dates(table, [cells for _, cells in ends])
    both = cells[0] + cells[1]
    clock = on_the_clock(both)
    _refuse_clock_without_colon(table, both)
    unit = MINUTE if clock else unit_of(ends[0][0], both) or unit_of(ends[1][0], both)
    times = []
    for (column, _), end, what in zip(ends, cells, ("window start", "window end"), strict=True):
        with table.reading(column, what):
            # Without units, a plain number at one end is refused beside a clock time at the other.
            beside = [(table.line, "0:00")] if clock and not any(c.unit for c, _ in ends) else []
            times.append(read_times(table, column, end + beside, what, unit)[: len(end)])
    earliest, latest = times
    windows = [(a or 0.0, math.inf if b is None else b) for a, b in zip(earliest, latest, strict=True)]
    _check_order(table, windows, [cells for _, cells in ends])
    arguments: dict[str, Any] = {"windows": windows}
    timed = [(column, both) if clock and not column.unit else (column, end) for column, end in ends]
    if service := table.column("service"):
        timed.append((service, table.cells(service)))
        with table.reading(service, "service time"):
            arguments["service"] = [time or 0.0 for time in read_times(table, *timed[-1], "service", unit)]
    check_units(table, timed, unit)
    arguments["speed"] = _speed(table, speed, unit, measure, clock=clock, geographic=geographic)
    table.mark_harmless("speed")
    if clock:
        if service and not service.unit and not on_the_clock(timed[-1][1]):
            table.grid.assume(f"{quoted(service.header)}: in minutes")
        arguments["clock"] = True
        return arguments, " Times are in minutes after midnight."
    if service and service.unit and unit is None:
        return arguments, f" The windows state no unit, so they are read in that of {quoted(service.header)}."
    return arguments, ""


def _ends(table: Table) -> list[End]:
    """The cells that open the windows and those that close them."""
    window, pair = table.column("window"), [table.column("earliest"), table.column("latest")]
    given = [column for column in pair if column]
    certain = [column for column in given if column.certain]
    if window and certain:
        raise table.grid.error(
            table.line,
            f"{quoted(window.header)} and {quoted(certain[0].header)} both give windows. "
            "Name one of them with --ignore.",
        )
    if window:
        with table.reading(window, "time window"):
            return _split_ranges(table, window)
    # "From" and "to" may be anything, so they must come as a pair.
    if not certain and len(given) < 2:
        return []
    if len(certain) < len(given):
        table.grid.assume(f"{listed([column.header for column in given])} are time windows")
    blank = [(row.line, "") for row in table.rows]
    return [
        (column, [(line, "" if cell.lower() in NO_LIMIT else cell) for line, cell in table.cells(column)])
        if column
        else (given[0], blank)
        for column in pair
    ]


def _refuse_clock_without_colon(table: Table, cells: Cells) -> None:
    for line, cell in cells:
        if match := _WITHOUT_COLON.fullmatch(cell):
            raise table.grid.error(
                line, f"{quoted(cell)} may be a clock time. Write {match[1]}:{match[2]}, or else {cell[1:]}."
            )


def _split_ranges(table: Table, column: Column) -> list[End]:
    starts, ends = [], []
    for line, cell in table.cells(column):
        start = end = ""
        if match := _RANGE.fullmatch(cell):
            start, end = (part for part in match.groups() if part)
            start = _with_half_day(start, end)
        elif match := _ONE_END.fullmatch(cell):
            start, end = match["start"] or "", match["end"] or ""
        elif not is_nothing(cell) and cell.lower() not in NO_LIMIT:
            raise table.grid.error(
                line, f"window {quoted(cell)} is not one range. Write it as 08:00-12:00 or 30-90."
            )
        starts.append((line, start))
        ends.append((line, end))
    return [(column, starts), (column, ends)]


def _with_half_day(start: str, end: str) -> str:
    """In 8-10am, 2-4pm and 11-1pm the start is the last such hour before the end."""
    closing = clock_seconds(end)
    if closing is None or not _HOUR.fullmatch(start) or not end.lower().rstrip(".").endswith("m"):
        return start
    return f"{start}pm" if (clock_seconds(f"{start}pm") or 0) <= closing else f"{start}am"


def _check_order(table: Table, windows: list[tuple[float, float]], cells: list[Cells]) -> None:
    for (earliest, latest), (line, start), (_, end) in zip(windows, *cells, strict=True):
        if latest < earliest:
            hint = (
                "Count the hours on past noon and midnight (14:00, 26:00)."
                if ":" in end
                else "Swap or mend them."
            )
            raise table.grid.error(line, f"the window closes at {end}, before it opens at {start}. {hint}")


def _speed(
    table: Table,
    speed: float | None,
    unit: float | None,
    measure: Column | None,
    *,
    clock: bool,
    geographic: bool,
) -> float:
    """Distance per unit of time. Where that unit is known, the user's speed is in km/h."""
    column = table.column("speed") if speed is None else None
    if column:
        speed = table.one_value(column, "speed")
    if unit and measure and measure.unit in SECONDS:
        if speed is not None:
            raise table.grid.error(
                table.line,
                f"{quoted(measure.header)} says that the matrix holds travel times, so a speed does not "
                "apply. Leave it out.",
            )
        return unit / SECONDS[measure.unit]
    per_hour = column if column and column.unit in KILOMETRES_PER_HOUR else None
    if per_hour and unit is None:
        raise table.grid.error(
            table.line,
            f"{quoted(per_hour.header)} has a unit, but the windows have none. "
            'Write them as 08:30, or state a unit, as in "latest (min)".',
        )
    if unit is None and geographic:
        raise table.grid.error(
            table.line,
            "distances are in km, but the windows have no unit, so travel times are not known. "
            'Write them as 08:30, or state a unit, as in "latest (min)".',
        )
    if unit is None or not (clock or geographic or per_hour):
        table.grid.assume(f"vehicles cover a distance of {speed or 1:g} in a unit of the windows' time")
        return 1.0 if speed is None else speed
    if speed is None:
        raise table.grid.error(
            table.line,
            "the windows need a speed to turn distances into times. Pass --speed in km/h, "
            "or add a speed column.",
        )
    if column and not column.stated_unit:
        table.grid.assume(f"{quoted(column.header)}: in km/h")
    length = 1.0 if geographic else _kilometres_in_a_distance(table, measure, column)
    return speed * _factor(table, column, KILOMETRES_PER_HOUR) / length * unit / 3600


def _kilometres_in_a_distance(table: Table, measure: Column | None, speed: Column | None) -> float:
    """The kilometres in one unit of distance. Distances that state no unit are in the speed's."""
    if measure is None:
        shared = _LENGTH_IN_SPEED.get((speed and speed.unit) or "", "km")
        axes = [cell for axis in map(table.column, "xy") if axis for cell in table.peek(axis)]
        if shared != "metres" and any(
            min(map(abs, readings(c).values()), default=0) > _LARGEST_KM for c in axes
        ):
            raise table.grid.error(
                table.line, f'x and y are too large to be in {shared}. State their unit, as in "x (m)".'
            )
        table.grid.assume(f"distances are in {shared}, like the speed")
        return KILOMETRES[shared]
    return _factor(table, measure, KILOMETRES)


def _factor(table: Table, column: Column | None, units: dict[str, float]) -> float:
    if column is None or not column.stated_unit:
        return 1.0
    if column.stated_unit not in units:
        raise table.grid.error(
            table.line,
            f"the unit of {quoted(column.header)} is not known. Give it in one of: {', '.join(units)}.",
        )
    return units[column.stated_unit]
