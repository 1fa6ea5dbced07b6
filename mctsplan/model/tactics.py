"""Calling a model's `choose_tactic`, by which it sets the aim of each search."""

import math
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.model.definition import copy_state
from mctsplan.model.simulator import Source


def choose_tactic(model: Any, state: Any, last: Any, value: float) -> tuple[Any, bool]:
    """Let the model write a tactic into `state`. Return the tactic, and whether it differs from the last."""
    chosen = model.choose_tactic(state, last, value)
    try:
        return chosen, bool(chosen != last)
    except (TypeError, ValueError):
        raise ProblemError(
            f"{type(model).__name__}.choose_tactic returned {chosen!r}, for which != is neither true nor "
            "false. Return a number, a text or a tuple of them."
        ) from None


class TacticalSource(Source):
    """Gives a copy of the live state, into which the model has written its tactic."""

    def __init__(self, source: Source) -> None:
        self._source, self.model, self.name = source, source.model, source.name
        self._last: Any = None
        self._value = math.nan

    def read(self) -> Any:
        state = copy_state(self._source.read())
        self._last, has_changed = choose_tactic(self.model, state, self._last, self._value)
        self.steps_left, self.epoch = self._source.steps_left, self.epoch + has_changed
        return state

    def record_value(self, value: float | None) -> None:
        self._last, self._value = (None, math.nan) if value is None else (self._last, value)
