"""Adding to the tree. At the memory cap each function declines, and the search goes on without."""

import math

import numpy as np

from mctsplan.model.interface import invoke, load_state, rewind, save_state
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data.core import NONE, Columns, Edge, Node, Tree
from mctsplan.search.data.search import Search

_DEPTH_SALT = 0x2545F4914F6CDD1D
"""Without it, `mix(depth)` could equal a small state's key, and different nodes would collide."""


@kernel
def initialise_rows(columns: Columns, column_count: int, first: int, count: int) -> None:
    """Give rows their initial values, in so many of a table's first columns."""
    for number in range(column_count):
        column = columns.items[number]
        rows, done, size = column.rows + first * column.row_bytes, column.row_bytes, count * column.row_bytes
        copy(rows, column.initial, min(done, size))
        while done < size:  # each copy doubles what is done
            copy(rows + done, rows, min(done, size - done))
            done *= 2


@kernel
def copy_rows(columns: Columns, target: int, source: int, count: int) -> None:
    for number in range(columns.count):
        rows, size = columns.items[number].rows, columns.items[number].row_bytes
        copy(rows + target * size, rows + source * size, count * size)


@kernel
def swap_rows(columns: Columns, first: int, second: int) -> None:
    for number in range(columns.count):
        rows, size = columns.items[number].rows, columns.items[number].row_bytes
        one, other = rows + first * size, rows + second * size
        for place in range(size):
            one[place], other[place] = other[place], one[place]


@kernel
def find_bucket(tree: Tree, key: int) -> int:
    """The bucket that holds the node with this key, or the empty one where it belongs."""
    bucket = mix(key) & tree.bucket_mask
    while tree.buckets[bucket] != NONE and tree.nodes[tree.buckets[bucket]].key != key:
        bucket = (bucket + 1) & tree.bucket_mask
    return bucket


@inlined
def bring_model_to_leaf(search: Search) -> None:
    if search.simulation.model_lags:
        load_leaf(search)


@kernel
def load_leaf(search: Search) -> None:
    model, simulation = search.model, search.simulation
    simulation.model_lags = False
    if simulation.depth == 0:
        rewind(model)
    else:
        load_state(model, search.tree.states + simulation.leaf * model.state_words)


@inlined
def present_key(search: Search) -> int:
    model = search.model
    invoke(model, model.find_key)
    if search.settings.keys_by_depth:
        return mix(model.key ^ mix(_DEPTH_SALT + search.simulation.depth))
    return model.key


@inlined
def node_for(search: Search, key: int) -> int:
    """The node that another path has led to, where they are shared; else a new one, or NONE."""
    tree = search.tree
    index = tree.buckets[find_bucket(tree, key)] if search.settings.transpositions else NONE
    return add_node(search, key) if index == NONE else index


@kernel
def add_node(search: Search, key: int) -> int:
    """A node for the model's present state, or NONE."""
    tree, model, index = search.tree, search.model, search.tree.node_count
    if index == tree.node_room:
        return NONE
    node = tree.nodes[index]
    node.key, node.visits, node.player = key, 0.0, model.player
    node.edge_count = node.tried = node.lock = 0
    if tree.node_columns.initialised:
        initialise_rows(tree.node_columns, tree.node_columns.initialised, index, 1)
    if search.settings.stores_states:
        save_state(model, tree.states + index * model.state_words, tree.mark)
    if search.settings.transpositions:
        tree.buckets[find_bucket(tree, key)] = index
    tree.node_count += 1
    tree.deepest = max(tree.deepest, search.simulation.depth)
    search.simulation.added += 1
    return index


@kernel
def drop_edges(tree: Tree, index: int) -> None:
    """Make a node a leaf again."""
    node = tree.nodes[index]
    node.edge_count, node.tried, node.visits = 0, 0, 0.0
    initialise_rows(tree.node_columns, tree.node_columns.reset, index, 1)


@inlined
def clear_edge(edge: Edge, action: int) -> None:
    edge.action, edge.child, edge.first_outcome = action, NONE, NONE
    edge.inverse_sqrt_visits, edge.visits, edge.q = math.inf, 0.0, 0.0


@inlined
def initialise_edges(tree: Tree, first: int, count: int) -> None:
    if tree.edge_columns.initialised:
        initialise_rows(tree.edge_columns, tree.edge_columns.initialised, first, count)


@inlined
def new_edge(tree: Tree, index: int, action: int) -> None:
    clear_edge(tree.edges[index], action)
    initialise_edges(tree, index, 1)


@inlined
def store_visits(edge: Edge, visits: float) -> None:
    # As √n/n, so that the square root need not wait for the division.
    edge.visits, edge.inverse_sqrt_visits = visits, np.sqrt(np.float32(visits)) * (1 / visits)


@inlined
def is_closed(search: Search, index: int) -> bool:
    return search.settings.has_closed and search.tree.closed[index]


@kernel
def block_size(edge_count: int) -> int:
    """The room that a widening node holds for its edges: a power of two."""
    size = 1
    while size < edge_count:
        size *= 2
    return size


@kernel
def append_edge(tree: Tree, node: Node) -> int:
    """One more edge for a node whose actions are vectors, or NONE. The caller sets its vector."""
    count = node.edge_count
    size = block_size(count + 1)
    if count == 0 or size > block_size(count):
        first = tree.edge_count
        if first + size > tree.edge_room:
            return NONE
        if count:
            copy_rows(tree.edge_columns, first, node.first_edge, count)
        node.first_edge = first
        tree.edge_count += size
        tree.widest = max(tree.widest, 2 * size)
    new_edge(tree, node.first_edge + count, 0)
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


@kernel
def root_edge(tree: Tree, action: int) -> int:
    """The root's edge for a listed action, which counts as tried from now on."""
    root = tree.nodes[tree.root]
    index, last = root.first_edge, root.first_edge + root.edge_count - 1
    while index < last and tree.edges[index].action != action:
        index += 1
    untried = root.first_edge + root.tried
    if index >= untried:
        swap_rows(tree.edge_columns, index, untried)
        root.tried += 1
    return min(index, untried)
