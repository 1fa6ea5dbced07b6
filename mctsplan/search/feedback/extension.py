"""The extension behind `feedback`: its arrays, and how they move on between decisions."""

from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.native.structs import Struct
from mctsplan.search.core.extension import Chunk, Deadline
from mctsplan.search.data.feedback import AVERAGE, REPLAY, SAMPLE
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.rounds import adopt_leader, publish, simulate
from mctsplan.search.feedback.scores import LEAST_CAUTION, adapt_caution
from mctsplan.search.populations.noise import provide_noise
from mctsplan.search.populations.rounds import PlanSearch
from mctsplan.search.sequences.best import edge_of_plan

_MOST_FEATURES = _MOST_DIMENSIONS = 48
"""A fit's time grows as the cube of their sum."""
_FIT_SECONDS, _BRIEF_FIT = 2e-9, 5e-4
"""For each step and each unit of that cube; and what may pass a deadline."""
_FEWEST_SAMPLES, _MOST_SAMPLES = 4, 12
_FIRST_STRIDE, _FIRST_INEXPERIENCE = 0.05, 2.0
_ROUGH, _SMOOTH = 0.25, 1.0
_FADING, _LEARNING = 0.99, 0.8
"""At each decision, of the usual states and of inexperience."""


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.finish = address_of(simulate, search)


@entry
def _end_last_round(search: Search) -> None:
    adopt_leader(search)
    publish(search)
    edge_of_plan(search)
    adapt_caution(search)


class FeedbackRounds(PlanSearch):
    """Carries the plan, its models and its feedback from one decision to the next."""

    set_hooks = _set_hooks
    entries = (_end_last_round,)

    _room = 0
    """The rows of the arrays that have one for each step; 0 before an episode's first decision."""

    def load(self) -> None:
        super().load()
        self.adapter.load_features()

    def allocate(self) -> None:
        self._room = 0

    def start(self, started: float, deadline: Deadline) -> Deadline:
        search, own, provide = self.search, self.search.feedback, self.buffers.provide
        carried, horizon = self.codes, search.settings.horizon
        if not (len(carried) and self._room):
            self._begin_episode()
        self._move_on(horizon)
        depth = own.margin.start = min(search.settings.rewarded_steps, horizon)
        self._extend(carried, holds=depth == horizon and not search.sequences.best.ends)
        weights = provide(own, "weights", horizon)
        if depth < horizon:
            weights[:depth] = 1 - np.arange(depth) / depth
            self._find_usual_states()
        else:
            weights[:] = 1.0

        own.resumes = len(carried) > 0 and own.phase in (SAMPLE, AVERAGE) and own.done > 1
        own.phase, own.start, own.rounds, own.steers = REPLAY, 0, 0, not search.settings.deterministic
        pairs = self.affordable_plans(depth) // 4 - 1  # leaves room for two rounds
        own.size = min(max(2 * pairs, _FEWEST_SAMPLES), _MOST_SAMPLES)
        provide(own, "offsets", (own.size + 1, horizon, search.model.dimensions))
        provide_noise(self.buffers, own.rough, horizon, _ROUGH)
        provide_noise(self.buffers, own.smooth, horizon, _SMOOTH)
        self._deadline = deadline
        self._allow_fits()
        return deadline

    def after_chunk(self, chunk: Chunk) -> float:
        self._allow_fits()
        return 0.0

    def finish(self, deadline: float) -> None:
        _end_last_round.call(self.search.address)

    def planned_rewards(self) -> list[float]:
        """The plan's, for each step up to the margin."""
        plan, depth = self.search.feedback.plan, self.search.feedback.margin.start
        rewards = self.buffers.held(plan, "rewards")[: min(plan.length, depth)].tolist()
        return rewards + [0.0] * (depth - len(rewards))

    def _begin_episode(self) -> None:
        own, model, provide = self.search.feedback, self.search.model, self.buffers.provide
        regulator, size, actions = own.regulator, model.dimensions, self.adapter.traits.actions
        count = regulator.features = min(model.feature_count, _MOST_FEATURES) * (size <= _MOST_DIMENSIONS)
        inputs = regulator.inputs = (size + count) * (count > 0)
        width = regulator.width = size + 2 * count + 1
        own.stride, own.can_fail, own.margin.caution, self._room = _FIRST_STRIDE, False, LEAST_CAUTION, 0
        own.margin.inexperience = _FIRST_INEXPERIENCE
        provide(own, "action", size)
        provide(own, "scores", _MOST_SAMPLES)
        provide(own, "checkpoint", model.state_words, np.int64)
        provide(own.margin, "sums", (count, 3))
        provide(own.margin, "centre", count)
        provide(own.margin, "scales", count)
        ranges = actions.high - actions.low
        provide(regulator, "scales", width)[:size] = 1 / np.where(ranges > 0, ranges, np.inf)
        for field in ("sample", "squares", "weighted"):
            provide(regulator, field, width)
        for field in ("pooled", "local", "value", "next_value"):
            provide(regulator, field, (inputs, width))

    def _move_on(self, horizon: int) -> None:
        """Make room for this horizon, and drop the rows of the steps that were played."""
        if horizon >= self._room:
            self._make_room(horizon + 1)
        for array in self._carried if self.moves > 0 else ():
            array[: -self.moves] = array[self.moves :]
            array[-self.moves :] = 0

    def _make_room(self, rows: int) -> None:
        own, size = self.search.feedback, self.search.model.dimensions
        regulator, make = own.regulator, self.buffers.lengthen if self._room else self.buffers.provide
        self._room = rows

        def table(owner: Struct, field: str, *shape: int) -> NDArray[np.float64]:
            return make(owner, field, (rows, *shape), np.float64)

        table(regulator, "gradient", size)
        for trajectory in (own.plan, own.trial, own.leader):
            table(trajectory, "features", regulator.features)
            table(trajectory, "actions", size)
            table(trajectory, "rewards")
            table(trajectory, "strays")
        self._carried = (
            table(regulator, "moments", regulator.inputs, regulator.width),
            table(regulator, "gains", size, regulator.features),
            self.buffers.held(own.plan, "features"),
            self.buffers.held(own.plan, "actions"),
        )

    def _extend(self, carried: NDArray[Any], holds: bool) -> None:
        """Lengthen the plan with its last action, or with the middle of the bounds where that is safer."""
        plan, bounds = self.search.feedback.plan, self.adapter.traits.actions
        actions, plan.length = self.buffers.held(plan, "actions"), len(carried)
        if self.search.settings.deterministic:  # then another worker's plan serves without its features
            actions[: len(carried)] = carried[: len(actions)]
        actions[len(carried) :] = carried[-1] if holds and len(carried) else (bounds.low + bounds.high) / 2

    def _find_usual_states(self) -> None:
        margin, held = self.search.feedback.margin, self.buffers.held
        sums = held(margin, "sums")
        with np.errstate(over="ignore", invalid="ignore"):
            centre, squares = sums[:, 1:].T / np.maximum(sums[:, 0], 1)
            variance = squares - centre**2
        held(margin, "centre")[:] = centre
        held(margin, "scales")[:] = np.where(variance > 1e-10 * squares, variance, np.inf) ** -0.5
        sums *= _FADING
        margin.inexperience *= _LEARNING

    def _allow_fits(self) -> None:
        """A fit cannot pause, so a long one is left out near the deadline."""
        regulator = self.search.feedback.regulator
        seconds = _FIT_SECONDS * self.search.settings.horizon * regulator.inputs**3
        in_time = seconds < _BRIEF_FIT or perf_counter() + seconds < self._deadline()
        regulator.may_fit = regulator.features > 0 and in_time
