"""The hooks and buffers of a search that is guided by priors, and perhaps by an evaluator."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from mctsplan.model.encoders import ObservationEncoder
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.core.buffers import STEP
from mctsplan.search.core.extension import Chunk, Deadline, Extension, RootSummary
from mctsplan.search.core.storage import Column
from mctsplan.search.data.core import NONE
from mctsplan.search.data.guided import Candidate, Leaf
from mctsplan.search.data.search import Search
from mctsplan.search.leaves.batches import begin, finish_batch, open_root, queue_simulation
from mctsplan.search.leaves.evaluator import Evaluator
from mctsplan.search.selection.root import choose, decide, follow_decision

_CANDIDATE, _LEAF = np.dtype(Candidate), np.dtype(Leaf)


@entry
def _set_hooks(search: Search) -> None:
    hooks = search.hooks
    hooks.begin, hooks.choose = address_of(begin, search), address_of(choose, search)
    hooks.finish, hooks.leader = address_of(queue_simulation, search), address_of(follow_decision, search)


@entry
def _empty_batch(search: Search) -> None:
    finish_batch(search)


class EvaluatorSource(NamedTuple):
    """The user's evaluator, and how it sees the problem."""

    function: Callable[[Any], Any]
    encoder: ObservationEncoder
    rival: str | None
    """An argument that has no effect if the evaluator gives values."""


class GuidedSearch(Extension):
    """Simulations wait at their leaves until a batch is evaluated."""

    set_hooks, entries = _set_hooks, (open_root, _empty_batch, decide)
    source: EvaluatorSource | None = None
    _own: Evaluator | None = None

    def allocate(self) -> None:
        width = self.search.model.action_count or self.search.settings.guidance.samples
        self._candidates = self.buffers.provide(self.search.guided, "candidates", width, _CANDIDATE)
        self._own = None

    def columns(self) -> Iterable[Column]:
        return [Column("node", "guided.evaluations", np.float64)]

    def fit(self) -> None:
        """Make room for a batch of the deepest simulations, keeping those that wait."""
        guided, players, lengthen = self.search.guided, self.search.model.players, self.buffers.lengthen
        batch = self.search.settings.guidance.batch
        steps = batch * self.search.simulation.room
        lengthen(guided, "leaves", (batch,), _LEAF)
        lengthen(guided, "returns", (batch, players), np.float64)
        lengthen(guided, "steps", (steps,), STEP)
        lengthen(guided, "rewards", (steps, players), np.float64)

    def prepare(self, moves: int) -> None:
        guided = self.search.guided
        guided.step_count, guided.clock, guided.has_candidates, guided.leader = 0, 0.0, False, NONE
        guided.has_evaluator = self.source is not None
        if self.search.model.dimensions:
            self.adapter.provide("scores", np.zeros(len(self._candidates)))
        self.reseed()
        if self.source:
            self.source.encoder.aim(guided.observer)

    def start(self, started: float, deadline: Deadline) -> Deadline:
        """Give the root its priors, for a search of this tree alone."""
        if self.source:
            function, encoder, rival = self.source
            room = self.search.settings.guidance.batch
            if not self._own or self._own.room < room or self._own.form != encoder.form:
                self._own = Evaluator(function, self.adapter.traits, [encoder], room, rival)
            self._own.clear()
            self._feed(self._own)
        self.search.guided.shares_batch = False
        open_root.call(self.search.address)
        _empty_batch.call(self.search.address)
        return deadline

    def share(self, evaluator: Evaluator) -> None:
        """In place of `start`: put the leaves into a batch that somebody else will have evaluated."""
        self._feed(evaluator)
        self.search.guided.shares_batch = True

    def after_chunk(self, chunk: Chunk) -> float:
        """Keep back the time of one batch, which cannot be cut short."""
        self.search.guided.clock = chunk.time_used
        return chunk.seconds / max(chunk.simulations / self.search.settings.guidance.batch, 1)

    def finish(self, deadline: float) -> None:
        if self.search.progress.waiting:
            _empty_batch.call(self.search.address)
        decide.call(self.search.address)

    def amend(self, summary: RootSummary) -> None:
        summary.policy = self._candidates["policy"][: len(summary.values)]

    def reseed(self) -> None:
        settings, size = self.search.settings.guidance, len(self._candidates)
        if settings.noise:
            rng = np.random.default_rng(self.search.model.rng.integers(2**53))
            noise = (
                rng.gumbel(size=size)
                if settings.halving
                else rng.gamma(settings.concentration, size=size) + 1e-20
            )
            self._candidates["noise"] = noise

    def _feed(self, evaluator: Evaluator) -> None:
        assert self.source
        guided = self.search.guided
        self._evaluator, guided.batch = evaluator, evaluator.batch.address  # type: ignore[assignment]
        self._watcher = None if evaluator.form else evaluator.watcher(self.source.encoder)
        guided.observe = id(self._watcher) if self._watcher else 0
