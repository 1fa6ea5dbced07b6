"""Running tasks in processes on this machine."""

import os
import sys
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

from mctsplan.workers.messages import ENDINGS, LOOK_SECONDS, Message
from mctsplan.workers.parcel import Parcel, pack
from mctsplan.workers.pickling import pickled
from mctsplan.workers.slot import Slot


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_processes(work: object, tasks: Sequence[object], workers: int) -> Generator[Message, None, None]:
    workers = min(workers, len(tasks))
    pool, unfinished = _Pool(pack(work), tasks, max(available_cores() // workers, 1)), len(tasks)
    threads = [Thread(target=pool.fill_slot, daemon=True) for _ in range(workers)]
    try:
        for thread in threads:
            thread.start()
        while unfinished:
            message = pool.next_message()
            unfinished -= message.kind in ENDINGS
            yield message
    finally:
        pool.closed.set()
        if not sys.is_finalizing():  # by then the threads are frozen, and the processes end with this one
            for thread in filter(Thread.is_alive, threads):
                thread.join()


class _Pool:
    def __init__(self, parcel: Parcel, tasks: Sequence[object], threads: int) -> None:
        self._parcel, self._threads, self._began = parcel, threads, time.time()
        self._waiting = deque(enumerate(map(pickled, tasks)))
        self._inbox: SimpleQueue[Message | Exception] = SimpleQueue()
        self.closed = Event()

    def next_message(self) -> Message:
        while True:
            with suppress(Empty):  # on Windows, Ctrl-C does not end a wait
                message = self._inbox.get(timeout=LOOK_SECONDS)
                if isinstance(message, Exception):
                    raise message
                return message

    def fill_slot(self) -> None:
        try:
            with closing(Slot("A worker", self._threads)) as slot:
                while self._is_open() and (job := self._next_job()):
                    for message in slot.run(self._parcel, *job, self._began, self._is_open):
                        self._inbox.put(message)
        except Exception as error:
            self._inbox.put(error)

    def _next_job(self) -> tuple[int, bytes] | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _is_open(self) -> bool:
        return not self.closed.is_set()
