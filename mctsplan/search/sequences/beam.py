"""Narrowing a tree a depth at a time: beam MCTS (Baier and Winands 2012)."""

from mctsplan.native.jit import kernel
from mctsplan.search.core.tree import copy_rows
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import Level
from mctsplan.search.sequences.play import budget_used
from mctsplan.search.sequences.prune import close

_EARLY_WEIGHT = 1.5
"""A depth gets this multiple of an even share of what is left, since early choices are the hardest."""


@kernel
def narrow_if_due(search: Search, level: Level, root: int) -> None:
    used, depths = budget_used(search), level.best.length - level.depth - level.narrowed
    if used - level.narrowed_at >= (level.end - level.narrowed_at) * _EARLY_WEIGHT / (
        max(depths, 1) + _EARLY_WEIGHT
    ):
        level.narrowed_at = used
        narrow(search, level, root)


@kernel
def narrow(search: Search, level: Level, root: int) -> None:
    """Of the edges that leave the beam, keep the best sequence's and the most visited, with their paths."""
    tree, nest = search.tree, search.nest
    search.nest.queue[0] = root
    first, end = 0, 1
    for _ in range(level.narrowed):
        first, end = end, queue_children(search, first, end)

    nest.chosen_count = 0
    index = edge_of_best(search, level, root)
    while nest.chosen_count < search.settings.sequences.width:
        index = most_visited(search, first, end) if index == NONE else index
        if index == NONE:
            break
        choose(search, index)
        index = NONE
    if nest.chosen_count:
        for place in range(end - 1, -1, -1):
            thin_out(search, search.nest.queue[place], place >= first)
        level.narrowed += 1
        tree.has_litter, search.progress.full = True, False


@kernel
def queue_children(search: Search, first: int, end: int) -> int:
    tree, queued = search.tree, end
    for place in range(first, end):
        node = tree.nodes[search.nest.queue[place]]
        for index in range(node.first_edge, node.first_edge + node.tried):
            if tree.edges[index].child != NONE:
                search.nest.queue[queued] = tree.edges[index].child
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
        if index == end or tree.closed[index]:
            return NONE
        child = tree.edges[index].child
    return index


@kernel
def most_visited(search: Search, first: int, end: int) -> int:
    """Among the edges of these queued nodes that are neither closed nor chosen."""
    tree, found, most = search.tree, NONE, 0.0
    for place in range(first, end):
        node = tree.nodes[search.nest.queue[place]]
        for index in range(node.first_edge, node.first_edge + node.tried):
            if tree.edges[index].visits > most and not (tree.closed[index] or search.nest.in_beam[index]):
                found, most = index, tree.edges[index].visits
    return found


@kernel
def choose(search: Search, index: int) -> None:
    """Put an edge into the beam; or close it, if its state is in the beam already."""
    tree, nest = search.tree, search.nest
    edge = tree.edges[index]
    for place in range(nest.chosen_count if edge.child != NONE else 0):
        other = nest.chosen[place]
        if other != NONE and tree.nodes[other].key == tree.nodes[edge.child].key:
            close(tree, index)
            return
    nest.in_beam[index] = True
    nest.chosen[nest.chosen_count] = edge.child
    nest.chosen_count += 1


@kernel
def thin_out(search: Search, place: int, is_last: bool) -> None:
    """Close a node's edges that lead to no chosen one. Its children have been through this already."""
    tree = search.tree
    node = tree.nodes[place]
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        edge = tree.edges[index]
        if search.nest.in_beam[index]:
            search.nest.in_beam[index] = False
        elif is_last or edge.child == NONE or tree.nodes[edge.child].edge_count == 0:
            close(tree, index)
    node.tried = node.edge_count
    if place != tree.root:  # a result lists all of the root's actions
        drop_closed(search, node)


@kernel
def drop_closed(search: Search, node: Node) -> None:
    kept = 0
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        if not search.tree.closed[index]:
            copy_rows(search.tree.edge_columns, node.first_edge + kept, index, 1)
            kept += 1
    node.edge_count = node.tried = kept
