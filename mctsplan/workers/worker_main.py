"""The main loop of a worker process. It reads tasks from standard input, and replies on standard output."""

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
from mctsplan.workers.payload import unpack
from mctsplan.workers.pickling import dumps_or_explain

_PR_SET_PDEATHSIG = 1

_replies: IO[bytes]
_reply_lock = Lock()
_began = 0.0


def send_item(item: object) -> None:
    """Send an item from within a task, as if the work had yielded it."""
    _send("item", dumps_or_explain(item))


def seconds_since_start() -> float:
    """How long ago the run that this task belongs to was given its first worker."""
    return time.time() - _began


def serve(name: str) -> None:
    """Run tasks until the parent closes the pipe. `name` appears in error messages."""
    global _replies, _began
    _die_with_parent()
    pipe, _replies = _take_pipes()
    _replies.write(messages.HANDSHAKE)
    _replies.flush()
    logger = logging.getLogger("mctsplan")
    logger.handlers, logger.propagate = [_NoticeForwarder()], False
    tasks: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(pipe, tasks), daemon=True).start()
    while True:
        payload, task, _began = tasks.get()
        try:
            if payload:
                notify.cache_clear()  # a new caller has not seen the earlier notices
                work = unpack(payload)
                _send("ready")
            for item in work(pickle.loads(task)):
                send_item(item)
            _send("done")
        except Exception as error:
            _send("failure", pickle.dumps(_picklable_error(error, name)))


def _die_with_parent() -> None:
    """Leave Ctrl-C to the parent, and end this process when the parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # `_listen` needs the GIL, which native code may never give back
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Reserve standard input and output for messages. The user's `print` goes to standard error."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _listen(pipe: IO[bytes], tasks: SimpleQueue[Any]) -> None:
    while task := messages.read(pipe):
        tasks.put(task)
    os._exit(0)


def _send(kind: str, content: object = None) -> None:
    with _reply_lock:
        try:
            messages.write(_replies, kind, content)
        except OSError:  # the parent is gone
            os._exit(0)


def _picklable_error(error: Exception, name: str) -> MctsplanError:
    """Convert an exception for the parent. A user's may not pickle, and a traceback never does."""
    missing = error if isinstance(error, ModuleNotFoundError) else error.__cause__
    if isinstance(missing, ModuleNotFoundError) and missing.name:
        remedy = "Install its package there." if missing is error else str(error)
        return ProblemError(f"{name} cannot import the module {missing.name!r}. {remedy}")
    if isinstance(error, MctsplanError) and type(error).__module__ == MctsplanError.__module__:
        return error
    return WorkerError(f"{name} met an exception.\n{traceback.format_exc().rstrip()}")


class _NoticeForwarder(logging.Handler):
    """Sends notices to the parent, which shows each once."""

    def emit(self, record: logging.LogRecord) -> None:
        _send("notice", record.getMessage().removeprefix("mctsplan: "))
