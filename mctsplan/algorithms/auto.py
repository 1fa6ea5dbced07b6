"""What `auto` chooses, from a problem's traits and the budget. docs/algorithms.md gives the reasons."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from mctsplan.algorithms.auto_games import EXPECTIMAX, choose_for_game, is_game
from mctsplan.algorithms.auto_macros import choose_for_macros
from mctsplan.algorithms.for_hidden import choose_for_hidden
from mctsplan.algorithms.options import Algorithm, Rollout
from mctsplan.algorithms.presets import PRESETS, beam, dpw, flat, nrpa, open_loop, uct
from mctsplan.model.adapter import Adapter, Traits
from mctsplan.model.probe import MeasuredTraits, chance_matters

_BEARABLE_NOISE = 0.2
"""The share of the returns' variance up to which one sampled future must do, where means cost too much."""
_DROWNING_NOISE = 0.4
"""The share above which a rollout policy does better below the root than a tree's trials do."""
_WATCHED_STEPS = 16
_FEWEST_SIMULATIONS = 25
_DEEPENING = 2 ** (1 / 40)
"""Where rewards vary with the state, an episode's first depth grows by this factor at each decision."""

_GRAPH, _UCT, _DPW = uct(backup="bellman", transpositions=True), uct(), dpw()


def is_made_for_solving(traits: Traits) -> bool:
    """Whether the model offers what only a search for the best sequence uses."""
    offers = traits.has_improve or traits.has_codes or traits.has_bound
    return offers and traits.deterministic and traits.players == 1 and traits.actions.count > 0


def choose_for_solving(traits: Traits) -> Algorithm:
    return nrpa() if traits.has_improve or traits.has_codes else beam()


class Chooser:
    def __init__(self, findings: MeasuredTraits) -> None:
        self._findings = findings
        self._depth = self._horizon = 0
        self.reset()

    def foresee(self, traits: Traits) -> Algorithm:
        """What must be compiled before the first decision. The budget changes only its depth."""
        return self.choose(traits, 1, 1)

    def reset(self) -> None:
        self._stretched, self._end_in_sight, self._gambling = 0, False, False
        self._growth = 1.0

    def watch_for_gambles(self, adapter: Adapter, planned: Callable[[int], list[Any]], steps: float) -> int:
        """A plan for one sampled future takes any bet that it wins there. Return the steps spent looking."""
        script = planned(int(min(_WATCHED_STEPS, steps // 20)))
        if not script or adapter.traits.deterministic or adapter.traits.replays:
            return 0
        self._gambling, spent = chance_matters(adapter, script[: adapter.steps_left])
        return spent

    def choose(self, traits: Traits, steps: float, horizon: int) -> Algorithm:
        """The algorithm for a decision of about `steps` model steps, where rewards count up to `horizon`."""
        findings, listed = self._findings, traits.actions.count > 0
        if traits.hidden:
            return choose_for_hidden(traits, findings)
        if traits.has_macros and traits.players == 1:
            depth = traits.lookahead or max(round(self._affordable_depth(traits, steps, False)), 1)
            return choose_for_macros(traits, min(depth, horizon))
        recurring = listed and (traits.deterministic or findings.few_outcomes)
        if is_game(traits) and recurring:
            return choose_for_game(traits, findings.stated)
        if listed and findings.repeats and traits.players == 1:
            return _GRAPH
        by_value = traits.has_leaf_value and not traits.has_rollout_policy
        if traits.players > 1 or (by_value and not traits.deterministic):
            return (EXPECTIMAX if findings.stated else _UCT) if recurring else _DPW

        calm = findings.noise <= (_BEARABLE_NOISE if traits.replays else 0) and not self._gambling
        climbs = traits.deterministic or calm
        if horizon > self._horizon:  # a new episode, of which nobody told the planner
            self._growth = 1.0
        self._horizon = horizon
        if traits.deterministic and not traits.replays:
            # Depth makes up for a leaf value's errors, but a good one is best served by many short sequences.
            affordable = steps ** (1 / 3) if by_value else self._carried_depth(traits, steps)
        else:
            affordable = self._affordable_depth(traits, steps, climbs)
        depth = max(round(affordable), min(self._stretched, int(steps) // 4), 1)
        # Where nothing nearer gives guidance, the reward may lie at the very end.
        unguided = not (findings.shaped or by_value or self._end_in_sight) and findings.lifetime == math.inf
        if unguided and horizon <= (steps / _FEWEST_SIMULATIONS if climbs else 2 * depth):
            depth = horizon
        self._depth = min(traits.lookahead or depth, horizon)
        kind = "best" if climbs else "uct" if recurring else "open-loop" if traits.replays else "dpw"
        if kind == "uct" and traits.has_rollout_policy and findings.noise > _DROWNING_NOISE:
            kind = "flat"
        return _looking_ahead(kind, self._depth, traits.has_rollout_policy)

    def _affordable_depth(self, traits: Traits, steps: float, climbs: bool) -> float:
        """Depth and the number of simulations share the budget."""
        findings, depth = self._findings, 1.3 * math.sqrt(steps)
        if traits.replays:  # a short simulation costs as much as a long one
            return depth
        if findings.shaped and findings.lifetime == math.inf:
            depth *= 0.54 / len(traits.actions.low) ** 0.25
        elif findings.shaped:
            # Far beyond a random life, all effort would go into putting off a fall that is already certain.
            depth = min(depth, 0.4 * findings.lifetime * steps**0.25)
        # Means need more simulations, and a plan that luck keeps upsetting must be found anew each time.
        return depth if traits.deterministic or (climbs and not findings.shaped) else depth / 2

    def _carried_depth(self, traits: Traits, steps: float) -> float:
        """The depth for a sequence that no luck upsets, so that many decisions work on it."""
        findings, affordable = self._findings, self._affordable_depth(traits, steps, True)
        mortal = findings.lifetime < math.inf
        if not findings.shaped:
            # Sequences that last to the horizon all look alike, even those that are drifting to a fall.
            return max(affordable, min(2 * affordable, 5 * findings.lifetime)) if mortal else affordable
        # A long sequence keeps a poor opening, since any change there spoils what was tuned to follow it.
        if mortal:
            first = min(1.3 * findings.lifetime, affordable)
        else:
            first = min(7.1 * steps ** (1 / 6) / len(traits.actions.low) ** 0.25, steps / 4)
        return max(first, min(first * self._growth, affordable))

    def learn(self, saw_no_difference: bool, steps_to_end: int | None) -> None:
        """A search whose returns were all equal did not look far enough; none need look far past the end."""
        self._growth *= _DEEPENING
        self._end_in_sight = steps_to_end is not None
        self._gambling = self._gambling and not saw_no_difference
        if steps_to_end:
            self._stretched = min(self._depth, steps_to_end * 5 // 4)
        else:
            self._stretched = 2 * self._depth if saw_no_difference else max(self._stretched - 1, 0)


@lru_cache(maxsize=1024)
def _looking_ahead(kind: str, depth: int, has_policy: bool) -> Algorithm:
    if kind == "best":
        rollout = Rollout(hold=1 if has_policy else max(depth // 4, 1))
        return open_loop(backup="best", depth=depth, rollout=rollout)
    if kind == "flat":
        return flat(0.25, selection="ucb1", depth=depth)
    return PRESETS[kind](depth=depth)
