"""Scanning a graph from its root: what is in reach, how soon, and whether there is a way back."""

from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.data.best_first import HOPE, ROOT, SAMPLED_REWARDS, Label
from mctsplan.search.data.core import ENDED, NONE
from mctsplan.search.data.search import Search

_MOST_SWEEPS = 12


@inlined
def is_listed(search: Search, index: int) -> bool:
    return index >= 0 and search.best_first.labels[index].scan == search.best_first.scan


@inlined
def has_untried(search: Search, index: int) -> bool:
    node = search.tree.nodes[index]
    return node.tried < node.edge_count or node.edge_count == 0


@inlined
def is_open(search: Search, index: int) -> bool:
    """Whether a listed node is on the frontier. A step into a clock's limit says nothing of a position."""
    graph = search.best_first
    in_time = not graph.by_position or graph.labels[index].depth + 1 < graph.steps_left
    return in_time and has_untried(search, index)


@kernel
def link(search: Search, label: Label, parent: int, edge: int) -> None:
    """Make this edge the last of the label's path."""
    above = search.best_first.labels[parent]
    label.parent, label.edge, label.gain = parent, edge, above.gain + search.best_first.rewards[edge]
    label.scan, label.depth, label.distance = above.scan, above.depth + 1, above.distance + 1


@entry
def scan(search: Search) -> None:
    graph = search.best_first
    list_nodes(search)
    find_ways_out(search)
    share_out_frontier(search)
    for number in range(SAMPLED_REWARDS):
        place = 1 + number * (graph.count - 1) // SAMPLED_REWARDS
        graph.sample[number] = (
            graph.rewards[graph.labels[graph.order[place]].edge] if graph.count > 1 else 0.0
        )


@kernel
def list_nodes(search: Search) -> None:
    tree, graph = search.tree, search.best_first
    graph.scan += 1
    label = graph.labels[graph.root]
    label.scan, label.depth, label.gain, label.parent = graph.scan, 0, 0.0, NONE
    graph.order[0], graph.count, graph.edge_count, graph.is_layered, place = graph.root, 1, 0, True, 0
    while place < graph.count:
        index = graph.order[place]
        node, label = tree.nodes[index], graph.labels[index]
        label.place, label.reaches = place, HOPE * has_untried(search, index) + ROOT * (place == 0)
        graph.deepest, graph.edge_count, place = label.depth, graph.edge_count + node.tried, place + 1
        for edge in range(node.first_edge, node.first_edge + node.tried):
            child = tree.edges[edge].child
            if is_listed(search, child):
                other = graph.labels[child]
                graph.is_layered &= other.depth > label.depth
                if other.depth > label.depth and label.gain + graph.rewards[edge] > other.gain:
                    link(search, other, index, edge)
            elif child >= 0 and label.depth + 1 < graph.horizon:
                link(search, graph.labels[child], index, edge)
                graph.order[graph.count] = child
                graph.count += 1
            else:
                label.reaches |= HOPE


@kernel
def find_ways_out(search: Search) -> None:
    """Spread `reaches` against the edges, in sweeps that go up and down in turn."""
    tree, graph = search.tree, search.best_first
    sweep, changed = 0, not graph.is_layered
    while changed and sweep < _MOST_SWEEPS:
        sweep, changed = sweep + 1, False
        for step in range(graph.count):
            index = graph.order[step if sweep % 2 else graph.count - 1 - step]
            node, label = tree.nodes[index], graph.labels[index]
            for edge in range(node.first_edge, node.first_edge + node.tried * (label.reaches != ROOT + HOPE)):
                child = tree.edges[edge].child
                if is_listed(search, child) and graph.labels[child].reaches & ~label.reaches:
                    label.reaches, changed = label.reaches | graph.labels[child].reaches, True
    graph.has_traps = False
    for place in range(graph.count * (sweep > 0 and not changed)):
        graph.has_traps |= not graph.labels[graph.order[place]].reaches & HOPE


@kernel
def share_out_frontier(search: Search) -> None:
    """Set the distances, and count the open nodes. `trail` holds each node's first edge meanwhile."""
    graph, root = search.best_first, search.tree.nodes[search.best_first.root]
    for offset in range(root.tried):
        graph.shares[offset] = 0
    graph.labels[graph.root].distance, graph.open_count = 0.0, is_open(search, graph.root)
    for place in range(1, graph.count):
        label = graph.labels[graph.order[place]]
        above = graph.labels[label.parent]
        label.distance = 0.0 if label.reaches & ROOT else above.distance + 1
        graph.trail[place] = graph.trail[above.place] if above.place else label.edge - root.first_edge
        if is_open(search, graph.order[place]):
            graph.open_count += 1
            graph.shares[graph.trail[place]] += 1


@inlined
def ends_episode(search: Search, edge: int) -> bool:
    return search.tree.edges[edge].child == ENDED
