"""Finding the depot, and checking that the table's data agree with that choice."""

import math
import re
from typing import Any

from mctsplan_envs.sheets.choices import flag
from mctsplan_envs.sheets.columns import candidates
from mctsplan_envs.sheets.content import content_of
from mctsplan_envs.sheets.grid import as_name, listed, quoted
from mctsplan_envs.sheets.headers import alphanumeric, plain
from mctsplan_envs.sheets.stops import name_columns
from mctsplan_envs.sheets.table import Table

_OPENS = re.compile(r"(from |after |\[)?\d", re.IGNORECASE)
_YES = ("1", "x", "y", "yes", "true", "ja", "oui")
_LIKE_A_DEPOT = re.compile(
    r"depot|warehouse|distribution cent|(\b|_)(hub|base|dc|yard|lager|almacen)(\b|[_\d])"
)


def find_depot(table: Table, names: list[str] | None, wanted: str | int | None) -> int | None:
    """The position of the stop that `wanted` names, or else of the one that the table calls the depot."""
    labels = _labels(table, names)
    marked = _marked_depots(table)
    if wanted is not None:
        return _named_depot(table, labels, as_name(str(wanted)))
    marked = marked or sorted(
        {stop for column in labels for stop, name in enumerate(column) if alphanumeric(name) == "depot"}
    )
    if len(marked) > 1:
        raise _second_depot(table, *marked[:2])
    return marked[0] if marked else None


def check_depot(table: Table, names: list[str] | None, marked: int | None, problem: dict[str, Any]) -> None:
    """Refuse a second depot, and a first stop that may be a delivery. `problem` holds Routing's arguments."""
    depot, demands = marked or 0, problem.get("demands")
    labels = _labels(table, names) + [table.peek(column) for column in candidates(table.columns, "depot")]
    named = {stop for cells in labels for stop, name in enumerate(cells) if _LIKE_A_DEPOT.search(plain(name))}
    idle = [stop for stop in sorted(named - {depot}) if not (demands and demands[stop])]
    if marked is None and 0 not in named:
        if (demands or "windows" in problem) and (idle or not _looks_like_depot(problem, _name(names, 0))):
            raise table.grid.error(
                table.rows[0].line,
                "no stop is called depot, and this first one cannot be told from a delivery. Add a row "
                "called Depot, or name the depot, as with "
                f"{flag('depot', _name(names, idle[0] if idle else 0))}",
            )
    elif idle and (demands or marked is None or _are_alike(problem, depot, idle[0])):
        raise _second_depot(table, depot, idle[0])
    if marked is None:
        table.grid.assume(f"the first stop, {quoted(_name(names, 0))}, is the depot")


def require_start_time(table: Table, names: list[str] | None, depot: int) -> None:
    """With clock times, require an opening time for the depot, unless every other stop has one."""
    starts = [c.position for c in table.columns if c.role in ("earliest", "window") and table.was_read(c)]
    opens = [any(_OPENS.match(row.cell(position)) for position in starts) for row in table.rows]
    if not opens[depot] and (early := [stop for stop, has in enumerate(opens) if stop != depot and not has]):
        raise table.grid.error(
            table.rows[depot].line,
            "the depot has no start time, so a vehicle would leave at midnight for "
            f'{quoted(_name(names, early[0]))}. Give it one, such as 07:00, under "opens" or in its window.',
        )


def _looks_like_depot(problem: dict[str, Any], name: str) -> bool:
    """Whether the first stop, unlike the others, lacks a demand, a service time or a deadline."""
    if windows := problem.get("windows"):
        (_, closes), *others = windows
        if any(closes < end < math.inf for _, end in others):
            return False
        if all(end < closes for _, end in others) and (closes == math.inf or name == "0"):
            return True
    if demands := problem.get("demands"):
        return len(demands) < 4 or bool(demands[1]) or not all(demands[2:])
    service = problem.get("service")
    return bool(service and not service[0] and all(service[1:]))


def _are_alike(problem: dict[str, Any], depot: int, stop: int) -> bool:
    """Whether a stop's times look like the depot's. A customer called Home Depot would differ."""
    windows, service = problem.get("windows"), problem.get("service")
    return bool(windows and windows[stop][0] <= windows[depot][0] and not (service and service[stop]))


def _name(names: list[str] | None, stop: int) -> str:
    return names[stop] if names else str(stop)


def _labels(table: Table, names: list[str] | None) -> list[list[str]]:
    return ([names] if names else []) + [table.peek(column) for column in name_columns(table)]


def _second_depot(table: Table, first: int, second: int) -> Exception:
    return table.grid.error(
        table.rows[second].line,
        f"this seems to be a second depot, beside {table.grid.place(table.rows[first].line)}. Routes share "
        "one, and the return needs no row. Remove one; or choose with --depot, and the other is a stop.",
    )


def _marked_depots(table: Table) -> list[int]:
    for column in candidates(table.columns, "depot"):
        marks = ("depot", *_YES) if "depot" in plain(column.header) or column.assigned else ("depot",)
        cells = table.peek(column)
        if marked := [stop for stop, cell in enumerate(cells) if plain(cell) in marks]:
            if content_of("", cells) != "statuses":  # such as pickups, which are yet to be refused
                table.cells(column)
            return marked
    return []


def _named_depot(table: Table, labels: list[list[str]], wanted: str) -> int:
    for form in (str, plain):
        for column in labels:
            matches = [stop for stop, name in enumerate(column) if form(name) == form(wanted)]
            if len(matches) == 1:
                return matches[0]
    if labels:
        raise table.grid.error(
            None, f"--depot {quoted(wanted)} names no single stop. Choose from {listed(labels[0])}."
        )
    if wanted not in map(str, range(len(table.rows))):
        raise table.grid.error(
            None,
            f"--depot {quoted(wanted)} is not valid, as the stops have no names. "
            f"Give a position from 0 to {len(table.rows) - 1}.",
        )
    return int(wanted)
