"""How far `auto` looks ahead when it carries a plan from one decision to the next.

A long plan is hard to optimise, and keeps a poor opening, since any change there spoils what was tuned to
follow it. So an episode starts shallow, and the searches show whether more depth pays.
"""

import math
from typing import NamedTuple

from mctsplan.model.probe import MeasuredTraits
from mctsplan.search.engine import Engine
from mctsplan.search.feedback.extension import FeedbackRounds
from mctsplan.search.sequences.best import BestSequence

_FEWEST_PLANS = 16
"""That a decision must afford at a depth on trial."""
_FIRST_WAIT, _LONGEST_WAIT = 2, 16
"""Decisions between trials."""
_LEAST_GAIN = 0.05
"""As a share of the range of the episode's mean rewards."""
_SHRINKING = 0.97
_SHORT_LIFE = 50
_LIVES, _LIVES_WITH_FEEDBACK = 5, 6
"""A plan that can fail looks so many random episodes ahead, since a fall begins long before it ends one."""


class Findings(NamedTuple):
    """What a search has shown about its depth."""

    saw_no_difference: bool = False
    steps_to_end: int = 0
    """Of its plan, if that terminates."""
    mean_reward: float = 0.0
    """Its plan's, for each step of the depth."""
    last_reward: float = 0.0
    """The same near the plan's end, as far as that is known."""


def findings_of(engine: Engine) -> Findings:
    search, best, rounds = engine.search, engine.active(BestSequence), engine.active(FeedbackRounds)
    if not best:
        return Findings(engine.saw_no_difference)
    steps_to_end = len(best.codes) if best.ends else 0
    if rounds:
        rewards = rounds.planned_rewards()
        last = rewards[-(len(rewards) + 3) // 4 :]
        mean, last_mean = sum(rewards) / len(rewards), sum(last) / len(last)
        return Findings(engine.saw_no_difference, steps_to_end, mean, last_mean)
    depth, discount = search.settings.horizon, engine.adapter.traits.discount
    mean = search.sequences.best.value / (depth if discount == 1 else (1 - discount**depth) / (1 - discount))
    return Findings(engine.saw_no_difference, steps_to_end, mean, mean)


class DepthTrials:
    """Now and then a decision tries twice the depth, which stays if it pays, and else shrinks back slowly.

    It pays if the deeper plan earns more than the last one would by going on as it ended.
    """

    def __init__(self) -> None:
        self._factor, self._wait, self._waited = 1.0, _FIRST_WAIT, 0
        self._stretch = 1.0
        """How many times deeper than the last the present decision looks."""
        self._last, self._lowest, self._highest = Findings(), math.inf, -math.inf

    def choose(self, steps: float, dimensions: int, horizon: int) -> int:
        first = min(4.3 * (steps / dimensions) ** 0.25, steps / 6)
        depth = min(round(self._factor * first) or 1, horizon)
        deeper = min(2 * depth, horizon, int(steps / _FEWEST_PLANS))
        chosen = deeper if self._waited >= self._wait and 2 * deeper >= 3 * depth else depth
        self._stretch = chosen / depth
        return chosen

    def learn(self, found: Findings) -> None:
        last, self._last, mean = self._last, found, found.mean_reward
        self._lowest, self._highest = min(self._lowest, mean), max(self._highest, mean)
        self._waited += 1
        if self._stretch > 1:
            going_on = max(last.last_reward - last.mean_reward, 0) * (1 - 1 / self._stretch)
            pays = mean > last.mean_reward + going_on + _LEAST_GAIN * (self._highest - self._lowest)
            self._factor *= self._stretch if pays else 1
            self._waited, self._wait = 0, _FIRST_WAIT if pays else min(2 * self._wait, _LONGEST_WAIT)
        elif found.last_reward <= mean:  # the plan puts no gain off
            self._factor = max(self._factor * _SHRINKING, 1.0)


def unguided_depth(measured: MeasuredTraits, steps: float) -> int:
    """Where most steps earn the same, so that there is nothing to compare depths by."""
    depth = balanced_depth(steps)
    if measured.lifetime < math.inf:
        depth = max(depth, min(2 * depth, _LIVES * measured.lifetime))
    return round(depth)


def balanced_depth(steps: float) -> float:
    """About as many steps in each simulation as there are simulations."""
    return 1.3 * math.sqrt(steps)


def surviving_depth(measured: MeasuredTraits, steps: float) -> int:
    """For a plan with feedback; 0 unless random play soon fails."""
    is_prone = measured.ends_vary and measured.lifetime < _SHORT_LIFE
    return round(min(_LIVES_WITH_FEEDBACK * measured.lifetime, 4.5 * math.sqrt(steps))) if is_prone else 0
