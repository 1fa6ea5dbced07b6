"""The order of a job's operations, and which rows are a choice of machines."""

import re
from collections import Counter
from itertools import groupby

from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.grid import listed, quoted
from mctsplan_envs.sheets.headers import split_header
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table

_MAY_ORDER = ("order", "task", "taskid", "taskno", "position", "pos", "stage")
_PREFIX = re.compile(r"^(operation|op|step|seq|task|stage)[\s._#-]*(?=\d)", re.IGNORECASE)
_OUTLINE = re.compile(r"\d{1,15}(\.\d{1,15})*")
_CODE = re.compile(r"(\D*)(\d{1,15})(\D*)")

Jobs = dict[str, list[int]]
"""The rows of each job, as positions in the table."""
Chains = dict[str, list[list[int]]]
"""The operations of each job in order, each as its rows: one for every machine that can do it."""
Ranks = dict[str, tuple[float, ...]]
"""What each label is sorted by."""


def read_operations(table: Table, jobs: Jobs, machines: list[str]) -> Chains:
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
    chains: Chains = {}
    reordered, as_written = [], []
    for job, rows in jobs.items():
        own = [labels[row] for row in rows]
        if order := _order(table, job, rows, own):
            steps: dict[str, list[int]] = {label: [] for label in order}
            for row in rows:
                steps[labels[row]].append(row)
            chains[job] = list(steps.values())
            if order != list(dict.fromkeys(own)):
                reordered.append(job)
            continue
        if column.certain:
            chains[job] = [list(group) for _, group in groupby(rows, labels.__getitem__)]
            _refuse_scattered(table, job, chains[job], labels, machines)
        else:
            chains[job] = [[row] for row in rows]
        if _codes_descend(own) or (not column.certain and len(set(own)) < len(own)):
            as_written.append(job)
    if reordered:
        table.grid.notice(
            None,
            f"operations follow the numbers in {quoted(column.header)}, not the order of the rows, "
            f"in these jobs: {listed(reordered, 3)}.",
        )
    if as_written:
        table.grid.notice(
            None,
            f"{quoted(column.header)} holds names, so operations follow the rows in these jobs: "
            f"{listed(as_written, 3)}. For another order or a choice of machines, give plain numbers.",
        )
    if not column.certain:
        _refuse_merged_names(table, column, chains)
    _check_alternatives(table, chains, labels, machines)
    return chains


def labels_of(table: Table, chains: Chains) -> tuple[str, ...]:
    """What the sheet calls each operation, job by job; nothing where its place in the job says as much."""
    if (column := _operation_column(table)) is None:
        return ()
    labels = table.peek(column)
    placed = [(str(place), labels[rows[0]]) for chain in chains.values() for place, rows in enumerate(chain)]
    return tuple(label for _, label in placed) if any(place != label for place, label in placed) else ()


def _operation_column(table: Table) -> Column | None:
    """Of a column that numbers the operations and one that describes them, the first."""
    for column in candidates(table.columns, "operation"):
        labels = set(table.peek(column)) - {""}
        if labels and not column.certain and not any(_rankings([label]) for label in labels):
            table.set_aside(column, 'it holds no step numbers. If it names the steps, call it "operation".')
    numeric = [column for column in candidates(table.columns, "operation") if _rankings(table.peek(column))]
    return numeric[0] if len(numeric) == 1 else table.column("operation")


def _rankings(labels: list[str]) -> list[Ranks]:
    """The ways to read labels as numbers: 1.10 is below 1.9 as a decimal, and above it in an outline."""
    bare = {label: _PREFIX.sub("", label) for label in labels}
    values = {label: readings(text) for label, text in bare.items()}
    found: list[Ranks] = [
        {label: (value[mark],) for label, value in values.items()}
        for mark in ".,"
        if all(mark in value for value in values.values())
    ]
    if all(map(_OUTLINE.fullmatch, bare.values())):
        found.append({label: tuple(map(int, text.split("."))) for label, text in bare.items()})
    return found


def _orders(labels: list[str]) -> list[list[str]]:
    """The distinct labels, sorted by each reading that tells them all apart."""
    distinct = [ranks for ranks in _rankings(labels) if len(set(ranks.values())) == len(ranks)]
    return [sorted(ranks, key=ranks.__getitem__) for ranks in distinct]


def _order(table: Table, job: str, rows: list[int], labels: list[str]) -> list[str] | None:
    """A job's distinct labels in the order of their numbers; None for names."""
    orders, written = _orders(labels), list(dict.fromkeys(labels))
    if not orders and not _rankings(labels):
        return None
    runs = Counter(label for label, _ in groupby(labels))
    # A spreadsheet saves step 1.10 as 1.1, which then comes back after 1.9.
    if not any(count > 1 and re.search(r"\d[.,]\d", label) for label, count in runs.items()):
        if written in orders:
            return written
        if orders and all(order == orders[0] for order in orders):
            return orders[0]
    raise table.grid.error(
        table.rows[rows[0]].line,
        f"the operations {listed(written)} of job {quoted(job)} have no clear order. "
        "Give them whole numbers, such as 10, 20, 30.",
    )


def _codes_descend(labels: list[str]) -> bool:
    """As in S2, S1, which may be steps out of order, or in M8, M6, which are threads."""
    codes = [code for label in labels if (code := _CODE.fullmatch(label))]
    numbers = [int(code[2]) for code in codes]
    return len(codes) == len(labels) and len({code[1] for code in codes}) == 1 and numbers != sorted(numbers)


def _refuse_another_order(table: Table, jobs: Jobs) -> None:
    """A column called "order" or "position" may or may not be the order of a job's operations."""
    for column in table.columns:
        if split_header(column.header)[0] in _MAY_ORDER:
            labels = table.peek(column)
            steps = [[labels[row] for row in rows] for rows in jobs.values()]
            if not all(_orders(own) and len(set(own)) == len(own) for own in steps):
                continue
            for (job, rows), own in zip(jobs.items(), steps, strict=True):
                if own not in _orders(own):
                    raise table.grid.error(
                        table.rows[rows[0]].line,
                        f"the column {quoted(column.header)} orders job {quoted(job)} otherwise than its "
                        'rows do. Rename it to "operation" to follow it, or remove it to follow the rows.',
                    )


def _refuse_scattered(
    table: Table, job: str, chain: list[list[int]], labels: list[str], machines: list[str]
) -> None:
    """A name that comes back on the same machine is a second visit. On another, it could be a choice too."""
    seen: dict[str, set[str]] = {}
    for rows in chain:
        used = {machines[row] for row in rows}
        if seen.setdefault(labels[rows[0]], used) != used:
            raise table.grid.error(
                table.rows[rows[0]].line,
                f"job {quoted(job)} has the operation {quoted(labels[rows[0]])} further up, on another "
                "machine. Number the operations: the same number for a choice of machines, a new one for a "
                "further step.",
            )


def _refuse_merged_names(table: Table, numbers: Column, chains: Chains) -> None:
    """A number that repeats under "op" may be an operator's, where another column tells the steps apart."""
    for column in (column for column in candidates(table.columns, "operation") if column.certain):
        names = table.peek(column)
        for rows in (rows for chain in chains.values() for rows in chain):
            if len({names[row] for row in rows} - {""}) > 1:
                raise table.grid.error(
                    table.rows[rows[1]].line,
                    f"{quoted(numbers.header)} merges the operations {listed([names[row] for row in rows])}. "
                    f"For a choice of machines, rename {quoted(column.header)}; "
                    f"for separate steps, rename {quoted(numbers.header)}.",
                )


def _check_alternatives(table: Table, chains: Chains, labels: list[str], machines: list[str]) -> None:
    choices = [(job, rows) for job, chain in chains.items() for rows in chain if len(rows) > 1]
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
