"""Implicit minimax backups (Lanctot et al. 2014): an edge also keeps the minimax of the leaf values."""

import math

from mctsplan.model.interface import GOING, invoke, save_state
from mctsplan.native.jit import kernel
from mctsplan.search.data import NONE, Node, Search
from mctsplan.search.games.minimax import may_step, return_to


@kernel
def value_actions(search: Search, node: Node) -> None:
    """Play each action of a new node, and take the leaf value there. It also counts as one prior visit."""
    tree, model = search.tree, search.model
    save_state(model, search.minimax.states, -1)
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        hint = tree.hints[index]
        hint.minimax = 0.0
        if may_step(search) and search.progress.steps + 1 < search.progress.step_limit:
            model.action = tree.edges[index].action
            invoke(model, model.step)
            search.progress.steps += 1
            hint.minimax = model.rewards[node.player]
            if model.status == GOING:
                invoke(model, model.value_leaf)
                hint.minimax += model.rewards[node.player]
            hint.prior_visits, hint.prior_sum = hint.prior_visits + 1, hint.prior_sum + hint.minimax
            return_to(search, 0, node.player)


@kernel
def back_up_minimax(search: Search) -> None:
    tree, walk = search.tree, search.walk
    for depth in range(walk.depth - 1, -1, -1):
        step = walk.path[depth]
        player, child = tree.nodes[step.node].player, tree.edges[step.edge].child
        if child != NONE and tree.nodes[child].tried:
            below, best = tree.nodes[child], -math.inf
            for index in range(below.first_edge, below.first_edge + below.edge_count):
                best = max(best, tree.hints[index].minimax)
            hint, old = tree.hints[step.edge], tree.hints[step.edge].minimax
            hint.minimax = walk.rewards[2 * depth + player] + (best if below.player == player else -best)
            if hint.minimax == old and not search.settings.transpositions:
                return
