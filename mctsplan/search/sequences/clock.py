"""The clock of a search whose simulations can be long, and whose work is planned by shares of the budget."""

from collections.abc import Callable
from time import perf_counter

from mctsplan.model.adapter import Adapter
from mctsplan.search.data.search import Search

_LOOK_SECONDS = 1e-3
_LONGEST_STRIDE = 1024


class Clock:
    """`deadline()` is asked at every look, so that the caller can bring it forward, or act as time passes."""

    def __init__(
        self, search: Search, adapter: Adapter, started: float, deadline: Callable[[], float]
    ) -> None:
        self._effort, self._started, self._deadline = search.model.effort, started, deadline
        self._search, self._adapter = search, adapter
        self._ran_from = self._call_began = self._looked = perf_counter()
        self._reserve: float | None = None
        self._stride = 1
        self._watcher = self._watch  # the id must stay that of a live object
        self._effort._watcher, self._effort._clock = id(self._watcher), 0.0

    def tick(self) -> float:
        """Tell the search what share of its time is gone, and return the deadline."""
        now, deadline = perf_counter(), self._deadline()
        self._effort._clock = (now - self._started) / (deadline - self._started) if now < deadline else 1.0
        if self._search.sequences.valued or not self._search.settings.must_end:
            self._adapter.halt_at(deadline)
        return deadline

    def _watch(self) -> None:
        effort, deadline, now = self._effort, self.tick(), perf_counter()
        if effort._spent == 0 and effort._allowed:  # a call of `improve` begins
            self._call_began, self._stride = now, 1
            # Its result must be played again, which takes no longer than the first rollout did.
            self._reserve = self._reserve or now - self._ran_from
        elif now - self._looked < _LOOK_SECONDS:
            self._stride = min(2 * self._stride, _LONGEST_STRIDE)
        else:
            self._stride = max(self._stride // 2, 1)
        end = deadline - (self._reserve or 0.0)
        effort._late = (now - self._call_began) / (end - self._call_began) if now < end else 1.0
        self._looked, effort._next_look = now, effort._spent + self._stride
