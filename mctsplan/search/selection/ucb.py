"""Upper confidence bounds. They score in units of reward, which spares the search the scaling of `value`."""

import math
from typing import ClassVar

from mctsplan.model.definition import compiled
from mctsplan.native.random import Random
from mctsplan.search.rules.interface import Edge, Node, Selection

_FIRST_DEVIATION = 0.03
"""SP-MCTS's √D, as a share of the range of returns: the deviation that a single visit is granted."""


@compiled(checked=False)
class Ucb1(Selection):
    """Q + c·√(ln N / n), with c scaled by the range of returns (Kocsis and Szepesvári 2006)."""

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        return edge.q + node.exploration * node.value_range * node.sqrt_log_visits * edge.inverse_sqrt_visits


@compiled(checked=False)
class Even(Selection):
    """The least visited edge."""

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        return edge.inverse_sqrt_visits


@compiled(checked=False)
class Ucb1Tuned(Selection):
    """UCB1 with a smaller bonus where returns vary little (Auer, Cesa-Bianchi and Fischer 2002)."""

    edge_statistics: ClassVar = {"variance": 0.0}

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        bonus = node.sqrt_log_visits * edge.inverse_sqrt_visits
        bonus *= math.sqrt(min(0.25, edge.variance / node.value_range**2 + math.sqrt(2.0) * bonus))
        return edge.q + node.exploration * node.value_range * bonus

    def update(self, node: Node, edge: Edge, returned: float) -> None:
        """Welford's method."""
        share = 1 / edge.visits
        edge.variance = (1 - share) * (edge.variance + share * (returned - edge.q) ** 2)


@compiled(checked=False)
class SpMcts(Ucb1Tuned):
    """UCB1 plus the deviation of the returns, which rewards luck in a puzzle (Schadd et al. 2012)."""

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        bonus = node.exploration * node.value_range * node.sqrt_log_visits * edge.inverse_sqrt_visits
        doubt = _FIRST_DEVIATION * node.value_range * edge.inverse_sqrt_visits
        return edge.q + bonus + math.sqrt(edge.variance + doubt * doubt)
