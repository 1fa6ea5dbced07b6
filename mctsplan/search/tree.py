"""Adding to the tree. At the memory cap each function declines, and the search goes on without."""

import math

from mctsplan.model.interface import invoke, load_state, rewind, save_state
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import BELLMAN, NONE, Edge, Node, Search, Tree


@kernel
def find_slot(tree: Tree, key: int) -> int:
    """The slot that holds the node with this key, or the empty one where it belongs."""
    slot = mix(key) & tree.slot_mask
    while tree.slots[slot] != NONE and tree.nodes[tree.slots[slot]].key != key:
        slot = (slot + 1) & tree.slot_mask
    return slot


@inlined
def arrive(search: Search) -> None:
    """Make sure that the model stands at the walk's leaf."""
    if search.walk.absent:
        catch_up(search)


@kernel
def catch_up(search: Search) -> None:
    model, walk = search.model, search.walk
    walk.absent = False
    if walk.depth == 0:
        rewind(model)
    else:
        load_state(model, search.tree.states + walk.leaf * model.state_words)


@inlined
def present_key(search: Search) -> int:
    invoke(search.model, search.model.find_key)
    return search.model.key


@inlined
def node_for(search: Search, key: int) -> int:
    """The node that another path has led to, where they are shared; else a new one, or NONE."""
    tree = search.tree
    index = tree.slots[find_slot(tree, key)] if search.settings.transpositions else NONE
    return add_node(search, key) if index == NONE else index


@kernel
def add_node(search: Search, key: int) -> int:
    """A node for the model's present state, or NONE."""
    tree, model, settings = search.tree, search.model, search.settings
    index = tree.node_count
    if index == tree.node_room:
        return NONE
    node = tree.nodes[index]
    node.key = key
    node.visits = 0.0
    node.edge_count = node.tried = node.lock = 0
    node.player = model.player
    if settings.outcome_k:
        save_state(model, tree.states + index * model.state_words, tree.mark)
    if settings.transpositions:
        tree.slots[find_slot(tree, key)] = index
    if settings.transpositions or settings.backup == BELLMAN:
        tree.marks[index] = 0
    if settings.backup == BELLMAN:
        tree.novelty[index] = 1.0
        for cell in range(index * model.players, (index + 1) * model.players):
            tree.values[cell] = tree.estimates[cell] = 0.0
    tree.node_count += 1
    tree.deepest = max(tree.deepest, search.walk.depth)
    search.walk.added += 1
    return index


@inlined
def clear_edge(edge: Edge, action: int) -> None:
    edge.action = action
    edge.child = NONE
    edge.visits = edge.value = edge.squares = 0.0
    edge.radius = math.inf


@kernel
def block_size(edge_count: int) -> int:
    """The room that a widening node holds for its edges: a power of two."""
    size = 1
    while size < edge_count:
        size *= 2
    return size


@kernel
def append_edge(search: Search, node: Node) -> int:
    """One more edge for a node whose actions are vectors, or NONE. The caller sets its vector."""
    tree, dimensions, count = search.tree, search.model.dimensions, node.edge_count
    size = block_size(count + 1)
    if count == 0 or size > block_size(count):
        first = tree.edge_count
        if first + size > tree.edge_room:
            return NONE
        if count:
            copy(tree.edges + first, tree.edges + node.first_edge, count)
            copy(
                tree.vectors + first * dimensions,
                tree.vectors + node.first_edge * dimensions,
                count * dimensions,
            )
        node.first_edge = first
        tree.edge_count += size
        tree.widest = max(tree.widest, 2 * size)
    clear_edge(tree.edges[node.first_edge + count], 0)
    node.edge_count = node.tried = count + 1
    return node.first_edge + count


@inlined
def try_edge(tree: Tree, node: Node, untried: int) -> int:
    """Move an untried edge's action to the end of the tried ones; return its new index."""
    index = node.first_edge + node.tried
    here, there = tree.edges[index], tree.edges[untried]
    here.action, there.action = there.action, here.action
    node.tried += 1
    return index
