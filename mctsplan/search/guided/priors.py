"""Giving a node its actions and their priors."""

from mctsplan.model.interface import draw_vector, invoke, snap, to_odds
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.data import NONE, Node, Search
from mctsplan.search.expand import find_vector, list_actions
from mctsplan.search.guided.choose import LEAST_PRIOR
from mctsplan.search.tree import block_size, clear_edge

_MEAN_SHARE = 0.25
"""Of the samples' weight, what their mean has besides its own. It keeps the tree near the policy."""


@kernel
def open_node(search: Search, node: Node) -> bool:
    """Give it edges, with the model's priors unless the evaluator's are to come; return whether they fit.

    It stays closed, with no edge tried, until its batch is answered.
    """
    tree, model = search.tree, search.model
    if model.dimensions:
        return open_with_vectors(search, node)
    list_actions(search, node)
    edges, advice, count = tree.edges + node.first_edge, tree.advice + node.first_edge, node.edge_count
    weighs = model.find_priors != 0 and not search.guide.advised
    if weighs and count:
        invoke(model, model.find_priors)
        to_odds(model)
    for place in range(count):
        advice[place].prior = model.scores[place] if weighs else 1.0
    for place in range(1, count):  # in random order, so that ties are fair
        other = model.rng.integers(place + 1)
        edges[place].action, edges[other].action = edges[other].action, edges[place].action
        advice[place].prior, advice[other].prior = advice[other].prior, advice[place].prior
    return count > 0


@inlined
def open_with_vectors(search: Search, node: Node) -> bool:
    tree, model, samples = search.tree, search.model, search.settings.guide.samples
    if tree.edge_count + block_size(samples) > tree.edge_room:
        return False
    node.first_edge = tree.edge_count
    tree.edge_count += block_size(samples)
    for _ in range(0 if search.guide.advised else samples):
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
        clear_edge(tree.edges[index], 0)
        copy(tree.vectors + index * size, search.model.vector, size)
        tree.advice[index].prior = 0.0
    tree.advice[index].prior += weight


@kernel
def advise(search: Search, node: Node, priors: Array[float]) -> None:
    """Take a row of the evaluator's priors."""
    tree, model, size, samples = (
        search.tree,
        search.model,
        search.model.dimensions,
        search.settings.guide.samples,
    )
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
        tree.advice[index].prior = priors[tree.edges[index].action] / top if top else 1.0


@inlined
def admit(search: Search, node: Node) -> None:
    """Make the priors sum to 1, and let simulations through."""
    advice, total = search.tree.advice + node.first_edge, 0.0
    for place in range(node.edge_count):
        total += advice[place].prior
    for place in range(node.edge_count):
        advice[place].prior, advice[place].waiting = max(advice[place].prior / total, LEAST_PRIOR), 0.0
    node.tried = node.edge_count
