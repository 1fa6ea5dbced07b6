"""A place for one task at a time, in a process of its own.

The process is a plain interpreter. A fork would inherit threads' locks and GL contexts, and multiprocessing's
spawn runs the user's script again, and is refused within Dask's workers.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from mctsplan.errors import WorkerError
from mctsplan.workers import messages
from mctsplan.workers.messages import Message
from mctsplan.workers.parcel import Parcel

_ATTEMPTS = 2
_PROGRAM = (
    "import sys; _, name, *sys.path[:] = sys.argv; del sys.argv[1:]; "
    "from mctsplan.workers.serving import serve; serve(name)"
)
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",  # PyTorch reads it too
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class Slot:
    def __init__(self, name: str, threads: int) -> None:
        """`name` is what errors call the worker, and `threads` is for its numeric libraries."""
        self._name, self._threads = name, threads
        self._child: _Child | None = None

    def run(
        self, parcel: Parcel, number: int, task: bytes, began: float, is_wanted: Callable[[], bool]
    ) -> Iterator[Message]:
        """The task's messages, up to one of `ENDINGS` or until it is no longer wanted."""
        for _ in range(_ATTEMPTS):
            if not (self._child and self._child.is_alive):
                self.close()
                self._child = _Child(self._name, self._threads)
            child, place = self._child, 0
            child.order(parcel, task, began)
            for kind, content in child.answers(is_wanted):
                yield Message(kind, content, number, place)
                place += kind == "item"
                if kind in messages.ENDINGS:
                    return
            code = child.stop()
            if not is_wanted():
                return
        death = f"{self._name} died with exit code {code}"
        if child.is_ready:
            reason = f"{death}, twice in the same task. It crashed or ran out of memory."
            yield Message("lost", reason, number)
        else:  # no task is to blame, and every other would end the same way
            error = WorkerError(f"{death} before it could begin. Its standard error may say why.")
            yield Message("failure", pickle.dumps(error), number)

    def close(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None


class _Child:
    def __init__(self, name: str, threads: int) -> None:
        self.is_ready, self._parcel = False, ""
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._attend, args=(name, threads), daemon=True).start()
        started = self._inbox.get()
        if isinstance(started, Exception):
            raise WorkerError(f"{name} cannot be started ({started}). Use fewer workers.")
        self._process = started

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def order(self, parcel: Parcel, task: bytes, began: float) -> None:
        content = None if parcel.name == self._parcel else parcel.content
        self._parcel = parcel.name
        with suppress(OSError):  # `answers` finds that it has died
            messages.write(self._process.stdin, content, task, began)

    def answers(self, is_wanted: Callable[[], bool]) -> Iterator[tuple[str, Any]]:
        while is_wanted():
            was_alive = self.is_alive
            try:
                answer = self._inbox.get(timeout=messages.LOOK_SECONDS)
            except Empty:
                if was_alive:
                    continue
                return  # a process that it forked holds the pipe open
            if answer is None:
                return
            if answer[0] == "ready":
                self.is_ready = True
                continue
            if answer[0] == "failure":  # perhaps in unpacking
                self._parcel = ""
            yield answer

    def stop(self) -> int:
        self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        return int(self._process.wait())

    def _attend(self, name: str, threads: int) -> None:
        """Start the process and read from it. On Linux it dies with the thread that started it."""
        try:
            process: Any = _start(name, threads)
        except Exception as error:
            self._inbox.put(error)
            return
        self._inbox.put(process)
        with process.stdout as pipe:
            if any(line.endswith(messages.GREETING) for line in pipe):
                while answer := messages.read(pipe):
                    self._inbox.put(answer)
        process.wait()  # for its own exit code
        self._inbox.put(None)


def _start(name: str, threads: int) -> subprocess.Popen[bytes]:
    if hasattr(signal, "pthread_sigmask"):  # inherited, so that Ctrl-C spares even a child that is starting
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    # The others would overrule a user's OMP_NUM_THREADS.
    limits = {} if "OMP_NUM_THREADS" in os.environ else dict.fromkeys(_THREAD_VARIABLES, str(threads))
    return subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, name, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=limits | os.environ,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
