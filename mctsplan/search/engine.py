"""Drives the compiled loop: sets it up, carries it from state to state, and runs it within a budget.

The loop runs in chunks of about a millisecond. The clock, growth and Ctrl-C are attended to between them.
"""

import math
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.budget import Budget
from mctsplan.model.binding import Binding
from mctsplan.model.port import serve
from mctsplan.search import loop, outline, reroot, settle
from mctsplan.search.data import (
    BELLMAN,
    BEST,
    BY_STATE,
    MAX_ROBUST,
    NONE,
    SOONER,
    UNLIMITED,
    Mark,
    Search,
    Settings,
    Step,
)
from mctsplan.search.storage import Storage

_CHUNK_SECONDS = 1e-3
_AGREEMENT_SHARE = 0.8
"""Under max-robust, the search ends at the first agreement after this share of the budget."""
_SETTLING_SHARE = 0.15
"""Of a budget in seconds, the most that is kept back for settling a graph."""
_SECONDS_A_COST = 4e-9
"""About what one edge or outcome takes in one round of settling."""

_ENTRIES = (
    serve,
    loop.run,
    reroot.find_root,
    reroot.compact,
    reroot.index_nodes,
    settle.gather,
    settle.iterate,
    outline.take_outline,
)
_STEP, _MARK = np.dtype(Step), np.dtype(Mark)


def load_core() -> None:
    """Compile the core or load it, so that no decision has to."""
    for entry in _ENTRIES:
        entry.call  # noqa: B018


class Engine:
    def __init__(self, search: Search, binding: Binding, memory: int) -> None:
        self.search, self._binding, self._memory = search, binding, memory
        self.storage: Storage | None = None
        self.arrays: dict[str, NDArray[Any]] = {}
        self.steps_a_second = 0.0
        self._shape: Any = None
        self._steps_left: int | None = None
        self._chunk = 1
        port, progress = search.port, search.progress
        self._provide(progress, "low", np.zeros(port.players))
        self._provide(progress, "high", np.zeros(port.players))
        self._provide(progress, "history", np.zeros(loop.HISTORY_ROOM, _MARK))
        self._provide(search.walk, "allowed", np.zeros(port.action_count, bool))
        search.walk.room = 0
        self.forget()

    def forget(self) -> None:
        self.storage = None
        self.search.sequence.length = 0
        self._binding.keep_states(np.empty(0, np.int64))

    def prepare(self, settings: Settings, moves: int | None) -> None:
        """Take new settings and the binding's root, `moves` steps after the last one if that is known."""
        search, binding, port = self.search, self._binding, self.search.port
        shape = (
            binding.rules,
            settings.backup,
            settings.children,
            settings.transpositions,
            settings.deterministic,
        )
        shape += (settings.outcome_k > 0, settings.recheck, settings.estimates)
        if shape != self._shape:
            self.forget()
        moved = self._moves_made(moves)
        if self.storage and not self._move_root(self.storage, moved):
            self.storage = None
        search.settings, self._shape, self._steps_left = settings, shape, binding.steps_left
        port.scripted = port.in_python or port.dimensions > 0 or settings.hold > 1 or settings.backup == BEST
        port.discount = binding.traits.discount * (SOONER if settings.backup == BEST else 1.0)
        if self.storage is None:
            binding.keep_states(np.empty(0, np.int64))
            self.storage = Storage(search, self._memory, binding.snapshot_bytes)
            self._clear_range()
        self._fit_walk()
        self._shift_sequence(1 if moved is None else moved)

    def run(self, budget: Budget, started: float) -> str:
        """Search until the budget, counted from `started`, is spent; return the limit that ended it."""
        search, progress = self.search, self.search.progress
        progress.simulations = progress.steps = progress.history_count = 0
        progress.next_mark, progress.bounded = 1, False
        progress.simulation_limit = min(budget.simulations or UNLIMITED, UNLIMITED)
        progress.step_limit = min(budget.steps or UNLIMITED, UNLIMITED)
        share = _AGREEMENT_SHARE if search.settings.final == MAX_ROBUST else 1
        progress.agree_simulations = math.ceil(share * progress.simulation_limit) + (share == 1)
        progress.agree_steps = math.ceil(share * progress.step_limit) + (share == 1)

        seconds = budget.seconds or math.inf
        deadline = started + seconds
        with self._binding.isolated(deadline if budget.seconds else None):
            reason = self._simulate(started + share * seconds, deadline, seconds)
        self.steps_a_second = progress.steps / (perf_counter() - started)
        if search.settings.backup == BELLMAN:
            self._settle(deadline)
        return reason

    def _simulate(self, agree_at: float, deadline: float, seconds: float) -> str:
        search, progress, tree, run = self.search, self.search.progress, self.search.tree, loop.run.call
        assert self.storage
        settling = search.settings.backup == BELLMAN and seconds < math.inf
        now = perf_counter()
        while True:
            before, steps = now, progress.steps
            progress.pause_at = steps + (
                self._chunk if now + _CHUNK_SECONDS < deadline else self._chunk // 16
            )
            status = run(search.address)
            now = perf_counter()
            if status == loop.AGREED:
                return "agreed"
            if progress.simulations >= progress.simulation_limit:
                return "simulations"
            if progress.steps >= progress.step_limit:
                return "steps"
            if status == loop.CRAMPED:
                self._fit_walk()
                self.storage.make_room()
            else:
                self._chunk = max(int((progress.steps - steps) * _CHUNK_SECONDS / (now - before + 1e-7)), 1)
            reserve = 0.0
            if settling:
                cost = (tree.edge_count + tree.outcome_count) * min(search.settings.horizon, 300)
                reserve = min(cost * _SECONDS_A_COST, seconds * _SETTLING_SHARE)
            if now >= deadline - reserve and progress.simulations:
                return "seconds"
            if now >= agree_at and search.settings.final == MAX_ROBUST:
                progress.agree_steps = 0

    def _settle(self, deadline: float) -> None:
        """Do as many rounds of value iteration as the horizon has steps, within a cost like the search's."""
        search, sweep, tree = self.search, self.search.sweep, self.search.tree
        allowance = 2_000_000 + 20 * search.progress.steps
        if deadline < math.inf:
            allowance = min(allowance, max(int((deadline - perf_counter()) / _SECONDS_A_COST), 20_000))
        cells = tree.node_count * search.port.players
        buffers = {
            "order": np.empty(tree.node_count, np.int32),
            "older": np.empty(cells),
            "newer": np.empty(cells),
        }
        buffers |= {"floor": np.empty(search.port.players), "toll": np.empty(search.port.players)}
        for field, array in buffers.items():
            sweep.point(field, array)
        sweep.cost_limit = min(allowance // 16, 2_000_000)
        size = min(tree.node_count + tree.edge_count + tree.outcome_count, sweep.cost_limit)
        left = sweep.rounds = min(allowance // size, search.settings.horizon, search.walk.room)
        settle.gather.call(search.address)
        while left > 0:
            sweep.rounds = min(left, max(250_000 // sweep.cost, 1))
            left -= sweep.rounds
            if settle.iterate.call(search.address) or perf_counter() > deadline:
                return

    def _moves_made(self, told: int | None) -> int | None:
        """How many steps the problem has taken since the last search: by its clock, or as the caller says."""
        left = self._binding.steps_left
        if left is not None and self._steps_left is not None:
            return self._steps_left - left
        tree = self.search.tree
        if (
            told is None
            and self.storage
            and self.storage.arrays["nodes"]["key"][tree.root] == self.search.port.root_key
        ):
            return 0
        return told

    def _move_root(self, storage: Storage, moves: int | None) -> bool:
        """Re-root at the live state; return whether the tree holds it and its values still apply."""
        search, settings, move = self.search, self.search.settings, self.search.move
        if moves is not None and moves < 0 and settings.backup != BELLMAN:  # another episode
            return False
        if moves != 0:
            if not settings.deterministic and settings.children != BY_STATE:
                return False  # its statistics average over outcomes that did not happen
            if settings.backup == BEST and search.progress.bounded and settings.horizon != self._steps_left:
                return False  # its returns end a step sooner than the next ones will
        move.key = search.port.root_key
        move.nearest = 1 if moves is None else moves
        move.farthest = move.nearest * search.port.players
        queue = np.empty(search.tree.node_count, np.int32)
        move.point("queue", queue)
        root = reroot.find_root.call(search.address)
        if root == NONE and settings.backup != BELLMAN:
            return False
        if root != search.tree.root:
            self._clear_range()
            search.tree.root = root
            if root == NONE:  # the rest of the graph is as true as before
                return search.tree.node_count < search.tree.node_room and not search.progress.full
            if storage.release() and settings.outcome_k and search.port.in_python:
                self._binding.keep_states(storage.arrays["states"][: search.tree.node_count, 0])
        return True

    def _clear_range(self) -> None:
        self.arrays["low"][:], self.arrays["high"][:] = math.inf, -math.inf

    def _shift_sequence(self, moves: int) -> None:
        sequence = self.search.sequence
        sequence.trials, sequence.challenged = 0, False
        length = sequence.length - moves if moves >= 0 else 0
        if length > 0:
            for name in ("actions", "vectors"):
                self.arrays[name][:length] = self.arrays[name][moves : sequence.length]
        sequence.length = max(length, 0)

    def _fit_walk(self) -> None:
        """Size the path, the script and the best sequence for the deepest simulation that can come."""
        search, walk, port, settings = self.search, self.search.walk, self.search.port, self.search.settings
        needed = min(settings.horizon, 2 * search.tree.deepest + loop.SPARE_DEPTH)
        walk.room = min(settings.horizon, 1 << (needed - 1).bit_length())
        if walk.room > len(self.arrays.get("path", ())):
            self._provide(walk, "path", np.zeros(walk.room, _STEP))
            self._provide(walk, "rewards", np.zeros((walk.room, port.players)))
        length = min(settings.horizon, walk.room + settings.rollout_steps)
        if length > len(self.arrays.get("actions", ())):
            for own, script in (("actions", "script"), ("vectors", "script_vectors")):
                empty = (
                    np.zeros(length, np.int32) if own == "actions" else np.zeros((length, port.dimensions))
                )
                self._binding.provide(script, _extended(self._binding.arrays.get(script), empty.copy()))
                self._provide(search.sequence, own, _extended(self.arrays.get(own), empty))

    def _provide(self, owner: Any, field: str, array: NDArray[Any]) -> None:
        self.arrays[field] = array
        owner.point(field, array)


def _extended(old: NDArray[Any] | None, new: NDArray[Any]) -> NDArray[Any]:
    if old is not None:
        new[: len(old)] = old[: len(new)]
    return new
