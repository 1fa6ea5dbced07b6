"""Independent searches of one problem, a thread each, under one budget."""

import math
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from functools import partial
from threading import Thread
from time import perf_counter

from mctsplan.budget import Budget, is_counted
from mctsplan.interrupts import end_threads
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.pool import Job, divided

Progress = Callable[[float, float], object]

_REPORT_SECONDS = 0.1


class SolvingThreads:
    """The calling thread only waits and reports, so that Ctrl-C never interrupts a simulation halfway."""

    def __init__(self, engines: list[Engine], budget: Budget, started: float, spare: float) -> None:
        """`spare` seconds are kept back for each action of the best sequence."""
        self._engines, self._budget, self._started, self._spare = engines, budget, started, spare
        self._end = started + (budget.seconds or math.inf)
        self._marks: list[list[tuple[float, float]]] = [[] for _ in engines]
        self._abandoned = False

    @property
    def history(self) -> list[tuple[float, float]]:
        records: list[tuple[float, float]] = []
        for seconds, value in sorted(mark for marks in self._marks for mark in marks):
            if not records or value > records[-1][1]:
                records.append((seconds, value))
        return records

    def work(self, progress: Progress | None) -> str:
        """Search, and return why the search ended. After Ctrl-C, a second one gives up on the answer."""
        futures: list[Future[str]] = [Future() for _ in self._engines]
        # Daemons, or a model that is stuck would keep the process from ending.
        threads = [Thread(target=self._serve, args=pair, daemon=True) for pair in enumerate(futures)]
        try:
            for thread in threads:
                thread.start()
            try:
                self._listen(futures, progress)
            except KeyboardInterrupt:
                self._end = -math.inf
                self._listen(futures, None)
                return "interrupted"
        finally:
            self._abandoned = True
            end_threads(thread for thread, future in zip(threads, futures, strict=True) if not future.done())
        reasons = [future.result() for future in futures]
        return "optimal" if "optimal" in reasons else reasons[0]

    def _listen(self, futures: list[Future[str]], progress: Progress | None) -> None:
        while True:
            done, pending = wait(futures, _REPORT_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if progress and any(self._marks):
                progress(perf_counter() - self._started, max(marks[-1][1] for marks in self._marks if marks))
            if not pending:
                return

    def _serve(self, number: int, future: Future[str]) -> None:
        try:
            future.set_result(self._search(number))
        except BaseException as error:
            future.set_exception(error)

    def _search(self, number: int) -> str:
        job = Job(self._budget, self._started, 0, partial(self._look, number))
        reason = self._engines[number].run(*divided(job, len(self._engines))[number])
        if reason == "optimal" and not is_counted(self._budget):  # or stopping the others would be a race
            self._end = -math.inf
        return reason

    def _look(self, number: int) -> float:
        """Note a worker's progress, and return its deadline."""
        if self._abandoned:
            raise SystemExit
        sequences, marks = self._engines[number].search.sequences, self._marks[number]
        if sequences.valued and (not marks or sequences.best.value > marks[-1][1]):
            marks.append((perf_counter() - self._started, sequences.best.value))
        return self._end - self._spare * sequences.best.length
