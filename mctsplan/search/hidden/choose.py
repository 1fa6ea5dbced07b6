"""Expansion and selection in a node that stands for many states, whose legal actions may differ."""

import math

from mctsplan.model.port import invoke, is_legal, rewind
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import DESCENT, NONE, Node, Search
from mctsplan.search.expand import list_actions
from mctsplan.search.hidden.data import WORLD, Offer
from mctsplan.search.select import root_log, value_range
from mctsplan.search.tree import clear_edge

_UNTRIED = 1e300
_PATIENCE = 2.0


@kernel
def begin(search: Search) -> None:
    """Choose the first action before the deal, so that the n-th trials of all of them meet the same luck."""
    port, walk, hidden = search.port, search.walk, search.settings.hidden
    root, walk.kind, walk.edge = search.tree.nodes[walk.leaf], DESCENT, NONE
    if port.action_count:
        if root.tried == 0:
            rewind(port)
            open_node(search, root)
        walk.edge = select_available(search, root, False)
    if walk.edge != NONE:
        offer = search.tree.offers[walk.edge]
        port.deals = offer.trials % hidden.worlds if hidden.outlook == WORLD else offer.trials
        offer.trials += 1
        port.luck._state = mix(port.future - 1 - port.deals)
    for player in range(port.players):
        search.histories.keys[player] = mix(port.deals if hidden.outlook == WORLD else player)
    rewind(port)


@kernel
def choose(search: Search) -> None:
    """Set the edge to follow from the walk's leaf, or NONE."""
    port, walk = search.port, search.walk
    if walk.depth == 0 and walk.edge != NONE and is_legal(port, search.tree.edges[walk.edge].action):
        return
    node = search.tree.nodes[walk.leaf]
    if node.tried == 0:
        open_node(search, node)
    if port.masked:
        stamp_legal(search)
        if walk.depth > 0:
            add_missing(search, node)
    walk.edge = select_available(search, node, port.masked)


@kernel
def open_node(search: Search, node: Node) -> None:
    """Give a node its actions, in random order so that ties are fair."""
    tree, port = search.tree, search.port
    if node.edge_count == 0:
        list_actions(search, node)
    edges, offers, count = tree.edges + node.first_edge, tree.offers + node.first_edge, node.edge_count
    for place in range(count):
        one, other = edges[place], edges[port.rng.integers(place + 1)]
        one.action, other.action = other.action, one.action
        clear_offer(offers[place])
    node.tried = count
    if search.settings.hidden.prefers:
        weigh_edges(search, node)


@inlined
def clear_offer(offer: Offer) -> None:
    offer.available, offer.appeal, offer.trials = 0.0, 1.0, 0


@kernel
def weigh_edges(search: Search, node: Node) -> None:
    port, count = search.port, node.edge_count
    for place in range(count):
        port.legal[place] = search.tree.edges[node.first_edge + place].action
    port.legal_count = count
    invoke(port, port.weigh)
    top = -math.inf
    for place in range(count):
        top = max(top, port.scores[place])
    for place in range(count):
        search.tree.offers[node.first_edge + place].appeal = math.exp(port.scores[place] - top)
        port.legal[place] = place  # as a model without a mask expects to find it


@inlined
def stamp_legal(search: Search) -> None:
    port, histories = search.port, search.histories
    invoke(port, port.list_legal)
    histories.stamp += 2
    for place in range(port.legal_count):
        histories.stamps[port.legal[place]] = histories.stamp


@kernel
def add_missing(search: Search, node: Node) -> None:
    """Move the node's edges to a larger block if an action is legal here for the first time."""
    tree, port, stamps, stamp = search.tree, search.port, search.histories.stamps, search.histories.stamp
    missing, count = port.legal_count, node.edge_count
    for index in range(node.first_edge, node.first_edge + count):
        if stamps[tree.edges[index].action] == stamp:
            stamps[tree.edges[index].action] += 1
            missing -= 1
    first = tree.edge_count
    if missing == 0 or first + count + missing > tree.edge_room:
        return
    copy(tree.edges + first, tree.edges + node.first_edge, count)
    copy(tree.offers + first, tree.offers + node.first_edge, count)
    for place in range(port.legal_count):
        if stamps[port.legal[place]] == stamp:
            clear_edge(tree.edges[first + count], port.legal[place])
            clear_offer(tree.offers[first + count])
            count += 1
    node.first_edge, tree.edge_count = first, first + count
    node.edge_count = node.tried = count


@kernel
def select_available(search: Search, node: Node, by_stamps: bool) -> int:
    """Q + c·√(ln A / n), where A counts the visits in which the action was legal (Cowling et al. 2012).

    An action that is not preferred gets a smaller bonus, and its first trial later.
    """
    tree, histories, is_game = search.tree, search.histories, search.port.players > 1
    scale = search.settings.exploration * value_range(search, node.player)
    reach = scale * root_log(node.visits)
    chosen, top = NONE, -math.inf
    for index in range(node.first_edge, node.first_edge + node.tried):
        edge, offer = tree.edges[index], tree.offers[index]
        if by_stamps and histories.stamps[edge.action] < histories.stamp:
            continue
        if is_game:
            offer.available += 1
            reach = scale * root_log(offer.available)
        if edge.visits:
            score = edge.value + reach * edge.radius * offer.appeal
        elif offer.appeal == 1 or node.visits * offer.appeal >= _PATIENCE:
            score = _UNTRIED * offer.appeal
        else:
            score = _UNTRIED * (offer.appeal - 1)
        if score > top:
            chosen, top = index, score
    return chosen
