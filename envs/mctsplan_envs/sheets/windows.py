"""The stops' time windows and service times, and the speed that links them to distances."""

import math
import re
from typing import Any

from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.grid import is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import KILOMETRES, KILOMETRES_AN_HOUR, SECONDS, plain
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.times import (
    MINUTE,
    NO_LIMIT,
    Cells,
    check_units,
    clock_seconds,
    on_the_clock,
    read_times,
    set_aside_timeless,
    unit_of,
    without_dates,
)

_RANGE = re.compile(r"\[?(.+?)(?:\s+-\s+|\s*[–—]\s*|\s+to\s+|\.\.)(.+?)\]?|([^-]+?)\s*-\s*([^-]+)")
_ONE_END = re.compile(r"(?:after|from)\s+(?P<start>\d.*)|(?:before|by|until)\s+(?P<end>\d.*)", re.IGNORECASE)
_HOUR = re.compile(r"(?:0?[1-9]|1[0-2])(?::[0-5]\d)?")
_WITHOUT_COLON = re.compile(r"(0[1-9])[.,]?([0-5]\d)")
_LENGTH_IN_SPEED = {"mph": "miles", "m/s": "metres"}
_NO_TIME = re.compile(
    r"prio|rank|seq|order|number|count|phone|zip|post|code|floor|zone|route|cost|price|value|profit|note|"
    r"comment|driver|operator|setup|(\b|_)(id|no|nr|z)\b"
)

End = tuple[Column, Cells]


def read_windows(
    table: Table, speed: float | None, measure: Column | None, *, geographic: bool
) -> tuple[dict[str, Any], str]:
    """The arguments of Routing that concern time, and a remark on their unit for its errors."""
    for role in ("earliest", "latest", "service"):
        set_aside_timeless(table, role)
    ends = _ends(table)
    if not ends:
        _report_clock_columns(table)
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
    if clock:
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
            "Remove or rename one.",
        )
    if window:
        with table.reading(window, "time window"):
            return _split_ranges(table, window)
    # "From" and "to" may be anything, so they must come as a pair.
    if not certain and len(given) < 2:
        return []
    if len(given) == 1:
        _refuse_half_window(table, given[0], opens=pair[0] is not None)
    elif len(certain) < 2:
        table.grid.notice(
            None,
            f"{listed([c.header for c in given])} are read as time windows. If they are not, rename them.",
        )
    blank = [(row.line, "") for row in table.rows]
    return [
        (column, [(line, "" if cell.lower() in NO_LIMIT else cell) for line, cell in table.cells(column)])
        if column
        else (given[0], blank)
        for column in pair
    ]


def _refuse_half_window(table: Table, end: Column, *, opens: bool) -> None:
    """The other end may stand next to this one, under a header that is not known."""
    at, missing = table.columns.index(end), "latest" if opens else "earliest"
    for other in table.columns[max(at - 1, 0) : at + 2]:
        unknown = other.meaning is None and not _NO_TIME.search(plain(other.header))
        if unknown and _could_be_windows(table, *((end, other) if opens else (other, end))):
            raise table.grid.error(
                table.line,
                f"{quoted(end.header)} gives one end of the windows, and {quoted(other.header)} beside it "
                f'seems to hold times. If it is the other end, call it "{missing}"; '
                "if not, move or remove it.",
            )


def _could_be_windows(table: Table, start: Column, end: Column) -> bool:
    starts, ends = table.peek(start), table.peek(end)
    if any(clocks := [_shows_clock(starts), _shows_clock(ends)]):
        return all(clocks)
    opening, closing = ([readings(cell).values() for cell in cells] for cells in (starts, ends))
    pairs = [(min(a), max(b)) for a, b in zip(opening, closing, strict=True) if a and b]
    # Most rows suffice, as one window may be mistyped.
    return any(opening) and any(closing) and 2 * sum(a > b for a, b in pairs) < max(len(pairs), 1)


def _refuse_clock_without_colon(table: Table, cells: Cells) -> None:
    for line, cell in cells:
        if match := _WITHOUT_COLON.fullmatch(cell):
            raise table.grid.error(
                line, f"{quoted(cell)} may be a clock time. Write {match[1]}:{match[2]}, or else {cell[1:]}."
            )


def _shows_clock(cells: list[str]) -> bool:
    return any(clock_seconds(cell) is not None or clock_seconds(cell[11:]) is not None for cell in cells)


def _report_clock_columns(table: Table) -> None:
    if headers := [column.header for column in table.columns if _shows_clock(table.peek(column))]:
        table.grid.notice(
            None,
            f"the clock times in {listed(headers)} are not read as windows. "
            'For that, call the columns "earliest" and "latest".',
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
    per_hour = column if column and column.unit in KILOMETRES_AN_HOUR else None
    if per_hour and unit is None:
        raise table.grid.error(
            table.line,
            f"{quoted(per_hour.header)} has a unit, but the windows have none. "
            'Write them as 08:30, or state a unit, as in "latest (min)".',
        )
    if unit is None or not (clock or geographic or per_hour):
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
    length = 1.0 if geographic else _kilometres_in_a_distance(table, measure, column)
    return speed * _factor(table, column, KILOMETRES_AN_HOUR) / length * unit / 3600


def _kilometres_in_a_distance(table: Table, measure: Column | None, speed: Column | None) -> float:
    """Distances that state no unit share the speed's."""
    if measure is None and speed and (shared := _LENGTH_IN_SPEED.get(speed.unit or "")):
        table.grid.notice(
            None,
            f"distances are read as {shared}, like {quoted(speed.header)}. If they are not, state their "
            'unit, as in "x (km)" or in the corner of a matrix.',
        )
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
