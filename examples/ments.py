"""MENTS, maximum entropy tree search (Xiao et al. 2019), as a selection rule and a backup rule.

python examples/ments.py
mctsplan match connect-four examples/ments.py:ments uct
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import mctsplan
from mctsplan import Edge, Node
from mctsplan_envs import TicTacToe


def soft_maximum(edges: Sequence[Edge], temperature: float) -> float:
    """τ·log Σ exp(q/τ), shifted by the highest q so that it cannot overflow."""
    top, total = -math.inf, 0.0
    for edge in edges:
        top = max(top, edge.q)
    for edge in edges:
        total += math.exp((edge.q - top) / temperature)
    return top + temperature * math.log(total)


@mctsplan.compiled
class SoftmaxBackup(mctsplan.Backup):
    """A node is worth the soft maximum of its actions."""

    def __init__(self, temperature: float = 0.1) -> None:
        self.temperature = temperature  # in units of reward

    def node_value(self, node: Node, edges: Sequence[Edge]) -> float:
        return soft_maximum(edges, self.temperature)


@mctsplan.compiled
class E2W(mctsplan.Selection):
    """Draws from the softmax policy, mixed with a share of even draws that shrinks as visits grow."""

    node_statistics: ClassVar = {"soft_value": 0.0}

    def __init__(self, temperature: float = 0.1, epsilon: float = 0.1) -> None:
        self.temperature, self.epsilon = temperature, epsilon

    def prepare(self, node: Node, edges: Sequence[Edge]) -> None:
        node.soft_value = soft_maximum(edges, self.temperature)

    def score(self, node: Node, edge: Edge, rng: mctsplan.Random) -> float:
        even = min(self.epsilon * node.actions / math.log(node.visits + 2), 1.0)
        softmax = math.exp((edge.q - node.soft_value) / self.temperature)
        probability = (1 - even) * softmax + even / node.actions
        # The first of exponential clocks with these rates is a draw with these probabilities.
        return probability / (1e-300 - math.log(1 - rng.random()))


def ments(temperature: float = 0.1, epsilon: float = 0.1) -> mctsplan.Algorithm:
    return mctsplan.uct(selection=E2W(temperature, epsilon), backup=SoftmaxBackup(temperature), final="max")


if __name__ == "__main__":
    planner = mctsplan.Planner(TicTacToe(), ments(), seed=0)
    planner.advance(0)  # only the centre answers a corner
    print(planner.plan(mctsplan.Budget(simulations=20_000)))
