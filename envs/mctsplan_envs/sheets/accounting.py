"""Accounting for unread columns and sheets: each is listed as ignored, or refused if it could matter."""

import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from mctsplan_envs.sheets.choices import ASSIGNED, by_place, flag, keys_of, name_key
from mctsplan_envs.sheets.clutter import is_about_the_file
from mctsplan_envs.sheets.columns import LABELS, Column
from mctsplan_envs.sheets.content import SAMPLE, content_of, counts_rows, explains_numbers
from mctsplan_envs.sheets.grid import Grid, as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import MEANINGS, ROLES, alphanumeric, meaning
from mctsplan_envs.sheets.numbers import is_number
from mctsplan_envs.sheets.references import Keys, keys_in, references_in
from mctsplan_envs.sheets.resources import names_a_resource, resource_in
from mctsplan_envs.sheets.table import Table

_SETTING = re.compile(r"(?<=\D)[:=]|(?<=capacity|vehicles) (?=\d)", re.IGNORECASE)
_FLAGS = ("capacity", "vehicles", "speed")


class Doubt(NamedTuple):
    """An unread column, row or sheet that could change the problem."""

    name: str
    """As `--ignore` takes it."""
    text: str


def account(table: Table, kind: str, sheets: dict[str, Grid], left_out: list[str]) -> tuple[str, ...]:
    """Return the names of the unread columns and sheets, or refuse those that could change the problem.

    `sheets` are checked here. Those in `left_out` are only listed.
    """
    keys = keys_in(table)
    settings = _settings_beside(table)
    table.doubts |= settings
    unread = [c for c in table.unread() if c in settings or any(row.cell(c.position) for row in table.rows)]
    doubts = [
        Doubt(table.name_of(column), f"column {_label(table, column)} {reason}")
        for column in unread
        if (reason := _doubt_about_column(table, column, keys, kind))
    ]
    taken = {*table.roles_read(), "x", "y", "latitude", "longitude", "name"}
    free = ", ".join(role for role in ROLES[kind] if role not in taken)
    roles = f"\n--column ROLE=HEADER reads a column as one of: {free}" if doubts and free else ""
    doubts += _doubts_above(table)
    names = [set(cells) for column, cells in keys.items() if column.role]
    for title, grid in sheets.items():
        if reason := _doubt_about_sheet(grid, names, kind):
            doubts.append(Doubt(title, f"sheet {quoted(title)} {reason}"))
    if doubts:
        lines = "".join(f"  {doubt.text}\n" for doubt in doubts)
        flags = " ".join(flag("ignore", doubt.name) for doubt in doubts)
        raise table.grid.error(
            None,
            f"these could change the problem, and are not read:\n{lines}"
            f"If they play no part, pass: {flags}{roles}",
        )
    return (*map(table.name_of, unread), *(title for title, grid in sheets.items() if grid.head), *left_out)


def check_choices(table: Table, kind: str, titles: list[str]) -> None:
    """Refuse an `--ignore` or a `--column` that names nothing in the file."""
    choices, headers = table.grid.choices, [column.header for column in table.columns]
    known = {key: column for column in table.all_columns() for key in keys_of(column.header, column.position)}
    above = [table.grid.place(row.line) for row in table.grid.head if row.line < table.line]
    for key, name in choices.ignore.items():
        if key not in known and key not in map(name_key, [*titles, *above]):
            raise table.grid.error(
                None,
                f"{flag('ignore', name)} names no column or sheet. "
                f"Choose from {listed(headers + titles, 30)}.",
            )
    for role, header in choices.columns.items():
        if problem := _fault_of_assignment(kind, role, known.get(name_key(header)), headers):
            raise table.grid.error(None, f"{flag('column', header, role)} {problem}.")


def _fault_of_assignment(kind: str, role: str, column: Column | None, headers: list[str]) -> str | None:
    wanted = MEANINGS[kind].get(alphanumeric(role))
    if wanted is None:
        return f"names no role. Choose from {', '.join(ROLES[kind])}"
    if column is None:
        return f"names no column. Choose from {listed(headers, 30)}"
    if column.meaning != (wanted.role, ASSIGNED, True):
        return "contradicts another flag for that column. Give it one role"
    return None


def _doubts_above(table: Table) -> list[Doubt]:
    """Find settings above the header: a label beside a number, as in "Batch size, 200"."""
    doubts = []
    for row in (row for row in table.grid.head if row.line < table.line and not is_about_the_file(row)):
        place, text = table.grid.place(row.line), ", ".join(filter(None, row.cells))
        label, *values = [part.strip() for cell in row.cells for part in _SETTING.split(cell) if part] or [""]
        known = meaning("stops", label)
        settled = table.grid.choices.ignores(place) or (known and known.role in table.given_as_flags)
        if not settled and any(content_of(label, [value]) == "quantities" for value in values):
            hint = f". To set it, pass --{known.role}" if known and known.role in _FLAGS else ""
            doubts.append(Doubt(place, f"{place}, above the header, holds {quoted(text)}{hint}"))
        else:
            table.grid.assume("what stands above the header plays no part")
    return doubts


def _settings_beside(table: Table) -> dict[Column, str]:
    """Find settings in the header's row: a label and one number, with empty cells below them.

    Several numbers in a row are taken for a calendar.
    """
    empty = [column for column in table.columns if not any(table.peek(column))]
    numbers = {column.position for column in empty if is_number(column.header)}
    return {
        value: f"is a setting beside the header, {quoted(label.header)}"
        for label, value in pairwise(empty)
        if numbers & {value.position - 1, value.position, value.position + 1} == {value.position}
        and content_of(label.header, [value.header]) == "quantities"
    }


def _label(table: Table, column: Column) -> str:
    named = table.name_of(column) == column.header
    header = f" ({quoted(column.header)})" if column.header else " (no header)"
    return quoted(column.header) if named else f"{column.position + 1}{header}"


def _doubt_about_column(table: Table, column: Column, keys: Keys, kind: str) -> str | None:
    if table.grid.choices.ignores(column.header, column.position):
        return None
    if column in table.doubts:
        return table.doubts[column]
    if reason := resource_in(table, column, kind):
        return reason
    if column in table.harmless or column.role == "name":
        return None
    cells = [row.cell(column.position) for row in table.rows]
    held = references_in(table, column, keys) or content_of(column.header, cells)
    if held is None or (not (column.position and column.header) and counts_rows(column.header, cells)):
        return None
    examples = list(dict.fromkeys(cell for cell in cells if not is_nothing(cell)))
    return f"holds {held}, such as {listed(examples[:2])}{_hint(table, column, cells, held)}"


def _hint(table: Table, column: Column, cells: list[str], held: str) -> str:
    if column.role == "demand" and "demand" not in table.roles_read():
        return ". To plan with them as demands, pass --capacity"
    role = column.role
    if held == "times" and not role and not table.column("job") and not table.column("window"):
        ends = [end for end in ("latest", "earliest") if not table.column(end)]
        role = "window" if any("-" in cell for cell in cells) else ends[0] if len(ends) == 1 else None
    if role and role not in LABELS and not column.assigned:
        return f". To read it as {role}, pass {flag('column', table.name_of(column), role)}"
    if not column.header and table.grid.separator == ",":
        for row, rest in zip(table.rows, cells, strict=True):
            if rest.isdigit() and (whole := row.cell(column.position - 1)).isdigit():
                return f". If {whole},{rest} in line {row.line} is one number, write {whole}.{rest}"
    return ""


def _doubt_about_sheet(grid: Grid, keys: list[set[str]], kind: str) -> str | None:
    """Why an unread sheet could matter. None if it is prose, or only describes every job, stop or machine."""
    rows = list(islice((row for row in grid.rows() if not is_about_the_file(row)), SAMPLE))
    if not rows:
        return None
    header = max(rows, key=lambda row: len(row.filled()))
    titled = len(header.filled()) > 1 and not any(content_of("", [cell]) for cell in header.cells)
    first = as_name(header.cell(header.filled()[0])).casefold()
    titled = titled and not any(first in known for known in keys)
    below = [row for row in rows if row.line > header.line] if titled else rows
    found, lookups = [], 0
    for position in sorted({position for row in below for position in row.filled()})[:100]:
        name, cells = header.cell(position) if titled else "", [row.cell(position) for row in below]
        held = None if not position and counts_rows(name, cells) else content_of(name, cells)
        if len(header.filled()) == 2 and position == header.filled()[1] and not explains_numbers(name):
            settings = (content_of(row.cell(header.filled()[0]), [row.cell(position)]) for row in below)
            held = held or next((what for what in settings if what in ("quantities", "times")), None)
        given = Counter(as_name(cell).casefold() for cell in cells if cell)
        for known in keys:
            if not held and 2 * sum(given[cell] for cell in known) >= given.total():
                lookups += 1
                whole = len(rows) == SAMPLE or known - {"", "depot"} <= set(given)
                whole &= len(given) == given.total()
                held = None if lookups == 1 and whole else "references to the problem's rows"
                break
        if not held and names_a_resource(kind, name) and lookups and len(given) < given.total():
            held = "shared people, tools or vehicles"
        if held:
            found.append(f"{held} in {quoted(name) if name else by_place(position)}")
    return f"holds {', '.join(found[:3])}" if found else None
