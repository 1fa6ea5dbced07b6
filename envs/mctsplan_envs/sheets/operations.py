"""The order of a job's operations, and which rows are a choice of machines."""

import re
from collections import Counter
from itertools import groupby, pairwise

from mctsplan_envs.sheets.choices import flag
from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.content import counts_rows
from mctsplan_envs.sheets.grid import listed, quoted
from mctsplan_envs.sheets.headers import is_money, split_header
from mctsplan_envs.sheets.numbers import readings
from mctsplan_envs.sheets.table import Table

_MAY_ORDER = ("order", "task", "taskid", "taskno", "position", "pos", "stage")
_PREFIX = re.compile(r"^(operation|op|step|seq|task|stage)[\s._#-]*(?=\d)", re.IGNORECASE)
_OUTLINE = re.compile(r"\d{1,15}(\.\d{1,15})*")
_MAY_DIFFER = re.compile(
    r"note|comment|remark|bemerk|machine|operator|tool|(?:\b|_)row\b|^id$", re.IGNORECASE
)

Jobs = dict[str, list[int]]
"""The rows of each job, as positions in the table."""
Chains = dict[str, list[list[int]]]
"""The operations of each job in order, each as its rows: one for every machine that can do it."""
Ranks = dict[str, tuple[float, ...]]
"""What each label is sorted by."""


def read_operations(table: Table, jobs: Jobs, machines: list[str], *, ordered: bool) -> Chains:
    column = _operation_column(table)
    labels = table.names(column, "operation") if column else [""] * len(machines)
    if column and "" in labels:
        with table.reading(column, "operation"):
            raise table.grid.error(
                table.rows[labels.index("")].line, "operation is blank. Give one on every row."
            )
    chains: Chains = {}
    for job, rows in jobs.items():
        if column and (order := _order(table, job, rows, [labels[row] for row in rows])):
            steps: dict[str, list[int]] = {label: [] for label in order}
            for row in rows:
                steps[labels[row]].append(row)
            chains[job] = list(steps.values())
        else:
            chains[job] = [[row] for row in rows]
            if ordered:
                table.grid.assume("a job's operations run in the order of their rows")
            if column:
                _refuse_repeated_names(table, column, job, rows, labels, machines)
    _account_for_positions(table, chains)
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
    """The operations' column. One that numbers them is preferred to one that describes them."""
    for column in candidates(table.columns, "operation"):
        labels = set(table.peek(column)) - {""}
        if labels and not column.certain and not any(_rankings([label]) for label in labels):
            table.drop_role(column)
    numeric = [column for column in candidates(table.columns, "operation") if _rankings(table.peek(column))]
    return numeric[0] if numeric else table.column("operation")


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


def _account_for_positions(table: Table, chains: Chains) -> None:
    """Accept a column such as "position" if it only names the steps, or agrees with their order."""
    for column in table.columns:
        if column.role == "operation" or split_header(column.header)[0] in _MAY_ORDER:
            labels = table.peek(column)
            steps = [[labels[rows[0]] for rows in chain] for chain in chains.values()]
            named = column.role == "operation" and not any(map(_orders, steps))
            if named or all(own in _orders(own) for own in steps):
                table.harmless.add(column)
            elif all(_orders(own) and len(set(own)) == len(own) for own in steps):
                table.doubts[column] = "puts the operations in another order. To follow it, pass " + flag(
                    "column", table.name_of(column), "operation"
                )


def _refuse_repeated_names(
    table: Table, column: Column, job: str, rows: list[int], labels: list[str], machines: list[str]
) -> None:
    """Refuse an operation's name on two machines, which could mean either two steps or a choice."""
    seen: dict[str, str] = {}
    for row in rows:
        if seen.setdefault(labels[row], machines[row]) != machines[row]:
            raise table.grid.error(
                table.rows[row].line,
                f"job {quoted(job)} has the operation {quoted(labels[row])} on {quoted(seen[labels[row]])} "
                f"and on {quoted(machines[row])}, as two steps or as a choice of machines. Number the "
                "operations: the same number for a choice, a new one for a further step. If every row is a "
                f"step, pass {flag('ignore', table.name_of(column))}.",
            )


def _check_alternatives(table: Table, chains: Chains, labels: list[str], machines: list[str]) -> None:
    """Rows with the same operation number are a choice of machines. Refuse any that look otherwise."""
    choices = [(job, rows) for job, chain in chains.items() for rows in chain if len(rows) > 1]
    if not choices:
        return
    for column in table.unread():
        if column.role == "machine" or is_money(column.header) or _MAY_DIFFER.search(column.header):
            continue
        cells = table.peek(column)
        for job, rows in choices:
            if len(found := sorted({cells[row] for row in rows} - {""})) > 1 and not counts_rows(
                column.header, cells
            ):
                table.doubts.setdefault(
                    column,
                    f"has {listed(found, 3)} for operation {quoted(labels[rows[0]])} of job {quoted(job)}, "
                    "so those rows may be separate work and no choice of machines. Give each part a job of "
                    "its own, and each step a number of its own",
                )
                break
    if any(not table.grid.choices.ignores(column.header, column.position) for column in table.doubts):
        return
    for job, rows in choices:
        machine, count = Counter(machines[row] for row in rows).most_common(1)[0]
        if count > 1:
            first, second = [table.rows[row].line for row in rows if machines[row] == machine][:2]
            raise table.grid.error(
                second,
                f"operation {quoted(labels[rows[0]])} of job {quoted(job)} is on {quoted(machine)} in "
                f"{table.grid.place(first)} too. Remove one, or give a further step a number of its own.",
            )
    for job in dict(choices):
        _refuse_second_routing(table, job, chains[job], machines)
    job, rows = choices[0]
    table.grid.assume(
        f"rows that repeat an operation are a choice of machines: {quoted(labels[rows[0]])} of job "
        f"{quoted(job)} runs on one of {listed([machines[row] for row in rows])}"
    )


def _refuse_second_routing(table: Table, job: str, chain: list[list[int]], machines: list[str]) -> None:
    """Refuse a job whose numbers restart, as in 10, 20, 10, 20, unless its rows are sorted by machine."""
    step = {row: place for place, rows in enumerate(chain) for row in rows}
    rows = sorted(step)
    starts = [later for earlier, later in pairwise(rows) if step[later] <= step[earlier]]
    if not starts or any(step[row] for row in starts) or starts[-1] == rows[-1]:
        return
    if len({machines[row] for row in rows if row < starts[0]}) > 1 and len(chain[1]) > 1:
        raise table.grid.error(
            table.rows[starts[0]].line,
            f"the operations of job {quoted(job)} start again here, as those of another part would. Give "
            "each part a job of its own; for a choice of machines, put the rows of an operation together.",
        )
