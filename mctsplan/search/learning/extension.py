"""A decision with learned values: first excursions, which train the network, then comparisons at the root."""

import math
from collections.abc import Iterable
from time import perf_counter

import numpy as np

from mctsplan.search.core.extension import Chunk, Deadline, Extension
from mctsplan.search.core.storage import Column
from mctsplan.search.data.core import UNLIMITED
from mctsplan.search.data.learning import BRANCHES, STAGES
from mctsplan.search.learning import simulations
from mctsplan.search.learning.comparison import Comparison
from mctsplan.search.learning.learner import Learner
from mctsplan.search.learning.levels import Levels

_EXCURSION_SHARE, _EXCURSION_TIME_SHARE, _EXCURSION_SIMULATION_SHARE = 0.62, 0.75, 0.1
"""Of the steps, the seconds and the simulations. An excursion is one long simulation."""
_FULL_SHARE_STEPS = 2_000
"""Training costs far more than a compiled step, so beyond these the excursions grow as a square root."""
_FIRST_STEPS = 100
"""Training waits for at most so many, which show the sizes of features and rewards."""
_LEAST_LONG_SHARE, _MOST_LONG_SHARE = 0.1, 0.7
"""Of the comparisons' steps. Long ones get more where they have shown that the fit errs."""
_MOST_CANDIDATES = 48
_FIRST_ROUND, _LONGEST_ROUND = 4, 1_024
"""In comparisons. Each round is as long as all before it."""
_NEGLIGIBLE_LOSS, _FEWEST_CONTRASTS = 1e-3, 60
"""The choice is settled if it is expected to lose this share of a typical reward."""


class LearnedValues(Extension):
    """Keeps what is learned from one decision to the next, and shares each budget between the two phases."""

    set_hooks = simulations.set_hooks
    entries = simulations.assess_root, simulations.write_values

    _learner: Learner | None = None
    _comparison: Comparison | None = None
    _is_new_episode = True
    _reserve = 0.0

    def allocate(self) -> None:
        learning, provide, settings = (
            self.search.learning,
            self.buffers.provide,
            self.search.settings.learning,
        )
        self.adapter.load_features(with_omitted=True)
        width = self.search.model.feature_count
        if self._learner and settings.across_episodes and self._learner.width == width:
            self._learner.drop_experience()  # the problem's rules have changed
        else:
            self._learner = Learner(
                self.search, self.buffers, Levels(self.adapter.traits.actions), settings.window
            )
        factors = learning.network.factor_count
        self._candidates = provide(learning, "candidates", (_MOST_CANDIDATES, factors), np.int16)
        self._merits = provide(learning, "merits", _MOST_CANDIDATES)
        self._values = provide(learning, "values", _MOST_CANDIDATES)
        self._compared = provide(learning, "compared", (_LONGEST_ROUND, BRANCHES), np.int64)
        self._returns = provide(learning, "returns", (_LONGEST_ROUND, BRANCHES, STAGES))
        self._is_long = provide(learning, "is_long", _LONGEST_ROUND, np.bool_)
        provide(learning, "root_features", width, np.float32)
        provide(learning, "states", (2, self.search.model.state_words), np.int64)
        learning.follows_policy = self.adapter.traits.has_rollout_policy
        if learning.follows_policy:
            self.adapter.load_for_games()

    def columns(self) -> Iterable[Column]:
        return [
            Column("edge", "learning.edge_levels", np.int16, self.search.learning.network.factor_count, 0)
        ]

    def prepare(self, moves: int) -> None:
        learning = self.search.learning
        if not self._is_new_episode and (moves < 0 or (moves and not learning.root_went_on)):
            self.forget()  # a new episode, of which nobody told the planner
        learning.now = 0 if self._is_new_episode else learning.now + moves
        learning.steps_left, self._is_new_episode = self.adapter.steps_left or UNLIMITED, False
        learning.is_exploring, learning.root_went_on, learning.depth = True, False, 0
        learning.round_is_due = False

    def start(self, started: float, deadline: Deadline) -> Deadline:
        learning, progress = self.search.learning, self.search.progress
        steps = progress.step_limit - progress.steps
        explored = int(_EXCURSION_SHARE * min(steps, math.sqrt(_FULL_SHARE_STEPS * steps)))
        progress.next_record = UNLIMITED  # until the root's actions have values
        learning.excursion_steps = progress.steps + explored
        learning.excursion_simulations = int(_EXCURSION_SIMULATION_SHARE * progress.simulation_limit)
        if learning.experience.steps == 0:
            learning.rescale_at = min(_FIRST_STEPS, explored // 3)
        return deadline

    def after_chunk(self, chunk: Chunk) -> float:
        learning, progress, began = self.search.learning, self.search.progress, perf_counter()
        assert self._learner
        if progress.batch_due and learning.is_exploring and learning.experience.steps >= learning.rescale_at:
            self._learner.rescale()
        elif learning.is_exploring and learning.disasters.is_stale:
            self._learner.pricing.update()
        if learning.round_is_due or (learning.is_exploring and chunk.time_used > _EXCURSION_TIME_SHARE):
            self._next_round()
            self._reserve = perf_counter() - began
        learning.round_is_due = progress.batch_due = False
        return self._reserve

    def is_settled(self) -> bool:
        learning, comparison = self.search.learning, self._comparison
        if learning.is_exploring or comparison is None or comparison.contrasts < _FEWEST_CONTRASTS:
            return False
        return comparison.expected_loss(learning.network.scale) < _NEGLIGIBLE_LOSS * learning.network.scale

    def finish(self, deadline: float) -> None:
        self._next_round()

    def forget(self) -> None:
        if self._learner and not self._is_new_episode and not self.search.settings.learning.across_episodes:
            self._learner.start_afresh()
        self._is_new_episode, self._comparison = True, None

    def _next_round(self) -> None:
        learning = self.search.learning
        if learning.is_exploring:
            self._end_excursions()
        comparison, count = self._comparison, learning.comparisons
        assert comparison
        branches = min(BRANCHES, learning.candidate_count)
        comparison.add(
            self._compared[:count, :branches], self._returns[:count, :branches], self._is_long[:count]
        )
        learning.long_share = (
            _LEAST_LONG_SHARE + (_MOST_LONG_SHARE - _LEAST_LONG_SHARE) * comparison.late_doubt
        )
        gaps, errors = comparison.standings(0.3 * learning.network.scale)
        self._merits[: len(gaps)] = -np.log1p(gaps / errors)
        self._merits[gaps.argmin()] = 1e9
        learning.comparisons = 0
        learning.round_length = min(
            max(comparison.contrasts // max(branches - 1, 1), _FIRST_ROUND), _LONGEST_ROUND
        )
        self._values[: len(gaps)] = comparison.values
        simulations.write_values.call(self.search.address)

    def _end_excursions(self) -> None:
        learning, learner = self.search.learning, self._learner
        assert learner
        simulations.assess_root.call(self.search.address)
        gaps, rng = learner.gaps(), np.random.default_rng(self.search.model.rng.integers(2**53))
        candidates = learner.levels.candidates(gaps, _MOST_CANDIDATES, rng)
        self._candidates[: len(candidates)], learning.candidate_count = candidates, len(candidates)
        fitted = learning.root_value - gaps[np.arange(len(gaps)), candidates].sum(axis=1)
        self._comparison = Comparison(
            fitted, learner.levels.likeness(candidates), learning.rare_noise, self._comparison
        )
        learning.is_exploring, learning.comparisons = False, 0
        learning.long_credit = min(learning.long_credit, 0)
        learning.temperature, self.search.progress.next_record = float(learning.network.updates == 0), 0
        learning.keep_comparisons = self.search.progress.steps
