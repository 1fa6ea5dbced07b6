"""Re-rooting: finding the new state in the tree, keeping what lies under it and freeing the rest."""

from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.structs import Array, i32
from mctsplan.search.core.tree import block_size, copy_rows, drop_edges, find_bucket
from mctsplan.search.data.core import NONE, Columns, Node, Reroot
from mctsplan.search.data.search import Search

KEPT = 0


@entry
def find_root(search: Search) -> int:
    """The most visited of the nearest nodes with the new root's key, or NONE."""
    tree, reroot = search.tree, search.reroot
    if search.settings.transpositions:
        return tree.buckets[find_bucket(tree, reroot.key)]
    reroot.queue[0] = tree.root
    found, first, end = NONE, 0, 1
    for depth in range(reroot.farthest + 1):
        queued = end
        for place in range(first, end):
            index = reroot.queue[place]
            node = tree.nodes[index]
            fits = depth >= reroot.nearest and node.key == reroot.key
            if fits and (found == NONE or node.visits > tree.nodes[found].visits):
                found = index
            if depth < reroot.farthest:
                queued = queue_children(search, node, queued, False)
        if found != NONE:
            break
        first, end = end, queued
    return found


@kernel
def queue_children(search: Search, node: Node, queued: int, keep: bool) -> int:
    """Append a node's children to the queue, and perhaps mark them as kept; return the queue's length."""
    tree, reroot = search.tree, search.reroot
    for index in range(node.first_edge, node.first_edge + node.tried):
        queued = queue_child(reroot, tree.edges[index].child, queued, keep)
        link = tree.edges[index].first_outcome
        while link != NONE:
            queued = queue_child(reroot, tree.outcomes[link].child, queued, keep)
            if keep:
                reroot.outcomes[link] = KEPT
                reroot.edge_limit -= 1
            link = tree.outcomes[link].next
    return queued


@inlined
def queue_child(reroot: Reroot, child: int, queued: int, keep: bool) -> int:
    if child < 0 or (keep and reroot.nodes[child] == KEPT):
        return queued
    reroot.queue[queued] = child
    if keep:
        reroot.nodes[child] = KEPT
    return queued + 1


@entry
def compact(search: Search) -> None:
    """Slide what the root can reach to the front of the arrays. The maps to new indices start as NONE."""
    tree, reroot = search.tree, search.reroot
    mark_reachable(search)
    tree.node_count = slide(tree.node_columns, tree.node_count, reroot.nodes)
    tree.edge_count = slide(tree.edge_columns, tree.edge_count, reroot.edges)
    tree.outcome_count = slide(tree.outcome_columns, tree.outcome_count, reroot.outcomes)
    relink(search)


@kernel
def mark_reachable(search: Search) -> None:
    """Breadth first, so that past the limit it is the farthest nodes that lose their edges."""
    tree, reroot = search.tree, search.reroot
    reroot.queue[0], reroot.nodes[tree.root] = tree.root, KEPT
    place, queued = 0, 1
    while place < queued:
        node = tree.nodes[reroot.queue[place]]
        if reroot.edge_limit <= 0:
            drop_edges(tree, reroot.queue[place])
        place += 1
        if node.edge_count:
            size = block_size(node.edge_count) if search.model.dimensions else node.edge_count
            reroot.edge_limit -= size
            for index in range(node.first_edge, node.first_edge + size):
                reroot.edges[index] = KEPT
            queued = queue_children(search, node, queued, True)


@kernel
def slide(columns: Columns, count: int, places: Array[i32]) -> int:
    """Move each run of kept rows to the front, and note their new places; return how many they are."""
    kept, run = 0, 0
    for old in range(count + 1):
        if old < count and places[old] == KEPT:
            places[old], run = kept + run, run + 1
        elif run:
            copy_rows(columns, kept, old - run, run)
            kept, run = kept + run, 0
    return kept


@kernel
def relink(search: Search) -> None:
    tree, reroot = search.tree, search.reroot
    tree.root = reroot.nodes[tree.root]
    for index in range(tree.node_count):
        node = tree.nodes[index]
        if node.edge_count:
            node.first_edge = reroot.edges[node.first_edge]
            for place in range(node.first_edge, node.first_edge + node.tried):
                edge = tree.edges[place]
                edge.child = moved(reroot.nodes, edge.child)
                edge.first_outcome = moved(reroot.outcomes, edge.first_outcome)
    for index in range(tree.outcome_count):
        outcome = tree.outcomes[index]
        outcome.child, outcome.next = moved(reroot.nodes, outcome.child), moved(reroot.outcomes, outcome.next)


@inlined
def moved(places: Array[i32], index: int) -> int:
    return places[index] if index >= 0 else index


@entry
def index_nodes(search: Search) -> None:
    """Enter every node into the transposition table, which starts empty."""
    tree = search.tree
    for index in range(tree.node_count):
        tree.buckets[find_bucket(tree, tree.nodes[index].key)] = index
