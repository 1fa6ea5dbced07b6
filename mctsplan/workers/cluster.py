"""Running tasks on a Dask cluster.

Messages come back as Dask's events, and not as the futures' results, so each arrives while its task runs.
"""

import re
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib import metadata
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from mctsplan.errors import SettingError, WorkerError
from mctsplan.notices import notify
from mctsplan.workers.messages import FINAL_KINDS, POLL_SECONDS, Message
from mctsplan.workers.payload import Payload, pack
from mctsplan.workers.pickling import dumps_or_explain

_CONNECT_SECONDS = 3.0
_QUIET_SECONDS = 2.0
"""After this long without a message, ask the scheduler whether it has workers."""
_LARGE_BYTES = 64 << 10
"""A larger payload is sent once to each worker. A smaller one goes with each task, which can run anywhere."""
_ADDRESS = re.compile(r"(?:(?:tcp|tls|ucx|wss?)://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})")


@contextmanager
def connected(scheduler: Any) -> Iterator["Cluster"]:
    """Connect to an address and close the connection afterwards, or use a client and leave it open."""
    if isinstance(scheduler, str):
        _require_address(scheduler)
    try:
        from distributed import Client
    except ImportError:
        raise SettingError(
            "A scheduler needs Dask, which is not installed. Run: pip install 'mctsplan[dask]'"
        ) from None
    if isinstance(scheduler, str):
        client = _connect(Client, scheduler)
        try:
            yield Cluster(client)
        finally:
            with suppress(OSError):
                client.close(timeout=_CONNECT_SECONDS)
    elif not isinstance(scheduler, Client):
        raise SettingError(
            f"scheduler={scheduler!r} is not valid. Give an address such as 'tcp://node1:8786', or a "
            "distributed.Client; for a cluster object, Client(cluster)."
        )
    elif scheduler.status != "running" or scheduler.asynchronous:
        state = "asynchronous" if scheduler.status == "running" else scheduler.status
        raise SettingError(f"The Dask client is {state}. Give a connected, blocking client, or an address.")
    else:
        yield Cluster(scheduler)


def _require_address(address: str) -> None:
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[1]) < 2**16:
        raise SettingError(
            f"{address!r} is not a scheduler's address. Give the host and the port that `dask scheduler` "
            "prints, such as tcp://node1:8786."
        )


def _connect(client_class: Any, address: str) -> Any:
    """Connect in a thread, because Dask's timeout does not cover a server that accepts and then is silent."""
    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(client_class(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    try:
        return outcome.result(1.3 * _CONNECT_SECONDS)
    except Exception as error:
        outcome.add_done_callback(lambda late: late.exception() or late.result().close())
        detail = "" if isinstance(error, OSError) else f" ({error})"
        raise SettingError(
            f"No Dask scheduler answers at {address}{detail}. Start one with `dask scheduler`, and give the "
            "address that it prints; or leave the scheduler out to run on this machine."
        ) from None


class Cluster:
    """Runs tasks on the workers of one Dask scheduler."""

    def __init__(self, client: Any) -> None:
        self.client, self._address = client, client.scheduler.address

    def count_threads(self) -> int:
        try:
            return sum(self.client.nthreads().values())
        except Exception as error:
            raise self._scheduler_gone() from error

    def run(self, work: object, tasks: Sequence[object]) -> Generator[Message, None, None]:
        """Yield "start" once a worker is free, then the tasks' messages, and "tick" while there are none.

        Closing the generator cancels the tasks.
        """
        payload, jobs = pack(work), list(enumerate(map(dumps_or_explain, tasks)))
        inbox: SimpleQueue[Any] = SimpleQueue()
        futures: dict[int, Any] = {}
        self.client.subscribe_topic(payload.name, inbox.put)
        try:
            began = self._await_worker(payload.name, inbox)
            yield Message("start")
            futures.update(enumerate(self._submit(payload, jobs, began)))
            for number, future in futures.items():
                future.add_done_callback(lambda _, number=number: inbox.put(number))
            yield from self._follow(futures, inbox)
        finally:
            for future in futures.values():
                future.release()
            with suppress(Exception):  # the scheduler is gone
                self.client.unsubscribe_topic(payload.name)

    def _await_worker(self, topic: str, inbox: SimpleQueue[Any]) -> float:
        """Wait for a free worker, and return the scheduler's time at that moment.

        The wait is for a trivial task, because a pending task makes an adaptive cluster grow.
        """
        probe = self.client.submit(_make_probe(), topic, key=f"mctsplan-probe-{topic}")
        try:
            events = self._events(inbox)
            while not (event := next(events)):
                if probe.status in ("error", "cancelled"):
                    raise WorkerError(self._failure_reason(probe))
            return float(event[0])
        finally:
            probe.release()

    def _submit(self, payload: Payload, jobs: list[tuple[int, bytes]], began: float) -> list[Any]:
        from mctsplan.workers.dask_worker import library_versions

        content: Any = payload.content
        if len(content) > _LARGE_BYTES:  # unlike scattered data, a task's result survives its worker
            content = self.client.submit(bytes, content, key=f"mctsplan-payload-{payload.name}")
        context = {"topic": payload.name, "code": payload.code, "began": began}
        context |= {"version": metadata.version("mctsplan"), "libraries": library_versions()}
        keys = [(f"mctsplan-{payload.name}", number) for number, _ in jobs]
        return list(self.client.map(_make_task(), jobs, key=keys, content=content, context=context))

    def _follow(self, futures: dict[int, Any], inbox: SimpleQueue[Any]) -> Iterator[Message]:
        events = self._events(inbox)
        while futures:
            event = next(events)
            if event is None:
                yield Message("tick")
                continue
            if not isinstance(event, int):
                message = Message(*event[1])
            elif event in futures and futures[event].status in ("error", "cancelled"):
                message = Message("lost", self._failure_reason(futures[event]), event)
            else:
                continue
            if message.kind == "wrong version":
                raise SettingError(message.content)
            if message.kind == "notice" or message.task in futures:
                if message.kind in FINAL_KINDS:
                    futures.pop(message.task).release()
                yield message

    def _events(self, inbox: SimpleQueue[Any]) -> Iterator[Any]:
        """Yield each event, and None after each `POLL_SECONDS` without one."""
        last_message = time.monotonic()
        while True:
            try:
                yield inbox.get(timeout=POLL_SECONDS)
                last_message = time.monotonic()
            except Empty:
                yield None
            if time.monotonic() - last_message > _QUIET_SECONDS:
                if not self.count_threads():
                    notify(
                        "the scheduler has no workers, so the work waits. Start some with: "
                        f"dask worker {self._address}"
                    )
                last_message = time.monotonic()

    def _failure_reason(self, future: Any) -> str:
        """Describe a task that Dask gave up on because its workers died. Raise for other failures."""
        from distributed import KilledWorker

        if future.status == "cancelled":
            raise self._scheduler_gone()
        error = future.exception()
        if not isinstance(error, KilledWorker):
            raise WorkerError(f"Dask could not run a task ({error!r}). See its workers' logs.") from error
        return f"{error.allowed_failures + 1} Dask workers died with the same task."

    def _scheduler_gone(self) -> WorkerError:
        return WorkerError(
            f"The Dask scheduler at {self._address} has gone, or has cancelled the work. See its log, "
            "and run again."
        )


def _make_probe() -> Callable[..., None]:
    """A nested function is pickled by value, so a scheduler or a worker without mctsplan can load it."""

    def probe(topic: str) -> None:
        from distributed import get_worker

        get_worker().log_event(topic, ("probe",))

    return probe


def _make_task() -> Callable[..., None]:
    """The function is nested for the same reason as in `_make_probe`."""

    def run_task(job: tuple[int, bytes], content: bytes, context: dict[str, Any]) -> None:
        from distributed import get_worker

        worker, wanted = get_worker(), context["version"]
        try:
            version = metadata.version("mctsplan")
            found = f"has mctsplan {version}"
            if version == wanted:
                from mctsplan.workers.dask_worker import run_and_publish

                return run_and_publish(worker, job, content, context)
        except ImportError as error:
            found = f"cannot import mctsplan ({error})"
        text = (
            f"The Dask worker {worker.address} {found}, and this machine has {wanted}. "
            f"Install the same version there, and restart it: pip install 'mctsplan[dask]=={wanted}'"
        )
        return worker.log_event(context["topic"], ("wrong version", text))

    return run_task
