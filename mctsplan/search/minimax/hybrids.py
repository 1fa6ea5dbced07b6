"""Minimax at the nodes that a simulation reaches, and at its end (Baier and Winands 2015, 2018)."""

from mctsplan.model.interface import GOING, invoke
from mctsplan.native.jit import kernel
from mctsplan.search.backup.solver import end_as_proven
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.negamax import is_proof, look_ahead


@kernel
def examine(search: Search) -> None:
    """Look at the state that the last edge led to, and end the simulation if it is decided."""
    tree, simulation, games = search.tree, search.simulation, search.settings.games
    if search.model.status != GOING:
        return
    if (
        games.solver
        and search.settings.transpositions
        and simulation.leaf != NONE
        and tree.nodes[simulation.leaf].tried
    ):
        bounds = search.games.node_bounds[simulation.leaf]
        if bounds.low == bounds.high:  # by way of another parent
            end_as_proven(search, bounds.low, bounds.distance)
            return
    if tree.edges[simulation.path[simulation.depth - 1].edge].visits == games.after:
        if games.selection_depth:
            value = look_ahead(search, games.selection_depth, False, NONE)
            if is_proof(search, value):
                end_as_proven(search, value, games.selection_depth)
                return
        if games.prior_weight:
            set_prior(search)


@kernel
def set_prior(search: Search) -> None:
    model, simulation, games = search.model, search.simulation, search.settings.games
    step, value = simulation.path[simulation.depth - 1], look_ahead(search, games.prior_depth, True, NONE)
    if games.solver and is_proof(search, value):
        end_as_proven(search, value, games.prior_depth + 1)
    elif not search.minimax.stopped:
        side, player = search.games.side_statistics[step.edge], search.tree.nodes[step.node].player
        value = simulation.rewards[2 * (simulation.depth - 1) + player] + (
            value if model.player == player else -value
        )
        side.prior_visits, side.prior_sum = games.prior_weight, games.prior_weight * value


@kernel
def value_leaf(search: Search) -> None:
    """In place of the model's leaf value: that of a search from here."""
    model, simulation, games = search.model, search.simulation, search.settings.games
    if model.status == GOING:
        value = look_ahead(search, games.cutoff_depth, True, NONE)
        if games.solver and simulation.length == simulation.depth > 0 and is_proof(search, value):
            end_as_proven(search, value, games.cutoff_depth + 1)
            value = 0.0
        if not search.minimax.stopped:
            model.rewards[model.player], model.rewards[1 - model.player] = value, -value
            return
    invoke(model, model.value_leaf)
