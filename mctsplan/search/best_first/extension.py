"""Best-first search: it pays for each step of the model once, and keeps its graph for the whole episode.

Where the state holds counters, no state recurs, though positions do. Then there are two graphs. That of the
positions is searched first and proposes a plan, which is checked by playing it into the graph of the true
states. So are random walks among the positions, which try known steps at other times. The states are searched
once the positions are exhausted, and for the rest of an episode once a check has shown that time matters.
"""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from time import perf_counter
from typing import Any

import numpy as np

from mctsplan.search.best_first import expansion, queues, scan, values
from mctsplan.search.core import reroot
from mctsplan.search.core.extension import Chunk, Deadline, Extension, RootSummary
from mctsplan.search.core.storage import Column, Storage
from mctsplan.search.data.best_first import COUNT_SLOTS, LONGEST_WALK, ORDERS, SAMPLED_REWARDS, Label, Queued
from mctsplan.search.data.core import NONE, UNLIMITED

_LABEL, _QUEUED = np.dtype(Label), np.dtype(Queued)
_NO_CLOCK = 2**30
_CHECK_SHARE = 0.25
"""The plan of the positions is checked when this share of the budget is left."""
_CHECKED_STEPS = 16
"""Of a plan that does not end the episode."""
_BEYOND = 1_000
"""Without a clock, the most steps that count beyond the deepest node."""
_FEWEST_DELAYS = 2
"""Enough to value a step and the step back."""
_LEAST_COST, _COST_PER_STEP, _MOST_VALUES = 500_000, 20, 1 << 20
"""The edges that dynamic programming may visit, and the values that it may hold beyond the fewest."""
_FIRST_SECONDS_PER_EDGE, _TIMED_EDGES = 1e-7, 5_000
"""What a scan takes, until one of a graph this large has been timed."""
_PLAN_SCANS = 3
"""A scan and the values with the fewest delays take as long as so many scans, with a margin."""
_SCAN_STEPS = 256
"""A graph is scanned again after so many steps, or once it has doubled."""


class Stage(Enum):
    """What a decision's steps go to."""

    ROOT = auto()
    POSITIONS = auto()
    CHECKING = auto()
    CHECKED = auto()
    """The positions again, for the sake of later decisions."""
    STATES = auto()


class BestFirstSearch(Extension):
    """Directs the expansions, between the loop's chunks, at counted points."""

    set_hooks, works_alone = expansion.set_hooks, True
    entries = (
        *(expansion.find_position_root, expansion.adopt_position_values),
        *(scan.scan, queues.queue_frontier, values.find_values),
    )

    def load(self) -> None:
        super().load()
        self.adapter.load_features()

    def allocate(self) -> None:
        graph, provide = self.search.best_first, self.buffers.provide
        self._feature_counts = provide(graph, "feature_counts", COUNT_SLOTS, np.int32)
        self._sample = provide(graph, "sample", SAMPLED_REWARDS)
        self._queue_lengths = provide(graph, "queue_lengths", ORDERS, np.int64)
        provide(graph, "position_counts", COUNT_SLOTS, np.int32)
        provide(graph, "shares", self.search.model.action_count, np.int64)
        self._walk = np.empty(LONGEST_WALK, np.int32)
        self._seconds_per_edge = _FIRST_SECONDS_PER_EDGE
        self.forget()

    def columns(self) -> Iterable[Column]:
        return [
            Column("node", "best_first.labels", _LABEL, initial=np.zeros(1, _LABEL)),
            Column("node", "best_first.order", np.int32),
            Column("node", "best_first.trail", np.int32),
            Column("node", "best_first.queues", _QUEUED, ORDERS),
            Column("edge", "best_first.rewards", np.float64),
        ]

    def move_root(self, storage: Storage, moves: int | None, played: Sequence[Any], keep: int) -> bool:
        """Keep all of both graphs, unless they are too large or were made in an earlier episode."""
        search, graph = self.search, self.search.best_first
        is_later = self._steps_left() <= graph.steps_left
        if not is_later or graph.is_full or storage.is_crowded or _PLAN_SCANS * storage.rows > keep:
            return False
        search.reroot.key = search.model.root_key
        search.tree.root = reroot.find_root.call(search.address)
        return storage.make_room()

    def begin_tree(self) -> None:
        self._feature_counts[:] = 0
        self.search.best_first.is_full = False

    def prepare(self, moves: int) -> None:
        graph, steps_left = self.search.best_first, self._steps_left()
        if steps_left > graph.steps_left or moves < 0:
            self.forget()
        graph.has_counters, graph.steps_left = bool(self.adapter.counters), steps_left
        graph.position_root = graph.node = graph.leader = NONE
        graph.is_due, self._queue_lengths[:] = False, 0
        graph.decisions += 1
        self._proposal: Any = None
        # The last plan survives the loss of its graph.
        self._check(self._plan[moves:] if self._plan_ends else self._plan[:0], NONE)

    def start(self, started: float, deadline: Deadline) -> Deadline:
        graph, progress = self.search.best_first, self.search.progress
        self._started, self._deadline, self._stage = started, deadline, Stage.ROOT
        self._check_at = progress.step_limit - math.ceil(_CHECK_SHARE * progress.step_limit)
        graph.due_at = UNLIMITED
        return deadline

    def after_chunk(self, chunk: Chunk) -> float:
        graph, now = self.search.best_first, perf_counter()
        reserve = min(self._seconds_to_plan(), 0.9 * chunk.time_limit)
        end = self._deadline() - reserve
        is_late = now - self._started > (1 - _CHECK_SHARE) * (end - self._started)
        if graph.is_due or (is_late and self._stage is Stage.POSITIONS):
            if now + self._seconds_to_plan() / 2 > end:
                return math.inf
            self._direct(is_late)
        self.adapter.halt_at(end)
        return reserve

    def finish(self, deadline: float) -> None:
        search, graph = self.search, self.search.best_first
        if self._proposal is None and graph.position_root != NONE:
            self._scan(by_position=True)
            self._propose(deadline)
        checked = graph.checked
        self._scan(by_position=False)
        self._plan, self._plan_ends = self._find_plan(deadline), graph.plan_ends
        # Where time matters, the positions are trusted only as far as their plan is checked.
        if (
            self._proposal is not None
            and len(self._proposal[0])
            and (self._proposal[1] or not graph.time_matters)
        ):
            graph.point("plan", self._proposal[0])
            graph.checked, graph.plan_length = checked, self._checked_length
            if expansion.adopt_position_values.call(search.address):
                self._plan, self._plan_ends = self._proposal
            graph.time_matters |= graph.paths_differ

    def amend(self, summary: RootSummary) -> None:
        summary.line = self._plan
        summary.round_values()

    def forget(self) -> None:
        self._plan, self._plan_ends = np.empty(0, np.int32), False
        graph = self.search.best_first
        graph.decisions, graph.unchecked, graph.time_matters = 0, 0, False

    def _direct(self, is_late: bool) -> None:
        """Choose the graph to expand next, and queue its frontier."""
        search, graph, progress = self.search, self.search.best_first, self.search.progress
        graph.is_due = False
        if self._stage is Stage.ROOT:
            if graph.has_counters:
                expansion.find_position_root.call(search.address)
            self._stage = Stage.POSITIONS if graph.position_root != NONE else Stage.STATES
            graph.point("plan", self._walk)
            graph.plan_length, graph.walks = 0, self._stage is Stage.POSITIONS
        if self._stage in (Stage.POSITIONS, Stage.CHECKED):
            self._scan(by_position=True)
        is_late |= progress.steps >= self._check_at or progress.simulations >= progress.simulation_limit - 1
        if self._stage is Stage.POSITIONS:
            if is_late or graph.is_full or graph.time_matters or not graph.open_count:
                self._propose(self._deadline())
                self._stage, graph.due_at, graph.node, self._queue_lengths[:] = (
                    Stage.CHECKING,
                    UNLIMITED,
                    NONE,
                    0,
                )
                return
        elif self._stage is not Stage.STATES:
            differs = graph.time_matters or graph.paths_differ or graph.rewards_differ
            is_of_use = graph.open_count and self._checked_length and not differs
            self._stage = Stage.CHECKED if is_of_use else Stage.STATES
        if self._stage is Stage.STATES:
            self._scan(by_position=False)
        progress.exhausted = graph.is_full or not graph.open_count
        queues.queue_frontier.call(search.address)
        graph.due_at = progress.steps + max(_SCAN_STEPS, graph.edge_count)
        if self._stage is Stage.POSITIONS:
            graph.due_at = min(graph.due_at, self._check_at)

    def _propose(self, deadline: float) -> None:
        """Find the plan of the positions, which have just been scanned, and have it checked."""
        graph, plan = self.search.best_first, self._find_plan(deadline)
        self._proposal = plan, graph.plan_ends
        self._check(plan if graph.plan_ends else plan[:_CHECKED_STEPS], graph.position_root)

    def _check(self, plan: Any, position_root: int) -> None:
        graph = self.search.best_first
        self._checked_plan, self._checked_length = plan, len(plan)
        graph.point("plan", plan)
        graph.plan_length, graph.checked, graph.position_at = len(plan), 0, position_root
        graph.rewards_differ = graph.paths_differ = graph.walks = False

    def _scan(self, by_position: bool) -> None:
        search, graph = self.search, self.search.best_first
        graph.by_position, graph.root = by_position, graph.position_root if by_position else search.tree.root
        graph.horizon = min(search.settings.horizon, graph.steps_left if by_position else UNLIMITED)
        began = perf_counter()
        scan.scan.call(search.address)
        if graph.edge_count >= _TIMED_EDGES:
            self._seconds_per_edge += (
                (perf_counter() - began) / graph.edge_count - self._seconds_per_edge
            ) / 2
        if by_position or graph.position_root == NONE:  # both graphs must value the unknown alike
            graph.usual_reward = float(np.sort(self._sample)[SAMPLED_REWARDS // 2])

    def _find_plan(self, deadline: float) -> Any:
        """Value the graph that was scanned last."""
        search, graph = self.search, self.search.best_first
        if graph.steps_left == _NO_CLOCK:
            graph.horizon = min(graph.horizon, graph.deepest + _BEYOND)
        else:
            graph.horizon = min(graph.horizon, max(graph.deepest + 2, graph.steps_left))
        in_time = max(deadline - perf_counter(), 0.0) / self._seconds_per_edge
        cost = int(min(_LEAST_COST + _COST_PER_STEP * search.progress.steps, in_time))
        delays = max(min(cost // (graph.edge_count + 1), _MOST_VALUES // graph.count), _FEWEST_DELAYS)
        graph.delays = 0 if graph.is_layered else min(delays, graph.horizon)
        is_early = graph.decisions <= min(graph.horizon, graph.steps_left)
        graph.is_patient = graph.open_count > 0 and is_early and not graph.is_full
        plan = np.empty(graph.horizon, np.int32)
        arrays: dict[str, Any] = {"plan": plan, "unknown": np.empty(graph.horizon + 1)}
        arrays["values"] = np.empty((graph.delays + 1) * graph.count)
        for field, array in arrays.items():
            graph.point(field, array)
        values.find_values.call(search.address)
        return plan[: graph.plan_length]

    def _steps_left(self) -> int:
        return min(self.adapter.steps_by_clock() or _NO_CLOCK, _NO_CLOCK)

    def _seconds_to_plan(self) -> float:
        return self.search.tree.edge_count * _PLAN_SCANS * self._seconds_per_edge
