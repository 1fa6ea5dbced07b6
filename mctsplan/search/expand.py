"""Expansion: giving a node its actions, all at once or by progressive widening."""

from mctsplan.model.interface import draw_vector, invoke
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import NONE, Node, Search
from mctsplan.search.tree import append_edge, arrive, clear_edge, try_edge


@inlined
def expand(search: Search, node: Node) -> int:
    """The edge of an action that the node has not tried, if one is due; else NONE."""
    if node.tried == node.edge_count > 0 and not search.model.dimensions:
        return NONE
    if search.settings.action_k and is_wide_enough(search, node):
        return NONE
    return add_vector(search, node) if search.model.dimensions else pick_untried(search, node)


@inlined
def is_wide_enough(search: Search, node: Node) -> bool:
    return node.tried >= search.settings.action_k * (node.visits + 1) ** search.settings.action_alpha


@kernel
def list_actions(search: Search, node: Node) -> None:
    tree, model = search.tree, search.model
    every = search.settings.recheck and search.walk.depth > 0
    legal, count = model.root_legal, model.root_legal_count
    if search.walk.depth > 0 or count == 0:
        if not every:
            arrive(search)
            invoke(model, model.list_legal)
        legal, count = model.legal, model.action_count if every else model.legal_count
    if tree.edge_count + count > tree.edge_room:
        return
    node.first_edge, node.edge_count = tree.edge_count, count
    tree.edge_count += count
    for place in range(count):
        clear_edge(tree.edges[node.first_edge + place], place if every else legal[place])


@kernel
def pick_untried(search: Search, node: Node) -> int:
    if node.edge_count == 0:
        list_actions(search, node)
    untried = node.edge_count - node.tried
    offset = search.model.rng.integers(untried)
    for _ in range(untried):
        index = node.first_edge + node.tried + offset
        if not search.settings.recheck or search.walk.allowed[search.tree.edges[index].action]:
            return try_edge(search.tree, node, index)
        offset = (offset + 1) % untried
    return NONE


@kernel
def add_vector(search: Search, node: Node) -> int:
    tree, model = search.tree, search.model
    if model.proposes:
        arrive(search)
        invoke(model, model.propose)
    else:
        draw_vector(model, model.vector)
    index = find_vector(search, node)
    if index == NONE:
        index = append_edge(search, node)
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


@kernel
def mark_allowed(search: Search) -> None:
    """Note which actions are legal in the model's present state."""
    model, allowed = search.model, search.walk.allowed
    invoke(model, model.list_legal)
    for action in range(model.action_count):
        allowed[action] = False
    for place in range(model.legal_count):
        allowed[model.legal[place]] = True
