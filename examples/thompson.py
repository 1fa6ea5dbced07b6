"""Thompson sampling as a selection rule: draw each action's value from its posterior, and take the best.

python examples/thompson.py
mctsplan match connect-four examples/thompson.py:thompson uct
"""

import math
from typing import ClassVar

import mctsplan
from mctsplan_envs import ConnectFour


@mctsplan.compiled
class Thompson(mctsplan.Selection):
    """A Gaussian posterior, with the variance that each edge's own returns have shown."""

    edge_statistics: ClassVar = {"squares": 0.0}  # the sum of squared deviations from the mean

    def __init__(self, spread: float = 0.5) -> None:
        self.spread = spread  # the deviation assumed at first, as a share of the range of returns

    def score(self, node: mctsplan.Node, edge: mctsplan.Edge, rng: mctsplan.Random) -> float:
        variance = (self.spread**2 + edge.squares / node.value_range**2) / edge.visits
        return rng.normal(edge.value, math.sqrt(variance / edge.visits))

    def update(self, node: mctsplan.Node, edge: mctsplan.Edge, returned: float) -> None:
        """Welford's method: `edge.visits` counts this return, and `edge.q` does not yet."""
        edge.squares += (returned - edge.q) ** 2 * (edge.visits - 1) / edge.visits


def thompson(spread: float = 0.5) -> mctsplan.Algorithm:
    return mctsplan.uct(selection=Thompson(spread))


if __name__ == "__main__":
    planner = mctsplan.Planner(ConnectFour(), thompson(), seed=0)
    print(planner.plan(mctsplan.Budget(simulations=20_000)))
