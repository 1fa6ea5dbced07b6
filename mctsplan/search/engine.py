"""Drives the compiled loop: carries it from state to state, and runs it within a budget.

The loop runs in chunks of about a millisecond. The clock, growth and Ctrl-C are attended to between them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.budget import Budget
from mctsplan.model.adapter import Adapter
from mctsplan.search import loop
from mctsplan.search.carry import Carrier, shape_of
from mctsplan.search.data import (
    AGREED,
    BELLMAN,
    BEST,
    CRAMPED,
    MAX_ROBUST,
    NONE,
    PLAIN,
    SOONER,
    UNLIMITED,
    Search,
    Settings,
)
from mctsplan.search.games.equipment import GamesEquipment
from mctsplan.search.graph import settle
from mctsplan.search.guided.equipment import Advisor, GuidedEquipment
from mctsplan.search.hidden.equipment import HiddenEquipment
from mctsplan.search.macros.equipment import MacroEquipment
from mctsplan.search.scratch import Scratch
from mctsplan.search.single.clock import Clock
from mctsplan.search.single.equipment import SequenceEquipment
from mctsplan.search.storage import Storage
from mctsplan.search.units import fill_slots

CHUNK_SECONDS = 1e-3
_AGREEMENT_SHARE = 0.8
"""Under max-robust, the search ends at the first agreement after this share of the budget."""
_ROUNDING = 1e-12
"""Rewards that cancel can leave this much."""
_INDEX_SECONDS = 50e-9
"""About what it costs to enter a node into the table of transpositions."""
_NO_STATES = np.empty(0, np.int64)


class Engine:
    def __init__(self, search: Search, adapter: Adapter, memory: int) -> None:
        self.search, self.adapter, self._memory = search, adapter, memory
        self.scratch = Scratch(search, adapter)
        self.storage: Storage | None = None
        self.steps_a_second = 0.0
        self.games: GamesEquipment | None = None
        self.advisor: Advisor | None = None
        self.guided: GuidedEquipment | None = None
        self._sequences: SequenceEquipment | None = None
        self._macros, self._hidden = MacroEquipment(search, adapter), HiddenEquipment(search)
        self._carrier = Carrier(search, adapter, self.scratch, self._macros)
        self._shape: Any = None
        self._spare: Storage | None = None
        self._steps_left: int | None = None
        self._root_key = 0
        self._chunk = 1
        self.forget()

    def forget(self) -> None:
        self._drop_tree()
        if self.games:
            self.games.forget()
        self.search.climb.best.length = 0

    @property
    def saw_no_difference(self) -> bool:
        """Whether the last search's returns were all equal, with the horizon in the way of more."""
        low, high = self.scratch.low[0], self.scratch.high[0]
        return self.search.progress.bounded and bool(high - low <= 1e-7 * abs(high))

    @property
    def steps_to_end(self) -> int | None:
        """The length of the best sequence, if it terminates the episode."""
        best = self.search.climb.best
        return best.length if best.ends and best.length else None

    @property
    def verdict(self) -> str | None:
        """What the last search has proven, unless a time limit may cut the proof short."""
        progress = self.search.progress
        if progress.distance > (self._steps_left or UNLIMITED):
            return None
        if progress.least > _ROUNDING or progress.most < -_ROUNDING:
            return "win" if progress.least > 0 else "loss"
        return "draw" if progress.least == progress.most else None

    def reseed(self) -> None:
        """Draw anew what `prepare` drew, after the adapter has been reseeded."""
        if self.guided:
            self.guided.draw_noise()

    def planned_actions(self, count: int) -> list[Any]:
        """The codes or vectors that the best sequence holds after its first."""
        best = self.scratch.best["vectors" if self.search.model.dimensions else "actions"]
        return best[1 : self.search.climb.best.length][:count].tolist()

    def root_edges(self) -> NDArray[Any]:
        """A view of them, which holds until the search goes on."""
        assert self.storage
        if self.search.tree.root == NONE:
            return self.storage.arrays["edges"][:0, 0]
        node = self.storage.arrays["nodes"][self.search.tree.root, 0]
        return self.storage.arrays["edges"][node["first_edge"] :, 0][: node["edge_count"]]

    def reserve(self, settings: Settings) -> None:
        """Make the arrays for such settings now, so that the first decision need not."""
        if self._shape is None and settings.family == PLAIN:
            self.search.settings, self._shape = settings, shape_of(settings, self.adapter)
            self._spare = Storage(self.search, self._memory, self.adapter.snapshot_bytes)
            self.scratch.fit()

    def prepare(self, settings: Settings, played: Sequence[Any] = (), seconds: float | None = None) -> None:
        """Take new settings and the adapter's root, for a decision of at most `seconds`.

        `played` holds the actions since the last one, as far as they are known.
        """
        moves = len(played) or None
        search, adapter, model = self.search, self.adapter, self.search.model
        shape = shape_of(settings, adapter)
        if shape != self._shape:
            self.games = self.guided = None
        if shape != self._shape or settings.family != PLAIN:  # its closed edges hold for one best sequence
            self.storage = self._spare = None
        if adapter.steps_left is not None and self._steps_left is not None:
            moves = self._steps_left - adapter.steps_left
        elif moves is None and model.root_key == self._root_key:
            moves = 0
        search.course.clock += 1 if moves is None else max(moves, 0)
        if self.storage and not self._carrier.move_root(self.storage, settings, moves, played, seconds):
            self._drop_tree()
        if settings.macros.any and (moves != 0 or self.storage is None):
            self._macros.clear_openings()

        search.settings, self._shape = settings, shape
        self._steps_left, self._root_key = adapter.steps_left, model.root_key
        model.scripted = (
            model.in_python or model.dimensions > 0 or settings.hold > 1 or settings.backup == BEST
        )
        model.scripted |= settings.family != PLAIN or settings.habit != NONE
        model.shrinkage = 0.0
        model.one_future = settings.backup == BEST and not settings.deterministic
        model.future = model.rng.integers(2**53)
        model.discount = adapter.traits.discount * (SOONER if settings.backup == BEST else 1.0)
        if self.storage is None:
            self._clear_tree()
        self.scratch.fit()
        self.scratch.shift_sequence(1 if moves is None else moves)
        self._equip()

    def _equip(self) -> None:
        """Fill the loop's slots, and give the phases in them their arrays."""
        search, settings, adapter = self.search, self.search.settings, self.adapter
        fill_slots(search, adapter)
        if settings.guide.any:
            self.guided = self.guided or GuidedEquipment(search, adapter, self.advisor)
            self.guided.prepare()
        if settings.games.any:
            self.games = self.games or GamesEquipment(search)
            self.games.prepare()
        self._sequences = None if settings.family == PLAIN else SequenceEquipment(search, adapter)

    def run(
        self, budget: Budget, started: float, spent: int, deadline: Callable[[], float] | None = None
    ) -> str:
        """Search until a limit is reached, and return it. `spent` steps have gone since `started`.

        It keeps asking `deadline`, if given, for the time at which to stop.
        """
        search, progress = self.search, self.search.progress
        seconds = budget.seconds or math.inf
        deadline = deadline or (lambda: started + seconds)
        if self._sequences:
            deadline = Clock(search, self.adapter, started, deadline).tick
        if self.games:
            self.games.keep_to(deadline)
        if self.storage and budget.simulations:
            self.storage.expect(budget.simulations)
        halts = budget.seconds and not search.settings.must_end
        with self.limited(budget, spent, started + seconds if halts else None):
            if self.guided:
                self.guided.start()
            reason = self._simulate(deadline, started, seconds)
            if self.guided:
                self.guided.finish()
        self.steps_a_second = progress.steps / (perf_counter() - started)
        if search.settings.backup == BELLMAN:
            settle.settle(search, started + seconds)
        return reason

    @contextmanager
    def limited(self, budget: Budget, spent: int, halt_at: float | None) -> Iterator[None]:
        """The context in which the loop may run, up to the budget's counts."""
        progress = self.search.progress
        progress.simulations, progress.steps, progress.history_count = 0, spent, 0
        progress.next_mark, progress.bounded, progress.proven = 1, False, False
        progress.least, progress.most, progress.deep_enough = -math.inf, math.inf, False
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

    def make_room(self) -> None:
        """For the next simulation."""
        assert self.storage
        self.scratch.fit()
        if self.guided:
            self.guided.fit()
        self.storage.clear_litter()
        self.storage.make_room()

    def _drop_tree(self) -> None:
        if storage := self.storage:
            self.storage, self._spare = None, storage if storage.is_small else None

    def _clear_tree(self) -> None:
        self.adapter.keep_states(_NO_STATES)
        self.storage = self._spare or Storage(self.search, self._memory, self.adapter.snapshot_bytes)
        self.storage.clear()
        self._spare = None
        self.scratch.clear_range()
        self.search.course.clock = 0

    def _mask_has_changed(self) -> bool:
        """A user's mask can depend on something outside the state, which no key shows."""
        model, root = self.search.model, self.search.tree.root
        if not ((model.in_python or model.root_legal_count) and model.masked and root != NONE):
            return False
        listed = self.root_edges()["action"]
        return len(listed) > 0 and set(listed.tolist()) != set(self.adapter.root_actions())

    def _simulate(self, ask_deadline: Callable[[], float], started: float, seconds: float) -> str:
        search, progress = self.search, self.search.progress
        assert self.storage
        settles_in_time = search.settings.backup == BELLMAN and seconds < math.inf
        agree_at = started + _AGREEMENT_SHARE * seconds if search.settings.final == MAX_ROBUST else math.inf
        deadline, now = ask_deadline(), perf_counter()
        while True:
            before, steps, simulations = now, progress.steps, progress.simulations
            progress.pause_at = steps + (self._chunk if now + CHUNK_SECONDS < deadline else self._chunk // 16)
            self.run_chunk()
            deadline, now, search.minimax.late = ask_deadline(), perf_counter(), False
            if progress.proven:
                return "optimal"
            if progress.deep_enough:
                return "depth"
            if progress.pause == AGREED:
                return "agreed"
            if progress.simulations >= progress.simulation_limit:
                return "simulations"
            if progress.steps >= progress.step_limit:
                return "steps"
            if progress.pause == CRAMPED:
                if now + self.storage.rows_to_index * _INDEX_SECONDS > deadline and progress.simulations:
                    return "seconds"
                self.make_room()
            else:
                self._chunk = int((progress.steps - steps) * CHUNK_SECONDS / (now - before + 1e-7))
            reserve = settle.time_needed(search, seconds) if settles_in_time else 0.0
            if self.guided:  # no batch can be cut short
                reserve = (now - before) / max(
                    (progress.simulations - simulations) / search.settings.guide.batch, 1
                )
                search.guide.clock = (now - started) / (deadline - started) if now < deadline else 1.0
            if now >= deadline - reserve and progress.simulations:
                return "seconds"
            if now >= agree_at:
                progress.agree_steps = 0
