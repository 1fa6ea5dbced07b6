"""Standard output holds a command's results. All else, even a user's `print`, goes to standard error."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

INTERRUPTED = 130


@contextmanager
def reserve_stdout() -> Iterator[None]:
    """Leave `sys.stdout` as the only way to standard output, for the rest of the process.

    Native code and child processes write to the descriptor, some of them as late as the exit.
    """
    results = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace")
    os.dup2(2, 1)
    try:
        with redirect_stdout(results):
            yield
    finally:
        with suppress(BrokenPipeError):  # the reader has had enough, as `head` does
            results.close()


@contextmanager
def results_stream() -> Iterator[TextIO]:
    """The stream for results; meanwhile `print` writes to standard error."""
    results = sys.stdout
    with redirect_stdout(sys.stderr):
        yield results


def say(message: str) -> None:
    print(message, file=sys.stderr)


def as_json(value: Any) -> str:
    """One line of strict JSON, with null for a number that is not finite."""
    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_table(rows: Sequence[Sequence[str]], align: Callable[[str, int], str] = str.ljust) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(align, row, widths)).rstrip() for row in rows)
