"""Keeping standard output for a command's results.

All else, even a user's `print`, goes to standard error.
"""

import io
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

from mctsplan.errors import MctsplanError

INTERRUPTED = 130


class _Results(io.TextIOWrapper):
    """The results' stream. It explains a full disk here, where the error cannot be one of the user's code."""

    def write(self, text: str) -> int:
        with _explain_os_errors():
            return super().write(text)

    def flush(self) -> None:
        with _explain_os_errors():
            super().flush()


@contextmanager
def _explain_os_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MctsplanError(
            f"standard output cannot be written ({error.strerror}). Make room, or send it elsewhere."
        ) from None


@contextmanager
def reserve_stdout() -> Iterator[None]:
    """Redirect file descriptor 1 to standard error for good, and keep the real one as `sys.stdout`.

    Native code and child processes write to the descriptor, some of them as late as the exit.
    """
    results = _Results(os.fdopen(os.dup(1), "wb"), sys.stdout.encoding, "replace", line_buffering=True)
    os.dup2(2, 1)
    try:
        with redirect_stdout(results):
            yield
    finally:
        # Each line was flushed, so any failure has been reported, or the reader has closed the pipe.
        with suppress(OSError, MctsplanError):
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
