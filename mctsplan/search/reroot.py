"""Re-rooting: finding the new state in the tree, keeping what lies under it and freeing the rest."""

from typing import Any

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import entry, kernel
from mctsplan.native.structs import Array, i32
from mctsplan.search.data import BELLMAN, BY_ACTION, NONE, TREES, Node, Search
from mctsplan.search.tree import block_size, find_slot

KEPT = 0


@entry
def find_root(search: Search) -> int:
    """The most visited of the nearest nodes with the move's key, or NONE."""
    tree, move = search.tree, search.move
    if search.settings.transpositions:
        return tree.slots[find_slot(tree, move.key)]
    move.queue[0] = tree.root
    found, first, end = NONE, 0, 1
    for depth in range(move.farthest + 1):
        queued = end
        for place in range(first, end):
            index = move.queue[place]
            node = tree.nodes[index]
            fits = depth >= move.nearest and node.key == move.key
            if fits and (found == NONE or node.visits > tree.nodes[found].visits):
                found = index
            if depth < move.farthest:
                queued = queue_children(search, node, queued, False)
        if found != NONE:
            break
        first, end = end, queued
    return found


@kernel
def queue_children(search: Search, node: Node, queued: int, keep: bool) -> int:
    """Append a node's children to the queue, and perhaps mark them as kept; return the queue's length."""
    tree, move, direct = search.tree, search.move, search.settings.children == BY_ACTION
    for place in range(node.first_edge, node.first_edge + node.tried):
        link = tree.edges[place].child
        while link != NONE:
            child = link if direct else tree.outcomes[link].child
            if child >= 0 and not (keep and move.nodes[child] == KEPT):
                move.queue[queued] = child
                queued += 1
                if keep:
                    move.nodes[child] = KEPT
            if keep and not direct:
                move.outcomes[link] = KEPT
                move.edge_limit -= 1
            link = NONE if direct else tree.outcomes[link].next
    return queued


@entry
def compact(search: Search) -> None:
    """Slide what the root can reach to the front of the arrays. The move's maps start as NONE."""
    tree, move, model, settings = search.tree, search.move, search.model, search.settings
    mark_reachable(search)
    slide_nodes(search)
    edge_count = tree.edge_count
    tree.edge_count = slide(tree.edges, tree.edge_count, move.edges, tree.vectors, model.dimensions)
    if settings.games.hinted or settings.games.solver or settings.hidden.any or settings.guide.any:
        slide_edge_columns(search, edge_count)
    tree.outcome_count = slide(tree.outcomes, tree.outcome_count, move.outcomes, tree.rewards, model.players)
    relink(search)


@kernel
def mark_reachable(search: Search) -> None:
    """Breadth first, so that past the limit it is the farthest nodes that lose their edges."""
    tree, move = search.tree, search.move
    move.queue[0], move.nodes[tree.root] = tree.root, KEPT
    place, queued = 0, 1
    while place < queued:
        node = tree.nodes[move.queue[place]]
        place += 1
        if move.edge_limit <= 0:
            node.edge_count = node.tried = 0
            node.visits = 0.0
        if node.edge_count:
            size = block_size(node.edge_count) if search.model.dimensions else node.edge_count
            move.edge_limit -= size
            for index in range(node.first_edge, node.first_edge + size):
                move.edges[index] = KEPT
            queued = queue_children(search, node, queued, True)


@kernel
def slide_nodes(search: Search) -> None:
    tree, settings, players, words = (
        search.tree,
        search.settings,
        search.model.players,
        search.model.state_words,
    )
    count = 0
    for old in range(tree.node_count):
        if search.move.nodes[old] == KEPT:
            search.move.nodes[old] = count
            copy(tree.nodes + count, tree.nodes + old, 1)
            if settings.outcome_k:
                copy(tree.states + count * words, tree.states + old * words, words)
            if settings.family == TREES and search.model.find_bound:
                tree.ceilings[count] = tree.ceilings[old]
            if settings.guide.any:
                tree.guesses[count] = tree.guesses[old]
            if settings.games.solver:
                copy(tree.node_bounds + count, tree.node_bounds + old, 1)
            if settings.backup == BELLMAN:
                tree.novelty[count] = tree.novelty[old]
                copy(tree.values + count * players, tree.values + old * players, players)
                copy(tree.estimates + count * players, tree.estimates + old * players, players)
            count += 1
    tree.node_count = count


@kernel
def slide(rows: Array[Any], count: int, places: Array[i32], column: Array[float], width: int) -> int:
    """Move the kept rows and their column to the front, noting each new place; return how many they are."""
    kept = 0
    for old in range(count):
        if places[old] == KEPT:
            places[old] = kept
            copy(rows + kept, rows + old, 1)
            if width:
                copy(column + kept * width, column + old * width, width)
            kept += 1
    return kept


@kernel
def slide_edge_columns(search: Search, count: int) -> None:
    tree, games = search.tree, search.settings.games
    for old in range(count):
        new = search.move.edges[old]
        if new != NONE and games.hinted:
            copy(tree.hints + new, tree.hints + old, 1)
        if new != NONE and games.solver:
            copy(tree.bounds + new, tree.bounds + old, 1)
        if new != NONE and search.settings.hidden.any:
            copy(tree.offers + new, tree.offers + old, 1)
        if new != NONE and search.settings.guide.any:
            copy(tree.advice + new, tree.advice + old, 1)


@kernel
def relink(search: Search) -> None:
    tree, move = search.tree, search.move
    targets = move.nodes if search.settings.children == BY_ACTION else move.outcomes
    tree.root = move.nodes[tree.root]
    for index in range(tree.node_count):
        node = tree.nodes[index]
        if node.edge_count:
            node.first_edge = move.edges[node.first_edge]
            for place in range(node.first_edge, node.first_edge + node.tried):
                edge = tree.edges[place]
                if edge.child != NONE:
                    edge.child = targets[edge.child]
    for index in range(tree.outcome_count):
        outcome = tree.outcomes[index]
        if outcome.child >= 0:
            outcome.child = move.nodes[outcome.child]
        if outcome.next != NONE:
            outcome.next = move.outcomes[outcome.next]


@entry
def index_nodes(search: Search) -> None:
    """Enter every node into the table of slots, which starts empty."""
    tree = search.tree
    for index in range(tree.node_count):
        tree.slots[find_slot(tree, tree.nodes[index].key)] = index
