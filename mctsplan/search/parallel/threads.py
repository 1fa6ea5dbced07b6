"""Root-parallel search of a compiled model: a tree for each thread."""

import math
from collections.abc import Callable, Sequence
from threading import Thread
from typing import Any, TypeVar

from mctsplan.budget import is_counted
from mctsplan.interrupts import end_threads
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.native.random import Random
from mctsplan.search.data.search import Search
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.merge import merge, result_of, share_sequence
from mctsplan.search.parallel.pool import Job, WorkerPool
from mctsplan.search.setup import Setup

T = TypeVar("T")


class RootThreads(WorkerPool):
    """A tree for each thread, merged at the end."""

    def __init__(self, engine: Engine, workers: int, memory: int) -> None:
        """`memory` is for each tree."""
        super().__init__(engine)
        self.trees, self._memory = workers, memory
        self._helpers: list[Engine] = []

    def forget(self) -> None:
        """The helpers go too: after a second Ctrl-C their threads may still be at work."""
        super().forget()
        self._helpers = []

    def prepare(self, setup: Setup, played: Sequence[Any], seconds: float | None) -> None:
        super().prepare(setup, played, seconds)
        self._helpers = replicas_of(self.engine, self._helpers, self.trees - 1, self._memory)
        self._preparation = setup, played, seconds

    def search(self, job: Job) -> tuple[dict[str, Any], str]:
        engines, jobs = [self.engine, *self._helpers], self.jobs(job)
        for idle in engines[len(jobs) :]:
            idle.forget()

        def work(number: int, own: Job) -> Any:
            if number:
                engines[number].prepare(*self._preparation)
            return result_of(engines[number], engines[number].run(*own))

        results = run_in_threads(work, jobs, lambda result: result.reason == "optimal")
        winner = merge(results, self.engine.search.settings, self.engine.search.model.action_count > 0)
        for engine in engines[: len(jobs)]:
            share_sequence(winner, engine)
        return winner.found, winner.reason


def replicas_of(
    lead: Engine, helpers: list[Engine], count: int, memory: int, kind: Any = Engine
) -> list[Any]:
    """Engines at the lead's root, each with a copy of its adapter and with generators of its own."""
    adapter = lead.adapter
    assert isinstance(adapter, CompiledAdapter)
    while len(helpers) < count:
        search, draw = Search(), adapter.interface.rng.integers
        replica = adapter.replica(search.model)
        search.model.rng, search.model.env_rng = Random(draw(2**53)), Random(draw(2**53))
        helpers = [*helpers, kind(search, replica, memory)]
    for helper in helpers:
        helper.adapter.imitate(adapter)  # type: ignore[attr-defined]
    return helpers


def run_in_threads(
    work: Callable[[int, Job], T],
    jobs: list[Job],
    is_final: Callable[[T], bool],
    abandon: Callable[[], None] = lambda: None,
) -> list[T]:
    """Run the first job in this thread, and each other in a new one. A failure stops them all.

    They follow the first's deadline. A result that `is_final` stops them too, unless the budget is a count.
    """
    first, results, failures = jobs[0], dict[int, T](), list[BaseException]()
    end, stopped = first.started + (first.budget.seconds or math.inf), False

    def followed() -> float:
        return -math.inf if stopped else end

    def led() -> float:
        nonlocal end
        end = first.deadline() if first.deadline else end
        return followed()

    def serve(number: int) -> None:
        nonlocal stopped
        try:
            results[number] = work(number, jobs[number]._replace(deadline=followed if number else led))
            stopped = stopped or (not is_counted(first.budget) and (number == 0 or is_final(results[number])))
        except BaseException as error:
            failures.append(error)
            stopped = True
            abandon()

    # Daemons, or a model that is stuck would keep the process from ending.
    threads = [Thread(target=serve, args=(number,), daemon=True) for number in range(1, len(jobs))]
    try:
        for thread in threads:
            thread.start()
        serve(0)
        for thread in threads:
            thread.join()
    except KeyboardInterrupt:
        end_threads(threads)
        raise
    finally:
        stopped = True
        for thread in filter(Thread.is_alive, threads):
            thread.join()
    if failures:
        raise failures[0]
    return [results[number] for number in range(len(jobs))]
