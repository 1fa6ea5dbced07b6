"""The extension behind `feedback`: what moves on between decisions, and how the budget is shared."""

from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.core.extension import Chunk, Deadline
from mctsplan.search.data.core import UNLIMITED
from mctsplan.search.data.feedback import (
    AVERAGE,
    POLICY,
    SAMPLE,
    STEERINGS,
    Feedback,
)
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.arrays import provide_learner, provide_linear_models, provide_steps
from mctsplan.search.feedback.rounds import adopt_leader, begin_replay, publish, simulate
from mctsplan.search.populations.noise import provide_noise
from mctsplan.search.populations.rounds import PlanSearch
from mctsplan.search.sequences.best import edge_of_plan

_MOST_FEATURES = _MOST_DIMENSIONS = 48
"""A fit's time grows as the cube of their sum."""
_FIT_SECONDS, _BRIEF_FIT = 2e-9, 5e-4
"""For each step and each unit of that cube; and what may pass a deadline."""
_FEWEST_SAMPLES, _MOST_SAMPLES = 4, 12
_FEWEST_FOR_RACES = 6
"""Rollouts in a decision. With fewer, a race would leave too few samples for a fit."""
_FIRST_STRIDE = 0.05
_ROUGH, _SMOOTH = 0.25, 1.0
_REPLAY_SECONDS, _TRAINING_SHARE = 2e-6, 0.3
"""Where time is the budget, training gets at most this share of it."""
_MOST_REPLAYS, _MOST_REPLAYS_A_DECISION = 4.0, 20_000
"""Stretches trained on, for each simulated step and in all. One costs far more than a compiled step."""
_SHORTEST_REACH, _REACH = 20, 1.2
"""The learned values look about so many steps ahead: at least, and as a multiple of the first depth."""
_LEAST_PRACTICE, _MOST_PRACTICE = 0.15, 0.8
"""Shares of the steps. Each kind of round has some, so that it can show when it starts to pay."""
_FADING = 0.9
"""At each decision, of what the rounds have gained and spent."""


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.finish = address_of(simulate, search)


@entry
def _begin_first_round(search: Search) -> None:
    search.feedback.rounds = 0
    begin_replay(search)


@entry
def _end_last_round(search: Search) -> None:
    adopt_leader(search)
    publish(search)
    edge_of_plan(search)


class FeedbackRounds(PlanSearch):
    """Carries the plan, its models and its policy from one decision to the next."""

    set_hooks = _set_hooks
    entries = _begin_first_round, _end_last_round

    _room = 0
    """The rows of the arrays that have one for each step; 0 before an episode's first decision."""
    _steps_left, _step_seconds = 0, 0.0

    def load(self) -> None:
        super().load()
        self.adapter.load_features()

    def allocate(self) -> None:
        self._room = 0

    def start(self, started: float, deadline: Deadline) -> Deadline:
        search, carried, horizon = self.search, self.codes, self.search.settings.horizon
        steps_left = self.adapter.steps_left or UNLIMITED
        has_ended = search.settings.deterministic and search.sequences.best.ends and not len(carried)
        if not self._room or self.moves < 0 or steps_left > self._steps_left or has_ended:
            self._begin_episode()
        own = search.feedback
        self._move_on(horizon)
        self._extend(carried, holds=not search.sequences.best.ends)
        own.steps_beyond, self._steps_left = steps_left - horizon, steps_left

        own.resumes = len(carried) > 0 and own.phase in (SAMPLE, AVERAGE) and own.done > 1
        pairs = self.affordable_plans(horizon) // 4 - 1  # leaves room for two rounds
        own.size = min(max(2 * pairs, _FEWEST_SAMPLES), _MOST_SAMPLES)
        own.races = not search.settings.deterministic and self.affordable_plans(horizon) >= _FEWEST_FOR_RACES
        self.buffers.provide(own, "offsets", (own.size + 1, horizon, search.model.dimensions))
        provide_noise(self.buffers, own.rough, horizon, _ROUGH)
        provide_noise(self.buffers, own.smooth, horizon, _SMOOTH)
        _begin_first_round.call(search.address)
        self._share_budget()
        self._allow_training()
        self._started, self._deadline = perf_counter(), deadline
        self._allow_fits()
        return deadline

    def after_chunk(self, chunk: Chunk) -> float:
        self._allow_fits()
        self._step_seconds = (perf_counter() - self._started) / (self.search.progress.steps or 1)
        self._allow_training()
        return 0.0

    def finish(self, deadline: float) -> None:
        _end_last_round.call(self.search.address)

    def forget(self) -> None:
        self._room = 0

    def planned_rewards(self) -> list[float]:
        """The plan's, for each step up to the horizon."""
        plan, depth = self.search.feedback.plan, self.search.settings.horizon
        rewards = self.buffers.held(plan, "rewards")[: min(plan.length, depth)].tolist()
        return rewards + [0.0] * (depth - len(rewards))

    def _begin_episode(self) -> None:
        self.search.feedback, self._room = Feedback(stride=_FIRST_STRIDE, is_new=True), 0
        own, model, provide = self.search.feedback, self.search.model, self.buffers.provide
        size, actions = model.dimensions, self.adapter.traits.actions
        own.features = min(model.feature_count, _MOST_FEATURES) * (size <= _MOST_DIMENSIONS)
        provide(own, "action", size)
        self._leads = provide(own, "leads", len(STEERINGS))
        provide(own, "scores", _MOST_SAMPLES)
        provide(own, "checkpoint", model.state_words, np.int64)
        provide_linear_models(self.buffers, own, actions)
        provide_learner(self.buffers, own.learner, own.features, size, model.rng.integers(2**53))
        reach = max(_REACH * self.search.settings.horizon, _SHORTEST_REACH)
        own.learner.discount = min(1 - 1 / reach, model.discount)
        own.learner.span = min(2 + int(reach / 33), 5)

    def _move_on(self, horizon: int) -> None:
        """Make room for this horizon, and drop the rows of the steps that were played."""
        if horizon >= self._room:
            own, size = self.search.feedback, self.search.model.dimensions
            self._carried = provide_steps(self.buffers, own, horizon + 1, size, keeps=self._room > 0)
            self._room = horizon + 1
        for array in self._carried if self.moves > 0 else ():
            array[: -self.moves] = array[self.moves :]
            array[-self.moves :] = 0

    def _extend(self, carried: NDArray[Any], holds: bool) -> None:
        """Lengthen the plan with its last action, or with the middle of the bounds where that is safer."""
        plan, bounds = self.search.feedback.plan, self.adapter.traits.actions
        actions, plan.length = self.buffers.held(plan, "actions"), len(carried)
        if self.search.settings.deterministic:  # then another worker's plan serves without its features
            actions[: len(carried)] = carried[: len(actions)]
        actions[len(carried) :] = carried[-1] if holds and len(carried) else (bounds.low + bounds.high) / 2

    def _share_budget(self) -> None:
        """Set the share of practice by its gains, or under chance, where those may be luck, by the races."""
        own = self.search.feedback
        fitting, practice = (effect.gain / (effect.steps or 1) for effect in (own.fitting, own.practice))
        share = practice / (practice + fitting or 1)
        if not self.search.settings.deterministic:
            share = float(self._leads[POLICY] > 0)
        own.practice_share = (
            min(max(share, _LEAST_PRACTICE), _MOST_PRACTICE) * self.search.settings.learns_policy
        )
        for effect in (own.fitting, own.practice):
            effect.gain, effect.steps = _FADING * effect.gain, _FADING * effect.steps

    def _allow_training(self) -> None:
        """Set how much is trained. Nothing is where the model has a leaf value of its own."""
        search, horizon = self.search, self.search.settings.horizon
        replays = min(
            _MOST_REPLAYS, _MOST_REPLAYS_A_DECISION / (self.affordable_plans(horizon) * horizon or 1)
        )
        if self.is_timed:
            replays = min(replays, _TRAINING_SHARE * self._step_seconds / _REPLAY_SECONDS)
        learns = search.settings.learns_policy and search.feedback.features and not search.model.values_leaves
        search.feedback.learner.replays = replays if learns else 0.0

    def _allow_fits(self) -> None:
        """A fit cannot pause, so a long one is left out near the deadline."""
        own = self.search.feedback
        seconds = _FIT_SECONDS * self.search.settings.horizon * own.riccati.inputs**3
        in_time = seconds < _BRIEF_FIT or perf_counter() + seconds < self._deadline()
        own.riccati.may_fit = own.features > 0 and in_time
