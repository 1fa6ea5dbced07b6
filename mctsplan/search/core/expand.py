"""Expansion: a node tries its actions one at a time, all of them or as progressive widening allows."""

from mctsplan.model.interface import draw_vector, invoke
from mctsplan.native.intrinsics import call, copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.tree import append_edge, bring_model_to_leaf, clear_edge, initialise_edges, try_edge
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search


@inlined
def expand_or_select(search: Search) -> None:
    """Choose an action that the leaf has not tried, if one is due; else ask the selection rule."""
    simulation = search.simulation
    simulation.edge = expand(search, search.tree.nodes[simulation.leaf])
    if simulation.edge == NONE:
        call(search.hooks.select, search)


@inlined
def expand(search: Search, node: Node) -> int:
    """The edge of an action that the node has not tried, if one is due; else NONE."""
    if node.tried == node.edge_count > 0 and not search.model.dimensions:
        return NONE
    if is_wide_enough(search, node):
        return NONE
    return add_vector(search, node) if search.model.dimensions else pick_untried(search, node)


@inlined
def is_wide_enough(search: Search, node: Node) -> bool:
    k, alpha = search.settings.action_k, search.settings.action_alpha
    return k > 0 and node.tried >= k * (node.visits + 1) ** alpha


@kernel
def list_actions(search: Search, node: Node) -> None:
    """Give the leaf an untried edge for each action, if there is room."""
    tree, model = search.tree, search.model
    every = search.settings.lists_every_action and search.simulation.depth > 0
    legal, count = model.root_legal, model.root_legal_count
    if search.simulation.depth > 0 or count == 0:
        if not every:
            bring_model_to_leaf(search)
            invoke(model, model.list_legal)
        legal, count = model.legal, model.action_count if every else model.legal_count
    first = tree.edge_count
    if first + count > tree.edge_room:
        return
    node.first_edge, node.edge_count, tree.edge_count = first, count, first + count
    edges = tree.edges + first
    for place in range(count):
        clear_edge(edges[place], place if every else legal[place])
    initialise_edges(tree, first, count)


@kernel
def pick_untried(search: Search, node: Node) -> int:
    if node.edge_count == 0:
        list_actions(search, node)
    offset = search.model.rng.integers(node.edge_count - node.tried)
    return try_edge(search.tree, node, node.first_edge + node.tried + offset) if node.edge_count else NONE


@kernel
def add_vector(search: Search, node: Node) -> int:
    model = search.model
    if model.proposes:
        bring_model_to_leaf(search)
        invoke(model, model.propose)
    else:
        draw_vector(model, model.vector)
    return edge_for_vector(search, node)


@kernel
def edge_for_vector(search: Search, node: Node) -> int:
    """The node's edge for the model's vector, added if it is new; NONE if there is no room."""
    tree, model, index = search.tree, search.model, find_vector(search, node)
    if index == NONE:
        index = append_edge(tree, node)
        if index != NONE:
            copy(tree.vectors + index * model.dimensions, model.vector, model.dimensions)
    return index


@kernel
def find_vector(search: Search, node: Node) -> int:
    """The node's edge for the model's vector, or NONE."""
    model = search.model
    for index in range(node.first_edge, node.first_edge + node.tried):
        vector, part = search.tree.vectors + index * model.dimensions, 0
        while part < model.dimensions and vector[part] == model.vector[part]:
            part += 1
        if part == model.dimensions:
            return index
    return NONE
