"""A comparison's rows as text, Markdown, LaTeX or CSV."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable
from itertools import groupby, islice

from mctsplan.experiments.results.records import LIMITS, Record, budget_text
from mctsplan.tables import aligned

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[*"},  # either would be read as part of the `\\` before it
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_WORD_COLUMNS = 2
"""The first columns, the contender and its budget, which are aligned to the left."""

Section = tuple[str, list[list[str]]]
"""An environment and the cells of its rows."""


def as_text(rows: list[Record], notes: list[str]) -> str:
    heading, sections = _layout(rows, str, str)
    rows_of_all = [cells for _, own in sections for cells in own]
    title, *lines = aligned([heading, *rows_of_all], right=range(_WORD_COLUMNS, len(heading)))
    remaining = iter(lines)
    parts = ["\n".join([env, title, *islice(remaining, len(own))]) for env, own in sections]
    return "\n\n".join([*parts, "\n".join(notes)])


def as_markdown(rows: list[Record], notes: list[str]) -> str:
    heading, sections = _layout(rows, _escape_markdown, lambda number: number.replace("-", "−"))
    rule = ["---"] * (1 + _WORD_COLUMNS) + ["---:"] * (len(heading) - _WORD_COLUMNS)
    table = [["Environment", *heading], rule]
    table += [[env if line is lines[0] else "", *line] for env, lines in sections for line in lines]
    body = "\n".join(f"| {' | '.join(cells)} |" for cells in table)
    return "\n\n".join([body, *map(_escape_markdown, notes)])


def as_latex(rows: list[Record], notes: list[str]) -> str:
    heading, sections = _layout(rows, _escape_latex, lambda number: f"${number}$")
    lines = [f"% {note}" for note in (r"Needs \usepackage{booktabs}.", *notes)]
    lines += [rf"\begin{{tabular}}{{{'l' * _WORD_COLUMNS}{'r' * (len(heading) - _WORD_COLUMNS)}}}"]
    lines += [r"\toprule", " & ".join(heading) + r" \\"]
    for env, own in sections:
        lines += [r"\midrule", rf"\multicolumn{{{len(heading)}}}{{l}}{{\textbf{{{env}}}}} \\"]
        lines += [" & ".join(cells) + r" \\" for cells in own]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def as_csv(rows: list[Record], notes: list[str]) -> str:
    """Every column at full precision. The notes are left out, since the columns say the same."""
    flat = [_flattened(row) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(flat[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue().removesuffix("\n")


FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex, "csv": as_csv}


def _flattened(row: Record) -> Record:
    flat: Record = {}
    for name, value in row.items():
        if name.endswith("budget"):
            flat |= {f"{name}_{limit}": (value or {}).get(limit) for limit in LIMITS}
        else:
            flat[name] = _escape_csv(value) if isinstance(value, str) else value
    return flat


def _escape_csv(text: str) -> str:
    """A spreadsheet would run a cell that starts as a formula does, also with the full-width signs."""
    return f"'{text}" if re.match(r"[\t\r\n]|\s*[-+=@]", unicodedata.normalize("NFKC", text)) else text


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in text)


def _layout(
    rows: list[Record], words: Callable[[str], str], figures: Callable[[str], str]
) -> tuple[list[str], list[Section]]:
    """The heading and the sections, with names passed through `words` and estimates through `figures`."""
    statistics = {"mean": "Mean", "iqm": "IQM"}
    if any(row["pairs"] for row in rows):
        statistics["difference"] = f"Difference from {rows[0]['baseline']}"
    heading = ["Contender", "Budget", "Episodes", *statistics.values(), "Steps", "ms"]
    sections = []
    for env, group in groupby(rows, lambda row: row["env"]):
        own = list(group)
        decimals, lines = _decimals(own), []
        for row in own:
            contender = row["contender"] + f" ({row['advantages']})" * bool(row["advantages"])
            names = [words(contender), budget_text(row["budget"]), _count(row)]
            estimates = [_estimate(row, name, decimals, figures) for name in statistics]
            lines.append([*names, *estimates, *_cost(row)])
        sections.append((words(env), lines))
    return list(map(words, heading)), sections


def _count(row: Record) -> str:
    lacking = ", ".join(f"{row[name]:,} {name}" for name in ("failed", "missing") if row[name])
    return f"{row['episodes']:,}" + f" ({lacking})" * bool(lacking)


def _estimate(row: Record, name: str, decimals: int, figures: Callable[[str], str]) -> str:
    if row[name] is None:
        return ""

    def number(column: str) -> str:
        return f"{row[column]:{'+' * (column == 'difference')}z.{decimals}f}"

    text = figures(number(name))
    if row[f"{name}_low"] is not None:
        text += " " + figures(f"[{number(f'{name}_low')}, {number(f'{name}_high')}]")
    if name == "difference" and row["pairs"] < row["episodes"]:
        text += f" ({row['pairs']:,} paired)"
    return text


def _cost(row: Record) -> list[str]:
    if not row["episodes"]:
        return ["", ""]
    milliseconds = 1e3 * row["seconds_per_decision"]
    decimals = min(max(1 - _magnitude(milliseconds), 0), 4)
    return [f"{row['steps_per_decision']:,.0f}", f"{milliseconds:,.{decimals}f}"]


def _decimals(rows: list[Record]) -> int:
    """Show two digits of the narrowest interval's width, and three to five digits of the largest mean."""
    largest = _magnitude(max((abs(row["mean"]) for row in rows if row["episodes"]), default=0))
    widths = [row["mean_high"] - row["mean_low"] for row in rows if row["mean_low"] is not None]
    by_width = 1 - _magnitude(min(filter(None, widths))) if any(widths) else 3 - largest
    return max(min(max(by_width, 2 - largest), 4 - largest), 0)


def _magnitude(number: float) -> int:
    return math.floor(math.log10(number)) if 0 < number < math.inf else 0
