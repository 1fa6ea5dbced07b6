"""What `auto` chooses for one player whose states do not recur: a search to a limited depth."""

import math
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.auto.depth import (
    DepthTrials,
    Findings,
    balanced_depth,
    surviving_depth,
    unguided_depth,
)
from mctsplan.algorithms.auto.noisy import is_worth_learning
from mctsplan.algorithms.options import Rollout
from mctsplan.algorithms.parts.automatic import takes_options
from mctsplan.algorithms.parts.populations import LONGEST_PLAN
from mctsplan.algorithms.presets import (
    PRESETS,
    cem,
    feedback,
    flat,
    open_loop,
)
from mctsplan.model.adapter import Adapter, Traits
from mctsplan.model.probe import MeasuredTraits, chance_matters

_TOLERATED_NOISE = 0.2
"""Where means cost too much, one sampled future is used if chance causes at most this share of variance."""
_HEAVY_NOISE = 0.4
"""The share above which a rollout policy does better below the root than a tree's trials do."""
_CHECKED_STEPS = 16
_FEWEST_SIMULATIONS = 25

_FEEDBACK, _CEM = feedback(), cem()


def suits_feedback(traits: Traits, measured: MeasuredTraits, is_quiet: bool) -> bool:
    """It needs smooth actions, and a slope to follow or a fall to avoid. It makes no use of a policy."""
    has_guide = measured.shaped or (measured.lifetime < math.inf and not is_quiet)
    has_policy = traits.has_rollout_policy or traits.has_proposal
    return traits.has_smooth_actions and has_guide and not (has_policy or traits.replays)


def is_guided_by_value(traits: Traits) -> bool:
    return traits.has_leaf_value and not traits.has_rollout_policy


def outcomes_recur(traits: Traits, measured: MeasuredTraits) -> bool:
    return traits.actions.count > 0 and (traits.deterministic or measured.few_outcomes)


class Lookahead:
    """Chooses a search and its depth for each decision, and learns from it how deep the next should be."""

    def __init__(self, measured: MeasuredTraits, options: dict[str, Any]) -> None:
        """`options` are those that the user gave."""
        self._measured, self._options = measured, options
        self._depth = self._horizon = 0
        self.reset()

    def reset(self) -> None:
        self._least_depth, self._end_in_sight, self._is_risky = 0, False, False
        self._trials = DepthTrials()
        self._has_feedback = False

    def check_for_risk(self, adapter: Adapter, planned: NDArray[Any], steps: float) -> int:
        """A sequence optimised for one random seed ignores risk, so check whether chance changes its rewards.

        Return the steps that this took.
        """
        script = planned[: int(min(_CHECKED_STEPS, steps // 20))].tolist()
        if not script or self._has_feedback or adapter.traits.deterministic or adapter.traits.replays:
            return 0
        self._is_risky, spent = chance_matters(adapter, script[: adapter.steps_left])
        return spent

    def is_quiet(self, traits: Traits) -> bool:
        """Whether one sampled future can stand for all."""
        return self._measured.noise <= (_TOLERATED_NOISE if traits.replays else 0) and not self._is_risky

    def choose(self, traits: Traits, steps: float, horizon: int) -> Algorithm:
        measured, varies_sequence = self._measured, traits.deterministic or self.is_quiet(traits)
        if horizon > self._horizon:  # a new episode, of which nobody told the planner
            self._trials = DepthTrials()
        self._horizon = horizon
        allows_feedback = takes_options(_FEEDBACK, self._options)
        self._has_feedback = allows_feedback and suits_feedback(traits, measured, varies_sequence)
        fixed = self._options.get("depth") or traits.lookahead
        self._depth = min(fixed or self._depth_for(traits, steps, horizon, varies_sequence), horizon)
        if self._has_feedback:
            return _with_feedback(min(self._depth, LONGEST_PLAN))
        kind = "best" if varies_sequence else self._kind_under_chance(traits)
        return _looking_ahead(kind, self._depth, traits.has_rollout_policy)

    def _kind_under_chance(self, traits: Traits) -> str:
        measured, has_policy = self._measured, traits.has_rollout_policy
        if is_worth_learning(traits, measured) and not has_policy and takes_options(_CEM, self._options):
            return "cem"
        if outcomes_recur(traits, measured):
            return "flat" if has_policy and measured.noise > _HEAVY_NOISE else "uct"
        return "open-loop" if traits.replays else "dpw"

    def _depth_for(self, traits: Traits, steps: float, horizon: int, varies_sequence: bool) -> int:
        measured = self._measured
        carries_plan = (varies_sequence or self._has_feedback) and not traits.replays
        by_value = is_guided_by_value(traits)
        if carries_plan and by_value:
            # Depth makes up for a leaf value's errors, but a good one is best served by many short sequences.
            depth = round(steps ** (1 / 3))
        elif self._has_feedback and surviving_depth(measured, steps):
            depth = surviving_depth(measured, steps)
        elif carries_plan and (measured.shaped or self._has_feedback):
            depth = self._trials.choose(steps, len(traits.actions.low), horizon)
        elif carries_plan:
            depth = unguided_depth(measured, steps)
        else:
            depth = round(self.depth_for_means(traits, steps))
        depth = max(depth, min(self._least_depth, int(steps) // 4), 1)
        # Where nothing nearer gives guidance, the reward may lie at the very end.
        unguided = not (measured.shaped or by_value or self._end_in_sight) and measured.lifetime == math.inf
        is_in_reach = horizon <= (steps / _FEWEST_SIMULATIONS if varies_sequence else 2 * depth)
        return horizon if unguided and is_in_reach else depth

    def depth_for_means(self, traits: Traits, steps: float) -> float:
        """Depth and the number of simulations share the budget."""
        measured, depth = self._measured, balanced_depth(steps)
        if traits.replays:  # a short simulation costs as much as a long one
            return depth
        if measured.shaped and measured.lifetime == math.inf:
            depth *= 0.54 / len(traits.actions.low) ** 0.25
        elif measured.shaped:
            # Far beyond the length of a random episode, all effort would go into delaying a certain failure.
            depth = min(depth, 0.4 * measured.lifetime * steps**0.25)
        return depth if traits.deterministic else depth / 2

    def learn(self, found: Findings) -> None:
        """A search whose returns were all equal did not look far enough; none need look far past the end."""
        saw_no_difference, steps_to_end = found.saw_no_difference, found.steps_to_end
        self._trials.learn(found)
        self._end_in_sight = steps_to_end > 0
        self._is_risky = self._is_risky and not saw_no_difference
        if steps_to_end:
            self._least_depth = min(self._depth, steps_to_end * 5 // 4)
        else:
            self._least_depth = 2 * self._depth if saw_no_difference else max(self._least_depth - 1, 0)


@lru_cache(maxsize=1024)
def _with_feedback(depth: int) -> Algorithm:
    return feedback(depth)


@lru_cache(maxsize=1024)
def _looking_ahead(kind: str, depth: int, has_policy: bool) -> Algorithm:
    if kind == "best":
        rollout = Rollout(hold=1 if has_policy else max(depth // 4, 1))
        return open_loop(backup="best", depth=depth, rollout=rollout)
    if kind == "flat":
        return flat(0.25, selection="ucb1", depth=depth)
    return PRESETS[kind](depth=min(depth, LONGEST_PLAN) if kind == "cem" else depth)
