"""Root-parallel search of a problem that runs in Python: for each decision, copies of this process.

A fork has the environment as it is, with all that pickling would lose or refuse.
"""

import math
import mmap
import os
import pickle
import selectors
import signal
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import perf_counter
from typing import IO, Any, NoReturn, cast

import cloudpickle
import numpy as np

from mctsplan.budget import is_counted
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.python_adapter import PythonAdapter
from mctsplan.search.data.core import NONE
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.merge import TreeResult, merge, result_of, share_sequence
from mctsplan.search.parallel.pool import Job, WorkerPool
from mctsplan.threads import ignoring_warnings, use_one_thread

CAN_FORK = hasattr(os, "fork")
_REPLY_SECONDS = 2e-3
"""What a copy leaves of the time for sending its result."""
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 20.0, 10
"""A copy is stuck if it is later than the parent by so many seconds and so many times the parent's search."""


class RootProcesses(WorkerPool):
    """A tree for each process, merged at the end."""

    def __init__(self, engine: Engine, workers: int) -> None:
        super().__init__(engine)
        self.trees = workers
        self._end = memoryview(mmap.mmap(-1, 8)).cast("d")
        """The deadline, in memory that the copies share."""

    def search(self, job: Job) -> tuple[dict[str, Any], str]:
        engine, (first, *others) = self.engine, self.jobs(job)
        self._end[0] = job.started + (job.budget.seconds or math.inf)  # type: ignore[call-overload]

        def lead() -> float:
            if job.deadline:
                self._end[0] = job.deadline()  # type: ignore[call-overload]
            return self._end[0]

        with ExitStack() as stack:
            seeds = [engine.search.model.rng.integers(2**53) for _ in others]
            pipes = [stack.enter_context(self._forked(*job)) for job in zip(others, seeds, strict=True)]
            results = [result_of(engine, engine.run(*first._replace(deadline=lead)))]
            if not is_counted(job.budget):
                self._end[0] = -math.inf  # type: ignore[call-overload]
            patience = _PATIENCE_SECONDS + _PATIENCE_FACTOR * (perf_counter() - job.started)
            try:
                results += [_receive(pipe, patience) for pipe in pipes]
            except RestartSearch:
                cast(PythonAdapter, engine.adapter).simulator.mark_stochastic()
                raise
        winner = merge(results, engine.search.settings, engine.search.model.action_count > 0)
        share_sequence(winner, engine)
        return winner.found, winner.reason

    @contextmanager
    def _forked(self, job: Job, seed: int) -> Iterator[IO[bytes]]:
        reading, writing = os.pipe()
        with ignoring_warnings(DeprecationWarning):  # NumPy's idle threads
            child = os.fork()
        if child == 0:
            os.close(reading)
            self._serve(job, seed, writing)
        try:
            os.close(writing)
            with open(reading, "rb") as pipe:
                yield pipe
        finally:
            with suppress(ProcessLookupError, ChildProcessError):  # the program has children reaped for it
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def _serve(self, job: Job, seed: int, pipe: int) -> NoReturn:
        """It leaves without any clean-up, which is the parent's to do."""
        try:
            try:
                answer = cloudpickle.dumps(self._search_in_copy(job, seed))
            except BaseException as error:
                answer = _packed(error)
            with open(pipe, "wb") as file:
                file.write(answer)
        finally:
            os._exit(0)

    def _search_in_copy(self, job: Job, seed: int) -> TreeResult:
        engine, parent = self.engine, os.getppid()
        use_one_thread()
        engine.adapter.reseed(seed)
        for extension in engine.extensions:
            extension.reseed()
        edges = engine.at_root()
        is_listed = (
            engine.search.model.action_count > 0 and engine.search.tree.root != NONE and len(edges) > 0
        )
        kept = edges["visits"][np.argsort(edges["action"])].astype(np.int64) if is_listed else 0

        def follow() -> float:
            return self._end[0] - _REPLY_SECONDS if os.getppid() == parent else -math.inf

        result = result_of(engine, engine.run(*job._replace(deadline=follow)))
        if np.size(kept) == len(result.found["visits"]):  # the parent counts those
            result.found["visits"] = np.maximum(result.found["visits"] - kept, 0)
        return result


def _packed(error: BaseException) -> bytes:
    """The user's own exception if it survives pickling, with the copy's traceback as a note."""
    trace = traceback.format_exc().rstrip()
    error.add_note(f"In a worker process:\n{trace}")
    with suppress(Exception):
        pickle.loads(packed := cloudpickle.dumps(error))
        return bytes(packed)
    return pickle.dumps(ProblemError(f"A worker process failed. Plan with workers=1 to debug it.\n{trace}"))


def _receive(pipe: IO[bytes], patience: float) -> TreeResult:
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        if not selector.select(patience):
            raise ProblemError(
                f"A worker process has not answered for {patience:.0f} s. A fork has no other threads, so "
                "code that waits for a thread or for its lock never returns there. Plan with workers=1."
            )
    try:
        answer = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise ProblemError(
            "A worker process died: it crashed or ran out of memory. Some native libraries do not survive "
            "a fork. Plan with workers=1."
        ) from None
    if isinstance(answer, BaseException):
        raise answer
    return answer
