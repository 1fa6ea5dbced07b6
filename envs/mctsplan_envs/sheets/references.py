"""Cells that name a job, a stop or a machine of another row, as predecessors do."""

import re
from itertools import islice

from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.content import SAMPLE, names_a_thing
from mctsplan_envs.sheets.grid import is_nothing, quoted
from mctsplan_envs.sheets.headers import is_money, plain, words_of
from mctsplan_envs.sheets.numbers import is_number
from mctsplan_envs.sheets.table import Table

_LIST = re.compile(r"\s*(?:[,;/|+&\n]|\band\b|\bor\b)\s*")
_STEP = re.compile(r"[-._: ](op ?)?\d+$| ?(fs|ss|ff)$")  # as in WO-1.20 and Frame FS
_RELATIONS = ("after", "before", "with", "follows", "needs", "nach", "vor")
_FURTHER_MACHINES = re.compile(r"\b(alt|backup|second|eligible).*(machine|resource|work)|machine[\W_]?[2-9]")
_MOST_KEYS = 8

Keys = dict[Column, list[str]]
"""The columns whose cells others could refer to, folded to one case."""


def keys_in(table: Table) -> Keys:
    labels = ("job", "machine", "name", "operation")
    found = [c for c in table.columns if c.role in labels or c is table.columns[0] or names_a_thing(c.header)]
    cells = {column: [cell.casefold() for cell in table.peek(column)] for column in found[: 4 * _MOST_KEYS]}
    useful = [c for c in cells if table.was_read(c) or len(set(cells[c])) == len(table.rows)]
    return {column: cells[column] for column in useful[:_MOST_KEYS]}


def references_in(table: Table, column: Column, keys: Keys) -> str | None:
    """What most of its cells refer to, as a message says it."""
    cells = keys.get(column) or [cell.casefold() for cell in table.peek(column)]
    blank = [is_nothing(cell) or cell in ("0", "-1") for cell in cells]
    filled = list(islice((row for row, is_blank in enumerate(blank) if not is_blank), SAMPLE))
    identifies = names_a_thing(column.header)
    if is_money(column.header) or (not identifies and all(is_number(cells[row]) for row in filled)):
        return None
    for key, own in keys.items():
        # Customers' numbers and revisions' letters equal jobs' names by chance, but they fill every row.
        related = set(words_of(column.header)[:-1]) & set(words_of(key.header))
        if key == column or (identifies and not any(blank) and not related):
            continue
        known, others = set(own), [row for row in filled if cells[row] != own[row]]
        foreign = sum(bool((_names_in(cells[row], key.role) & known) - {own[row], ""}) for row in others)
        if foreign and 2 * foreign >= len(filled):
            return f"references to other rows' {quoted(key.header)}"
    return "further machines" if _FURTHER_MACHINES.search(plain(column.header)) else None


def _names_in(cell: str, role: str | None) -> set[str]:
    """Those of a list, or of a phrase as short as "after Frame". Machines' names are common words."""
    names = {cell, *_LIST.split(cell)}
    words = cell.split() or [""]
    if all(word[-1:].isdigit() or len(word) == 1 for word in words):
        names.update(words)
    if role != "machine":
        names |= {_STEP.sub("", name) for name in names}
        if words[0] in _RELATIONS:
            names.update(words, [" ".join(words[1:])])
    return names
