"""A table of operations as a job shop."""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

from mctsplan import SettingError
from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.grid import listed, quoted
from mctsplan_envs.sheets.headers import KILOGRAMS, SECONDS, split_header
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.times import on_the_clock, read_times, unit_of

if TYPE_CHECKING:
    from mctsplan_envs.shop import JobShop

_MAY_ORDER = ("order", "task", "taskid", "taskno", "position", "pos", "stage")
_NUMBERED = re.compile(r"(\D*)(\d+)")

Jobs = dict[str, list[int]]
"""The rows of each job, as positions in the table."""
Routes = dict[str, list[list[int]]]
"""The operations of each job in order, each as its rows: one for every machine that can do it."""


def read_shop(table: Table, objective: str | None) -> JobShop:
    from mctsplan_envs.shop import JobShop

    jobs, machines = _jobs(table), _machines(table)
    durations, unit = _durations(table)
    routes = _routes(table, jobs, machines)
    dates = _dates(table, jobs, unit, objective)
    operations = {
        job: [{machines[row]: durations[row] for row in rows} for rows in route]
        for job, route in routes.items()
    }

    def line_of(job: int, operation: int = 0) -> int:
        return table.rows[list(routes.values())[job][operation][0]].line

    with table.grid.locating(line_of):
        return JobShop(operations, objective=objective or "makespan", **dates)


def _jobs(table: Table) -> Jobs:
    names = table.names(table.needed("job"), "job")
    if _named_once(names):
        table.grid.notice(table.rows[names.index("")].line, "a row without a job continues the job above it.")
        for row in range(1, len(names)):
            names[row] = names[row] or names[row - 1]
    _check_names(table, names, "job")
    jobs: Jobs = {}
    for row, name in enumerate(names):
        jobs.setdefault(name, []).append(row)
    return jobs


def _named_once(names: list[str]) -> bool:
    """Whether jobs are named on their first rows alone, which is how merged cells are saved to CSV."""
    given = [name for name in names if name]
    continued = sum(bool(name) and not below for name, below in pairwise(names))
    return bool(names[0]) and continued > 1 and len(given) == len(set(given))


def _machines(table: Table) -> list[str]:
    names = table.names(table.needed("machine"), "machine")
    _check_names(table, names, "machine")
    known = dict.fromkeys(names)
    for name in known:
        parts = re.split(r"\s*[,;/|+]\s*| or ", name)
        if len(parts) > 1 and all(part in known for part in parts):
            table.grid.notice(
                table.rows[names.index(name)].line,
                f"{quoted(name)} is read as one machine. For a choice of machines, give each a row, "
                "with the same number in a column called operation.",
            )
            break
    return names


def _check_names(table: Table, names: list[str], what: str) -> None:
    if "" in names:
        raise table.grid.error(table.rows[names.index("")].line, f"{what} is blank. Name one on every row.")
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        other = spellings.setdefault("".join(name.casefold().split()), name)
        if other != name:
            table.grid.notice(
                table.rows[names.index(name)].line,
                f"{quoted(other)} and {quoted(name)} are read as two {what}s. If they are one, "
                "spell them alike.",
            )
            break


def _durations(table: Table) -> tuple[list[float], int | None]:
    column = table.needed("duration")
    cells = table.cells(column)
    unit = unit_of(column, cells)
    if on_the_clock(cells) and column.unit != "mm:ss":
        name = column.unit if column.unit in SECONDS else "minutes"
        table.grid.notice(
            None, f"durations such as 1:30 are read as hours and minutes. Results are in {name}."
        )
    times = read_times(table, column, cells, "duration", unit)
    durations = [
        table.numbers.read(cell, line, "duration") if time is None else time
        for time, (line, cell) in zip(times, cells, strict=True)
    ]
    return durations, unit


def _routes(table: Table, jobs: Jobs, machines: list[str]) -> Routes:
    column = _operation_column(table)
    if column is None:
        _refuse_another_order(table, jobs)
        return {job: [[row] for row in rows] for job, rows in jobs.items()}
    labels = table.names(column, "operation")
    if "" in labels:
        raise table.grid.error(
            table.rows[labels.index("")].line,
            "operation is blank. Give one on every row, or remove the column.",
        )
    routes: Routes = {}
    for job, rows in jobs.items():
        if numbers := _numbered([labels[row] for row in rows]):
            number = dict(zip(rows, numbers, strict=True)).__getitem__
            routes[job] = [list(group) for _, group in groupby(sorted(rows, key=number), number)]
        else:
            routes[job] = [list(group) for _, group in groupby(rows, labels.__getitem__)]
            _refuse_scattered(table, job, routes[job], labels, machines)
    _check_alternatives(table, routes, labels, machines)
    return routes


def _operation_column(table: Table) -> Column | None:
    """Of a column that numbers the operations and one that describes them, the first."""
    filled = [column for column in candidates(table.columns, "operation") if any(table.peek(column))]
    numeric = [column for column in filled if _numbered(table.peek(column))]
    return numeric[0] if len(numeric) == 1 else table.column("operation")


def _numbered(labels: list[str]) -> list[float] | None:
    """The numbers in 10, 20 or in Op1, Op2; None for labels that are only names."""
    values = [readings(label) for label in labels]
    if all(values):
        return [min(value.values()) for value in values]
    matches = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    if len(matches) == len(labels) and len({match[1].casefold().strip() for match in matches}) == 1:
        return [float(match[2]) for match in matches]
    return None


def _refuse_another_order(table: Table, jobs: Jobs) -> None:
    """A column called "order" or "position" may or may not be the order of a job's operations."""
    for column in table.columns:
        if split_header(column.header)[0] in _MAY_ORDER:
            labels = table.peek(column)
            orders = [_numbered([labels[row] for row in rows]) or [] for rows in jobs.values()]
            if not all(order and len(set(order)) == len(order) for order in orders):
                continue
            for (job, rows), order in zip(jobs.items(), orders, strict=True):
                if order != sorted(order):
                    raise table.grid.error(
                        table.rows[rows[0]].line,
                        f"the column {quoted(column.header)} orders job {quoted(job)} otherwise than its "
                        "rows do. "
                        'Rename it to "operation" to follow it, or remove it to follow the rows.',
                    )


def _refuse_scattered(
    table: Table, job: str, route: list[list[int]], labels: list[str], machines: list[str]
) -> None:
    """A name that comes back on the same machine is a second visit. On another, it could be a choice too."""
    seen: dict[str, set[str]] = {}
    for rows in route:
        used = {machines[row] for row in rows}
        if seen.setdefault(labels[rows[0]], used) != used:
            raise table.grid.error(
                table.rows[rows[0]].line,
                f"job {quoted(job)} has the operation {quoted(labels[rows[0]])} further up, "
                "on another machine. "
                "Number the operations: the same number for a choice of machines, "
                "a new one for a further step.",
            )


def _check_alternatives(table: Table, routes: Routes, labels: list[str], machines: list[str]) -> None:
    choices = [(job, rows) for job, route in routes.items() for rows in route if len(rows) > 1]
    for job, rows in choices:
        machine, count = Counter(machines[row] for row in rows).most_common(1)[0]
        if count > 1:
            first, second = [table.rows[row].line for row in rows if machines[row] == machine][:2]
            raise table.grid.error(
                second,
                f"operation {quoted(labels[rows[0]])} of job {quoted(job)} is on {quoted(machine)} in "
                f"{table.grid.place(first)} too. Remove one, or give a further step a number of its own.",
            )
    for job, rows in choices[:1]:
        table.grid.notice(
            table.rows[rows[1]].line,
            f"rows that repeat an operation are a choice of machines: {quoted(labels[rows[0]])} of job "
            f"{quoted(job)} runs on one of {listed([machines[row] for row in rows])}.",
        )


def _dates(table: Table, jobs: Jobs, unit: int | None, objective: str | None) -> dict[str, Any]:
    """`release`, `due` and `weights`, as JobShop takes them."""
    dates = {"release": _job_times(table, jobs, "release", unit)}
    try:
        dates["due"] = _job_times(table, jobs, "due", unit)
    except SettingError:
        if objective == "tardiness":
            raise
        # The makespan does not depend on them, so calendar dates need not stand in its way.
        table.grid.notice(
            None, "the due dates are not used. --objective tardiness says what is wrong with them."
        )
        return dates
    if objective == "tardiness":
        if dates["due"] is None:
            raise table.grid.error(
                table.line, "--objective tardiness needs due dates. Add a column called due."
            )
        if (column := table.column("weight")) and column.unit not in KILOGRAMS:
            dates["weights"] = _per_job(table, jobs, column, table.optional_numbers(column, "weight"))
    elif dates["due"] and objective is None:
        table.grid.notice(
            None, "the makespan is minimised. To meet the due dates, pass --objective tardiness."
        )
    return dates


def _job_times(table: Table, jobs: Jobs, role: str, unit: int | None) -> list[float | None] | None:
    column = table.column(role)
    if column is None:
        return None
    return _per_job(
        table, jobs, column, read_times(table, column, table.cells(column), role, unit, signed=role == "due")
    )


def _per_job(table: Table, jobs: Jobs, column: Column, values: list[float | None]) -> list[float | None]:
    """A job's value may stand on one of its rows or on all."""
    found = []
    for job, rows in jobs.items():
        given = [row for row in rows if values[row] is not None] or rows[:1]
        for row in given:
            if values[row] != values[given[0]]:
                first, other = table.rows[given[0]], table.rows[row]
                raise table.grid.error(
                    other.line,
                    f"{quoted(column.header)} of job {quoted(job)} is {other.cell(column.position)} here and "
                    f"{first.cell(column.position)} in {table.grid.place(first.line)}. Give a job one value.",
                )
        found.append(values[given[0]])
    return found
