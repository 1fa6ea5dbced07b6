"""Expansion and selection in a node that stands for many states, whose legal actions may differ."""

import math

from mctsplan.model.interface import invoke, is_legal, rewind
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
    model, walk, hidden = search.model, search.walk, search.settings.hidden
    root, walk.kind, walk.edge = search.tree.nodes[walk.leaf], DESCENT, NONE
    if model.action_count:
        if root.tried == 0:
            rewind(model)
            open_node(search, root)
        walk.edge = select_available(search, root, False)
    if walk.edge != NONE:
        offer = search.tree.offers[walk.edge]
        model.sample_number = offer.trials % hidden.worlds if hidden.outlook == WORLD else offer.trials
        offer.trials += 1
        model.env_rng._state = mix(model.future - 1 - model.sample_number)
    for player in range(model.players):
        search.histories.keys[player] = mix(model.sample_number if hidden.outlook == WORLD else player)
    rewind(model)


@kernel
def choose(search: Search) -> None:
    """Set the edge to follow from the walk's leaf, or NONE."""
    model, walk = search.model, search.walk
    if walk.depth == 0 and walk.edge != NONE and is_legal(model, search.tree.edges[walk.edge].action):
        return
    node = search.tree.nodes[walk.leaf]
    if node.tried == 0:
        open_node(search, node)
    if model.masked:
        stamp_legal(search)
        if walk.depth > 0:
            add_missing(search, node)
    walk.edge = select_available(search, node, model.masked)


@kernel
def open_node(search: Search, node: Node) -> None:
    """Give a node its actions, in random order so that ties are fair."""
    tree, model = search.tree, search.model
    if node.edge_count == 0:
        list_actions(search, node)
    edges, offers, count = tree.edges + node.first_edge, tree.offers + node.first_edge, node.edge_count
    for place in range(count):
        one, other = edges[place], edges[model.rng.integers(place + 1)]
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
    model, count = search.model, node.edge_count
    for place in range(count):
        model.legal[place] = search.tree.edges[node.first_edge + place].action
    model.legal_count = count
    invoke(model, model.find_priors)
    top = -math.inf
    for place in range(count):
        top = max(top, model.scores[place])
    for place in range(count):
        search.tree.offers[node.first_edge + place].appeal = math.exp(model.scores[place] - top)
        model.legal[place] = place  # as a model without a mask expects to find it


@inlined
def stamp_legal(search: Search) -> None:
    model, histories = search.model, search.histories
    invoke(model, model.list_legal)
    histories.stamp += 2
    for place in range(model.legal_count):
        histories.stamps[model.legal[place]] = histories.stamp


@kernel
def add_missing(search: Search, node: Node) -> None:
    """Move the node's edges to a larger block if an action is legal here for the first time."""
    tree, model, stamps, stamp = search.tree, search.model, search.histories.stamps, search.histories.stamp
    missing, count = model.legal_count, node.edge_count
    for index in range(node.first_edge, node.first_edge + count):
        if stamps[tree.edges[index].action] == stamp:
            stamps[tree.edges[index].action] += 1
            missing -= 1
    first = tree.edge_count
    if missing == 0 or first + count + missing > tree.edge_room:
        return
    copy(tree.edges + first, tree.edges + node.first_edge, count)
    copy(tree.offers + first, tree.offers + node.first_edge, count)
    for place in range(model.legal_count):
        if stamps[model.legal[place]] == stamp:
            clear_edge(tree.edges[first + count], model.legal[place])
            clear_offer(tree.offers[first + count])
            count += 1
    node.first_edge, tree.edge_count = first, first + count
    node.edge_count = node.tried = count


@kernel
def select_available(search: Search, node: Node, by_stamps: bool) -> int:
    """Q + c·√(ln A / n), where A counts the visits in which the action was legal (Cowling et al. 2012).

    An action that is not preferred gets a smaller bonus, and its first trial later.
    """
    tree, histories, is_game = search.tree, search.histories, search.model.players > 1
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
