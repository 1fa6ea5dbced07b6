"""What `auto` chooses, from a problem's traits and the budget. docs/algorithms.md gives the reasons."""

import math
from functools import lru_cache

from mctsplan.algorithms.options import Algorithm, Rollout
from mctsplan.algorithms.presets import dpw, open_loop, uct
from mctsplan.model.binding import Traits
from mctsplan.model.probe import Findings

_BEARABLE_NOISE = 0.2
"""Up to this share of the returns' variance, a plan for one sampled future is a good plan."""

_GRAPH, _UCT, _DPW = uct(backup="bellman", transpositions=True), uct(), dpw()


class Chooser:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._depth = self._stretched = 0

    def choose(self, traits: Traits, steps: float, horizon: int) -> Algorithm:
        """The algorithm for a decision of about `steps` model steps, where rewards count up to `horizon`."""
        findings, listed = self._findings, traits.actions.count > 0
        closed_loop = listed and (traits.deterministic or findings.few_outcomes)
        if listed and findings.repeats and traits.players == 1:
            return _GRAPH
        if traits.players > 1 or (traits.has_leaf_value and not traits.has_rollout_policy):
            return _UCT if closed_loop else _DPW

        climbs = traits.deterministic or findings.noise <= _BEARABLE_NOISE
        depth = round(self._affordable_depth(traits, steps, climbs))
        self._depth = min(max(depth, min(self._stretched, int(steps) // 4), 1), horizon)
        return _looking_ahead(self._depth, climbs, closed_loop, traits.has_rollout_policy)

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

    def learn(self, saw_no_difference: bool, steps_to_end: int | None) -> None:
        """A search whose returns were all equal did not look far enough; none need look far past the end."""
        if steps_to_end:
            self._stretched = min(self._stretched, steps_to_end * 5 // 4)
        else:
            self._stretched = 2 * self._depth if saw_no_difference else max(self._stretched - 1, 0)

    def reset(self) -> None:
        self._stretched = 0


@lru_cache(maxsize=1024)
def _looking_ahead(depth: int, climbs: bool, closed_loop: bool, has_policy: bool) -> Algorithm:
    if climbs:
        return open_loop(
            backup="best", depth=depth, rollout=Rollout(hold=1 if has_policy else max(depth // 4, 1))
        )
    return uct(depth=depth) if closed_loop else open_loop(depth=depth)
