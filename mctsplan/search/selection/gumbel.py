"""The selection rule of Gumbel search below the root (Danihelka et al. 2022)."""

import math
from collections.abc import Sequence
from typing import ClassVar

from mctsplan.model.definition import compiled
from mctsplan.native.random import Random
from mctsplan.search.rules.interface import Edge, Node, Selection

VISIT_OFFSET = 50.0
LEAST_SPREAD = 1e-8


@compiled(checked=False)
class ImprovedPolicy(Selection):
    """The edge whose share of the visits lags most behind softmax(log prior + σ(q)).

    σ(q) is scale·(50 + the most visits)·q, with q scaled to 0..1 within the node.
    """

    scores_untried = True
    node_statistics: ClassVar = {"highest": 0.0, "steepness": 0.0, "total_odds": 0.0, "total_visits": 0.0}

    def __init__(self, scale: float) -> None:
        self.scale = float(scale)

    def prepare(self, node: Node, edges: Sequence[Edge]) -> None:
        lowest, highest, most, visits = math.inf, -math.inf, 0.0, node.visits + 1
        for edge in edges:
            lowest, highest = min(lowest, edge.q), max(highest, edge.q)
            most, visits = max(most, edge.visits), visits + edge.pending
        node.highest, node.total_visits, node.total_odds = highest, visits, 0.0
        node.steepness = self.scale * (VISIT_OFFSET + most) / max(highest - lowest, LEAST_SPREAD)
        for edge in edges:
            node.total_odds += self.odds(node, edge)

    def odds(self, node: Node, edge: Edge) -> float:
        return edge.prior * math.exp(node.steepness * (edge.q - node.highest))

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        return self.odds(node, edge) / node.total_odds - (edge.visits + edge.pending) / node.total_visits
