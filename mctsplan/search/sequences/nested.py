"""The levels and the clock that the searches of `solve` share."""

import numpy as np

from mctsplan.search.core.extension import Deadline, Extension
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Settings
from mctsplan.search.data.sequences import DEEPEST_NESTING, Level
from mctsplan.search.sequences.clock import Clock


class NestedSearch(Extension):
    """The base of the searches that play whole sequences of a deterministic problem, at several levels."""

    def load(self) -> None:
        super().load()
        if self.search.settings.sequences.effort:
            self.adapter.load_improve()

    def keeps_values(self, settings: Settings, moves: int | None) -> bool:
        """Closed edges hold only for one best sequence."""
        return False

    def prepare(self, moves: int) -> None:
        model, nest, length = self.search.model, self.search.nest, self.search.settings.horizon
        self._levels = (Level * DEEPEST_NESTING)()
        self._actions = np.zeros((DEEPEST_NESTING, length), np.int32)
        for level, actions in zip(self._levels, self._actions, strict=True):
            level.best.point("actions", actions)
        nest.levels, nest.active = self._levels[0].address, NONE  # type: ignore[assignment]
        self.adapter.provide("improved", np.zeros(length, np.int32))
        model.improved_room = length

    def start(self, started: float, deadline: Deadline) -> Deadline:
        return Clock(self.search, self.adapter, started, deadline).tick
