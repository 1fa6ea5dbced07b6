"""Running tasks in this process, in worker processes or on a cluster, with the same results in each case."""

import pickle
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from itertools import pairwise
from typing import Any, TypeVar

from mctsplan.errors import WorkerError
from mctsplan.workers.cluster import connected
from mctsplan.workers.messages import Message, notify_or_raise
from mctsplan.workers.pool import run_in_processes

Task = TypeVar("Task")
Item = TypeVar("Item")

_MOST_BLOCKS = 64
"""Making a planner costs more than playing a short episode, so consecutive jobs share one."""


def blocks_of(count: int) -> list[range]:
    """Split `range(count)` into consecutive ranges. The split does not depend on the number of workers."""
    parts = min(count, _MOST_BLOCKS)
    ends = [count * part // parts for part in range(1, parts + 1)]
    return [range(*pair) for pair in pairwise([0, *ends])]


def run_tasks(
    work: Callable[[Task], Iterable[Item]],
    tasks: Iterable[Task],
    workers: int,
    warm_up: Callable[[], object],
    scheduler: Any = None,
    lost: Callable[[Task, str], Iterable[Item] | None] | None = None,
) -> Generator[Item, None, None]:
    """Yield what `work` yields for each task, as it comes. Closing this stops the work.

    A task whose process dies starts again, and the items that it had already sent are skipped.

    Args:
        workers: Processes on this machine; 1 means this one. A scheduler uses its own workers instead.
        warm_up: Runs here before any worker starts. It fills the compile cache, reports bad input early,
            and imports the user's modules that must be sent.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`.
        lost: Called with a task that killed its process twice, and the reason, in place of an error.
            Any items that it returns are yielded.
    """
    tasks = list(tasks)
    if not tasks or (scheduler is None and (workers == 1 or (len(tasks) == 1 and not lost))):
        for task in tasks:
            yield from work(task)
        return
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(connected(scheduler))
        warm_up()
        messages = cluster.run(work, tasks) if cluster else run_in_processes(work, tasks, workers)
        yield from _items(stack.enter_context(closing(messages)), tasks, lost)


def _items(
    messages: Iterable[Message], tasks: list[Any], lost: Callable[[Any, str], Iterable[Any] | None] | None
) -> Iterable[Any]:
    counts = [0] * len(tasks)
    for message in messages:
        notify_or_raise(message)
        if message.kind == "item" and message.sequence == counts[message.task]:
            counts[message.task] += 1
            yield pickle.loads(message.content)
        elif message.kind == "lost":
            if not lost:
                raise WorkerError(f"{message.content} Run again in one process, with --workers 1.")
            yield from lost(tasks[message.task], message.content) or ()
