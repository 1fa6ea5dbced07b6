"""What `auto` chooses, from a problem's traits and the budget. docs/algorithms.md gives the reasons."""

import math
from functools import lru_cache

from mctsplan.algorithms.options import Algorithm, Rollout
from mctsplan.algorithms.presets import dpw, open_loop, uct
from mctsplan.model.binding import Traits
from mctsplan.model.probe import Findings

_BEARABLE_NOISE = 0.15
"""Up to this share of the returns' variance, one sequence's return says much about its next."""


class Chooser:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._stretched = 0

    def choose(self, traits: Traits, steps: float, horizon: int) -> Algorithm:
        """The algorithm for a decision of about `steps` model steps, where rewards count up to `horizon`."""
        findings, listed = self._findings, traits.actions.count > 0
        closed_loop = listed and (traits.deterministic or findings.few_outcomes)
        if listed and findings.repeats and traits.players == 1:
            return _GRAPH
        if traits.players > 1 or (traits.has_leaf_value and not traits.has_rollout_policy):
            return _UCT if closed_loop else _DPW

        # Depth and the number of simulations share the budget about evenly.
        depth = min(max(round(1.3 * math.sqrt(steps)), min(self._stretched, int(steps) // 4), 1), horizon)
        self._depth = depth
        if traits.deterministic or findings.noise <= _BEARABLE_NOISE:
            return _looking_ahead("best", depth, traits.has_rollout_policy)
        return _looking_ahead("uct" if closed_loop else "open-loop", depth, traits.has_rollout_policy)

    def learn(self, flat: bool) -> None:
        """Hear whether all of the last search's returns were equal. If so, it did not look far enough."""
        self._stretched = 2 * self._depth if flat else max(self._stretched - 1, 0)

    def reset(self) -> None:
        self._stretched = 0

    _depth = 0


_GRAPH, _UCT, _DPW = uct(backup="bellman", transpositions=True), uct(), dpw()


@lru_cache(maxsize=1024)
def _looking_ahead(kind: str, depth: int, has_policy: bool) -> Algorithm:
    rollout = Rollout(hold=1 if has_policy else max(depth // 4, 1))
    if kind == "best":
        return open_loop(backup="best", depth=depth, rollout=rollout)
    return (uct if kind == "uct" else open_loop)(depth=depth, rollout=rollout)
