"""AlphaZero's selection rule."""

import math

from mctsplan.model.definition import compiled
from mctsplan.native.random import Random
from mctsplan.search.rules.interface import Edge, Node, Selection

_BASE = 19652.0
_VIRTUAL_LOSS = 0.5
"""As a share of the range of returns: what a loss costs in an even game."""


@compiled(checked=False)
class Puct(Selection):
    """Q + c·P·√N / (1 + n), where c grows slowly with N (Silver et al. 2018).

    A pending simulation counts as a visit, and as a loss.
    """

    scores_untried = True

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        growth = math.log1p((node.visits + 2) / _BASE)
        reach = (node.exploration + growth) * math.sqrt(node.visits + 1)
        bonus = reach * edge.prior - _VIRTUAL_LOSS * edge.pending
        return edge.q + node.value_range * bonus / (1 + edge.visits + edge.pending)
