"""A table of operations as a job shop."""

import re
import unicodedata
from itertools import pairwise
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.grid import listed, quoted
from mctsplan_envs.sheets.headers import KILOGRAMS, SECONDS, split_header
from mctsplan_envs.sheets.operations import Jobs, labels_of, read_operations
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.times import check_units, on_the_clock, read_times, set_aside_timeless, unit_of
from mctsplan_envs.shop.rules import JobShop

_PLACEHOLDER = re.compile(r"""[-–—"'〃″“”„?]+|n/a""", re.IGNORECASE)


def read_shop(table: Table, objective: str | None) -> JobShop:
    for role in ("release", "due"):
        set_aside_timeless(table, role, refuse_dates=True)
    jobs, machines = _jobs(table), _machines(table)
    durations, unit = _durations(table)
    chains = read_operations(table, jobs, machines)
    dates = _dates(table, jobs, unit, objective)
    operations = {
        job: [{machines[row]: durations[row] for row in rows} for rows in chain]
        for job, chain in chains.items()
    }

    def line_of(job: int, operation: int = 0) -> int:
        return table.rows[list(chains.values())[job][operation][0]].line

    with table.grid.locating(line_of):
        shop = JobShop(operations, objective=objective or "makespan", **dates)
    shop.labels = labels_of(table, chains)
    return shop


def _jobs(table: Table) -> Jobs:
    column = table.needed("job")
    names = table.names(column, "job")
    if _named_once(names):
        table.grid.notice(table.rows[names.index("")].line, "a row without a job continues the job above it.")
        for row in range(1, len(names)):
            names[row] = names[row] or names[row - 1]
    _check_names(table, names, "job")
    jobs: Jobs = {}
    for row, name in enumerate(names):
        jobs.setdefault(name, []).append(row)
    if not column.certain:
        _refuse_split_jobs(table, column, jobs)
    return jobs


def _refuse_split_jobs(table: Table, chosen: Column, jobs: Jobs) -> None:
    """An order may be of several parts, and "order" may number a product's steps. Tasks are steps."""
    for other in candidates(table.columns, "job"):
        if other == chosen or split_header(other.header)[0] == "task":
            continue
        names = table.peek(other)
        for job, rows in jobs.items():
            found = {names[row]: table.rows[row].line for row in rows if names[row]}
            if len(found) > 1:
                raise table.grid.error(
                    max(found.values()),
                    f"{quoted(job)} in {quoted(chosen.header)} has {listed(list(found), 3)} in "
                    f"{quoted(other.header)}, so either column could be the job. "
                    'Call the right one "job"; if it takes both, add such a column.',
                )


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
        if len(parts) > 1 and any(part in known for part in parts):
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
    for name in filter(_PLACEHOLDER.fullmatch, names):
        raise table.grid.error(
            table.rows[names.index(name)].line, f"{what} {quoted(name)} is no name. Name one on every row."
        )
    for name in dict.fromkeys(names):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;:")
        other = spellings.setdefault(plain, name)
        if other != name:
            table.grid.notice(
                table.rows[names.index(name)].line,
                f"{quoted(other)} and {quoted(name)} are read as two {what}s. If they are one, "
                "spell them alike.",
            )
            break


def _durations(table: Table) -> tuple[list[float], float | None]:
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


def _dates(table: Table, jobs: Jobs, unit: float | None, objective: str | None) -> dict[str, Any]:
    """`release`, `due` and `weights`, as JobShop takes them."""
    dates = {"release": _job_times(table, jobs, "release", unit)}
    _check_units(table, ("duration", "release"), unit)
    try:
        due = _job_times(table, jobs, "due", unit)
        _check_units(table, ("duration", "release", "due"), unit)
        dates["due"] = due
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


def _job_times(table: Table, jobs: Jobs, role: str, unit: float | None) -> list[float | None] | None:
    column = table.column(role)
    if column is None:
        return None
    if not column.certain:
        table.grid.notice(None, f"{quoted(column.header)} is read as the {role} date. If not, rename it.")
    with table.reading(column, f"{role} date"):
        times = read_times(table, column, table.cells(column), role, unit, signed=role == "due")
        return _per_job(table, jobs, column, times)


def _check_units(table: Table, roles: tuple[str, ...], unit: float | None) -> None:
    check_units(table, [(column, table.cells(column)) for column in map(table.column, roles) if column], unit)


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
