"""Filling the records that a rule is shown."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mctsplan.native.jit import inlined
from mctsplan.search.core.returns import value_floor, value_range
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search

ASK_RULE, SKIP = 0.0, -math.inf
UNTRIED = 1e290
"""A score above any that a rule gives."""
_SQRT_LOGS = np.sqrt(np.log(np.maximum(np.arange(16_384), 1)))


@inlined
def sqrt_log(visits: float) -> float:
    """√ln(visits), or 0 for none."""
    return _SQRT_LOGS[np.uint32(visits)] if visits < len(_SQRT_LOGS) else math.sqrt(math.log(visits))


@inlined
def read_node(search: Search, index: int, depth: int, record: NodeRecord) -> None:
    node, rules = search.tree.nodes[index], search.rules
    record.visits, record.sqrt_log_visits = node.visits, sqrt_log(node.visits)
    record.depth, record.player, record.actions = depth, node.player, node.edge_count
    record.exploration = search.settings.exploration
    record.low, record.value_range = value_floor(search, node.player), value_range(search, node.player)
    record.statistics = rules.node_statistics + index * rules.node_width


@inlined
def fit_window(search: Search, index: int, record: NodeRecord) -> None:
    """Shift `low` so that the node's values lie in 0..1: its returns lack the rewards on the way to it."""
    node, lowest, highest = search.tree.nodes[index], math.inf, -math.inf
    for place in range(node.first_edge, node.first_edge + node.tried):
        edge = search.tree.edges[place]
        if edge.visits:
            lowest, highest = min(lowest, edge.q), max(highest, edge.q)
    record.low = max(min(record.low, lowest), highest - record.value_range)


@inlined
def set_q(node: NodeRecord, edge: EdgeRecord, q: float) -> None:
    edge.q, edge.value = q, min(max((q - node.low) * (1 / node.value_range), 0.0), 1.0)


@inlined
def set_visits(edge: EdgeRecord, visits: float) -> None:
    edge.visits, edge.inverse_sqrt_visits = visits, np.float32(1) / np.sqrt(np.float32(visits))


@inlined
def read_edge(search: Search, index: int, node: NodeRecord, record: EdgeRecord) -> None:
    edge, rules = search.tree.edges[index], search.rules
    record.action, record.visits = edge.action, edge.visits
    record.inverse_sqrt_visits = edge.inverse_sqrt_visits
    record.statistics, record.pending = rules.edge_statistics + index * rules.edge_width, 0.0
    set_q(node, record, edge.q)


@inlined
def mean_by_prior(search: Search, index: int) -> float:
    """The mean `q` of a node's visited edges, weighted by their priors; NaN if it has none."""
    tree, node, mass, total = search.tree, search.tree.nodes[index], 0.0, 0.0
    for place in range(node.first_edge, node.first_edge + node.tried):
        weight = tree.priors[place].probability * (tree.edges[place].visits > 0)
        mass, total = mass + weight, total + weight * tree.edges[place].q
    return total / mass


@inlined
def keep_node(search: Search, node: NodeRecord) -> None:
    pass


@inlined
def keep_edge(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
    return ASK_RULE


class Presenter(NamedTuple):
    """How an extension changes what the selection rule is shown. So every rule works with every extension."""

    name: str = "plain"
    node: Callable[[Search, NodeRecord], None] = keep_node
    """Adjusts the record of the node at which the rule selects, before its edges are scored."""
    edge: Callable[[Search, int, NodeRecord, EdgeRecord], float] = keep_edge
    """Adjusts an edge's record, and the node's for that edge. Returns ASK_RULE, SKIP, or the edge's score."""
