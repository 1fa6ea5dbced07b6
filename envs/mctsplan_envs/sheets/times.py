"""Columns of times: plain numbers in some unit, or times on the clock."""

import re
from datetime import date

from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.grid import quoted
from mctsplan_envs.sheets.headers import SECONDS
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table, is_nothing

MINUTE, DAY = 60, 86_400
_CLOCK = re.compile(r"(\d{1,6})[:h]([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_HALF_DAY = re.compile(r"(0?[1-9]|1[0-2])(?::([0-5]\d))?(?::([0-5]\d))?\s*([ap])\.?m\.?", re.IGNORECASE)
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)[ T](.+)")

Cells = list[tuple[int, str]]


def clock_seconds(cell: str) -> float | None:
    """The seconds in 8:30, 8:30:15, 8h30 or 8:30 pm; None for anything else."""
    if match := _CLOCK.fullmatch(cell):
        return 3600 * int(match[1]) + 60 * int(match[2]) + float((match[3] or "0").replace(",", "."))
    if match := _HALF_DAY.fullmatch(cell):
        hours = int(match[1]) % 12 + (12 if match[4] in "pP" else 0)
        return 3600 * hours + 60 * int(match[2] or 0) + int(match[3] or 0)
    return None


def on_the_clock(cells: Cells) -> bool:
    return any(clock_seconds(cell) is not None for _, cell in cells)


def unit_of(column: Column, cells: Cells) -> int | None:
    """The seconds in the column's unit, if its header or its cells tell it."""
    return SECONDS.get(column.unit or "") or (MINUTE if on_the_clock(cells) else None)


def without_dates(table: Table, columns: list[Cells]) -> list[Cells]:
    """Dates with times as clock times, whose hours go on counting from the first day's midnight."""
    moments = {cell: _moment(cell) for cells in columns for _, cell in cells if not is_nothing(cell)}
    dated = {cell: moment for cell, moment in moments.items() if moment is not None}
    if not dated:
        return columns
    for line, cell in (entry for cells in columns for entry in cells):
        if cell in moments and cell not in dated:
            raise table.grid.error(
                line,
                f"{quoted(cell)} is not a date with a time, as other windows are. "
                "Write it as 2030-01-31 08:30.",
            )
    midnight = min(dated.values()) // DAY * DAY
    clock = {cell: _as_clock(moment - midnight) for cell, moment in dated.items()}
    return [[(line, clock.get(cell, cell)) for line, cell in cells] for cells in columns]


def _moment(cell: str) -> int | None:
    match = _DATED.fullmatch(cell)
    if not match or (seconds := clock_seconds(match[2])) is None:
        return None
    try:
        return date.fromisoformat(match[1]).toordinal() * DAY + round(seconds)
    except ValueError:
        return None


def _as_clock(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def read_times(
    table: Table, column: Column, cells: Cells, what: str, unit: int | None, *, signed: bool = False
) -> list[float | None]:
    """The cells in units of `unit` seconds. A column that states no unit is taken to be in that one."""
    own = SECONDS.get(column.unit or "")
    if own and unit and own != unit and max(own, unit) >= DAY:
        raise table.grid.error(
            table.line,
            f"{quoted(column.header)} is in another unit than the other times, and a working day or week has "
            "no set length. Give all times in one unit.",
        )
    has_clock = on_the_clock(cells)

    def read(line: int, cell: str) -> float:
        if (seconds := clock_seconds(cell)) is not None:
            if unit is None:
                raise table.grid.error(
                    line,
                    f"{what} {quoted(cell)} is a clock time, "
                    "but the other times are numbers of no known unit. "
                    'Give a number, or state their unit in the header, as in "duration (min)".',
                )
            return seconds / (60 if column.unit == "mm:ss" and cell.count(":") == 1 else 1) / unit
        if has_clock and not own and any(readings(cell).values()):
            raise table.grid.error(
                line, f"{what} {quoted(cell)} is a plain number among clock times. Write them all as h:mm."
            )
        value = table.numbers.read(cell, line, what, signed=signed)
        return value if not own or not unit or own == unit else float(f"{value * own / unit:.15g}")

    return [None if is_nothing(cell) else read(line, cell) for line, cell in cells]
