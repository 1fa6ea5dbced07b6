"""A table of operations as a job shop."""

import re
import unicodedata
from itertools import pairwise
from typing import Any

from mctsplan_envs.sheets.choices import flag
from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.grid import listed, quoted
from mctsplan_envs.sheets.headers import KILOGRAMS, SECONDS, split_header
from mctsplan_envs.sheets.operations import Jobs, labels_of, read_operations
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.times import check_units, drop_role_unless_times, on_the_clock, read_times, unit_of
from mctsplan_envs.shop.rules import JobShop

_PLACEHOLDER = re.compile(r"""[-–—"'〃″“”„?]+|n/a|tb[acd]""", re.IGNORECASE)
_ANY_MACHINE = re.compile(r"(any|all|either)( .*)?|none|\*", re.IGNORECASE)
_PER_PIECE = re.compile(r"\w ?/ ?\w|\b(per|each|pro|je)\b", re.IGNORECASE)
_LIST = re.compile(r"\s*[,;/|+&\n]\s*| (?:or|and|oder|ou) ")


def read_shop(table: Table, objective: str | None, kind: str) -> JobShop:
    for role in ("release", "due"):
        drop_role_unless_times(table, role)
    jobs, machines = _jobs(table), _machines(table)
    durations, unit = _durations(table)
    chains = read_operations(table, jobs, machines, ordered=kind != "open")
    dates = _dates(table, jobs, unit, objective)
    if dates["due"] and objective is None:
        other = "; --objective tardiness minimises lateness" if kind == "job" else ""
        table.grid.assume(f"the makespan is minimised, whatever the due dates{other}")
    operations = {
        job: [{machines[row]: durations[row] for row in rows} for rows in chain]
        for job, chain in chains.items()
    }

    def line_of(job: int, operation: int = 0) -> int:
        return table.rows[list(chains.values())[job][operation][0]].line

    with table.grid.locating_errors(line_of):
        shop = JobShop(operations, objective=objective or "makespan", **dates)
    shop.labels = labels_of(table, chains)
    return shop


def _jobs(table: Table) -> Jobs:
    column = table.needed("job")
    names = table.names(column, "job")
    if _named_once(names):
        table.grid.assume("a row without a job continues the job above it")
        for row in range(1, len(names)):
            names[row] = names[row] or names[row - 1]
    _check_names(table, column, names)
    jobs: Jobs = {}
    for row, name in enumerate(names):
        jobs.setdefault(name, []).append(row)
    _check_other_columns(table, column, names)
    return jobs


def _check_other_columns(table: Table, chosen: Column, names: list[str]) -> None:
    """Accept further columns of jobs or machines, unless one gives two values for the same job or machine."""
    assert chosen.role
    for other in candidates(table.columns, chosen.role):
        if other == chosen or split_header(other.header)[0] == "task":  # tasks are steps
            continue
        seen: dict[str, str] = {}
        for name, cell in zip(names, table.peek(other), strict=True):
            if cell and seen.setdefault(name, cell) != cell:
                table.doubts[other] = (
                    f"has {listed([seen[name], cell])} for the {chosen.role} {quoted(name)}, which may be "
                    f"two {chosen.role}s. If it names them, pass "
                    f"{flag('column', table.name_of(other), chosen.role)}; if it takes both, join them in "
                    f"{quoted(chosen.header)}"
                )
                break
        if split_header(other.header)[0] not in ("batch", "lot"):  # their numbers may be sizes
            table.harmless.add(other)


def _named_once(names: list[str]) -> bool:
    """Whether jobs are named on their first rows alone, which is how merged cells are saved to CSV."""
    given = [name for name in names if name]
    continued = sum(bool(name) and not below for name, below in pairwise(names))
    return bool(names[0]) and continued > 1 and len(given) == len(set(given))


def _machines(table: Table) -> list[str]:
    column = table.needed("machine")
    names = table.names(column, "machine")
    _check_names(table, column, names)
    _check_other_columns(table, column, names)
    known = dict.fromkeys(names)
    for name in known:
        parts = [part for part in _LIST.split(name) if part]
        certain = any(
            len(words) > 1 and all(word in known for word in words) for words in (parts, name.split())
        )
        # "Lathe, large" and "I/O" are names; "Saw/Laser" and "Mill 1, 2" may be lists.
        named = all(part[0].isdigit() or (len(part) > 1 and part[0].isupper()) for part in parts)
        likely = len(parts) > 1 and (named or " or " in name or any(part in known for part in parts[1:]))
        if certain or (not column.confirmed and (likely or _ANY_MACHINE.fullmatch(name))):
            raise table.grid.error(
                table.rows[names.index(name)].line,
                f"machine {quoted(name)} seems to be a list of machines. For a choice, give each machine a "
                "row, with the same number in a column called operation."
                + ("" if certain else f" If it is one, {table.how_to_confirm(column)}"),
            )
        if len(parts) > 1:
            table.grid.assume(f"{quoted(name)} is one machine")
    return names


def _check_names(table: Table, column: Column, names: list[str]) -> None:
    what = str(column.role)
    if "" in names:
        raise table.grid.error(table.rows[names.index("")].line, f"{what} is blank. Name one on every row.")
    for name in filter(_PLACEHOLDER.fullmatch, names):
        raise table.grid.error(
            table.rows[names.index(name)].line, f"{what} {quoted(name)} is no name. Name one on every row."
        )
    spellings: dict[str, str] = {}
    for name in () if column.confirmed else dict.fromkeys(names):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;:")
        if (other := spellings.setdefault(plain, name)) != name:
            raise table.grid.error(
                table.rows[names.index(name)].line,
                f"{quoted(other)} and {quoted(name)} may be one {what}. Spell them alike; "
                f"if they are two, {table.how_to_confirm(column)}",
            )


def _durations(table: Table) -> tuple[list[float], float | None]:
    column = table.needed("duration")
    cells = table.cells(column)
    unit = unit_of(column, cells)
    if on_the_clock(cells) and column.unit != "mm:ss":
        name = column.unit if column.unit in SECONDS else "minutes"
        table.grid.assume(f"durations such as 1:30 are hours and minutes, and results are in {name}")
    if _PER_PIECE.search(column.header):
        table.grid.assume(f"{quoted(column.header)} is the whole duration, as for one piece")
    times = read_times(table, column, cells, "duration", unit)
    durations = [
        table.numbers.read(cell, line, "duration") if time is None else time
        for time, (line, cell) in zip(times, cells, strict=True)
    ]
    return durations, unit


def _dates(table: Table, jobs: Jobs, unit: float | None, objective: str | None) -> dict[str, Any]:
    """`release`, `due` and `weights`, as JobShop takes them."""
    dates = {"release": _job_times(table, jobs, "release", unit)}
    dates["due"] = _job_times(table, jobs, "due", unit)
    timed = filter(None, map(table.column, ("duration", "release", "due")))
    check_units(table, [(column, table.cells(column)) for column in timed], unit)
    weight = table.column("weight")
    if weight and weight.unit in KILOGRAMS:
        weight = None
    if objective != "tardiness":
        table.harmless.update(filter(None, [weight]))
    elif dates["due"] is None:
        raise table.grid.error(
            table.line,
            "--objective tardiness needs due dates, and calendar dates are not read. Give a column called "
            "due, or name it with --column due=HEADER, with times that count from the start of the plan.",
        )
    elif weight:
        dates["weights"] = _per_job(table, jobs, weight, table.optional_numbers(weight, "weight"))
    return dates


def _job_times(table: Table, jobs: Jobs, role: str, unit: float | None) -> list[float | None] | None:
    column = table.column(role)
    if column is None:
        return None
    if not column.certain:
        table.grid.assume(f"{quoted(column.header)} is the {role} date")
    with table.reading(column, f"{role} date"):
        times = read_times(table, column, table.cells(column), role, unit, signed=role == "due")
        return _per_job(table, jobs, column, times)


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
