"""Iterative-deepening alpha-beta, the baseline. It takes the place of a whole simulation."""

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.core.tree import root_edge
from mctsplan.search.data.core import NONE, UNLIMITED
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.negamax import is_proof, look_ahead


@kernel
def deepen(search: Search) -> None:
    """Each state that is valued counts as a simulation."""
    model, minimax, progress, best = search.model, search.minimax, search.progress, search.sequences.best
    tree, root = search.tree, search.tree.nodes[search.tree.root]
    minimax.leaves, minimax.leaf_limit = progress.simulations, progress.simulation_limit
    minimax.number += 1
    if best.length == 0:
        best.actions[0] = tree.edges[root.first_edge + model.rng.integers(root.edge_count)].action
        best.length, best.value = 1, 0.0
    for depth in range(1, search.settings.games.deepening + 1):
        guesses = minimax.guesses
        value = look_ahead(search, depth, model.values_leaves, best.actions[0] if depth > 1 else NONE)
        found = minimax.value if minimax.stopped else value
        # Once all is lost, the last depth's choice is the one that resists longest.
        if minimax.lengths[0] and (depth == 1 or found > -model.stake):
            best.length, best.value = min(minimax.lengths[0], search.settings.horizon), found
            copy(best.actions, minimax.lines, best.length)
        if minimax.stopped:
            break
        if is_proof(search, value) or minimax.guesses == guesses:
            progress.least = progress.most = best.value = value
            progress.proven, progress.distance = True, depth + 1
            break
    progress.deep_enough, progress.pause_at = not minimax.stopped, 0
    progress.simulations = max(min(minimax.leaves, minimax.leaf_limit), 1)
    minimax.leaf_limit = UNLIMITED

    index = root_edge(tree, best.actions[0])
    tree.edges[index].visits, tree.edges[index].q = progress.simulations, best.value
    search.sequences.best_place, search.sequences.valued = index - root.first_edge, True
