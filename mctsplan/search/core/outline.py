"""Copying out what a result shows: the action, the principal variation and the top of the tree."""

from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.recommend import best_edge, find_leader
from mctsplan.search.data.core import NONE, Edge
from mctsplan.search.data.search import Search

_LEAST_SHARE = 1 / 500
"""Below the root, edges with a smaller share of its visits are left out."""


@entry
def take_outline(search: Search) -> None:
    tree, outline = search.tree, search.outline
    chosen = find_leader(search)
    trace_line(search, chosen)

    tree.mark += 1
    outline.row_count = 0
    add_rows(search, tree.root, NONE, 0, 1.0)
    place = 0
    while place < outline.row_count:
        edge = tree.edges[outline.rows[place].edge]
        if outline.rows[place].edge == chosen:
            outline.leader = place
        add_rows(search, edge.child, place, 0, 1.0)
        add_outcomes(search, edge, place)
        place += 1


@kernel
def is_fresh(search: Search, node: int) -> bool:
    """Whether this is a node, and not one that a graph has already led to."""
    if node < 0 or not search.settings.transpositions:
        return node >= 0
    seen = search.tree.marks[node] == search.tree.mark
    search.tree.marks[node] = search.tree.mark
    return not seen


@kernel
def trace_line(search: Search, index: int) -> None:
    """Follow the best actions, and the likeliest outcome of each."""
    tree, outline = search.tree, search.outline
    tree.mark += 1
    is_fresh(search, tree.root)
    outline.line_length = 0
    while index != NONE and outline.line_length < outline.line_room:
        outline.line[outline.line_length] = index
        outline.line_length += 1
        child, link, top = tree.edges[index].child, tree.edges[index].first_outcome, 0.0
        while link != NONE:
            outcome = tree.outcomes[link]
            weight = outcome.probability if search.settings.estimates_probabilities else outcome.weight
            if weight > top:
                child, top = outcome.child, weight
            link = outcome.next
        index = best_edge(search, child, search.settings.final) if is_fresh(search, child) else NONE


@kernel
def add_outcomes(search: Search, edge: Edge, parent: int) -> None:
    outcomes, total, link = search.tree.outcomes, 0.0, edge.first_outcome
    while link != NONE:
        total, link = total + outcomes[link].weight, outcomes[link].next
    number, link = 0, edge.first_outcome
    while link != NONE:
        outcome = outcomes[link]
        probability = (
            outcome.probability if search.settings.estimates_probabilities else outcome.weight / total
        )
        add_rows(search, outcome.child, parent, number, probability)
        number, link = number + 1, outcome.next


@kernel
def add_rows(search: Search, index: int, parent: int, outcome: int, probability: float) -> None:
    tree, outline = search.tree, search.outline
    if not is_fresh(search, index):
        return
    node = tree.nodes[index]
    least = 0.0 if parent == NONE else max(tree.nodes[tree.root].visits * _LEAST_SHARE, 1.0)
    for place in range(node.first_edge, node.first_edge + node.edge_count):
        edge = tree.edges[place]
        if edge.visits >= least and outline.row_count < outline.row_room:
            row = outline.rows[outline.row_count]
            row.parent, row.edge, row.player = parent, place, node.player
            row.visits, row.value = edge.visits, edge.q
            row.outcome, row.probability = outcome, probability
            outline.row_count += 1
