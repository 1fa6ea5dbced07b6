"""Giving a node its actions and their priors."""

from mctsplan.model.interface import draw_vector, invoke, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.core.expand import find_vector
from mctsplan.search.core.open_node import list_shuffled, write_priors
from mctsplan.search.core.tree import block_size, new_edge
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search

LEAST_PRIOR = 1e-30
_MEAN_SHARE = 0.25
"""Of the samples' weight, what their mean has besides its own. It keeps the tree near the policy."""


@kernel
def open_node(search: Search, node: Node) -> bool:
    """Give it edges, with the model's priors unless the evaluator's are to come; return whether they fit.

    No edge counts as tried until its batch is answered, so simulations end there meanwhile.
    """
    if search.model.dimensions:
        return open_with_vectors(search, node)
    list_shuffled(search, node)
    if not search.guided.gives_priors:
        write_priors(search, node)
    return node.edge_count > 0


@inlined
def open_with_vectors(search: Search, node: Node) -> bool:
    tree, model, samples = search.tree, search.model, search.settings.guidance.samples
    if tree.edge_count + block_size(samples) > tree.edge_room:
        return False
    node.first_edge = tree.edge_count
    tree.edge_count += block_size(samples)
    for _ in range(0 if search.guided.gives_priors else samples):
        if model.proposes:
            invoke(model, model.propose)
        else:
            draw_vector(model, model.vector)
        add_sample(search, node, 1.0)
    node.edge_count, node.tried = max(node.tried, 1), 0
    return True


@kernel
def add_sample(search: Search, node: Node, weight: float) -> None:
    """The model's vector becomes an edge; or adds to the prior of an equal one, as happens on a bound."""
    tree, size, index = search.tree, search.model.dimensions, find_vector(search, node)
    if index == NONE:
        index = node.first_edge + node.tried
        node.tried += 1
        new_edge(tree, index, 0)
        copy(tree.vectors + index * size, search.model.vector, size)
    tree.priors[index].relative += weight


@kernel
def take_priors(search: Search, node: Node, priors: Array[float]) -> None:
    """Take a row of the evaluator's priors."""
    tree, model = search.tree, search.model
    size, samples = search.model.dimensions, search.settings.guidance.samples
    if size:
        for sample in range(samples):
            for part in range(size):
                deviation = priors[size + part] if sample else 0.0
                model.vector[part] = snap(model, part, model.rng.normal(priors[part], deviation))
            add_sample(search, node, 1.0 if sample else 1.0 + _MEAN_SHARE * samples)
        node.edge_count = node.tried
        return
    top = 0.0
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        top = max(top, priors[tree.edges[index].action])
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        tree.priors[index].relative = priors[tree.edges[index].action] / top if top else 1.0


@inlined
def admit(search: Search, node: Node) -> None:
    """Turn the relative priors into probabilities, and let simulations through."""
    priors, total = search.tree.priors + node.first_edge, 0.0
    for place in range(node.edge_count):
        total += priors[place].relative
    for place in range(node.edge_count):
        priors[place].probability = max(priors[place].relative / total, LEAST_PRIOR)
    node.tried = node.edge_count
