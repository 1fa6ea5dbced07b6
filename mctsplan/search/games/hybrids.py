"""Minimax at the nodes that a simulation reaches, and at its end (Baier and Winands 2015, 2018)."""

from mctsplan.model.interface import GOING, invoke
from mctsplan.native.jit import kernel
from mctsplan.search.data import NONE, Search
from mctsplan.search.games.minimax import is_proof, look_ahead
from mctsplan.search.games.prove import end_as_proven


@kernel
def examine(search: Search) -> None:
    """Look at the state that the last edge led to, and end the simulation if it is decided."""
    tree, walk, games = search.tree, search.walk, search.settings.games
    if search.model.status != GOING:
        return
    if games.solver and search.settings.transpositions and walk.leaf != NONE and tree.nodes[walk.leaf].tried:
        bounds = tree.node_bounds[walk.leaf]
        if bounds.low == bounds.high:  # by way of another parent
            end_as_proven(search, bounds.low, bounds.distance)
            return
    if tree.edges[walk.path[walk.depth - 1].edge].visits == games.after:
        if games.selection_depth:
            value = look_ahead(search, games.selection_depth, False, NONE)
            if is_proof(search, value):
                end_as_proven(search, value, games.selection_depth)
                return
        if games.prior_weight:
            set_prior(search)


@kernel
def set_prior(search: Search) -> None:
    model, walk, games = search.model, search.walk, search.settings.games
    step, value = walk.path[walk.depth - 1], look_ahead(search, games.prior_depth, True, NONE)
    if games.solver and is_proof(search, value):
        end_as_proven(search, value, games.prior_depth + 1)
    elif not search.minimax.stopped:
        hint, player = search.tree.hints[step.edge], search.tree.nodes[step.node].player
        value = walk.rewards[2 * (walk.depth - 1) + player] + (value if model.player == player else -value)
        hint.prior_visits, hint.prior_sum = games.prior_weight, games.prior_weight * value


@kernel
def value_leaf(search: Search) -> None:
    """Does what the model's own does, by a search."""
    model, walk, games = search.model, search.walk, search.settings.games
    if model.status == GOING:
        value = look_ahead(search, games.cutoff_depth, True, NONE)
        if games.solver and walk.length == walk.depth > 0 and is_proof(search, value):
            end_as_proven(search, value, games.cutoff_depth + 1)
            value = 0.0
        if not search.minimax.stopped:
            model.rewards[model.player], model.rewards[1 - model.player] = value, -value
            return
    invoke(model, model.value_leaf)
