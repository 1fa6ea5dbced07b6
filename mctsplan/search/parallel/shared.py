"""Threads in one tree. Each adds to parts of the arrays that it has leased, and so needs no lock for it."""

import ctypes
import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from threading import Lock
from time import perf_counter
from typing import Any

import numpy as np

from mctsplan.search.core import loop
from mctsplan.search.core.storage import Storage, spare_rows
from mctsplan.search.data.core import Tree
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.locking import withdraw
from mctsplan.search.parallel.merge import scaled_history
from mctsplan.search.parallel.pool import Job, WorkerPool, divided
from mctsplan.search.parallel.threads import replicas_of, run_in_threads
from mctsplan.search.report import report
from mctsplan.search.setup import Setup

_TABLES = ("node", "edge", "outcome")
_OWN_FIELDS = ("mark", "deepest", *(f"{table}_{end}" for table in _TABLES for end in ("count", "room")))
_FIRST_LEASE, _LARGEST_LEASE = 256, 16_384
"""Rows."""
_PRIVATE_MEMORY = 1 << 20


class SharedWorker(Engine):
    """An engine that works in another's tree."""

    held: Storage | None = None
    """The shared arrays, which must outlive a thread that is still at work after Ctrl-C."""

    def join(self, pool: "SharedTree", setup: Setup) -> None:
        self.storage = None  # its own tree is never used
        self.prepare(setup)
        self.pool, self.busy, self.lease_rows = pool, Lock(), _FIRST_LEASE
        for table in _TABLES:
            setattr(self.search.tree, f"{table}_count", 0)
            setattr(self.search.tree, f"{table}_room", 0)
        self.buffers.low[:], self.buffers.high[:] = pool.engine.buffers.low, pool.engine.buffers.high

    def expect(self, simulations: int) -> None:
        """The arrays are the pool's to grow."""

    def is_settled(self) -> bool:
        with self.pool.gate:
            return self.pool.engine.is_settled()

    def make_room(self) -> None:
        self._fit()
        self.pool.renew(self)

    def run_chunk(self) -> None:
        with self.pool.gate:
            self.busy.acquire()
        try:
            super().run_chunk()
        finally:
            self.busy.release()


class SharedTree(WorkerPool):
    """The first engine owns the tree, carries it between decisions and reports; it runs no simulation."""

    def __init__(self, engine: Engine, workers: int) -> None:
        super().__init__(engine)
        self._count = workers
        self._workers: list[SharedWorker] = []
        self._working: list[SharedWorker] = []

    def forget(self) -> None:
        super().forget()
        self._workers = []

    def prepare(self, setup: Setup, played: Sequence[Any], seconds: float | None) -> None:
        super().prepare(setup, played, seconds)
        self._workers = replicas_of(self.engine, [*self._workers], self._count, _PRIVATE_MEMORY, SharedWorker)
        self._setup, self.gate = setup, Lock()
        """Held to begin a chunk, and to change the leases or the arrays."""

    def search(self, job: Job) -> tuple[dict[str, Any], str]:
        owner, jobs = self.engine, divided(job, self._count)
        with owner.limited(job.budget, 0, None):
            owner.search.progress.simulation_limit = 0
            loop.run.call(owner.search.address)  # it only adds the root
        self._working = workers = self._workers[: len(jobs)]
        for worker in workers:
            worker.join(self, self._setup)
            self._show_arrays(worker)
        for worker in workers:
            self.renew(worker)

        def ask_deadline() -> float:
            assert job.deadline
            with self.gate:  # it reads the root's edges
                self._add_up()
                return job.deadline()

        jobs[0] = jobs[0]._replace(deadline=job.deadline and ask_deadline)
        reasons = run_in_threads(lambda at, own: workers[at].run(*own), jobs, lambda _: False, self._abandon)
        owner.steps_per_second = sum(worker.search.progress.steps for worker in workers) / (
            perf_counter() - job.started
        )
        return self._report(), reasons[0]

    def renew(self, worker: SharedWorker) -> None:
        """Lease more rows of each table that the worker's next simulation might overflow."""
        own, whole, spare = worker.search.tree, self.engine.search.tree, spare_rows(worker.search)
        worker.lease_rows = min(2 * worker.lease_rows, _LARGEST_LEASE)
        short = [
            table for table in _TABLES if _free(own, table) < spare[table] and getattr(whole, f"{table}_room")
        ]
        wanted = {table: max(worker.lease_rows, 4 * spare[table]) for table in short}
        with self.gate:
            if any(_free(whole, table) < rows for table, rows in wanted.items()):
                self._grow(wanted)
            for table, rows in wanted.items():
                first, granted = getattr(whole, f"{table}_count"), min(rows, _free(whole, table))
                worker.search.progress.full |= granted < spare[table]
                if granted > _free(own, table):
                    setattr(own, f"{table}_count", first)
                    setattr(own, f"{table}_room", first + granted)
                    setattr(whole, f"{table}_count", first + granted)

    def _grow(self, wanted: dict[str, int]) -> None:
        """The arrays may move, so every thread must be between two chunks."""
        assert self.engine.storage
        with ExitStack() as stack:
            for worker in self._working:
                stack.enter_context(worker.busy)
            self.engine.storage.grow_by(wanted)
            for worker in self._working:
                self._show_arrays(worker)

    def _show_arrays(self, worker: SharedWorker) -> None:
        tree = Tree.from_buffer_copy(self.engine.search.tree)
        for field in _OWN_FIELDS:
            setattr(tree, field, getattr(worker.search.tree, field))
        ctypes.memmove(worker.search.tree.address, tree.address, ctypes.sizeof(Tree))
        worker.held = storage = self.engine.storage
        assert storage
        storage.point(worker.search)

    def _abandon(self) -> None:
        for worker in self._working:
            worker.search.simulation.abandoned = True

    def _add_up(self) -> None:
        progress, buffers = self.engine.search.progress, self.engine.buffers
        progress.simulations = sum(worker.search.progress.simulations for worker in self._working)
        progress.steps = sum(worker.search.progress.steps for worker in self._working)
        buffers.low[:] = np.min([worker.buffers.low for worker in self._working], axis=0, initial=math.inf)
        buffers.high[:] = np.max([worker.buffers.high for worker in self._working], axis=0, initial=-math.inf)

    def _report(self) -> dict[str, Any]:
        owner, first = self.engine, self._working[0]
        self._add_up()
        for worker in self._working:
            withdraw.call(worker.search.address)
            owner.search.tree.deepest = max(owner.search.tree.deepest, worker.search.tree.deepest)
            owner.search.progress.bounded |= worker.search.progress.bounded
        owner.buffers.history[:] = first.buffers.history
        owner.search.progress.history_count = first.search.progress.history_count
        found = report(owner)
        *earlier, last = found["history"]
        own = first.search.progress.simulations
        marks = *(mark for mark in earlier if mark.simulations < own), last._replace(simulations=own)
        unused = {
            table: sum(_free(worker.search.tree, table) for worker in self._working) for table in _TABLES
        }
        tree = found["tree"]
        tree = replace(
            tree, nodes=tree.nodes - unused["node"], edges=tree.edges - unused["edge"] - unused["outcome"]
        )
        return found | {"history": scaled_history(marks, last.simulations, last.value), "tree": tree}


def _free(tree: Tree, table: str) -> int:
    return int(getattr(tree, f"{table}_room") - getattr(tree, f"{table}_count"))
