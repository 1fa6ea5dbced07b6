"""The backups that need only a simulation's path: the mean, the best action, and the best return."""

import math
from collections.abc import Sequence

from mctsplan.model.definition import compiled
from mctsplan.search.rules.interface import Backup, Edge, Node

_FIRST_DEVIATION = 0.2
"""The deviation that a single visit is granted, as a share of the range of returns."""


@compiled(checked=False)
class MeanBackup(Backup):
    """An edge is worth the mean of the returns through it."""


@compiled(checked=False)
class MaxBackup(Backup):
    """A node is worth the action with the best lower bound, since the highest of all is often a lucky one."""

    needs = ("single_player",)

    def node_value(self, node: Node, edges: Sequence[Edge]) -> float:
        top, value = -math.inf, 0.0
        for edge in edges:
            bound = edge.q - _FIRST_DEVIATION * node.value_range * edge.inverse_sqrt_visits
            if bound > top:
                top, value = bound, edge.q
        return value


@compiled(checked=False)
class BestBackup(Backup):
    """An edge is worth the best return through it."""

    needs = ("single_player",)

    def edge_value(self, node: Node, edge: Edge, target: float) -> float:
        return target if edge.visits == 1 else max(edge.q, target)
