"""Letting a model set the aim of each search."""

import math
from typing import Any

from mctsplan.model.definition import copy_state
from mctsplan.model.simulator import Source


class Tactician(Source):
    """Gives a copy of the live state that the model's `choose_tactic` has worked on."""

    def __init__(self, source: Source) -> None:
        self._source, self.model, self.name = source, source.model, source.name
        self._chosen: Any = None
        self.hear(None)

    def read(self) -> Any:
        state = copy_state(self._source.read())
        self.steps_left = self._source.steps_left
        self._chosen = self.model.choose_tactic(state, self._last, self._value)
        self.epoch += bool(self._chosen != self._last)
        return state

    def hear(self, value: float | None) -> None:
        self._last: Any = None if value is None else self._chosen
        self._value = math.nan if value is None else value
