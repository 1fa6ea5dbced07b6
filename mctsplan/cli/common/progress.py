"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_bar(
    title: str, total: float | None, wanted: bool = True, counts: bool = True
) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the amount done and a remark. `counts` shows that amount and the time."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, remark: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    numbers = (MofNCompleteColumn(), TimeElapsedColumn()) if counts else ()
    columns: Any = title, BarColumn(), *numbers, "{task.description}"
    with Progress(*columns, console=Console(file=sys.stderr), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, remark: bar.update(task, completed=done, description=remark)
