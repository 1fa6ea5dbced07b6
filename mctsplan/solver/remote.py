"""A solve on a Dask cluster, with a task for each search.

A search reports as it goes, so the caller holds the best answer at every moment and can stop at any.
"""

import math
import pickle
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

from mctsplan.algorithms.options import Algorithm
from mctsplan.budget import Budget, is_counted
from mctsplan.errors import WorkerError
from mctsplan.model.definition import is_compiled
from mctsplan.notices import notify
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.crew import Order, divided
from mctsplan.search.single.team import Progress
from mctsplan.solver.searches import (
    Outcome,
    Standing,
    notify_of_one_core,
    prepare,
    spare_seconds,
    standing_of,
)
from mctsplan.workers import serving
from mctsplan.workers.cluster import Cluster
from mctsplan.workers.messages import Message, heed

_REPORT_SECONDS = 0.25
_PROGRESS_SECONDS = 0.1
_GRACE_SECONDS = 0.25
"""How long after the limit a search's last report is waited for."""


@dataclass
class Commission:
    """What a worker is sent. Called with a search's number, it runs that search."""

    model: Any
    algorithm: Algorithm
    seed: int
    budget: Budget
    searches: int
    compiling: float = 0.0
    """The seconds that this worker has compiled or loaded code for, which do not count."""

    def __call__(self, number: int) -> Iterator["_Report"]:
        # A counted search must fill its memory exactly when it would on a thread.
        before, sharing = perf_counter(), self.searches if is_counted(self.budget) else 1
        _, (engine,) = prepare(self.model, self.algorithm, self.seed, range(number, number + 1), sharing)
        self.compiling += perf_counter() - before
        started = perf_counter() - serving.seconds_since_start() + self.compiling
        reporter = _Reporter(self, engine, started)
        reason = engine.run(*divided(Order(self.budget, started, 0, reporter.look), self.searches)[number])
        yield reporter.next_report(reason)


class _Report(NamedTuple):
    standing: Standing
    """Without its actions, unless it has improved or is the last."""
    marks: list[tuple[float, float]]
    """The improvements since the last report."""
    compiling: float
    reason: str | None
    """Why the search ended, once it has."""


class _Reporter:
    def __init__(self, commission: Commission, engine: Engine, started: float) -> None:
        self._engine, self._started, self._compiling = engine, started, commission.compiling
        self._end, self._spare = (
            started + (commission.budget.seconds or math.inf),
            spare_seconds(commission.model),
        )
        self._marks: list[tuple[float, float]] = []
        self._best = self._due = -math.inf

    def look(self) -> float:
        """Note the search's progress, and return its deadline."""
        climb, now = self._engine.search.climb, perf_counter()
        if climb.valued and climb.best.value > self._best:
            self._best = climb.best.value
            self._marks.append((now - self._started, self._best))
        if climb.valued and now >= self._due:
            self._due = now + _REPORT_SECONDS
            serving.report(self.next_report(None))
        return self._end - self._spare * climb.best.length

    def next_report(self, reason: str | None) -> _Report:
        standing, marks, self._marks = standing_of(self._engine), self._marks, []
        standing = standing if marks or reason else standing._replace(actions=())
        return _Report(standing, marks, self._compiling, reason)


def solve_on(cluster: Cluster, commission: Commission, progress: Progress | None) -> Outcome:
    is_shared = is_counted(commission.budget) and commission.searches > 1
    if is_shared and not is_compiled(commission.model):  # as without a cluster
        notify_of_one_core(commission.model)
        commission.searches = 1
    tally = _Tally(commission, progress)
    try:
        with closing(cluster.run(commission, range(commission.searches))) as messages:
            reason = _follow(messages, tally)
    except KeyboardInterrupt:
        if not tally.standings:
            raise
        reason = "interrupted"
    return tally.outcome(reason)


def _follow(messages: Iterator[Message], tally: "_Tally") -> str:
    """Take messages until the solve is over, and return why it is."""
    while not tally.is_over():
        try:
            message = next(messages, None)
            if message and message.kind == "lost":
                raise WorkerError(message.content)
        except WorkerError as error:
            if not tally.standings:
                raise
            notify(f"the search ends early, with the best so far. {error}")
            return "interrupted"
        if message is None:
            break
        heed(message)
        tally.take(message)
    return tally.reason


class _Tally:
    """The searches' reports. One that starts again, after its worker's death, keeps its best."""

    def __init__(self, commission: Commission, progress: Progress | None) -> None:
        self._commission, self._progress = commission, progress
        self.standings: dict[int, Standing] = {}
        self._reasons: dict[int, str] = {}
        self._marks: list[tuple[float, float]] = []
        self._origin = self._compiling = self._due = 0.0

    @property
    def reason(self) -> str:
        if "optimal" in self._reasons.values():
            return "optimal"
        return self._reasons[0] if len(self._reasons) == self._commission.searches else "seconds"

    @property
    def _started(self) -> float:
        return self._origin + self._compiling

    def take(self, message: Message) -> None:
        now = perf_counter()
        if message.kind == "start":  # the wait for a first worker does not count
            self._origin = now
        elif message.kind == "item" and message.task not in self._reasons:
            self._add(message.task, pickle.loads(message.content))
        if self._progress and self.standings and (now >= self._due or message.kind == "done"):
            self._due = now + _PROGRESS_SECONDS
            self._progress(now - self._started, max(standing.value for standing in self.standings.values()))

    def is_over(self) -> bool:
        """Whether to stop before every task has ended."""
        reasons = self._reasons.values()
        if not self.standings:
            return False
        # Under a count, stopping would be a race.
        if "optimal" in reasons and not is_counted(self._commission.budget):
            return True
        if "seconds" in reasons and len(reasons) == len(self.standings) < self._commission.searches:
            return True  # the others never had a slot
        return perf_counter() > self._started + (self._commission.budget.seconds or math.inf) + _GRACE_SECONDS

    def outcome(self, reason: str) -> Outcome:
        history: list[tuple[float, float]] = []
        for seconds, value in sorted(self._marks):
            if not history or value > history[-1][1]:
                history.append((seconds, value))
        standings = [self.standings[number] for number in sorted(self.standings)]
        return Outcome(standings, history, reason, self._started)

    def _add(self, number: int, report: _Report) -> None:
        new, old = report.standing, self.standings.get(number)
        if old and (new.value < old.value or not new.actions):
            new = new._replace(value=old.value, actions=old.actions)
        self.standings[number] = new
        self._marks += report.marks
        self._compiling = max(self._compiling, report.compiling)
        if report.reason:
            self._reasons[number] = report.reason
