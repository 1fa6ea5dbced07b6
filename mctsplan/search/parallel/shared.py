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

from mctsplan.search import loop
from mctsplan.search.data import Settings, Tree
from mctsplan.search.engine import Engine
from mctsplan.search.parallel.crew import Crew, Order, divided
from mctsplan.search.parallel.locking import fill_slots, withdraw
from mctsplan.search.parallel.merge import stretched
from mctsplan.search.parallel.threads import in_step, side_by_side
from mctsplan.search.report import report
from mctsplan.search.storage import Storage, spare_rows

_TABLES = ("node", "edge", "outcome")
_OWN_FIELDS = ("mark", "deepest", *(f"{table}_{end}" for table in _TABLES for end in ("count", "room")))
_FIRST_LEASE, _LARGEST_LEASE = 256, 16_384
"""Rows."""
_PRIVATE_MEMORY = 1 << 20


class Tenant(Engine):
    held: Storage | None = None
    """The shared arrays, which must outlive a thread that is still at work after Ctrl-C."""

    def move_in(self, landlord: "SharedTree", settings: Settings) -> None:
        self.storage = None  # its own tree is never used
        self.prepare(settings)
        fill_slots.call(self.search.address)
        self.landlord, self.busy, self.lease_rows = landlord, Lock(), _FIRST_LEASE
        for table in _TABLES:
            setattr(self.search.tree, f"{table}_count", 0)
            setattr(self.search.tree, f"{table}_room", 0)
        self.scratch.low[:], self.scratch.high[:] = landlord.engine.scratch.low, landlord.engine.scratch.high
        self._fit()

    def make_room(self) -> None:
        self._fit()
        self.landlord.renew(self)

    def run_chunk(self) -> None:
        with self.landlord.gate:
            self.busy.acquire()
        try:
            super().run_chunk()
        finally:
            self.busy.release()

    def _fit(self) -> None:
        self.scratch.fit()
        self._losses = np.zeros(self.search.walk.room)
        self.search.crowd.point("losses", self._losses)


class SharedTree(Crew):
    """The first engine owns the tree, carries it between decisions and reports; it runs no simulation."""

    def __init__(self, engine: Engine, workers: int) -> None:
        super().__init__(engine)
        self._workers = workers
        self._tenants: list[Tenant] = []
        self._working: list[Tenant] = []

    def load(self) -> None:
        fill_slots.call, withdraw.call  # noqa: B018

    def forget(self) -> None:
        super().forget()
        self._tenants = []

    def prepare(self, settings: Settings, played: Sequence[Any], seconds: float | None) -> None:
        settings.ripeness += settings.ripeness > 0  # an edge's visits include the present one
        super().prepare(settings, played, seconds)
        self._tenants = in_step(self.engine, [*self._tenants], self._workers, _PRIVATE_MEMORY, Tenant)
        self.gate = Lock()
        """Held to begin a chunk, and to change the leases or the arrays."""

    def search(self, order: Order) -> tuple[dict[str, Any], str]:
        owner, orders = self.engine, divided(order, self._workers)
        with owner.limited(order.budget, 0, None):
            owner.search.progress.simulation_limit = 0
            loop.run.call(owner.search.address)  # it only plants the root
        self._working = tenants = self._tenants[: len(orders)]
        for tenant in tenants:
            tenant.move_in(self, owner.search.settings)
            self._show_arrays(tenant)
        for tenant in tenants:
            self.renew(tenant)

        def ask_deadline() -> float:
            assert order.deadline
            with self.gate:  # it reads the root's edges
                self._add_up()
                return order.deadline()

        orders[0] = orders[0]._replace(deadline=order.deadline and ask_deadline)
        reasons = side_by_side(lambda at, own: tenants[at].run(*own), orders, lambda _: False, self._abandon)
        owner.steps_a_second = sum(tenant.search.progress.steps for tenant in tenants) / (
            perf_counter() - order.started
        )
        return self._report(), reasons[0]

    def renew(self, tenant: Tenant) -> None:
        """Lease more rows of each table that the tenant's next simulation might overflow."""
        own, whole, spare = tenant.search.tree, self.engine.search.tree, spare_rows(tenant.search)
        tenant.lease_rows = min(2 * tenant.lease_rows, _LARGEST_LEASE)
        short = [
            table for table in _TABLES if _free(own, table) < spare[table] and getattr(whole, f"{table}_room")
        ]
        wanted = {table: max(tenant.lease_rows, 4 * spare[table]) for table in short}
        with self.gate:
            if any(_free(whole, table) < rows for table, rows in wanted.items()):
                self._grow(wanted)
            for table, rows in wanted.items():
                first, granted = getattr(whole, f"{table}_count"), min(rows, _free(whole, table))
                tenant.search.progress.full |= granted < spare[table]
                if granted > _free(own, table):
                    setattr(own, f"{table}_count", first)
                    setattr(own, f"{table}_room", first + granted)
                    setattr(whole, f"{table}_count", first + granted)

    def _grow(self, wanted: dict[str, int]) -> None:
        """The arrays may move, so every thread must be between two chunks."""
        assert self.engine.storage
        with ExitStack() as stack:
            for tenant in self._working:
                stack.enter_context(tenant.busy)
            self.engine.storage.grow_by(wanted)
            for tenant in self._working:
                self._show_arrays(tenant)

    def _show_arrays(self, tenant: Tenant) -> None:
        tree = Tree.from_buffer_copy(self.engine.search.tree)
        for field in _OWN_FIELDS:
            setattr(tree, field, getattr(tenant.search.tree, field))
        ctypes.memmove(tenant.search.tree.address, tree.address, ctypes.sizeof(Tree))
        tenant.held = self.engine.storage

    def _abandon(self) -> None:
        for tenant in self._working:
            tenant.search.crowd.abandoned = True

    def _add_up(self) -> None:
        progress, scratch = self.engine.search.progress, self.engine.scratch
        progress.simulations = sum(tenant.search.progress.simulations for tenant in self._working)
        progress.steps = sum(tenant.search.progress.steps for tenant in self._working)
        scratch.low[:] = np.min([tenant.scratch.low for tenant in self._working], axis=0, initial=math.inf)
        scratch.high[:] = np.max([tenant.scratch.high for tenant in self._working], axis=0, initial=-math.inf)

    def _report(self) -> dict[str, Any]:
        owner, first = self.engine, self._working[0]
        self._add_up()
        for tenant in self._working:
            withdraw.call(tenant.search.address)
            owner.search.tree.deepest = max(owner.search.tree.deepest, tenant.search.tree.deepest)
            owner.search.progress.bounded |= tenant.search.progress.bounded
        owner.scratch.history[:] = first.scratch.history
        owner.search.progress.history_count = first.search.progress.history_count
        found = report(owner)
        *earlier, last = found["history"]
        own = first.search.progress.simulations
        marks = *(mark for mark in earlier if mark.simulations < own), last._replace(simulations=own)
        unused = {
            table: sum(_free(tenant.search.tree, table) for tenant in self._working) for table in _TABLES
        }
        tree = found["tree"]
        tree = replace(
            tree, nodes=tree.nodes - unused["node"], edges=tree.edges - unused["edge"] - unused["outcome"]
        )
        return found | {"history": stretched(marks, last.simulations, last.value), "tree": tree}


def _free(tree: Tree, table: str) -> int:
    return int(getattr(tree, f"{table}_room") - getattr(tree, f"{table}_count"))
