"""The arrays that a search works in besides its tree."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.adapter import Adapter
from mctsplan.native.structs import Struct, set_apart
from mctsplan.search.core.loop import HISTORY_ROOM, SPARE_DEPTH
from mctsplan.search.data.core import LeaderRecord, Step
from mctsplan.search.data.search import Search

STEP = np.dtype(Step)
_LEADER = np.dtype(LeaderRecord)


class Buffers:
    """Keeps them alive, and sizes the core's own: the path and the script."""

    def __init__(self, search: Search, adapter: Adapter) -> None:
        self._search, self._adapter = search, adapter
        self._held: dict[tuple[int, str], NDArray[Any]] = {}
        players, progress = search.model.players, search.progress
        self.low, self.high = self.provide(progress, "low", players), self.provide(progress, "high", players)
        self.history = self.provide(progress, "history", HISTORY_ROOM, _LEADER)
        self.provide(search.simulation, "totals", players)
        self._path_room = 0
        self.script_room = 0
        """The most steps that a simulation can take."""

    def provide(self, owner: Struct, field: str, shape: Any, kind: Any = np.float64) -> NDArray[Any]:
        """Point a struct's field at a new array of zeros."""
        array = self._held[owner.address, field] = set_apart(np.zeros(shape, kind))
        owner.point(field, array)
        return array

    def held(self, owner: Struct, field: str) -> NDArray[Any]:
        """The array that the field points at."""
        return self._held[owner.address, field]

    def lengthen(self, owner: Struct, field: str, shape: tuple[int, ...], kind: Any) -> NDArray[Any]:
        """The same, but only if the field's array has fewer rows; they are kept."""
        old = self._held.get((owner.address, field))
        if old is not None and len(old) >= shape[0]:
            return old
        new = self.provide(owner, field, shape, kind)
        if old is not None:
            new[: len(old)] = old
        return new

    def clear_range(self) -> None:
        self.low[:], self.high[:] = math.inf, -math.inf

    def fit(self) -> None:
        """Make room for the deepest simulation that can come next."""
        search = self._search
        simulation, model, settings = search.simulation, search.model, search.settings
        needed = min(settings.horizon, 2 * search.tree.deepest + SPARE_DEPTH)
        room = simulation.room = min(settings.horizon, 1 << needed.bit_length())
        if room > self._path_room:
            self._path_room = room
            self.provide(simulation, "path", room, STEP)
            self.provide(simulation, "rewards", (room, model.players))
        if settings.rollouts > 1:
            self.provide(simulation, "fork", model.state_words, np.int64)
        length = min(settings.horizon, room + settings.rollout_steps)
        if length > self.script_room:
            self.script_room = length
            self._adapter.provide("script", self.lengthen(model, "script", (length,), np.int32))
            vectors = self.lengthen(model, "script_vectors", (length, model.dimensions), np.float64)
            self._adapter.provide("script_vectors", vectors)
