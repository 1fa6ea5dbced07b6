"""Narrowing a tree a depth at a time: beam MCTS (Baier and Winands 2012)."""

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.data import CLOSED, NONE, Node, Search
from mctsplan.search.single.data import Level
from mctsplan.search.single.play import budget_used
from mctsplan.search.single.prune import close

_HASTE = 1.5
"""A depth gets this multiple of an even share of what is left, since early choices are the hardest."""


@kernel
def narrow_if_due(search: Search, level: Level, root: int) -> None:
    used, depths = budget_used(search), level.best.length - level.depth - level.narrowed
    if used - level.since >= (level.end - level.since) * _HASTE / (max(depths, 1) + _HASTE):
        level.since = used
        narrow(search, level, root)


@kernel
def narrow(search: Search, level: Level, root: int) -> None:
    """Of the edges that leave the beam, keep the best sequence's and the most visited, with their paths."""
    tree, nest = search.tree, search.nest
    tree.queue[0] = root
    first, end = 0, 1
    for _ in range(level.narrowed):
        first, end = end, queue_children(search, first, end)

    nest.chosen_count = 0
    index = edge_of_best(search, level, root)
    while nest.chosen_count < search.settings.width:
        index = most_visited(search, first, end) if index == NONE else index
        if index == NONE:
            break
        choose(search, index)
        index = NONE
    if nest.chosen_count:
        for place in range(end - 1, -1, -1):
            thin_out(search, tree.queue[place], place >= first)
        level.narrowed += 1
        nest.litter, search.progress.full = True, False


@kernel
def queue_children(search: Search, first: int, end: int) -> int:
    tree, queued = search.tree, end
    for place in range(first, end):
        node = tree.nodes[tree.queue[place]]
        for index in range(node.first_edge, node.first_edge + node.tried):
            if tree.edges[index].child != NONE:
                tree.queue[queued] = tree.edges[index].child
                queued += 1
    return queued


@kernel
def edge_of_best(search: Search, level: Level, root: int) -> int:
    """The open edge by which the level's best sequence leaves the beam, or NONE."""
    tree, index, child = search.tree, NONE, root
    for depth in range(level.depth, level.depth + level.narrowed + 1):
        if child == NONE or depth >= level.best.length:
            return NONE
        node = tree.nodes[child]
        index, end = node.first_edge, node.first_edge + node.tried
        while index < end and tree.edges[index].action != level.best.actions[depth]:
            index += 1
        if index == end or tree.edges[index].radius == CLOSED:
            return NONE
        child = tree.edges[index].child
    return index


@kernel
def most_visited(search: Search, first: int, end: int) -> int:
    """Among the edges of these queued nodes that are neither closed nor chosen."""
    tree, found, most = search.tree, NONE, 0.0
    for place in range(first, end):
        node = tree.nodes[tree.queue[place]]
        for index in range(node.first_edge, node.first_edge + node.tried):
            if tree.edges[index].visits > most and tree.edges[index].radius > 0:
                found, most = index, tree.edges[index].visits
    return found


@kernel
def choose(search: Search, index: int) -> None:
    """Mark an edge as chosen, by the sign of its radius; or close it, if its state is in the beam already."""
    tree, nest = search.tree, search.nest
    edge = tree.edges[index]
    for place in range(nest.chosen_count if edge.child != NONE else 0):
        other = nest.chosen[place]
        if other != NONE and tree.nodes[other].key == tree.nodes[edge.child].key:
            close(edge)
            return
    edge.radius = -min(edge.radius, 1.0)
    nest.chosen[nest.chosen_count] = edge.child
    nest.chosen_count += 1


@kernel
def thin_out(search: Search, place: int, is_last: bool) -> None:
    """Close a node's edges that lead to no chosen one. Its children have been through this already."""
    tree = search.tree
    node = tree.nodes[place]
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        edge = tree.edges[index]
        if is_last and CLOSED < edge.radius < 0:
            edge.radius = -edge.radius
        elif is_last or edge.child == NONE or tree.nodes[edge.child].edge_count == 0:
            close(edge)
    node.tried = node.edge_count
    if place != tree.root:  # a result lists all of the root's actions
        drop_closed(search, node)


@kernel
def drop_closed(search: Search, node: Node) -> None:
    edges, kept = search.tree.edges + node.first_edge, 0
    for place in range(node.edge_count):
        if edges[place].radius != CLOSED:
            copy(edges + kept, edges + place, 1)
            kept += 1
    node.edge_count = node.tried = kept
