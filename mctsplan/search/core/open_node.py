"""Expansion all at once, with priors: for searches in which selection decides what to try first."""

import math

from mctsplan.model.interface import invoke
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.expand import is_wide_enough, list_actions
from mctsplan.search.core.tree import bring_model_to_leaf, is_closed, swap_rows
from mctsplan.search.data.core import Node
from mctsplan.search.data.search import Search


@kernel
def list_shuffled(search: Search, node: Node) -> None:
    """Give the leaf its actions in random order, so that ties are fair."""
    if node.edge_count == 0:
        list_actions(search, node)
    edges = search.tree.edges + node.first_edge
    for place in range(1, node.edge_count):
        one, other = edges[place], edges[search.model.rng.integers(place + 1)]
        one.action, other.action = other.action, one.action


@kernel
def write_priors(search: Search, node: Node) -> float:
    """Give the leaf's edges the model's priors, or equal ones. Return the highest log-weight."""
    model, count, priors = search.model, node.edge_count, search.tree.priors + node.first_edge
    top, total = -math.inf, 0.0
    for place in range(count):
        model.legal[place], model.scores[place] = search.tree.edges[node.first_edge + place].action, 0.0
    if model.find_priors and count:
        bring_model_to_leaf(search)
        model.legal_count = count
        invoke(model, model.find_priors)
    for place in range(count):
        top = max(top, model.scores[place])
        model.legal[place] = place  # as a model without a mask expects to find it
    for place in range(count):
        priors[place].relative = math.exp(model.scores[place] - top)
        total += priors[place].relative
    for place in range(count):
        priors[place].probability = priors[place].relative / total
    return top


@kernel
def admit_actions(search: Search, node: Node) -> None:
    """Open all edges to selection; under progressive widening, the likeliest ones as they fall due."""
    tree = search.tree
    if not search.settings.action_k:
        node.tried = node.edge_count
    while node.tried < node.edge_count and not (is_wide_enough(search, node) and has_open_edge(search, node)):
        new = best = node.first_edge + node.tried
        if search.settings.has_priors:
            for index in range(new + 1, node.first_edge + node.edge_count):
                best = index if tree.priors[index].relative > tree.priors[best].relative else best
            swap_rows(tree.edge_columns, new, best)
        node.tried += 1


@inlined
def has_open_edge(search: Search, node: Node) -> bool:
    index, end = node.first_edge, node.first_edge + node.tried
    while index < end and is_closed(search, index):
        index += 1
    return index < end
