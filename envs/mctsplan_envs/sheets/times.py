"""Columns of times: plain numbers in some unit, or times on the clock."""

import re
from contextlib import suppress
from datetime import date, datetime

from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.grid import as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import SECONDS, alphanumeric
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table

MINUTE, DAY = 60, 86_400
_CLOCK = re.compile(r"(\d{1,6})[:h]([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_HALF_DAY = re.compile(r"(0?[1-9]|1[0-2])(?::([0-5]\d))?(?::([0-5]\d))?\s*([ap])\.?m\.?", re.IGNORECASE)
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)[ T](.+)")
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[-. ]*[^\W\d]{3,}[-., ]+\d{2,4}|[^\W\d]{3,}\.? \d\d?,? \d{4})"
)
_MIDNIGHT = re.compile(r"[ T]00:00:00$")
_LIKE_A_TIME = re.compile(r"[-+−<>~≤≥ ]*[.,]?\d(?!\d*\s+\w{2,}\s+[^\W\d])|.*\d:\d\d|#[A-Z]|=")
_CLOCK_UNIT = re.compile(r"hh?:mm(:ss)?")
_IN_DIGITS = {8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"), 12: ("%Y%m%d%H%M",), 14: ("%Y%m%d%H%M%S",)}
_SPREADSHEET_DAYS, _UNIX_SECONDS = (40_000, 55_000), (1.2e9, 2.6e9)  # both from about 2010 to 2050
_HAS_A_DAY = re.compile(r"20[2-5]\d[01]\d[0-3]\d|0[1-9]\.[01]\d")
_MAY_BE_FLAGS = ("open", "available", "ready")
NO_LIMIT = ("inf", "infinity", "∞", "any", "anytime", "any time", "all day")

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


def dates_in_digits(cells: list[str], *, loosely: bool = False) -> bool:
    """Whether all are dates such as 20300131. `loosely` admits 300131, spreadsheet days and Unix time."""
    given = {cell for cell in cells if not is_nothing(cell) and cell != "0"}
    return bool(given) and all(_is_date_in_digits(cell, loosely) for cell in given)


def _is_date_in_digits(cell: str, loosely: bool) -> bool:
    digits = cell.removesuffix(".0")  # as data frames write a column with gaps
    digits = digits.zfill(8) if loosely and len(digits) == 7 else digits
    for pattern in ("%y%m%d", "%Y%W") if loosely and len(digits) == 6 else _IN_DIGITS.get(len(digits), ()):
        with suppress(ValueError):
            if digits.isdigit() and 1990 < datetime.strptime(digits, pattern).year < 2070:
                return True
    value = max(readings(cell).values(), default=0) if loosely else 0
    return any(low < value < high for low, high in (_SPREADSHEET_DAYS, _UNIX_SECONDS))


def drop_role_unless_times(table: Table, role: str) -> None:
    """Drop the role of a column without times: yes and no under "open", or calendar dates under "due"."""
    # If the windows have an end, their only start column holds times, even if all are 0 or 1.
    paired = role == "earliest" and len(candidates(table.columns, role)) == 1
    paired &= bool(candidates(table.columns, "latest"))
    for column in candidates(table.columns, role):
        cells = {cell for row in table.rows if not is_nothing(cell := row.cell(column.position))}
        # Databases write a day as its midnight, but a window with both ends may well open then.
        dates = {cell for cell in cells if _DATE.fullmatch(cell if paired else _MIDNIGHT.sub("", cell))}
        if role in ("release", "due"):
            dates = set(filter(_DATE.match, cells))
        flags = cells == {"0", "1"} and alphanumeric(column.header) in _MAY_BE_FLAGS and not paired
        loosely = not column.unit and (role in ("release", "due") or "date" in alphanumeric(column.header))
        some = role in ("release", "due") and not column.unit and any(map(_HAS_A_DAY.fullmatch, cells))
        if some or dates_in_digits(list(cells), loosely=loosely):
            table.doubts[table.drop_role(column)] = (
                f"holds what seem to be calendar dates, such as {quoted(max(cells))}. Give times that count "
                "from the start of the plan, with their unit in the header"
            )
        elif cells and not column.assigned and (flags or not any(map(_may_be_a_time, cells - dates))):
            table.drop_role(column)


def _may_be_a_time(cell: str) -> bool:
    """A mistyped time counts too, so that it is refused."""
    return bool(_LIKE_A_TIME.match(as_name(cell))) or cell.lower() in NO_LIMIT


def check_units(table: Table, columns: list[tuple[Column, Cells]], unit: float | None) -> None:
    """Refuse units that cannot be converted to `unit`. A column that states none is assumed to share it."""
    stated: dict[float | str, Column] = {}
    bare = []
    for column, cells in columns:
        if on_the_clock(cells):
            stated.setdefault(unit_of(column, cells) or MINUTE, column)
        elif own := column.stated_unit:
            stated.setdefault(SECONDS.get(own, own), column)
        else:
            bare.append(column.header)
    if len(stated) > 1 and (unit is None or any(isinstance(own, str) for own in stated)):
        raise table.grid.error(
            table.line,
            f"{listed([column.header for column in stated.values()])} are in different units, which cannot "
            'be converted. State s, min or h for every time, as in "duration (min)" or "latest (h)".',
        )
    if bare and any(column.stated_unit for column in stated.values()):
        source = stated.get(unit or "") or next(iter(stated.values()))
        table.grid.assume(f"{listed(list(dict.fromkeys(bare)))}: in the unit of {quoted(source.header)}")


def unit_of(column: Column, cells: Cells) -> float | None:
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
    table: Table, column: Column, cells: Cells, what: str, unit: float | None, *, signed: bool = False
) -> list[float | None]:
    """The cells in units of `unit` seconds. A column that states no unit is taken to be in that one."""
    own = SECONDS.get(column.unit or "")
    if own and unit and own != unit and max(own, unit) >= DAY:
        raise table.grid.error(
            table.line,
            f"{quoted(column.header)} is in another unit than the other times, and a working day or week has "
            "no set length. Give all times in one unit.",
        )
    has_clock = on_the_clock(cells) or _CLOCK_UNIT.fullmatch(column.stated_unit or "")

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
