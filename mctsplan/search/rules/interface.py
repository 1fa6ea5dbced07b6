"""Selection and backup rules: what a user writes, and what a rule is shown."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from mctsplan.native.random import Random


class Node:
    """A node as a rule sees it, during one call. Its declared statistics are further attributes.

    Attributes:
        visits: The simulations that have left it by an edge.
        sqrt_log_visits: √ln(visits), from a table.
        depth: Its steps from the root.
        player: Who moves.
        actions: How many edges it has.
        exploration: The algorithm's option of that name.
        value_range: The width of the returns seen from the root, or 1 while they are all equal.
        low: The `q` at which an edge's `value` is 0.
    """

    visits: float
    sqrt_log_visits: float
    depth: int
    player: int
    actions: int
    exploration: float
    value_range: float
    low: float

    if TYPE_CHECKING:

        def __getattr__(self, statistic: str) -> float: ...
        def __setattr__(self, statistic: str, value: float) -> None: ...


class Edge:
    """An action at a node as a rule sees it, during one call. Its declared statistics are further attributes.

    Attributes:
        action: Its number, where actions are listed.
        visits: The simulations that have taken it.
        inverse_sqrt_visits: 1/√visits, in single precision.
        q: Its value for the player who moves, in units of reward.
        value: The same scaled to 0..1: (q − node.low) / node.value_range.
        prior: Its prior probability. Only for a rule with `scores_untried`.
        pending: The simulations through it that wait for an evaluator's answer.
    """

    action: int
    visits: float
    inverse_sqrt_visits: float
    q: float
    value: float
    prior: float
    pending: float

    if TYPE_CHECKING:

        def __getattr__(self, statistic: str) -> float: ...
        def __setattr__(self, statistic: str, value: float) -> None: ...


class Rule:
    """What selection and backup rules declare.

    Attributes:
        node_statistics: The numbers that it keeps for each node, by name, with their initial values.
        edge_statistics: The same for each edge. The two rules of a search share statistics of the same name.
        needs: The traits without which it is refused: any of `single_player`, `deterministic`,
            `listed_actions`, `fully_observed`, `prior` and `tree`.
    """

    node_statistics: ClassVar[Mapping[str, float]] = {}
    edge_statistics: ClassVar[Mapping[str, float]] = {}
    needs: ClassVar[tuple[str, ...]] = ()

    def __repr__(self) -> str:
        numbers = {name: value for name, value in vars(self).items() if isinstance(value, int | float)}
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in numbers.items())})"


class Selection(Rule):
    """Chooses the edge that a simulation follows. A subclass defines `score`, and may define the rest.

    Attributes:
        scores_untried: Whether `score` is also asked about actions without a visit. By default each action
            is tried once before the rule is asked.
    """

    scores_untried: ClassVar[bool] = False

    def score(self, node: Node, edge: Edge, rng: Random) -> float:
        """The edge with the highest score is taken."""
        raise NotImplementedError

    def prepare(self, node: Node, edges: Sequence[Edge]) -> None:
        """Called before these edges are scored, to put what their scores share into the node's statistics."""

    def update(self, node: Node, edge: Edge, returned: float) -> None:
        """Called for each edge of a finished simulation, with its return from there for the player who moves.

        The visits already count this simulation, and `edge.q` does not.
        """


class Backup(Rule):
    """Turns returns into values. It takes their mean, unless a subclass defines either method or both."""

    def edge_value(self, node: Node, edge: Edge, target: float) -> float:
        """The edge's new `q`. The visits already count this simulation.

        `target` is the simulation's return from here, or with `node_value` the reward plus the child's value.
        """
        return edge.q + (target - edge.q) * (1 / edge.visits)

    def node_value(self, node: Node, edges: Sequence[Edge]) -> float:
        """What the node is worth to the player who moves, from its visited edges and in the units of `q`.

        Unless `edge_value` is defined too, an edge's `q` is then its mean reward plus the present value of
        the nodes that it has led to, each weighted by how often.
        """
        raise NotImplementedError


def defines(rule: Any, method: str) -> bool:
    """Whether a rule's class has its own version of this method."""
    base = getattr(Selection, method, None) or getattr(Backup, method)
    return getattr(type(rule), method, base) is not base
