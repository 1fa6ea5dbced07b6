"""A backup for one player, in which a node is worth its best action and not the mean of all."""

import math

from mctsplan.errors import ProblemError
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.backup import count
from mctsplan.search.data import GREEDY, MEAN, NONE, Node, Search
from mctsplan.search.follow import NOT_FINITE

_DOUBT = 0.2
"""The deviation that a single visit is granted, as a share of the range of returns."""


@kernel
def back_up_alone(search: Search) -> None:
    """Takes means or GREEDY values, and passes over the steps within macro-actions.

    A node passes up the change in visits × worth. That keeps the edge above it at the mean of its children's
    present worths, with no pass over them. Under decay the root's edges lack the visits that their children
    have kept, so they take the worth itself.
    """
    tree, model, walk, progress = search.tree, search.model, search.walk, search.progress
    earned = passed = latest = model.returns[0]
    for depth in range(walk.depth - 1, -1, -1):
        step, reward = walk.path[depth], walk.rewards[depth]
        earned, passed = reward + model.discount * earned, reward + model.discount * passed
        latest = reward + model.discount * latest
        if depth == 0 and search.settings.macros.decay:
            passed = latest
        if step.edge != NONE and search.settings.backup == GREEDY and depth > 0:
            node = tree.nodes[step.node]
            before = node.visits * worth(search, node)
            count(node, tree.edges[step.edge], passed, MEAN)
            latest = worth(search, node)
            passed = node.visits * latest - before
        elif step.edge != NONE:
            count(tree.nodes[step.node], tree.edges[step.edge], passed, MEAN)
    if not math.isfinite(earned):
        raise ProblemError(NOT_FINITE)
    progress.low[0], progress.high[0] = min(progress.low[0], earned), max(progress.high[0], earned)


@inlined
def worth(search: Search, node: Node) -> float:
    """The value of the action with the best lower bound, since the highest of all is often a lucky one."""
    doubt = _DOUBT * max(search.progress.high[0] - search.progress.low[0], 0.0)
    top, value = -math.inf, 0.0
    for index in range(node.first_edge, node.first_edge + node.tried):
        edge = search.tree.edges[index]
        if edge.visits and edge.value - doubt * edge.radius > top:
            top, value = edge.value - doubt * edge.radius, edge.value
    return value
