"""Running tasks in processes on this machine."""

import os
import sys
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

from mctsplan.workers.messages import FINAL_KINDS, POLL_SECONDS, Message
from mctsplan.workers.payload import Payload, pack
from mctsplan.workers.pickling import dumps_or_explain
from mctsplan.workers.worker import Worker


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_processes(work: object, tasks: Sequence[object], workers: int) -> Generator[Message, None, None]:
    """Yield the tasks' messages as they come. Closing the generator stops the workers."""
    workers = min(workers, len(tasks))
    pool, unfinished = _Pool(pack(work), tasks, max(available_cores() // workers, 1)), len(tasks)
    threads = [Thread(target=pool.run_worker, daemon=True) for _ in range(workers)]
    try:
        for thread in threads:
            thread.start()
        while unfinished:
            message = pool.next_message()
            unfinished -= message.kind in FINAL_KINDS
            yield message
    finally:
        pool.closed.set()
        if not sys.is_finalizing():  # by then the threads are frozen, and the processes end with this one
            for thread in filter(Thread.is_alive, threads):
                thread.join()


class _Pool:
    """A queue of tasks, from which several threads each feed one worker."""

    def __init__(self, payload: Payload, tasks: Sequence[object], threads: int) -> None:
        self._payload_id, self._threads, self._began = payload, threads, time.time()
        self._waiting = deque(enumerate(map(dumps_or_explain, tasks)))
        self._messages: SimpleQueue[Message | Exception] = SimpleQueue()
        self.closed = Event()

    def next_message(self) -> Message:
        while True:
            with suppress(Empty):  # on Windows, Ctrl-C does not end a wait
                message = self._messages.get(timeout=POLL_SECONDS)
                if isinstance(message, Exception):
                    raise message
                return message

    def run_worker(self) -> None:
        try:
            with closing(Worker("A worker", self._threads)) as worker:
                while self._is_open() and (job := self._next_job()):
                    for message in worker.run(self._payload_id, *job, self._began, self._is_open):
                        self._messages.put(message)
        except Exception as error:
            self._messages.put(error)

    def _next_job(self) -> tuple[int, bytes] | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _is_open(self) -> bool:
        return not self.closed.is_set()
