"""The life of a worker's process: it takes orders on standard input, and answers on standard output."""

import ctypes
import logging
import os
import pickle
import signal
import sys
import time
import traceback
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

from mctsplan.errors import MctsplanError, ProblemError, WorkerError
from mctsplan.notices import notify
from mctsplan.workers import messages
from mctsplan.workers.parcel import unpack
from mctsplan.workers.pickling import pickled

_PR_SET_PDEATHSIG = 1

_answers: IO[bytes]
_answering = Lock()
_began = 0.0


def report(item: object) -> None:
    """Send an item from within a task, as if the work had yielded it."""
    _send("item", pickled(item))


def seconds_since_start() -> float:
    """How long ago the run that this task belongs to was given its first worker."""
    return time.time() - _began


def serve(name: str) -> None:
    """`name` is what errors call this worker."""
    global _answers, _began
    _follow_parent()
    pipe, _answers = _take_pipes()
    _answers.write(messages.GREETING)
    _answers.flush()
    logger = logging.getLogger("mctsplan")
    logger.handlers, logger.propagate = [_Relay()], False
    orders: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(pipe, orders), daemon=True).start()
    while True:
        parcel, task, _began = orders.get()
        try:
            if parcel:
                notify.cache_clear()  # a new caller has heard nothing yet
                work = unpack(parcel)
                _send("ready")
            for item in work(pickle.loads(task)):
                report(item)
            _send("done")
        except Exception as error:
            _send("failure", pickle.dumps(_portable(error, name)))


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and its death is this process's too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # `_listen` needs the GIL, which native code may never give back
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Keep them from the user's code, whose prints go to standard error."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _listen(pipe: IO[bytes], orders: SimpleQueue[Any]) -> None:
    while order := messages.read(pipe):
        orders.put(order)
    os._exit(0)


def _send(kind: str, content: object = None) -> None:
    with _answering:
        try:
            messages.write(_answers, kind, content)
        except OSError:  # the parent is gone
            os._exit(0)


def _portable(error: Exception, name: str) -> MctsplanError:
    """A user's exception may not pickle, and its traceback never does."""
    missing = error if isinstance(error, ModuleNotFoundError) else error.__cause__
    if isinstance(missing, ModuleNotFoundError) and missing.name:
        remedy = "Install its package there." if missing is error else str(error)
        return ProblemError(f"{name} cannot import the module {missing.name!r}. {remedy}")
    if isinstance(error, MctsplanError) and type(error).__module__ == MctsplanError.__module__:
        return error
    return WorkerError(f"{name} met an exception.\n{traceback.format_exc().rstrip()}")


class _Relay(logging.Handler):
    """Sends notices to the caller, which says each once."""

    def emit(self, record: logging.LogRecord) -> None:
        _send("notice", record.getMessage().removeprefix("mctsplan: "))
