"""Running tasks in processes on this machine."""

import os
import sys
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Event, Thread

from mctsplan.workers.messages import FINAL_KINDS, POLL_SECONDS, Message
from mctsplan.workers.payload import pack
from mctsplan.workers.pickling import dumps_or_explain
from mctsplan.workers.worker import Worker


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_processes(work: object, tasks: Sequence[object], workers: int) -> Generator[Message, None, None]:
    """Yield the tasks' messages as they come. Closing the generator stops the workers."""
    workers, unfinished = min(workers, len(tasks)), len(tasks)
    payload, began, closed = pack(work), time.time(), Event()
    jobs: SimpleQueue[tuple[int, bytes] | None] = SimpleQueue()
    for job in [*enumerate(map(dumps_or_explain, tasks)), *[None] * workers]:  # None tells a thread to end
        jobs.put(job)
    inbox: SimpleQueue[Message | Exception] = SimpleQueue()

    def feed_one_worker() -> None:
        try:
            with closing(Worker("A worker", max(available_cores() // workers, 1))) as worker:
                while not closed.is_set() and (job := jobs.get()):
                    for message in worker.run(payload, *job, began, lambda: not closed.is_set()):
                        inbox.put(message)
        except Exception as error:
            inbox.put(error)

    threads = [Thread(target=feed_one_worker, daemon=True) for _ in range(workers)]
    try:
        for thread in threads:
            thread.start()
        while unfinished:
            try:
                message = inbox.get(timeout=POLL_SECONDS)  # on Windows, Ctrl-C does not end a wait
            except Empty:
                continue
            if isinstance(message, Exception):
                raise message
            unfinished -= message.kind in FINAL_KINDS
            yield message
    finally:
        closed.set()
        if not sys.is_finalizing():  # by then the threads are frozen, and the processes end with this one
            for thread in filter(Thread.is_alive, threads):
                thread.join()
