"""The arrays that a search works in besides its tree: the path, the script and the sequences."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.adapter import Adapter
from mctsplan.native.structs import set_apart
from mctsplan.search.data import BEST, SEQUENCE, Mark, Search
from mctsplan.search.loop import HISTORY_ROOM, SPARE_DEPTH
from mctsplan.search.path import Step
from mctsplan.search.single.data import CHECKPOINTS

_STEP, _MARK = np.dtype(Step), np.dtype(Mark)


class Scratch:
    def __init__(self, search: Search, adapter: Adapter) -> None:
        self._search, self._adapter = search, adapter
        self._held: dict[tuple[int, str], NDArray[Any]] = {}
        model, progress = search.model, search.progress
        self.low = self._provide(progress, "low", np.zeros(model.players))
        self.high = self._provide(progress, "high", np.zeros(model.players))
        self.history = self._provide(progress, "history", np.zeros(HISTORY_ROOM, _MARK))
        self._provide(search.sweep, "floor", np.zeros(model.players))
        self._provide(search.walk, "allowed", np.zeros(model.action_count, bool))
        self._provide(search.walk, "totals", np.zeros(model.players))
        self._provide(search.climb, "returns", np.zeros(CHECKPOINTS))
        self._provide(search.climb, "weights", np.zeros(CHECKPOINTS))
        self._provide(search.climb, "luck", np.zeros(CHECKPOINTS, np.int64))
        self.best: dict[str, NDArray[Any]] = {
            "actions": np.zeros(0, np.int32),
            "vectors": np.zeros((0, model.dimensions)),
        }
        """The arrays of the best sequence."""
        self._path_room = 0

    def clear_range(self) -> None:
        self.low[:], self.high[:] = math.inf, -math.inf

    def fit(self) -> None:
        """Make room for the deepest simulation that can come next."""
        search = self._search
        walk, model, settings = search.walk, search.model, search.settings
        needed = min(settings.horizon, 2 * search.tree.deepest + SPARE_DEPTH)
        walk.room = min(settings.horizon, 1 << needed.bit_length())
        if walk.room > self._path_room:
            self._path_room = walk.room
            self._provide(walk, "path", np.empty(walk.room, _STEP))
            self._provide(walk, "rewards", np.empty((walk.room, model.players)))
        if settings.rollouts > 1:
            self._provide(walk, "fork", np.zeros(model.state_words, np.int64))
        length = min(settings.horizon, walk.room + settings.rollout_steps)
        if length > len(self.best["actions"]):
            self._provide(search.tables, "moves", np.zeros(length, np.int32))
            for field, script in (("actions", "script"), ("vectors", "script_vectors")):
                old = self.best[field]
                self._adapter.provide(script, _lengthened(self._adapter.arrays.get(script, old), length))
                self.best[field] = self._provide(search.climb.best, field, _lengthened(old, length))
                current = self._held.get((search.climb.current.address, field), old)
                self._provide(search.climb.current, field, _lengthened(current, length))

    def shift_sequence(self, moves: int) -> None:
        """Drop the first actions of the best sequence, which have been played or passed over."""
        search, climb, best = self._search, self._search.climb, self._search.climb.best
        climb.valued = False
        keeps = search.settings.backup == BEST or search.settings.final == SEQUENCE
        length = best.length - moves if moves >= 0 and keeps else 0
        if length > 0:
            for array in self.best.values():
                array[:length] = array[moves : best.length]
        best.length = max(length, 0)
        if search.settings.backup == BEST:
            checkpoints = 1 if self._adapter.traits.replays else CHECKPOINTS  # the first is the root
            climb.stride = max(search.settings.horizon // checkpoints + 1, 4)
            self._provide(climb, "states", np.empty((CHECKPOINTS, search.model.state_words), np.int64))

    def take_sequence(self, codes: NDArray[Any], ends: bool) -> None:
        """Carry another search's best sequence on, in place of this one's."""
        best, own = (
            self._search.climb.best,
            self.best["vectors" if self._search.model.dimensions else "actions"],
        )
        length = min(len(codes), len(own))
        own[:length], best.length, best.ends = codes[:length], length, ends and length == len(codes)

    def _provide(self, owner: Any, field: str, array: NDArray[Any]) -> NDArray[Any]:
        self._held[owner.address, field] = array = set_apart(array)
        owner.point(field, array)
        return array


def _lengthened(old: NDArray[Any], length: int) -> NDArray[Any]:
    new = np.zeros((length, *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return new
