"""The arrays of a search for the best sequence."""

import numpy as np

from mctsplan.model.adapter import Adapter
from mctsplan.search.data import NONE, NRPA, Search
from mctsplan.search.single.data import DEEPEST_NESTING, Level

_CODES = 2**20
"""The most that NRPA learns weights for. Memory is taken only as they come."""


class SequenceEquipment:
    def __init__(self, search: Search, adapter: Adapter) -> None:
        settings, model, nest, policy = search.settings, search.model, search.nest, search.nest.policy
        self._levels = (Level * DEEPEST_NESTING)()
        nest.levels = self._levels[0].address  # type: ignore[assignment]
        length, codes = settings.horizon, _CODES if settings.family == NRPA else 0
        wanted = [
            *((level.best, "actions", length, np.int32) for level in self._levels),
            (nest, "pinned", length, np.int32),
            (nest, "chosen", settings.width, np.int32),
            (nest, "states", DEEPEST_NESTING * model.state_words, np.int64),
            (nest, "moves", DEEPEST_NESTING * model.action_count, np.int64),
            (policy, "slots", 2 * codes, np.int32),
            (policy, "codes", codes, np.int64),
            (policy, "weights", DEEPEST_NESTING * codes, np.float32),
            (policy, "before", codes, np.float32),
        ]
        self._arrays = [np.zeros(size, kind) for *_, size, kind in wanted]
        for (owner, field, *_), array in zip(wanted, self._arrays, strict=True):
            owner.point(field, array)
        adapter.provide("improved", np.zeros(length, np.int32))
        model.improved_room, nest.active, policy.room, policy.count = length, NONE, codes, 1
