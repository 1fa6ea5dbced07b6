"""Expansion and selection, with all that is known of an action besides its own returns."""

import math

from mctsplan.model.interface import invoke
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import CLOSED, NONE, UCB1, Node, Search
from mctsplan.search.expand import is_wide_enough, list_actions
from mctsplan.search.games.implicit import value_actions
from mctsplan.search.select import (
    root_log,
    select_by_any_rule,
    select_by_ucb1,
    upper_bound,
    value_floor,
    value_range,
)

_UNTRIED = 1e6
"""An urgency that beats any tried action, and still lets the biases order the untried ones."""


@kernel
def choose(search: Search) -> None:
    """Set the edge to follow from the walk's leaf, or NONE."""
    walk, settings = search.walk, search.settings
    node, walk.edge = search.tree.nodes[walk.leaf], NONE
    if node.tried == 0 and not open_node(search, node):
        return
    if node.tried < node.edge_count:
        widen(search, node)
    if settings.games.hinted:
        walk.edge = select_by_hints(search, node)
    else:
        walk.edge = (
            select_by_ucb1(search, node) if settings.selection == UCB1 else select_by_any_rule(search, node)
        )
    if walk.edge != NONE:
        search.tables.moves[walk.depth] = (
            search.tree.edges[walk.edge].action * search.model.players + node.player
        )
    if settings.games.solver:
        search.tables.secured |= search.tree.node_bounds[walk.leaf].low > -search.model.stake


@kernel
def open_node(search: Search, node: Node) -> bool:
    """Give a node its actions, in random order so that ties are fair. Return whether there was room."""
    tree, model, games = search.tree, search.model, search.settings.games
    if node.edge_count == 0:
        list_actions(search, node)
    edges, count = tree.edges + node.first_edge, node.edge_count
    for place in range(1, count):
        one, other = edges[place], edges[model.rng.integers(place + 1)]
        one.action, other.action = other.action, one.action
    if count and games.hinted:
        write_hints(search, node)
    if count and games.implicit:
        value_actions(search, node)
    if games.solver:
        for place in range(-1, count):
            bounds = tree.node_bounds[search.walk.leaf] if place < 0 else tree.bounds[node.first_edge + place]
            bounds.low, bounds.high, bounds.distance = -model.stake, model.stake, 0
    node.tried = 0 if search.settings.action_k else count
    return count > 0


@kernel
def write_hints(search: Search, node: Node) -> None:
    """A prior counts as visits whose mean is its logistic function, from the worst return to the best."""
    model, games, count = search.model, search.settings.games, node.edge_count
    edges, hints = search.tree.edges + node.first_edge, search.tree.hints + node.first_edge
    for place in range(count):
        hint = hints[place]
        hint.amaf_visits = hint.amaf_sum = hint.prior_visits = hint.prior_sum = hint.appeal = 0.0
        model.legal[place] = edges[place].action
    if not (games.prior_visits or games.bias or games.ordered):
        return
    model.legal_count = count
    invoke(model, model.find_priors)
    top = -math.inf
    for place in range(count):
        top = max(top, model.scores[place])
    floor, width = value_floor(search, node.player), value_range(search, node.player)
    against_best = math.exp(min(max(-top, -50.0), 50.0))
    for place in range(count):
        hint, appeal = hints[place], math.exp(model.scores[place] - top)
        hint.appeal, hint.prior_visits = appeal, games.prior_visits
        hint.prior_sum = games.prior_visits * (floor + width * appeal / (appeal + against_best))


@kernel
def widen(search: Search, node: Node) -> None:
    """Admit the most appealing action of the rest if one is due, or if none of those admitted is open."""
    tree = search.tree
    while node.tried < node.edge_count and not (is_wide_enough(search, node) and has_open_edge(search, node)):
        new = best = node.first_edge + node.tried
        if search.settings.games.hinted:
            for index in range(new + 1, node.first_edge + node.edge_count):
                best = index if tree.hints[index].appeal > tree.hints[best].appeal else best
            swap_unvisited(search, new, best)
        node.tried += 1


@inlined
def has_open_edge(search: Search, node: Node) -> bool:
    index, end = node.first_edge, node.first_edge + node.tried
    while index < end and search.tree.edges[index].radius == CLOSED:
        index += 1
    return index < end


@inlined
def swap_unvisited(search: Search, first: int, second: int) -> None:
    edges, one, other = search.tree.edges, search.tree.hints[first], search.tree.hints[second]
    edges[first].action, edges[second].action = edges[second].action, edges[first].action
    one.amaf_visits, other.amaf_visits = other.amaf_visits, one.amaf_visits
    one.amaf_sum, other.amaf_sum = other.amaf_sum, one.amaf_sum
    one.prior_sum, other.prior_sum = other.prior_sum, one.prior_sum
    one.minimax, other.minimax = other.minimax, one.minimax
    one.appeal, other.appeal = other.appeal, one.appeal


@kernel
def select_by_hints(search: Search, node: Node) -> int:
    """An edge's own returns, its prior visits and its AMAF returns make one mean; the bonuses add to that.

    AMAF's share is m / (m + n + b·m·n) (Gelly and Silver 2011).
    """
    tree, settings, games = search.tree, search.settings, search.settings.games
    floor, width = value_floor(search, node.player), value_range(search, node.player)
    reach = settings.exploration * width * root_log(node.visits)
    untried = floor + width * min(games.urgency, _UNTRIED)
    lender = find_lender(search, node) if games.rave_reference else node
    borrows = lender.first_edge != node.first_edge
    chosen, top = NONE, -math.inf
    for index in range(node.first_edge, node.first_edge + node.tried):
        edge, hint = tree.edges[index], tree.hints[index]
        amaf = tree.hints[lent_edge(search, lender, index)] if borrows else hint
        own, damping = edge.visits + hint.prior_visits, 1.0 + games.rave_bias * amaf.amaf_visits
        weight = damping * own + amaf.amaf_visits
        mean = (damping * (edge.visits * edge.value + hint.prior_sum) + amaf.amaf_sum) / weight
        score = mean if weight else untried
        if games.implicit:
            score += games.implicit * (hint.minimax - score)
        if settings.selection != UCB1 and edge.visits:
            score += (upper_bound(search, node, edge) - edge.value) * math.sqrt(edge.visits / own)
        elif reach and weight:
            score += reach / math.sqrt(max(own, 1.0))
        if games.bias:  # Chaslot et al. 2008
            score += games.bias * width * hint.appeal / (edge.visits + 1)
        if games.history:  # Nijssen and Winands 2011
            tally = search.tables.tallies[edge.action * search.model.players + node.player]
            losses = max(1 - (edge.value - floor) / width, 0.0) * edge.visits
            score += games.history * (tally.mean - floor if tally.visits else width) / (losses + 1)
        if score > top and edge.radius != CLOSED:
            chosen, top = index, score
    return chosen


@kernel
def find_lender(search: Search, node: Node) -> Node:
    """GRAVE (Cazenave 2015): this player's nearest node on the path with visits enough, or the farthest."""
    tree, lender = search.tree, node
    for depth in range(search.walk.depth - 1, -1, -1):
        above = tree.nodes[search.walk.path[depth].node]
        if lender.visits <= search.settings.games.rave_reference and above.player == node.player:
            lender = above
    if lender.first_edge != node.first_edge:
        for index in range(lender.first_edge, lender.first_edge + lender.edge_count):
            search.tables.places[tree.edges[index].action] = index
    return lender


@inlined
def lent_edge(search: Search, lender: Node, index: int) -> int:
    """The lender's edge for the same action; or this one, where the action was not legal there."""
    edges = search.tree.edges
    place = search.tables.places[edges[index].action]
    within = lender.first_edge <= place < lender.first_edge + lender.edge_count
    return place if within and edges[place].action == edges[index].action else index
