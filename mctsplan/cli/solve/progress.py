"""The best objective so far, on standard error: a bar on a terminal, and elsewhere an occasional line."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mctsplan.cli.common.output import say

Progress = Callable[[float, float], None]

_FIRST_LINE_SECONDS = 1.0
_MOST_SECONDS_BETWEEN_LINES = 60.0


@contextmanager
def showing_progress(model: Any, total_seconds: float | None) -> Iterator[Progress]:
    """Yields the `progress` of `mctsplan.solve`."""

    def describe(value: float) -> str:
        if -value >= getattr(model, "penalty", math.inf):
            return "nothing feasible yet"
        return f"best so far {0.0 - value if model.minimises else value:,.10g}"

    if sys.stderr.isatty():
        yield from _bar(describe, total_seconds)
    else:
        yield _lines(describe)


def _bar(describe: Callable[[float], str], total_seconds: float | None) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = "solving", progress.BarColumn(), "{task.description}"
    with progress.Progress(
        *columns, console=Console(file=sys.stderr), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task("starting", total=total_seconds)
        yield lambda seconds, value: bar.update(
            task, completed=seconds, description=f"{seconds:.0f} s, {describe(value)}"
        )


def _lines(describe: Callable[[float], str]) -> Progress:
    """The intervals double, so that a long search does not fill a log."""
    due = _FIRST_LINE_SECONDS

    def show(seconds: float, value: float) -> None:
        nonlocal due
        if seconds >= due:
            due = seconds + min(seconds, _MOST_SECONDS_BETWEEN_LINES)
            say(f"{seconds:.1f} s: {describe(value)}")

    return show
