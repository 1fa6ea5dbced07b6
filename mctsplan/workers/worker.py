"""A worker: a child process that runs one task at a time, and is started again if it dies.

The process is a new, plain interpreter. A fork would inherit the locks of threads and GL contexts.
multiprocessing's spawn would run the user's script again, and is not allowed inside a Dask worker.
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
from mctsplan.workers.payload import Payload

_ATTEMPTS = 2
_PROGRAM = (
    "import sys; _, name, *sys.path[:] = sys.argv; del sys.argv[1:]; "
    "from mctsplan.workers.worker_main import serve; serve(name)"
)
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",  # PyTorch reads it too
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class Worker:
    """Runs tasks in a child process. A task whose process dies gets one more attempt in a new process."""

    def __init__(self, name: str, threads: int) -> None:
        """`name` appears in error messages. `threads` limits the process's numeric libraries."""
        self._name, self._threads = name, threads
        self._process: _Process | None = None

    def run(
        self, payload: Payload, number: int, task: bytes, began: float, is_wanted: Callable[[], bool]
    ) -> Iterator[Message]:
        """Yield the task's messages, until one of `FINAL_KINDS` comes or `is_wanted()` is false."""
        for _ in range(_ATTEMPTS):
            if not (self._process and self._process.is_alive):
                self.close()
                self._process = _Process(self._name, self._threads)
            process, sequence = self._process, 0
            process.send_task(payload, task, began)
            for kind, content in process.replies(is_wanted):
                yield Message(kind, content, number, sequence)
                sequence += kind == "item"
                if kind in messages.FINAL_KINDS:
                    return
            code = process.stop()
            if not is_wanted():
                return
        death = f"{self._name} died with exit code {code}"
        if process.is_ready:
            reason = f"{death}, twice in the same task. It crashed or ran out of memory."
            yield Message("lost", reason, number)
        else:  # the process failed to start, so every other task would fail too
            error = WorkerError(f"{death} before it could begin. Its standard error may say why.")
            yield Message("failure", pickle.dumps(error), number)

    def close(self) -> None:
        if self._process:
            self._process.stop()
            self._process = None


class _Process:
    """One child process, and a thread that moves its replies into a queue."""

    def __init__(self, name: str, threads: int) -> None:
        self.is_ready, self._payload_id = False, ""
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._start_and_read, args=(name, threads), daemon=True).start()
        started = self._inbox.get()
        if isinstance(started, Exception):
            raise WorkerError(f"{name} cannot be started ({started}). Use fewer workers.")
        self._popen = started

    @property
    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def send_task(self, payload: Payload, task: bytes, began: float) -> None:
        content = None if payload.name == self._payload_id else payload.content
        self._payload_id = payload.name
        with suppress(OSError):  # `replies` finds that it has died
            messages.write(self._popen.stdin, content, task, began)

    def replies(self, is_wanted: Callable[[], bool]) -> Iterator[tuple[str, Any]]:
        while is_wanted():
            was_alive = self.is_alive
            try:
                reply = self._inbox.get(timeout=messages.POLL_SECONDS)
            except Empty:
                if was_alive:
                    continue
                return  # a process that it forked holds the pipe open
            if reply is None:
                return
            if reply[0] == "ready":
                self.is_ready = True
                continue
            if reply[0] == "failure":  # unpacking may have failed, so send the payload again
                self._payload_id = ""
            yield reply

    def stop(self) -> int:
        self._popen.kill()
        with suppress(OSError):
            self._popen.stdin.close()
        return int(self._popen.wait())

    def _start_and_read(self, name: str, threads: int) -> None:
        """Both happen in one thread, because on Linux the process dies with the thread that started it."""
        try:
            process: Any = _start(name, threads)
        except Exception as error:
            self._inbox.put(error)
            return
        self._inbox.put(process)
        with process.stdout as pipe:
            if any(line.endswith(messages.HANDSHAKE) for line in pipe):
                while reply := messages.read(pipe):
                    self._inbox.put(reply)
        process.wait()  # for its own exit code
        self._inbox.put(None)


def _start(name: str, threads: int) -> subprocess.Popen[bytes]:
    # The child inherits the mask, so it ignores Ctrl-C from its first moment.
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    # If the user has set OMP_NUM_THREADS, the more specific variables would override it.
    limits = {} if "OMP_NUM_THREADS" in os.environ else dict.fromkeys(_THREAD_VARIABLES, str(threads))
    return subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, name, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=limits | os.environ,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
