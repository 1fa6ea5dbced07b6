"""The result of `mctsplan solve`, as JSON and as text."""

import math
import sys
from pathlib import Path
from typing import Any

import mctsplan
from mctsplan.tables import aligned
from mctsplan_envs.common.wording import printable

_FORMAT, _VERSION = "mctsplan solve", 1
"""The version rises only if a key changes its meaning. New keys may appear at any time."""

_ROWS_ON_A_TERMINAL = 200


def as_record(result: "mctsplan.SolveResult", seed: int, workers: int) -> dict[str, Any]:
    return {
        "format": _FORMAT,
        "version": _VERSION,
        **result.solution.as_dict(),
        "ignored": list(result.solution.ignored),
        "assumed": list(result.solution.assumed),
        "optimal": result.optimal,
        "search_seconds": result.seconds,
        "simulations": result.simulations,
        "steps": result.steps,
        "stop_reason": result.stop_reason,
        "algorithm": result.algorithm,
        "seed": seed,
        "workers": workers,
    }


def as_text(file: Path, model: Any, result: "mctsplan.SolveResult") -> str:
    """The summary comes after the table, so that a long table cannot push it off the screen."""
    answer = result.solution
    header, rows = answer.table()
    shown = rows[:_ROWS_ON_A_TERMINAL] if sys.stdout.isatty() else rows
    table = _table(header, shown)
    if len(shown) < len(rows):
        table.append(f"... and {len(rows) - len(shown):,} more rows; --output FILE.csv writes them all")
    objective = f"{answer.objective:.10g}" if isinstance(answer.objective, float) else answer.objective
    proof = "proven optimal" if result.optimal else "the best found; not proven optimal"
    return "\n".join(
        [
            f"{file}: {model.summary}",
            "",
            *table,
            "",
            printable(str(answer).partition("\n")[0]),
            f"objective  {objective} ({proof})",
            "checked    every constraint and the objective, by an independent checker",
            *([f"ignored    {printable('; '.join(answer.ignored))}"] if answer.ignored else []),
            *(f"assumed    {printable(remark)}" for remark in answer.assumed),
            f"search     {result.algorithm}, {result.seconds:.1f} s, {result.steps:,} steps",
        ]
    )


def _table(header: Any, rows: list[Any]) -> list[str]:
    """Align numbers to the right, with the same number of decimals throughout a column."""
    columns, numeric = [], set()
    for index, name in enumerate(header):
        values = [row[index] for row in rows]
        decimals = max((_decimals(value) for value in values if isinstance(value, float)), default=0)
        columns.append([name, *(_cell(value, decimals) for value in values)])
        if any(isinstance(value, int | float) for value in values):
            numeric.add(index)
    return aligned(list(zip(*columns, strict=True)), right=numeric)


def _decimals(value: float) -> int:
    """Up to three, or up to three significant digits of a small number."""
    places = 2 - math.floor(math.log10(abs(value))) if 1e-9 < abs(value) < 0.1 else 3
    return len(f"{value:.{places}f}".rstrip("0").partition(".")[2])


def _cell(value: Any, decimals: int) -> str:
    if isinstance(value, int | float):
        return f"{value:.{decimals}f}"
    return "" if value is None else printable(str(value))
