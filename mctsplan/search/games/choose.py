"""Expansion under the enhancements, and the choice of the action to play."""

import math

from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.backup.solver import safest_edge
from mctsplan.search.core.open_node import admit_actions, list_shuffled, write_priors
from mctsplan.search.core.recommend import ranking_by
from mctsplan.search.core.returns import value_floor, value_range
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.implicit import value_actions


@kernel
def choose(search: Search) -> None:
    simulation, games, model = search.simulation, search.games, search.model
    node = search.tree.nodes[simulation.leaf]
    if node.tried == 0:
        open_node(search, node)
    if node.tried < node.edge_count:
        admit_actions(search, node)
    call(search.hooks.select, search)
    if simulation.edge != NONE:
        games.moves[simulation.depth] = (
            search.tree.edges[simulation.edge].action * model.players + node.player
        )
    if search.settings.games.solver:
        games.secured |= games.node_bounds[simulation.leaf].low > -model.stake


@kernel
def open_node(search: Search, node: Node) -> None:
    list_shuffled(search, node)
    if search.settings.has_priors:
        top = write_priors(search, node)
        if search.settings.games.prior_visits:
            add_prior_visits(search, node, top)
    if node.edge_count and search.settings.games.implicit:
        value_actions(search, node)


@inlined
def add_prior_visits(search: Search, node: Node, top: float) -> None:
    """Their mean is the logistic function of the action's log-weight, from the worst return to the best."""
    floor, width = value_floor(search, node.player), value_range(search, node.player)
    visits, even_odds = search.settings.games.prior_visits, math.exp(min(max(-top, -50.0), 50.0))
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        side, relative = search.games.side_statistics[index], search.tree.priors[index].relative
        side.prior_visits = visits
        side.prior_sum = visits * (floor + width * relative / (relative + even_odds))


@inlined
def estimate_with_prior(search: Search, index: int, caution: float) -> float:
    """A visited edge's value, with its prior visits: these may be why it has few of its own."""
    edge = search.tree.edges[index]
    value = edge.q
    if search.settings.games.informed:
        side = search.games.side_statistics[index]
        value = (edge.visits * value + side.prior_sum) / (edge.visits + side.prior_visits)
    return value - caution * edge.inverse_sqrt_visits


_rank = ranking_by(estimate_with_prior)


@kernel
def best_edge(search: Search) -> None:
    """What is proven comes before an estimate that is no better."""
    _rank(search)
    node, chosen = search.tree.nodes[search.recommendation.node], search.recommendation.edge
    if search.settings.games.solver and node.tried:
        safest = safest_edge(search, node)
        secured = search.games.bounds[safest].low
        if chosen == NONE or (
            secured > -search.model.stake and secured >= estimate_with_prior(search, chosen, 0.0)
        ):
            search.recommendation.edge = safest
