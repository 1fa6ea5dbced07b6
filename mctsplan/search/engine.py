"""Drives the compiled loop: carries it from state to state, and runs it within a budget.

The loop runs in chunks of about a millisecond. The clock, growth and Ctrl-C are attended to between them.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mctsplan.budget import Budget, DefaultBudget
from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import serve
from mctsplan.search.core import loop, outline, reroot
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.core.extension import Chunk, Deadline, Extension
from mctsplan.search.core.storage import Storage, core_columns
from mctsplan.search.data.core import AGREED, MAX_ROBUST, NEEDS_ROOM, NONE, UNLIMITED, Hooks
from mctsplan.search.data.search import Search
from mctsplan.search.reuse import move_root
from mctsplan.search.rules.extension import RuleSet
from mctsplan.search.setup import Setup

E = TypeVar("E", bound=Extension)

CHUNK_SECONDS = 1e-3
_AGREEMENT_SHARE = 0.8
"""Under max-robust, the search ends at the first agreement after this share of the budget."""
_FIRST_SETTLING = 64
"""The steps after which a search under the default budget is first asked whether its choice is settled."""
_ROUNDING = 1e-12
"""Rewards that cancel can leave this much."""
_INDEX_SECONDS = 50e-9
"""About what it costs to enter a node into the transposition table."""
_NO_STATES = np.empty(0, np.int64)
_NO_HOOKS = Hooks()


def load_core() -> None:
    """Compile what every search needs, or load it, so that no decision has to."""
    for entry in (
        serve,
        loop.run,
        reroot.find_root,
        reroot.compact,
        reroot.index_nodes,
        outline.take_outline,
    ):
        entry.call  # noqa: B018


class Engine:
    """One tree, with the extensions that its algorithm uses."""

    def __init__(self, search: Search, adapter: Adapter, memory: int) -> None:
        self.search, self.adapter, self._memory = search, adapter, memory
        self.buffers = Buffers(search, adapter)
        self.storage: Storage | None = None
        self.extensions: list[Extension] = []
        self.steps_per_second = 0.0
        self._made: dict[type[Extension], Any] = {}
        self._shape: Any = None
        self._spare: Storage | None = None
        self._steps_left: int | None = None
        self._root_key = 0
        self._chunk = 1

    def extension(self, kind: type[E]) -> E:
        """Its one extension of this class, whether the present algorithm uses it or not."""
        if kind not in self._made:
            self._made[kind] = kind(self.search, self.adapter, self.buffers)
        return self._made[kind]

    def active(self, kind: type[E]) -> E | None:
        """The same, if the present algorithm uses it."""
        extension = self._made.get(kind)
        return extension if extension in self.extensions else None

    def forget(self) -> None:
        self._drop_tree()
        for extension in self.extensions:
            extension.forget()

    @property
    def saw_no_difference(self) -> bool:
        """Whether the last search's returns were all equal, with the horizon in the way of more."""
        low, high = self.buffers.low[0], self.buffers.high[0]
        return self.search.progress.bounded and bool(high - low <= 1e-7 * abs(high))

    @property
    def works_alone(self) -> bool:
        return any(extension.works_alone for extension in self.extensions)

    @property
    def verdict(self) -> str | None:
        """What the last search has proven, unless a time limit may cut the proof short."""
        progress = self.search.progress
        if progress.distance > (self._steps_left or UNLIMITED):
            return None
        if progress.least > _ROUNDING or progress.most < -_ROUNDING:
            return "win" if progress.least > 0 else "loss"
        return "draw" if progress.least == progress.most else None

    def at_root(self, column: str = "tree.edges") -> NDArray[Any]:
        """A column's rows for the root's edges, as a view that holds until the search goes on."""
        assert self.storage
        rows, root = self.storage.arrays[column][:, 0], self.search.tree.root
        if root == NONE:
            return rows[:0]
        node = self.storage.arrays["tree.nodes"][root, 0]
        return rows[node["first_edge"] :][: node["edge_count"]]

    def load(self, setup: Setup) -> None:
        """Compile what this setup needs and make its arrays now, so that the first decision need not."""
        if self._adopt(setup) or not (self.storage or self._spare):
            self._spare = self._new_storage()
        self._fit()

    def prepare(self, setup: Setup, played: Sequence[Any] = (), seconds: float | None = None) -> None:
        """Take a setup and the adapter's root, for a decision of at most `seconds`.

        `played` holds the actions since the last one, as far as they are known.
        """
        search, adapter, model = self.search, self.adapter, self.search.model
        moves = len(played) or None
        if adapter.steps_left is not None and self._steps_left is not None:
            moves = self._steps_left - adapter.steps_left
        elif moves is None and model.root_key == self._root_key:
            moves = 0
        self._adopt(setup)
        if self.storage and not move_root(
            self.storage, self.extensions, setup.settings, moves, played, seconds
        ):
            self._drop_tree()
        self._steps_left, self._root_key = adapter.steps_left, model.root_key

        settings = search.settings = setup.settings
        is_scripted = settings.hold > 1 or settings.habit != NONE or settings.keeps_sequence
        model.scripted = is_scripted or model.in_python or model.dimensions > 0
        model.shrinkage, model.one_future, model.discount = 0.0, False, adapter.traits.discount
        model.future = model.rng.integers(2**53)
        search.hooks, search.progress.waiting, search.progress.batch_due = _NO_HOOKS, 0, False
        if self.storage is None:
            self._clear_tree()
        self._fit()
        for extension in self.extensions:
            if extension.set_hooks:
                extension.set_hooks.call(search.address)
            extension.prepare(1 if moves is None else moves)

    def run(self, budget: Budget, started: float, spent: int, deadline: Deadline | None = None) -> str:
        """Search until a limit is reached, and return it. `spent` steps have gone since `started`.

        It keeps asking `deadline`, if given, for the time at which to stop.
        """
        seconds = budget.seconds or math.inf
        deadline = deadline or (lambda: started + seconds)
        if budget.simulations:
            self.expect(budget.simulations)
        halts = budget.seconds and not self.search.settings.must_end
        with self.limited(budget, spent, started + seconds if halts else None):
            for extension in self.extensions:
                deadline = extension.start(started, deadline)
            settle_at = spent + _FIRST_SETTLING if isinstance(budget, DefaultBudget) else UNLIMITED
            reason = self._simulate(deadline, started, seconds, settle_at)
            if reason not in ("settled", "exhausted"):  # a search of a few steps is mostly overhead
                self.steps_per_second = self.search.progress.steps / (perf_counter() - started)
            for extension in self.extensions:
                extension.finish(started + seconds)
        return reason

    @contextmanager
    def limited(self, budget: Budget, spent: int, halt_at: float | None) -> Iterator[None]:
        """The context in which the loop may run, up to the budget's counts."""
        progress = self.search.progress
        progress.simulations, progress.steps, progress.history_count = 0, spent, 0
        progress.next_record, progress.bounded, progress.proven = 1, False, False
        progress.least, progress.most, progress.deep_enough = -math.inf, math.inf, False
        progress.exhausted = False
        progress.simulation_limit = min(budget.simulations or UNLIMITED, UNLIMITED)
        progress.step_limit = min(budget.steps or UNLIMITED, UNLIMITED)
        progress.agree_simulations = progress.agree_steps = UNLIMITED
        if self.search.settings.final == MAX_ROBUST:
            progress.agree_simulations = math.ceil(_AGREEMENT_SHARE * progress.simulation_limit)
            progress.agree_steps = math.ceil(_AGREEMENT_SHARE * progress.step_limit)
        with self.adapter.isolated(halt_at):
            if self._mask_has_changed():
                self._clear_tree()
            yield

    def run_chunk(self) -> None:
        loop.run.call(self.search.address)

    def is_settled(self) -> bool:
        """Whether there is only one legal action, or an extension is sure of its choice."""
        is_forced = self.search.model.action_count > 0 and len(self.at_root()) == 1
        return is_forced or any(extension.is_settled() for extension in self.extensions)

    def expect(self, simulations: int) -> None:
        assert self.storage
        self.storage.expect(simulations)

    def make_room(self) -> None:
        """Grow the arrays so that the next simulation fits."""
        assert self.storage
        self._fit()
        self.storage.clear_litter()
        self.storage.make_room()

    def _adopt(self, setup: Setup) -> bool:
        """Take the setup's rules and extensions. Return whether the tree's layout is a new one."""
        rules = self.extension(RuleSet).take(setup.selection, setup.backup, setup.presenter)
        shape = self.adapter.rules, rules, setup.layout
        if shape == self._shape:
            for extension in self.extensions:  # the code of a rule or of the model may have changed
                extension.load()
            return False
        extensions = [self.extension(RuleSet), *map(self.extension, setup.extensions)]
        for extension in self.extensions:
            if extension not in extensions:
                extension.forget()
        self._shape = self.storage = self._spare = None
        self.extensions, self.search.settings = [], setup.settings
        for extension in extensions:
            extension.load()
            extension.allocate()
        self.extensions, self._shape = extensions, shape
        return True

    def _new_storage(self) -> Storage:
        declared = [column for extension in self.extensions for column in extension.columns()]
        return Storage(self.search, core_columns(self.search, self.adapter) + declared, self._memory)

    def _fit(self) -> None:
        self.buffers.fit()
        for extension in self.extensions:
            extension.fit()

    def _drop_tree(self) -> None:
        if storage := self.storage:
            self.storage, self._spare = None, storage if storage.is_small else None

    def _clear_tree(self) -> None:
        self.adapter.keep_states(_NO_STATES)
        self.storage, self._spare = self._spare or self._new_storage(), None
        self.storage.clear()
        self.buffers.clear_range()
        for extension in self.extensions:
            extension.begin_tree()

    def _mask_has_changed(self) -> bool:
        """A user's mask can depend on something outside the state, which no key shows."""
        model, root = self.search.model, self.search.tree.root
        if not ((model.in_python or model.root_legal_count) and model.masked and root != NONE):
            return False
        listed = self.at_root()["action"]
        return len(listed) > 0 and set(listed.tolist()) != set(self.adapter.root_actions())

    def _simulate(self, ask_deadline: Deadline, started: float, seconds: float, settle_at: int) -> str:
        progress = self.search.progress
        assert self.storage
        agree_at = (
            started + _AGREEMENT_SHARE * seconds if self.search.settings.final == MAX_ROBUST else math.inf
        )
        deadline, now = ask_deadline(), perf_counter()
        while True:
            before, steps, simulations = now, progress.steps, progress.simulations
            length = self._chunk if now + CHUNK_SECONDS < deadline else self._chunk // 16
            progress.pause_at = min(steps + length, settle_at)
            self.run_chunk()
            deadline, now = ask_deadline(), perf_counter()
            if reason := self._limit_reached():
                return reason
            if progress.pause == NEEDS_ROOM:
                if now + self.storage.rows_to_index * _INDEX_SECONDS > deadline and progress.simulations:
                    return "seconds"
                self.make_room()
            else:
                self._chunk = int((progress.steps - steps) * CHUNK_SECONDS / (now - before + 1e-7))
            time_used = (now - started) / (deadline - started) if now < deadline else 1.0
            chunk = Chunk(now - before, progress.simulations - simulations, time_used, seconds)
            reserve = max([extension.after_chunk(chunk) for extension in self.extensions])
            if progress.exhausted:
                return "memory" if progress.full else "exhausted"
            if now >= deadline - reserve and progress.simulations:
                return "seconds"
            if now >= agree_at:
                progress.agree_steps = 0
            if progress.steps >= settle_at and not progress.waiting:
                if self.is_settled():
                    return "settled"
                settle_at, now = 2 * progress.steps, perf_counter()

    def _limit_reached(self) -> str | None:
        progress = self.search.progress
        if progress.proven:
            return "optimal"
        if progress.deep_enough:
            return "depth"
        if progress.pause == AGREED:
            return "agreed"
        if progress.simulations >= progress.simulation_limit:
            return "simulations"
        return "steps" if progress.steps >= progress.step_limit else None
