"""Every column and visible sheet is read, or listed as ignored, or refused with all the others at once."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from mctsplan_envs.sheets.choices import ASSIGNED, by_place, flag, keys_of, name_key
from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.content import SAMPLE, content_of, counts_rows, names_a_thing
from mctsplan_envs.sheets.grid import Grid, as_name, is_nothing, listed, quoted
from mctsplan_envs.sheets.headers import MEANINGS, ROLES, is_money, squeezed, words_of
from mctsplan_envs.sheets.numbers import is_number
from mctsplan_envs.sheets.table import Table

_LIST = re.compile(r"\s*(?:[,;/|+&\n]|\band\b|\bor\b)\s*")
_STEP = re.compile(r"[-._: ](op ?)?\d+$| ?(fs|ss|ff)$")  # as in WO-1.20 and Frame FS
_MOST_KEYS = 8


class Doubt(NamedTuple):
    name: str
    """As `--ignore` takes it."""
    text: str


def account(table: Table, kind: str, sheets: dict[str, Grid], left_out: list[str]) -> tuple[str, ...]:
    """The names of what played no part. `sheets` are yet to be judged, and those `left_out` are not."""
    keys = _keys(table)
    unread = [c for c in table.unread() if any(row.cell(c.position) for row in table.rows)]
    doubts = [
        Doubt(table.name_of(column), f"column {_label(table, column)} {reason}")
        for column in unread
        if (reason := _doubt_about_column(table, column, keys))
    ]
    taken = {*table.roles_read(), "x", "y", "latitude", "longitude", "name"}
    free = ", ".join(role for role in ROLES[kind] if role not in taken)
    roles = f"\n--column ROLE=HEADER reads a column as one of: {free}" if doubts and free else ""
    for title, grid in sheets.items():
        if reason := _doubt_about_sheet(grid, [cells for column, cells in keys.items() if column.role]):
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
    """A mistyped flag must not pass in silence."""
    choices, headers = table.grid.choices, [column.header for column in table.columns]
    known = {key: column for column in table.all_columns() for key in keys_of(column.header, column.position)}
    for key, name in choices.ignore.items():
        if key not in known and key not in map(name_key, titles):
            raise table.grid.error(
                None,
                f"{flag('ignore', name)} names no column or sheet. "
                f"Choose from {listed(headers + titles, 30)}.",
            )
    for role, header in choices.columns.items():
        if problem := _fault_of_assignment(kind, role, known.get(name_key(header)), headers):
            raise table.grid.error(None, f"{flag('column', header, role)} {problem}.")


def _fault_of_assignment(kind: str, role: str, column: Column | None, headers: list[str]) -> str | None:
    wanted = MEANINGS[kind].get(squeezed(role))
    if wanted is None:
        return f"names no role. Choose from {', '.join(ROLES[kind])}"
    if column is None:
        return f"names no column. Choose from {listed(headers, 30)}"
    if column.meaning != (wanted.role, ASSIGNED, True):
        return "contradicts another flag for that column. Give it one role"
    return None


def _label(table: Table, column: Column) -> str:
    named = table.name_of(column) == column.header
    header = f" ({quoted(column.header)})" if column.header else " (no header)"
    return quoted(column.header) if named else f"{column.position + 1}{header}"


def _keys(table: Table) -> dict[Column, list[str]]:
    """The columns whose cells others could refer to, folded to one case."""
    keys = [
        column
        for column in table.columns
        if column.role in ("job", "machine", "name", "operation")
        or column is table.columns[0]
        or names_a_thing(column.header)
    ]
    cells = {column: [cell.casefold() for cell in table.peek(column)] for column in keys[: 4 * _MOST_KEYS]}
    useful = [c for c in cells if table.was_read(c) or len(set(cells[c])) == len(table.rows)]
    return {column: cells[column] for column in useful[:_MOST_KEYS]}


def _doubt_about_column(table: Table, column: Column, keys: dict[Column, list[str]]) -> str | None:
    if table.grid.choices.ignores(column.header, column.position):
        return None
    if column in table.doubts:
        return table.doubts[column]
    if column in table.harmless or column.role == "name":
        return None
    cells = [row.cell(column.position) for row in table.rows]
    held = _references(table, column, keys) or content_of(column.header, cells)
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
    if role and not column.assigned:
        return f". To read it as {role}, pass {flag('column', table.name_of(column), role)}"
    if not column.header and table.grid.separator == ",":
        for row, rest in zip(table.rows, cells, strict=True):
            if rest.isdigit() and (whole := row.cell(column.position - 1)).isdigit():
                return f". If {whole},{rest} in line {row.line} is one number, write {whole}.{rest}"
    return ""


def _references(table: Table, column: Column, keys: dict[Column, list[str]]) -> str | None:
    """Whether most of its cells name a job, a stop or a machine of another row."""
    cells = [cell.casefold() for cell in table.peek(column)]
    filled = list(
        islice((row for row, cell in enumerate(cells) if not is_nothing(cell) and cell != "0"), SAMPLE)
    )
    if is_money(column.header):
        return None
    for key, own in keys.items():
        if key == column or (
            all(is_number(cells[row]) for row in filled) and not _may_point(column, key, cells)
        ):
            continue
        known = set(own)
        named = [_names_in(cells[row], known, among_words=key.role != "machine") for row in filled]
        foreign = sum(
            bool(names - {own[row]}) and cells[row] != own[row]
            for row, names in zip(filled, named, strict=True)
        )
        if foreign and 2 * foreign >= len(filled):
            return f"references to other rows' {quoted(key.header)}"
    return None


def _may_point(column: Column, key: Column, cells: list[str]) -> bool:
    """Small identifiers, such as customers' numbers, equal those of jobs by chance, and fill every row."""
    shared = set(words_of(column.header)[:-1]) & set(words_of(key.header))
    sparse = any(is_nothing(cell) or cell in ("0", "-1") for cell in cells)
    return names_a_thing(column.header) and (sparse or bool(shared))


def _names_in(cell: str, known: set[str], *, among_words: bool) -> set[str]:
    """The `known` names in a list of them, or in a phrase as short as "after Frame"."""
    parts = {cell, *_LIST.split(cell)}
    if among_words:
        parts |= {_STEP.sub("", part) for part in parts}
    words = cell.split()
    if known.issuperset(words):
        parts.update(words)
    elif among_words and words[0] in ("after", "before", "with", "follows", "needs", "nach", "vor"):
        parts.update(words, [" ".join(words[1:])])
    return (parts & known) - {""}


def _doubt_about_sheet(grid: Grid, keys: list[list[str]]) -> str | None:
    """A sheet of prose passes, and so does one that only describes every job, stop or machine."""
    rows = list(islice(grid.rows(), SAMPLE))
    if not rows:
        return None
    header = max(grid.head, key=lambda row: len(row.filled()))
    titled = len(header.filled()) > 1 and not any(content_of("", [cell]) for cell in header.cells)
    below = [row for row in rows if row.line > header.line] if titled else rows
    found, lookups = [], 0
    for position in sorted({position for row in below for position in row.filled()})[:100]:
        name, cells = header.cell(position) if titled else "", [row.cell(position) for row in below]
        held = None if not position and counts_rows(name, cells) else content_of(name, cells)
        given = Counter(as_name(cell).casefold() for cell in cells if cell)
        for known in map(set, keys):
            if not held and 2 * sum(given[cell] for cell in known) >= given.total():
                lookups += 1
                whole = len(rows) == SAMPLE or known - {"", "depot"} <= set(given)
                whole &= len(given) == given.total()
                held = None if lookups == 1 and whole else "references to the problem's rows"
                break
        if held:
            found.append(f"{held} in {quoted(name) if name else by_place(position)}")
    return f"holds {', '.join(found[:3])}" if found else None
