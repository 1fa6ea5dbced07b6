"""Selection with side statistics: RAVE, prior visits, implicit minimax, progressive bias and history.

They are folded into the value and the visits that the rule is shown, so they work with any rule.
"""

import math

from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.returns import value_floor
from mctsplan.search.data.core import Node
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.rules.records import ASK_RULE, UNTRIED, Presenter, set_q, set_visits

_CERTAIN = 1e18
"""The visits shown for an untried action with first-play urgency, so that no exploration is added to that."""
_BIAS_ORDER = 1e-6
"""Biases order the untried actions by changing their score this little."""


@inlined
def choose_lender(search: Search, node: NodeRecord) -> None:
    search.games.lender = (
        find_lender(search) if search.settings.games.rave_reference else search.simulation.leaf
    )


@kernel
def find_lender(search: Search) -> int:
    """GRAVE (Cazenave 2015): this player's nearest node on the path with visits enough, or the farthest."""
    tree, leaf = search.tree, search.simulation.leaf
    lender = leaf
    for depth in range(search.simulation.depth - 1, -1, -1):
        above = search.simulation.path[depth].node
        is_young = tree.nodes[lender].visits <= search.settings.games.rave_reference
        lender = above if is_young and tree.nodes[above].player == tree.nodes[leaf].player else lender
    if lender != leaf:
        first = tree.nodes[lender].first_edge
        for index in range(first, first + tree.nodes[lender].edge_count):
            search.games.places[tree.edges[index].action] = index
    return lender


@inlined
def lent_edge(search: Search, lender: Node, index: int) -> int:
    """The lender's edge for the same action; or this one, where the action was not legal there."""
    edges = search.tree.edges
    place = search.games.places[edges[index].action]
    within = lender.first_edge <= place < lender.first_edge + lender.edge_count
    return place if within and edges[place].action == edges[index].action else index


@inlined
def present_informed(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
    """An edge's own returns, its prior visits and its AMAF returns make one mean; the biases add to that.

    AMAF's share is m / (m + n + b·m·n) (Gelly and Silver 2011).
    """
    games, settings = search.games, search.settings.games
    side = amaf = games.side_statistics[index]
    if games.lender != search.simulation.leaf:
        amaf = games.side_statistics[lent_edge(search, search.tree.nodes[games.lender], index)]
    own, damping = edge.visits + side.prior_visits, 1.0 + settings.rave_bias * amaf.amaf_visits
    weight, bias = damping * own + amaf.amaf_visits, bias_of(search, index, node, edge)
    if weight:
        mean = (damping * (edge.visits * edge.q + side.prior_sum) + amaf.amaf_sum) / weight
        set_q(node, edge, mean + settings.implicit * (side.minimax - mean) if settings.implicit else mean)
        if side.prior_visits or own < 1:
            set_visits(edge, max(own, 1.0))
    elif settings.urgency < math.inf:
        edge.q = value_floor(search, node.player) + node.value_range * settings.urgency
        edge.value, edge.visits, edge.inverse_sqrt_visits = settings.urgency, _CERTAIN, 0.0
    elif not search.settings.scores_untried:
        return UNTRIED * (1 + _BIAS_ORDER * bias)
    if bias:
        edge.q, edge.value = edge.q + bias * node.value_range, edge.value + bias
    return ASK_RULE


@inlined
def bias_of(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
    """As a share of the range of returns."""
    settings, bias = search.settings.games, 0.0
    if settings.bias:  # Chaslot et al. 2008
        bias += settings.bias * search.tree.priors[index].relative / (edge.visits + 1)
    if settings.history:  # Nijssen and Winands 2011
        move = search.games.move_means[edge.action * search.model.players + node.player]
        floor, width = value_floor(search, node.player), node.value_range
        losses = max(1 - (edge.q - floor) / width, 0.0) * edge.visits
        bias += settings.history * ((move.mean - floor) / width if move.visits else 1.0) / (losses + 1)
    return bias


INFORMED = Presenter("informed", choose_lender, present_informed)
