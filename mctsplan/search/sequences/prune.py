"""Closing the edges under which nothing better is left to find. A tree that is all closed is a proof."""

from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data.core import NONE, Node, Tree
from mctsplan.search.data.search import Search
from mctsplan.search.sequences.finish import find_ceiling, reaches


@inlined
def close(tree: Tree, index: int) -> None:
    tree.closed[index], tree.edges[index].child = True, NONE


@kernel
def is_exhausted(search: Search, node: Node) -> bool:
    index, end = node.first_edge, node.first_edge + node.edge_count
    while index < end and search.tree.closed[index]:
        index += 1
    return index == end


@kernel
def close_path(search: Search, depth: int, floor: int) -> bool:
    """Close the path's edges upwards from `depth` while none is left open; return if it got to `floor`."""
    while depth > floor:
        depth -= 1
        step = search.simulation.path[depth]
        close(search.tree, step.edge)
        if not is_exhausted(search, search.tree.nodes[step.node]):
            return False
    return True


@kernel
def hopeless_depth(search: Search) -> int:
    """The depth of the first node on the path whose bound the best sequence has reached, or NONE."""
    simulation, sequences = search.simulation, search.sequences
    if simulation.leaf != NONE and simulation.added:
        search.nest.ceilings[simulation.leaf] = find_ceiling(search)
    if sequences.valued and sequences.best.ends:
        for depth in range(1, simulation.depth + 1):
            node = simulation.leaf if depth == simulation.depth else simulation.path[depth].node
            if node != NONE and reaches(sequences.best.value, search.nest.ceilings[node]):
                return depth
    return NONE
