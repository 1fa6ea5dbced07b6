"""Settling a graph: value iteration over what the search has learned, before the action is chosen.

The backups along a walk leave the rest of the graph stale, and a node's one value cannot tell how many steps
remain. Round k here gives the values with exactly k steps to go, so a time limit keeps its meaning.
"""

import math
from time import perf_counter
from typing import Any

import numpy as np

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.data import NONE, SOONER, Search
from mctsplan.search.graph.bellman import back_up_node

# Cost counts the nodes, edges and outcomes that a round visits.
_SECONDS_A_COST = 5e-9
_LEAST_COST = 2_000_000
_COST_A_STEP = 20
_COST_A_CALL = 250_000
_LARGEST_ROUND = 2_000_000


def time_needed(search: Search, seconds: float) -> float:
    """How much of a budget in seconds to keep back."""
    return min(_size(search) * min(search.settings.horizon, 300) * _SECONDS_A_COST, 0.15 * seconds)


def settle(search: Search, deadline: float) -> None:
    """Do a round for each step of the horizon, within a cost in keeping with the search's."""
    sweep, nodes, players = search.sweep, search.tree.node_count, search.model.players
    allowance = _LEAST_COST + _COST_A_STEP * search.progress.steps
    allowance = int(min(allowance, max((deadline - perf_counter()) / _SECONDS_A_COST, _LEAST_COST / 100)))
    buffers: dict[str, Any] = {"order": np.empty(nodes, np.int32), "toll": np.empty(players)}
    buffers |= {"older": np.empty(nodes * players), "newer": np.empty(nodes * players)}
    for field, array in buffers.items():
        sweep.point(field, array)
    sweep.cost_limit = min(allowance // 16, _LARGEST_ROUND)
    left = sweep.rounds = min(allowance // min(_size(search), sweep.cost_limit), search.walk.room)
    gather.call(search.address)
    while left > 0:
        sweep.rounds = min(left, max(_COST_A_CALL // sweep.cost, 1))
        left -= sweep.rounds
        if iterate.call(search.address) or perf_counter() > deadline:
            return


def _size(search: Search) -> int:
    return search.tree.node_count + search.tree.edge_count + search.tree.outcome_count


@entry
def gather(search: Search) -> None:
    """List the nodes nearest to the root, as many as the cost limit allows."""
    tree, sweep, players = search.tree, search.sweep, search.model.players
    tree.mark += 1
    tree.marks[tree.root], sweep.order[0] = tree.mark, tree.root
    sweep.count = sweep.depth = sweep.cost = 0
    for player in range(players):
        sweep.toll[player] = sweep.floor[player] = 0.0
    queued, level_end, edges = 1, 1, 0
    while sweep.count < queued and sweep.cost < sweep.cost_limit:
        if sweep.count == level_end:
            sweep.depth, level_end = sweep.depth + 1, queued
        node = tree.nodes[sweep.order[sweep.count]]
        sweep.count += 1
        sweep.cost += 1 + node.tried
        edges += node.tried
        for place in range(node.first_edge, node.first_edge + node.tried):
            index = tree.edges[place].child
            while index != NONE:
                outcome = tree.outcomes[index]
                for player in range(players):
                    sweep.toll[player] += outcome.probability * tree.rewards[index * players + player]
                if outcome.child >= 0 and tree.marks[outcome.child] != tree.mark:
                    tree.marks[outcome.child], sweep.order[queued] = tree.mark, outcome.child
                    queued += 1
                sweep.cost += 1
                index = outcome.next
    for player in range(players):
        sweep.toll[player] = min(sweep.toll[player] / max(edges, 1), 0.0)

    # Nodes beyond the list keep the search's values. So do all at first, if too few rounds are to come.
    exact = search.settings.horizon <= sweep.rounds or (
        sweep.count == queued and sweep.rounds > 4 * sweep.depth
    )
    for place in range(queued):
        cell = sweep.order[place] * players
        copy(sweep.older + cell, tree.values + cell, players)
        copy(sweep.newer + cell, tree.values + cell, players)
        if exact and place < sweep.count:
            for player in range(cell, cell + players):
                sweep.older[player] = tree.estimates[player] if search.model.values_leaves else 0.0


@entry
def iterate(search: Search) -> bool:
    """Do the rounds asked for; return whether the values have stopped changing."""
    sweep = search.sweep
    for _ in range(sweep.rounds):
        changed = do_round(search)
        sweep.older, sweep.newer = sweep.newer, sweep.older
        if not changed:
            return True
    return False


@kernel
def do_round(search: Search) -> bool:
    tree, sweep, players = search.tree, search.sweep, search.model.players
    for place in range(sweep.count):
        back_up_node(search, sweep.order[place], sweep.older, sweep.newer, search.model.discount * SOONER)
    changed = False
    for player in range(players):
        if not search.settings.estimates:
            value_unknown(search, player)
        for place in range(sweep.count):
            cell = sweep.order[place] * players + player
            changed = changed or abs(sweep.newer[cell] - sweep.older[cell]) > 1e-14 * abs(sweep.newer[cell])
    return changed and tree.nodes[tree.root].tried > 0


@kernel
def value_unknown(search: Search, player: int) -> None:
    """Take an untried action to be as bad as the worst known state, so that it neither lures nor scares."""
    tree, sweep, players = search.tree, search.sweep, search.model.players
    worst = math.inf
    for place in range(sweep.count):
        node = tree.nodes[sweep.order[place]]
        if node.tried == node.edge_count > 0:
            worst = min(worst, sweep.newer[sweep.order[place] * players + player])
    if worst == math.inf:
        worst = sweep.toll[player] + search.model.discount * sweep.floor[player]
    floor = sweep.floor[player] = min(worst, 0.0)
    for place in range(sweep.count):
        node, cell = tree.nodes[sweep.order[place]], sweep.order[place] * players + player
        if node.tried == 0:
            sweep.newer[cell] = floor
        elif node.tried < node.edge_count and node.player == player:
            sweep.newer[cell] = max(sweep.newer[cell], floor)
