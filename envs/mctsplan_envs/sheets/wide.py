"""A shop with a row for each job, and a machine and a duration for each of its operations in turn."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mctsplan_envs.sheets.grid import Grid, Row, is_nothing, listed
from mctsplan_envs.sheets.headers import split_header

# Matches the step's number in "Machine 2", "op2_time" and "dur.1".
_STEP_NUMBER = re.compile(r"^(op|operation|step)[ _]?\d+|[ _.#]*\d+(?=\s*([(\[].*)?$)", re.IGNORECASE)


def unstacked(grid: Grid) -> Grid:
    """The grid with a row for each operation, or as it is if no header repeats the pair."""
    for header in grid.head:
        if not 4 < len(header.cells) <= 1000 or sum(cell[:1].isdigit() for cell in header.cells) > 2:
            continue
        names = [_STEP_NUMBER.sub("", cell).strip(" _") for cell in header.cells]
        known = [grid.choices.meaning("shop", name, at) for at, name in enumerate(names)]
        roles = [meaning and meaning.role for meaning in known]
        machines, durations = (
            [at for at, r in enumerate(roles) if r == role] for role in ("machine", "duration")
        )
        repeated = len({names[at].casefold() for at in machines}) == 1 and len(machines) == len(durations) > 1
        if repeated and "job" in roles and "operation" not in roles:
            if len({split_header(names[at]) for at in durations}) > 1:
                raise grid.error(
                    header.line,
                    f"{listed([header.cells[at] for at in durations])} differ. Give them one name and unit.",
                )
            return _with_rows_of_operations(grid, header, names, list(zip(machines, durations, strict=True)))
    return grid


def _with_rows_of_operations(grid: Grid, header: Row, names: list[str], pairs: list[tuple[int, int]]) -> Grid:
    def with_pair(row: Row, pair: list[str]) -> Row:
        cells = row.cells + [""] * (len(names) - len(row.cells))
        for machine, duration in reversed(pairs):
            cells[machine], cells[duration] = pair if machine == pairs[0][0] else ("", "")
        return Row(row.line, cells)

    def rows() -> Iterator[Row]:
        for row in grid.rows():
            given = [[row.cell(at) for at in pair] for pair in pairs]
            given = [pair for pair in given if not all(map(is_nothing, pair))]
            if row.cells == header.cells:
                yield with_pair(row, [names[at] for at in pairs[0]])
            elif row.line < header.line or not given:
                yield row
            else:
                yield from (with_pair(row, pair) for pair in given)

    grid.assume("a row is a job, whose operations run from left to right")
    return replace(grid, rows=rows)
