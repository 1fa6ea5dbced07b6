"""The part of `cluster` that runs inside a Dask worker. Each of its threads passes tasks to a child process.

Two simulations in one process would share the global random generators. A child process can also be stopped
in the middle of a task, and its crashes and imports do not affect a Dask worker that others use too.
"""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from threading import Lock, Timer
from typing import Any

from distributed import Reschedule

from mctsplan.errors import MctsplanError
from mctsplan.workers.messages import FINAL_KINDS, Message
from mctsplan.workers.payload import Payload
from mctsplan.workers.worker import Worker

_IDLE_SECONDS = 60.0
"""A process takes a second or two to start, so it waits this long for more work."""
_LIBRARIES = ("gymnasium", "numba", "numpy")

_idle: dict[Worker, tuple[str, Timer]] = {}
"""The idle workers, each with the digest of the user's code that it has imported, and its expiry timer."""
_lock = Lock()


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that a result can depend on."""
    return {name: metadata.version(name) for name in _LIBRARIES}


def run_and_publish(
    dask_worker: Any, job: tuple[int, bytes], content: bytes, context: dict[str, Any]
) -> None:
    """Run a task, and publish its messages under the topic that the caller listens to."""
    payload, key = Payload(context["topic"], context["code"], content), dask_worker.get_current_task()

    def publish(message: Message) -> None:
        dask_worker.log_event(context["topic"], tuple(message))

    def is_wanted() -> bool:
        """Dask cannot stop a thread. It only marks the task, also when the caller has died."""
        task = dask_worker.state.tasks.get(key)
        return task is not None and task.state != "cancelled"

    for name, version in library_versions().items():
        if version != (callers := context["libraries"][name]):
            text = f"a Dask worker has {name} {version} and this machine {callers}, so results may differ."
            publish(Message("notice", text))
    began = context["began"] - dask_worker.scheduler_delay  # by this machine's clock
    try:
        with _borrow_worker(payload.code, f"A process of the Dask worker {dask_worker.address}") as worker:
            message = None
            for message in worker.run(payload, *job, began, is_wanted):
                publish(message)
    except MctsplanError as error:
        publish(Message("failure", pickle.dumps(error), job[0]))
        return
    if message is None or message.kind not in FINAL_KINDS:
        raise Reschedule  # it was cancelled; if it is wanted again, it must not count as finished


@contextmanager
def _borrow_worker(code: str, name: str) -> Iterator[Worker]:
    """Reuse an idle worker that has imported this version of the user's code, or else start one."""
    with _lock:
        worker = max(_idle, key=lambda worker: _idle[worker][0] == code, default=None) or Worker(
            name, threads=1
        )
        imported, timer = _idle.pop(worker, (code, None))
    if timer:
        timer.cancel()
    if imported != code:
        worker.close()
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    timer = Timer(_IDLE_SECONDS, _close_if_idle, [worker])
    timer.daemon = True
    with _lock:
        _idle[worker] = code, timer
    timer.start()


def _close_if_idle(worker: Worker) -> None:
    with _lock:
        was_idle = _idle.pop(worker, None)
    if was_idle:
        worker.close()
