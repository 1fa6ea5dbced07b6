"""The best objective so far, on standard error: a bar on a terminal, and elsewhere an occasional line."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mctsplan.cli.common.output import say
from mctsplan.cli.common.progress import progress_bar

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
        with progress_bar("solving", total_seconds, counts=False) as show:
            show(0, "starting")
            yield lambda seconds, value: show(seconds, f"{seconds:.0f} s, {describe(value)}")
    else:
        yield _lines(describe)


def _lines(describe: Callable[[float], str]) -> Progress:
    """The intervals double, so that a long search does not fill a log."""
    due = _FIRST_LINE_SECONDS

    def show(seconds: float, value: float) -> None:
        nonlocal due
        if seconds >= due:
            due = seconds + min(seconds, _MOST_SECONDS_BETWEEN_LINES)
            say(f"{seconds:.1f} s: {describe(value)}")

    return show
