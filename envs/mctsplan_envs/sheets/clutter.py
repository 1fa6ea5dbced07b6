"""Rows that are not data: comments, lines of dashes, totals and notes."""

import re

from mctsplan_envs.sheets.grid import Row
from mctsplan_envs.sheets.headers import plain
from mctsplan_envs.sheets.numbers import is_number

_RULE = re.compile(r"```\w*|:?[-=+]{3,}:?")
_COMMENT = re.compile(r"#(\s|#|$)|#[^\W\d]+:? ")
_CLOCK_OR_ANGLE = re.compile(r"\d+(:\d\d|h\d\d|[.,]?\d*\s*°)")
_TOTAL = re.compile(
    r"(.+ |sub-?)?totals?|total (time|hours|minutes|duration|demand|load|general)|totale|sum|summe|"
    r"somme|suma|gesamt(summe|ergebnis)?|average|mean|итого|合计|合計"
)
_ABOUT_THE_FILE = re.compile(
    r"#.*|(last )?(export|creat|generat|print|updat|modifi|prepar|sav)ed\b.*|"
    r"(erstellt|stand|version|rev(ision)?|page|week|year|report|plant|rows|records|as of)( date)?\W*(\d.*)?"
)


def is_about_the_file(row: Row) -> bool:
    """Such as "Exported on 2030-01-31" or "Version, 3", but not "Week 2, 40"."""
    label, *values = (plain(cell) for cell in row.cells if cell)
    alone = not values or (len(values) == 1 and not label[-1:].isdigit())
    return alone and bool(_ABOUT_THE_FILE.fullmatch(label))


def is_decoration(row: Row) -> bool:
    """A comment, a line of dashes or a code fence. A row with a number may be that of the job "# 12"."""
    if begins_as_comment(row):
        return not any(is_number(cell) or _CLOCK_OR_ANGLE.match(cell) for cell in row.cells)
    return all(_RULE.fullmatch(cell) for cell in row.cells if cell)


def begins_as_comment(row: Row) -> bool:
    return bool(_COMMENT.match(next(cell for cell in row.cells if cell)))


def says_total(cell: str) -> bool:
    return len(cell) > 1 and not cell[-1].isdigit() and bool(_TOTAL.fullmatch(plain(cell).strip(" :*")))


def is_note(row: Row, previous_line: int, *, spaced: bool) -> bool:
    """A sentence that stands alone, below an empty row. Where spaces separate, its words are cells."""
    cells = [cell for cell in row.cells if cell]
    sentence = (
        len(cells) > 1 and not any(map(is_number, cells)) if spaced else len(cells) == 1 and " " in cells[0]
    )
    return sentence and row.line > previous_line + 1
