"""A solve on a Dask cluster, with a task for each search.

Each search sends its best sequence as it improves, so the caller can stop at any time and have an answer.
"""

import math
import pickle
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.budget import Budget, is_counted
from mctsplan.errors import WorkerError
from mctsplan.model.definition import is_compiled
from mctsplan.notices import notify
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.pool import Job, divided
from mctsplan.search.parallel.solving import Progress
from mctsplan.solver.searches import (
    BestSequence,
    Outcome,
    best_sequence_of,
    notify_of_one_core,
    prepare,
    reserved_seconds_per_action,
)
from mctsplan.workers import worker_main
from mctsplan.workers.cluster import Cluster
from mctsplan.workers.messages import Message, notify_or_raise

_REPORT_SECONDS = 0.25
_PROGRESS_SECONDS = 0.1
_GRACE_SECONDS = 0.25
"""How long to wait after the deadline for the searches' last reports."""


@dataclass
class RemoteSolve:
    """The work that is sent to each worker. Calling it with a search's number runs that search."""

    model: Any
    algorithm: Algorithm
    seed: int
    budget: Budget
    searches: int
    compile_seconds: float = 0.0
    """The time that this worker spent on compiling or loading code. The budget does not count it."""

    def __call__(self, number: int) -> Iterator["_Report"]:
        # With a budget of steps or simulations the result must equal a local solve's, so the search gets the
        # same share of memory as there.
        before, memory_shares = perf_counter(), self.searches if is_counted(self.budget) else 1
        _, (engine,) = prepare(
            self.model, self.algorithm, self.seed, range(number, number + 1), memory_shares
        )
        self.compile_seconds += perf_counter() - before
        started = perf_counter() - worker_main.seconds_since_start() + self.compile_seconds
        reporter = _Reporter(self, engine, started)
        reason = engine.run(*divided(Job(self.budget, started, 0, reporter.poll), self.searches)[number])
        yield reporter.next_report(reason)


class _Report(NamedTuple):
    """The progress of one search, sent to the caller a few times a second."""

    best: BestSequence
    """Its actions are omitted unless it has improved, or this is the last report."""
    improvements: list[tuple[float, float]]
    """The seconds and the value of each improvement since the last report."""
    compile_seconds: float
    reason: str | None
    """Why the search ended, once it has."""


class _Reporter:
    """Sends a search's reports from within its worker."""

    def __init__(self, job: RemoteSolve, engine: Engine, started: float) -> None:
        self._engine, self._started, self._compile_seconds = engine, started, job.compile_seconds
        self._end = started + (job.budget.seconds or math.inf)
        self._reserved = reserved_seconds_per_action(job.model)
        self._improvements: list[tuple[float, float]] = []
        self._best = self._next_report_at = -math.inf

    def poll(self) -> float:
        """Note the search's progress, and return its deadline."""
        sequences, now = self._engine.search.sequences, perf_counter()
        if sequences.valued and sequences.best.value > self._best:
            self._best = sequences.best.value
            self._improvements.append((now - self._started, self._best))
        if sequences.valued and now >= self._next_report_at:
            self._next_report_at = now + _REPORT_SECONDS
            worker_main.send_item(self.next_report(None))
        return self._end - self._reserved * sequences.best.length

    def next_report(self, reason: str | None) -> _Report:
        best, improvements, self._improvements = best_sequence_of(self._engine), self._improvements, []
        best = best if improvements or reason else best._replace(actions=())
        return _Report(best, improvements, self._compile_seconds, reason)


def solve_on(cluster: Cluster, job: RemoteSolve, progress: Progress | None) -> Outcome:
    """Run the searches on a cluster, and merge their results. Ctrl-C returns the best so far."""
    # A budget of steps or simulations must give the same result as locally, where Python gets one search.
    if is_counted(job.budget) and job.searches > 1 and not is_compiled(job.model):
        notify_of_one_core(job.model)
        job.searches = 1
    collector = _Collector(job, progress)
    try:
        with closing(cluster.run(job, range(job.searches))) as messages:
            reason = _follow(messages, collector)
    except KeyboardInterrupt:
        if not collector.best_sequences:
            raise
        reason = "interrupted"
    return collector.outcome(reason)


def _follow(messages: Iterator[Message], collector: "_Collector") -> str:
    """Pass messages to the collector until the solve ends, and return the reason that it ended."""
    while not collector.is_over():
        try:
            message = next(messages, None)
            if message and message.kind == "lost":
                raise WorkerError(message.content)
        except WorkerError as error:
            if not collector.best_sequences:
                raise
            notify(f"the search ends early, with the best so far. {error}")
            return "interrupted"
        if message is None:
            break
        notify_or_raise(message)
        collector.take(message)
    return collector.reason


class _Collector:
    """Merges the searches' reports. A search that restarts after its worker died keeps its earlier best."""

    def __init__(self, job: RemoteSolve, progress: Progress | None) -> None:
        self._job, self._progress = job, progress
        self.best_sequences: dict[int, BestSequence] = {}
        self._reasons: dict[int, str] = {}
        self._improvements: list[tuple[float, float]] = []
        self._first_worker_at = self._compile_seconds = self._next_report_at = 0.0

    @property
    def reason(self) -> str:
        if "optimal" in self._reasons.values():
            return "optimal"
        return self._reasons[0] if len(self._reasons) == self._job.searches else "seconds"

    @property
    def _started(self) -> float:
        return self._first_worker_at + self._compile_seconds

    def take(self, message: Message) -> None:
        now = perf_counter()
        if message.kind == "start":  # the wait for a first worker does not count
            self._first_worker_at = now
        elif message.kind == "item" and message.task not in self._reasons:
            self._add(message.task, pickle.loads(message.content))
        if self._progress and self.best_sequences and (now >= self._next_report_at or message.kind == "done"):
            self._next_report_at = now + _PROGRESS_SECONDS
            self._progress(now - self._started, max(best.value for best in self.best_sequences.values()))

    def is_over(self) -> bool:
        """Whether to stop before every task has ended."""
        reasons = self._reasons.values()
        if not self.best_sequences:
            return False
        # With a budget of steps or simulations, stopping early would make the result depend on timing.
        if "optimal" in reasons and not is_counted(self._job.budget):
            return True
        if "seconds" in reasons and len(reasons) == len(self.best_sequences) < self._job.searches:
            return True  # the other searches never got a worker
        return perf_counter() > self._started + (self._job.budget.seconds or math.inf) + _GRACE_SECONDS

    def outcome(self, reason: str) -> Outcome:
        history: list[tuple[float, float]] = []
        for seconds, value in sorted(self._improvements):
            if not history or value > history[-1][1]:
                history.append((seconds, value))
        best_sequences = [self.best_sequences[number] for number in sorted(self.best_sequences)]
        return Outcome(best_sequences, history, reason, self._started)

    def _add(self, number: int, report: _Report) -> None:
        new, old = report.best, self.best_sequences.get(number)
        if old and (new.value < old.value or not new.actions):
            new = new._replace(value=old.value, actions=old.actions)
        self.best_sequences[number] = new
        self._improvements += report.improvements
        self._compile_seconds = max(self._compile_seconds, report.compile_seconds)
        if report.reason:
            self._reasons[number] = report.reason
