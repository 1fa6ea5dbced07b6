"""The arrays and the slots of a guided search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.adapter import Adapter
from mctsplan.model.encoders import ObservationEncoder
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.data import NONE, Search
from mctsplan.search.guided.batch import begin, conclude, finish_batch, open_root
from mctsplan.search.guided.choose import choose
from mctsplan.search.guided.data import Entrant, Leaf
from mctsplan.search.guided.evaluator import Evaluator
from mctsplan.search.guided.root import decide
from mctsplan.search.path import Step

_ENTRANT, _LEAF, _STEP = map(np.dtype, (Entrant, Leaf, Step))


@entry
def fill_slots(search: Search) -> None:
    slots = search.slots
    slots.begin, slots.choose = address_of(begin, search), address_of(choose, search)
    slots.conclude = address_of(conclude, search)


@entry
def empty_batch(search: Search) -> None:
    finish_batch(search)


ENTRIES = open_root, empty_batch, decide


class Advisor(NamedTuple):
    """The user's evaluator, and how it sees the problem."""

    function: Callable[[Any], Any]
    sight: ObservationEncoder
    rival: str | None
    """An argument that has no effect if the evaluator gives values."""


class GuidedEquipment:
    """It lasts from decision to decision."""

    def __init__(self, search: Search, adapter: Adapter, advisor: Advisor | None) -> None:
        self._search, self._adapter, self.advisor = search, adapter, advisor
        self._guide, settings, model = search.guide, search.settings.guide, search.model
        self._arrays: dict[str, NDArray[Any]] = {}
        self._own: Evaluator | None = None
        width = model.action_count or settings.samples
        self._entrants = self._provide("entrants", np.zeros(width, _ENTRANT))
        self._guide.asks = advisor is not None

    def prepare(self) -> None:
        """Get ready for a decision."""
        guide = self._guide
        guide.count, guide.used, guide.due, guide.clock = 0, 0, False, 0.0
        guide.entered, guide.leader = False, NONE
        if self._search.model.dimensions:
            self._adapter.provide("scores", np.zeros(len(self._entrants)))
        self.draw_noise()
        self.fit()
        if self.advisor:
            self.advisor.sight.aim(guide.lens)

    def draw_noise(self) -> None:
        settings, size = self._search.settings.guide, len(self._entrants)
        if settings.noise:
            rng = np.random.default_rng(self._search.model.rng.integers(2**53))
            noise = (
                rng.gumbel(size=size) if settings.halving else rng.gamma(settings.concentration, size=size)
            )
            self._entrants["noise"] = noise if settings.halving else noise + 1e-20

    def fit(self) -> None:
        """Make room for a batch of the deepest simulations, keeping those that wait."""
        search, players = self._search, self._search.model.players
        batch, steps = search.settings.guide.batch, search.settings.guide.batch * search.walk.room
        for field, size, kind in (
            ("leaves", batch, _LEAF),
            ("returns", batch * players, np.float64),
            ("steps", steps, _STEP),
            ("rewards", steps * players, np.float64),
        ):
            old = self._arrays.get(field)
            if old is None or len(old) < size:
                new = self._provide(field, np.empty(size, kind))
                if old is not None:
                    new[: len(old)] = old

    def share(self, evaluator: Evaluator) -> None:
        """Put the leaves into a batch that somebody else will have evaluated."""
        self._feed(evaluator)
        self._guide.shared = True

    def start(self) -> None:
        """Give the root its priors, for a search of this tree alone."""
        if self.advisor:
            function, sight, rival = self.advisor
            room = self._search.settings.guide.batch
            if not self._own or self._own.room < room or self._own.form != sight.form:
                self._own = Evaluator(function, self._adapter.traits, [sight], room, rival)
            self._own.clear()
            self._feed(self._own)
        self._guide.shared = False
        open_root.call(self._search.address)
        empty_batch.call(self._search.address)

    def finish(self) -> None:
        if self._guide.count:
            empty_batch.call(self._search.address)
        decide.call(self._search.address)

    def policy(self, count: int) -> NDArray[np.float64]:
        """By place among the root's edges."""
        return self._entrants["policy"][:count].copy()

    def _feed(self, evaluator: Evaluator) -> None:
        assert self.advisor
        self._evaluator, self._guide.batch = evaluator, evaluator.batch.address  # type: ignore[assignment]
        self._watcher = None if evaluator.form else evaluator.watcher(self.advisor.sight)
        self._guide.look = id(self._watcher) if self._watcher else 0

    def _provide(self, field: str, array: NDArray[Any]) -> NDArray[Any]:
        self._arrays[field] = array
        self._guide.point(field, array)
        return array
