"""Implicit minimax backups (Lanctot et al. 2014): an edge also keeps the minimax of the leaf values."""

import math

from mctsplan.model.interface import GOING, invoke, save_state
from mctsplan.native.jit import kernel
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.negamax import may_step, return_to


@kernel
def value_actions(search: Search, node: Node) -> None:
    """Play each action of a new node, and take the leaf value there. It also counts as one prior visit."""
    tree, model = search.tree, search.model
    save_state(model, search.minimax.states, -1)
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        side = search.games.side_statistics[index]
        side.minimax = 0.0
        if may_step(search) and search.progress.steps + 1 < search.progress.step_limit:
            model.action = tree.edges[index].action
            invoke(model, model.step)
            search.progress.steps += 1
            side.minimax = model.rewards[node.player]
            if model.status == GOING:
                invoke(model, model.value_leaf)
                side.minimax += model.rewards[node.player]
            side.prior_visits, side.prior_sum = side.prior_visits + 1, side.prior_sum + side.minimax
            return_to(search, 0, node.player)


@kernel
def back_up_minimax(search: Search) -> None:
    tree, simulation = search.tree, search.simulation
    for depth in range(simulation.depth - 1, -1, -1):
        step = simulation.path[depth]
        player, child = tree.nodes[step.node].player, tree.edges[step.edge].child
        if child != NONE and tree.nodes[child].tried:
            below, best = tree.nodes[child], -math.inf
            for index in range(below.first_edge, below.first_edge + below.edge_count):
                best = max(best, search.games.side_statistics[index].minimax)
            side = search.games.side_statistics[step.edge]
            old = search.games.side_statistics[step.edge].minimax
            side.minimax = simulation.rewards[2 * depth + player] + (
                best if below.player == player else -best
            )
            if side.minimax == old and not search.settings.transpositions:
                return
