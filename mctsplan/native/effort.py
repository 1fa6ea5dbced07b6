"""The meter by which a model's `improve` keeps to the search's budget."""

import ctypes

from mctsplan.native.structs import Struct, struct


@struct
class Effort(Struct):
    """The `effort` that a model's `improve` receives. `Effort(steps)` makes one that allows so many steps.

    Attributes:
        used: The share of this call's allowance that is gone, from 0 to 1.
        overall: The same for the budget of the whole search.
    """

    _allowed: int
    used: float
    overall: float
    _spent: int
    _before: float  # `overall` when the call began
    _pace: float  # what a step adds to it
    # Compiled code reads no clock: now and then it calls Python, which sets the last three.
    _watcher: int  # that function's id
    _next_look: int
    _late: float  # the share of this call's time that is gone
    _clock: float  # the share of the search's

    def spend(self, steps: int = 1) -> bool:
        """Count `steps` iterations of local search, and return whether there is room for them."""
        self._spent += steps
        if self._watcher and self._spent >= self._next_look:
            watch(self)
        self.used = min(max(self._spent / max(self._allowed, 1), self._late), 1.0)
        self.overall = min(max(self._before + self._spent * self._pace, self._clock), 1.0)
        return self._spent <= self._allowed and self._late < 1


def watch(effort: Effort) -> None:
    ctypes.cast(effort._watcher, ctypes.py_object).value()
