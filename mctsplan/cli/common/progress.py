"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


@contextmanager
def progress_bar(title: str, total: int, wanted: bool = True) -> Iterator[Callable[[int, str], None]]:
    """Yields a function that takes the count so far and a remark."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, remark: None
        return
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.fields[remark]}")
    console = Console(file=sys.stderr)
    with Progress(title, *columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=total, remark="")
        yield lambda done, remark: bar.update(task, completed=done, remark=remark)
