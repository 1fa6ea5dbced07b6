"""What `auto` chooses without an evaluator."""

import math
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.auto.games import EXPECTIMAX, choose_for_game, is_game
from mctsplan.algorithms.auto.hidden import choose_for_hidden
from mctsplan.algorithms.auto.noisy import is_noisy_control, is_worth_learning, suits_graph
from mctsplan.algorithms.options import Macros, Rollout
from mctsplan.algorithms.parts.best_first import needs_of_best_first
from mctsplan.algorithms.presets import (
    PRESETS,
    anneal,
    beam,
    best_first,
    dpw,
    fitted_q,
    flat,
    nrpa,
    open_loop,
    uct,
)
from mctsplan.model.adapter import Adapter, Traits
from mctsplan.model.probe import MeasuredTraits, chance_matters

_TOLERATED_NOISE = 0.2
"""Where means cost too much, one sampled future is used if chance causes at most this share of variance."""
_HEAVY_NOISE = 0.4
"""The share above which a rollout policy does better below the root than a tree's trials do."""
_CHECKED_STEPS = 16
_FEWEST_SIMULATIONS = 25
_DEEPENING = 2 ** (1 / 40)
"""Where rewards vary with the state, an episode's first depth grows by this factor at each decision."""

_MACRO_DECAY = 0.6
_MACRO_REACH = 0.6
"""The share of the depth within which a tree of macro-actions grows."""

_GRAPH, _UCT, _DPW = uct(backup="bellman", transpositions=True), uct(), dpw()
_BEST_FIRST, _LEARNING = best_first(), fitted_q()


def is_made_for_solving(traits: Traits) -> bool:
    """Whether the model offers what only a search for the best sequence uses."""
    offers = traits.has_improve or traits.has_codes or traits.has_bound
    return offers and traits.deterministic and traits.players == 1 and traits.actions.count > 0


def choose_for_solving(traits: Traits, is_whole: bool = False) -> Algorithm:
    """`is_whole` says that one budget is for the whole sequence, and not for one decision."""
    return nrpa() if traits.has_improve or traits.has_codes else anneal() if is_whole else beam()


@lru_cache(maxsize=1024)
def choose_for_macros(traits: Traits, depth: int) -> Algorithm:
    reach = None if traits.deterministic else max(round(_MACRO_REACH * depth), 1)
    rollout = Rollout(steps=depth)
    return open_loop(0.5, depth=depth, rollout=rollout, macros=Macros(reach=reach), decay=_MACRO_DECAY)


class Chooser:
    """Chooses for each decision of an episode, and learns from each search how deep the next should be."""

    def __init__(self, measured: MeasuredTraits, options: dict[str, Any]) -> None:
        """`options` are those that the user gave."""
        self._measured, self._given_depth = measured, options.get("depth")
        self._wants_tree = bool(options.keys() - _LEARNING.origin.options.keys())
        self._depth = self._horizon = 0
        self.reset()

    def reset(self) -> None:
        self._least_depth, self._end_in_sight, self._is_risky = 0, False, False
        self._growth = 1.0

    def check_for_risk(self, adapter: Adapter, planned: NDArray[Any], steps: float) -> int:
        """A sequence optimised for one random seed ignores risk, so check whether chance changes its rewards.

        Return the steps that this took.
        """
        script = planned[: int(min(_CHECKED_STEPS, steps // 20))].tolist()
        if not script or adapter.traits.deterministic or adapter.traits.replays:
            return 0
        self._is_risky, spent = chance_matters(adapter, script[: adapter.steps_left])
        return spent

    def choose(self, traits: Traits, steps: float, horizon: int) -> Algorithm:
        """The algorithm for a decision of about `steps` model steps, where rewards count up to `horizon`."""
        measured, listed = self._measured, traits.actions.count > 0
        if traits.hidden:
            return choose_for_hidden(traits, measured, steps, horizon)
        if traits.has_macros and traits.players == 1:
            depth = (
                self._given_depth
                or traits.lookahead
                or max(round(self._affordable_depth(traits, steps, False)), 1)
            )
            return choose_for_macros(traits, min(depth, horizon))
        recurring = listed and (traits.deterministic or measured.few_outcomes)
        if is_game(traits) and recurring:
            return choose_for_game(traits, measured.stated)
        if measured.is_puzzle and all(needs_of_best_first(traits).values()):
            return _BEST_FIRST
        learns = is_worth_learning(traits, measured) and not self._wants_tree
        if listed and measured.repeats and traits.players == 1:
            if learns and not suits_graph(traits, measured, steps):
                return _LEARNING
            return _GRAPH
        by_value = traits.has_leaf_value and not traits.has_rollout_policy
        if traits.players > 1 or (by_value and not traits.deterministic):
            return (EXPECTIMAX if measured.stated else _UCT) if recurring else _DPW

        is_quiet = measured.noise <= (_TOLERATED_NOISE if traits.replays else 0) and not self._is_risky
        varies_sequence = traits.deterministic or is_quiet
        if learns and not is_quiet and not is_noisy_control(traits, measured):
            return _LEARNING
        if horizon > self._horizon:  # a new episode, of which nobody told the planner
            self._growth = 1.0
        self._horizon = horizon
        if traits.deterministic and not traits.replays:
            # Depth makes up for a leaf value's errors, but a good one is best served by many short sequences.
            affordable = steps ** (1 / 3) if by_value else self._carried_depth(traits, steps)
        else:
            affordable = self._affordable_depth(traits, steps, varies_sequence)
        depth = max(round(affordable), min(self._least_depth, int(steps) // 4), 1)
        # Where nothing nearer gives guidance, the reward may lie at the very end.
        unguided = not (measured.shaped or by_value or self._end_in_sight) and measured.lifetime == math.inf
        if unguided and horizon <= (steps / _FEWEST_SIMULATIONS if varies_sequence else 2 * depth):
            depth = horizon
        self._depth = min(self._given_depth or traits.lookahead or depth, horizon)
        kind = "best" if varies_sequence else "uct" if recurring else "open-loop" if traits.replays else "dpw"
        if kind == "uct" and traits.has_rollout_policy and measured.noise > _HEAVY_NOISE:
            kind = "flat"
        return _looking_ahead(kind, self._depth, traits.has_rollout_policy)

    def _affordable_depth(self, traits: Traits, steps: float, varies_sequence: bool) -> float:
        """Depth and the number of simulations share the budget."""
        measured, depth = self._measured, 1.3 * math.sqrt(steps)
        if traits.replays:  # a short simulation costs as much as a long one
            return depth
        if measured.shaped and measured.lifetime == math.inf:
            depth *= 0.54 / len(traits.actions.low) ** 0.25
        elif measured.shaped:
            # Far beyond the length of a random episode, all effort would go into delaying a certain failure.
            depth = min(depth, 0.4 * measured.lifetime * steps**0.25)
        # Means need more simulations, and a plan that chance keeps upsetting must be found anew each time.
        return depth if traits.deterministic or (varies_sequence and not measured.shaped) else depth / 2

    def _carried_depth(self, traits: Traits, steps: float) -> float:
        """The depth for a sequence that no chance upsets, so that many decisions work on it."""
        measured, affordable = self._measured, self._affordable_depth(traits, steps, True)
        can_fail = measured.lifetime < math.inf
        if not measured.shaped:
            # Sequences that last to the horizon all look alike, even those that are drifting to a fall.
            return max(affordable, min(2 * affordable, 5 * measured.lifetime)) if can_fail else affordable
        # A long sequence keeps a poor opening, since any change there spoils what was tuned to follow it.
        if can_fail:
            first = min(1.3 * measured.lifetime, affordable)
        else:
            first = min(7.1 * steps ** (1 / 6) / len(traits.actions.low) ** 0.25, steps / 4)
        return max(first, min(first * self._growth, affordable))

    def learn(self, saw_no_difference: bool, steps_to_end: int) -> None:
        """A search whose returns were all equal did not look far enough; none need look far past the end."""
        self._growth *= _DEEPENING
        self._end_in_sight = steps_to_end > 0
        self._is_risky = self._is_risky and not saw_no_difference
        if steps_to_end:
            self._least_depth = min(self._depth, steps_to_end * 5 // 4)
        else:
            self._least_depth = 2 * self._depth if saw_no_difference else max(self._least_depth - 1, 0)


@lru_cache(maxsize=1024)
def _looking_ahead(kind: str, depth: int, has_policy: bool) -> Algorithm:
    if kind == "best":
        rollout = Rollout(hold=1 if has_policy else max(depth // 4, 1))
        return open_loop(backup="best", depth=depth, rollout=rollout)
    if kind == "flat":
        return flat(0.25, selection="ucb1", depth=depth)
    return PRESETS[kind](depth=depth)
