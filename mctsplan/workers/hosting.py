"""Our tasks within a Dask worker, each of whose threads hands its task to a process of its own.

Two simulations in one process would swap each other's global random generators. A process can also be
stopped in mid-task, and neither its crash nor its imports touch a worker that serves others too.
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
from mctsplan.workers.messages import ENDINGS, Message
from mctsplan.workers.parcel import Parcel
from mctsplan.workers.slot import Slot

_IDLE_SECONDS = 60.0
"""A process takes a second or two to start, so it waits this long for more work."""
_LIBRARIES = ("gymnasium", "numba", "numpy")

_idle: dict[Slot, tuple[str, Timer]] = {}
"""With the digest of the user's code that each has served."""
_lock = Lock()


@cache
def library_versions() -> dict[str, str]:
    """Of the libraries that a result can depend on."""
    return {name: metadata.version(name) for name in _LIBRARIES}


def host(worker: Any, job: tuple[int, bytes], content: bytes, terms: dict[str, Any]) -> None:
    """Run a task, and publish its messages under the topic that the caller listens to."""
    parcel, key = Parcel(terms["topic"], terms["code"], content), worker.get_current_task()

    def publish(message: Message) -> None:
        worker.log_event(terms["topic"], tuple(message))

    def is_wanted() -> bool:
        """Dask cannot stop a thread. It only marks the task, also when the caller has died."""
        task = worker.state.tasks.get(key)
        return task is not None and task.state != "cancelled"

    for name, version in library_versions().items():
        if version != (theirs := terms["libraries"][name]):
            text = f"a Dask worker has {name} {version} and this machine {theirs}, so results may differ."
            publish(Message("notice", text))
    began = terms["began"] - worker.scheduler_delay  # by this machine's clock
    try:
        with _slot_for(parcel.code, f"A process of the Dask worker {worker.address}") as slot:
            message = None
            for message in slot.run(parcel, *job, began, is_wanted):
                publish(message)
    except MctsplanError as error:
        publish(Message("failure", pickle.dumps(error), job[0]))
        return
    if message is None or message.kind not in ENDINGS:
        raise Reschedule  # should the task be wanted after all, it must not pass for finished


@contextmanager
def _slot_for(code: str, name: str) -> Iterator[Slot]:
    with _lock:
        slot = max(_idle, key=lambda slot: _idle[slot][0] == code, default=None) or Slot(name, threads=1)
        served, timer = _idle.pop(slot, (code, None))
    if timer:
        timer.cancel()
    if served != code:
        slot.close()
    try:
        yield slot
    except BaseException:
        slot.close()
        raise
    timer = Timer(_IDLE_SECONDS, _retire, [slot])
    timer.daemon = True
    with _lock:
        _idle[slot] = code, timer
    timer.start()


def _retire(slot: Slot) -> None:
    with _lock:
        was_idle = _idle.pop(slot, None)
    if was_idle:
        slot.close()
