"""Letting a model set the aim of each search."""

import math
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.model.definition import copy_state
from mctsplan.model.simulator import Source


class TacticalSource(Source):
    """Gives a copy of the live state that the model's `choose_tactic` has worked on."""

    def __init__(self, source: Source) -> None:
        self._source, self.model, self.name = source, source.model, source.name
        self._last: Any = None
        self._value = math.nan

    def read(self) -> Any:
        state = copy_state(self._source.read())
        self.steps_left = self._source.steps_left
        chosen = self.model.choose_tactic(state, self._last, self._value)
        try:
            self.epoch, self._last = self.epoch + bool(chosen != self._last), chosen
        except ValueError:
            raise ProblemError(
                f"{self.name}.choose_tactic returned {chosen!r}, which != cannot compare. Return a tuple."
            ) from None
        return state

    def record_value(self, value: float | None) -> None:
        self._last, self._value = (None, math.nan) if value is None else (self._last, value)
