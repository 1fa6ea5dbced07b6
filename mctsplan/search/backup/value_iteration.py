"""Value iteration over the graph that the search has learned, before the action is chosen.

Backups along a path leave the rest of the graph stale, and a node's one value cannot tell how many steps
remain. Round k here gives the values with exactly k steps to go, so a time limit keeps its meaning.
"""

import math
from time import perf_counter
from typing import Any

import numpy as np

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.backup.bellman import back_up_node
from mctsplan.search.data.core import NONE, SOONER
from mctsplan.search.data.search import Search

# Cost counts the nodes, edges and outcomes that a round visits.
_SECONDS_PER_COST = 5e-9
_LEAST_COST = 2_000_000
_COST_PER_STEP = 20
_COST_PER_CALL = 250_000
_LARGEST_ROUND = 2_000_000
_FEWEST_ROUNDS = 16
ROUNDS_PER_DEPTH = 4
"""With so many rounds for each level of the graph, value iteration does without the search's values."""


def time_needed(search: Search, seconds: float) -> float:
    """How much of a budget in seconds to keep back."""
    return min(_size(search) * min(search.settings.horizon, 300) * _SECONDS_PER_COST, 0.15 * seconds)


def affordable_cost(steps: int) -> int:
    """What is in keeping with a search of so many steps."""
    return _LEAST_COST + _COST_PER_STEP * steps


def affordable_rounds(search: Search, steps: int) -> int:
    """How many rounds over the whole graph that pays for; 0 if a round would cover only a part."""
    rounds = affordable_cost(steps) // _size(search)
    return rounds if rounds >= _FEWEST_ROUNDS and _size(search) <= _LARGEST_ROUND else 0


def iterate_values(search: Search, steps: int, deadline: float) -> None:
    """Do a round for each step of the horizon, as far as a search of so many steps can afford."""
    graph, nodes, players = search.graph, search.tree.node_count, search.model.players
    in_time = max((deadline - perf_counter()) / _SECONDS_PER_COST, _LEAST_COST / 100)
    allowance = int(min(affordable_cost(steps), in_time))
    buffers: dict[str, Any] = {"order": np.empty(nodes, np.int32), "step_cost": np.empty(players)}
    buffers |= {"older": np.empty(nodes * players), "newer": np.empty(nodes * players)}
    for field, array in buffers.items():
        graph.point(field, array)
    graph.cost_limit = min(allowance // _FEWEST_ROUNDS, _LARGEST_ROUND)
    left = graph.rounds = min(allowance // min(_size(search), graph.cost_limit), search.simulation.room)
    gather.call(search.address)
    while left > 0:
        graph.rounds = min(left, max(_COST_PER_CALL // graph.cost, 1))
        left -= graph.rounds
        if iterate.call(search.address) or perf_counter() > deadline:
            return


def _size(search: Search) -> int:
    return search.tree.node_count + search.tree.edge_count + search.tree.outcome_count


@entry
def gather(search: Search) -> None:
    """List the nodes nearest to the root, as many as the cost limit allows."""
    tree, graph, players = search.tree, search.graph, search.model.players
    tree.mark += 1
    tree.marks[tree.root], graph.order[0] = tree.mark, tree.root
    graph.count = graph.depth = graph.cost = 0
    for player in range(players):
        graph.step_cost[player] = graph.floor[player] = 0.0
    queued, level_end, edges = 1, 1, 0
    while graph.count < queued and graph.cost < graph.cost_limit:
        if graph.count == level_end:
            graph.depth, level_end = graph.depth + 1, queued
        node = tree.nodes[graph.order[graph.count]]
        graph.count += 1
        graph.cost += 1 + node.tried
        edges += node.tried
        for place in range(node.first_edge, node.first_edge + node.tried):
            index = tree.edges[place].first_outcome
            while index != NONE:
                outcome = tree.outcomes[index]
                for player in range(players):
                    graph.step_cost[player] += outcome.probability * tree.rewards[index * players + player]
                if outcome.child >= 0 and tree.marks[outcome.child] != tree.mark:
                    tree.marks[outcome.child], graph.order[queued] = tree.mark, outcome.child
                    queued += 1
                graph.cost += 1
                index = outcome.next
    for player in range(players):
        graph.step_cost[player] = min(graph.step_cost[player] / max(edges, 1), 0.0)

    # Nodes beyond the list keep the search's values. So do all at first, if too few rounds are to come.
    exact = search.settings.horizon <= graph.rounds or (
        graph.count == queued and graph.rounds > ROUNDS_PER_DEPTH * graph.depth
    )
    for place in range(queued):
        cell = graph.order[place] * players
        copy(graph.older + cell, graph.values + cell, players)
        copy(graph.newer + cell, graph.values + cell, players)
        if exact and place < graph.count:
            for player in range(cell, cell + players):
                graph.older[player] = graph.evaluations[player] if search.model.values_leaves else 0.0


@entry
def iterate(search: Search) -> bool:
    """Do the rounds asked for; return whether the values have stopped changing."""
    graph = search.graph
    for _ in range(graph.rounds):
        changed = do_round(search)
        graph.older, graph.newer = graph.newer, graph.older
        if not changed:
            return True
    return False


@kernel
def do_round(search: Search) -> bool:
    tree, graph, players = search.tree, search.graph, search.model.players
    for place in range(graph.count):
        back_up_node(search, graph.order[place], graph.older, graph.newer, search.model.discount * SOONER)
    changed = False
    for player in range(players):
        if not search.settings.graph.evaluates:
            value_unknown(search, player)
        for place in range(graph.count):
            cell = graph.order[place] * players + player
            changed = changed or abs(graph.newer[cell] - graph.older[cell]) > 1e-14 * abs(graph.newer[cell])
    return changed and tree.nodes[tree.root].tried > 0


@kernel
def value_unknown(search: Search, player: int) -> None:
    """Value an untried action as the worst known state, so that it is neither sought nor avoided."""
    tree, graph, players = search.tree, search.graph, search.model.players
    worst = math.inf
    for place in range(graph.count):
        node = tree.nodes[graph.order[place]]
        if node.tried == node.edge_count > 0:
            worst = min(worst, graph.newer[graph.order[place] * players + player])
    if worst == math.inf:
        worst = graph.step_cost[player] + search.model.discount * graph.floor[player]
    floor = graph.floor[player] = min(worst, 0.0)
    for place in range(graph.count):
        node, cell = tree.nodes[graph.order[place]], graph.order[place] * players + player
        if node.tried == 0:
            graph.newer[cell] = floor
        elif node.tried < node.edge_count and node.player == player:
            graph.newer[cell] = max(graph.newer[cell], floor)


ENTRIES = gather, iterate
