"""Whether more steps could change the choice that a graph with Bellman backups gives.

They can while any state in reach has an untried action. Beyond that, they only refine the probabilities and
rewards that were estimated from samples, so the bootstrap shows whether the choice depends on their errors.
"""

import math

import numpy as np

from mctsplan.native.jit import entry, kernel
from mctsplan.search.backup.bellman import estimate_probabilities
from mctsplan.search.backup.value_iteration import ROUNDS_PER_DEPTH, affordable_rounds, iterate_values
from mctsplan.search.core.recommend import best_edge
from mctsplan.search.data.core import MAX, NONE
from mctsplan.search.data.search import Search

_RESAMPLES = 12
_USUAL_ROUNDS = 300
"""Without a time limit, about what value iteration takes to converge."""
_FEWEST_VISITS = 16
"""Of each estimated edge. The bootstrap knows nothing of outcomes that have not been seen."""


def is_settled(search: Search) -> bool:
    graph, steps = search.graph, search.progress.step_limit
    rounds, order = affordable_rounds(search, steps), np.empty(search.tree.node_count, np.int32)
    graph.point("order", order)
    if not (rounds and search.settings.final == MAX and _is_well_known.call(search.address)):
        return False
    if graph.samples == 0:  # with too few rounds, the simulations themselves still improve the values
        return rounds >= search.settings.horizon or rounds > ROUNDS_PER_DEPTH * graph.depth
    # A rare outcome must have had as good a chance to show as in a new search with the whole budget.
    if graph.samples < steps or search.model.players > 1:
        return False
    is_cheap = _RESAMPLES * min(search.settings.horizon, _USUAL_ROUNDS) <= 2 * rounds
    return is_cheap and _survives_resampling(search)


def _survives_resampling(search: Search) -> bool:
    def leader(resamples: bool) -> int:
        search.graph.resamples = resamples
        _estimate_all.call(search.address)
        iterate_values(search, search.progress.step_limit, math.inf)
        return int(_find_best.call(search.address))

    chosen = leader(False)
    survives = all(leader(True) == chosen for _ in range(_RESAMPLES))
    leader(False)
    return survives


@entry
def _is_well_known(search: Search) -> bool:
    """Whether every action of every state in reach has been tried enough. It sets `samples` and `depth`."""
    tree, graph = search.tree, search.graph
    tree.mark += 1
    tree.marks[tree.root], graph.order[0] = tree.mark, tree.root
    graph.samples, graph.depth, done, queued, level_end = 0.0, 0, 0, 1, 1
    while done < queued:
        if done == level_end:
            graph.depth, level_end = graph.depth + 1, queued
        node = tree.nodes[graph.order[done]]
        done += 1
        if node.tried < node.edge_count or node.tried == 0:
            return False
        for place in range(node.first_edge, node.first_edge + node.tried):
            edge, transition = tree.edges[place], graph.transitions[place]
            if transition.has_lost or (transition.uncertainty > 0 and edge.visits < _FEWEST_VISITS):
                return False
            graph.samples += edge.visits * (transition.uncertainty > 0)
            index = edge.first_outcome
            while index != NONE:
                child, index = tree.outcomes[index].child, tree.outcomes[index].next
                if child >= 0 and tree.marks[child] != tree.mark:
                    tree.marks[child], graph.order[queued] = tree.mark, child
                    queued += 1
    return True


@entry
def _estimate_all(search: Search) -> None:
    for index in range(search.tree.node_count):
        node = search.tree.nodes[index]
        for place in range(node.first_edge, node.first_edge + node.tried):
            transition = search.graph.transitions[place]
            if transition.uncertainty > 0 and not transition.has_lost:
                transition.reward_error = 0.0
                estimate_probabilities(search, place)
                if search.graph.resamples:
                    _resample(search, place)


@kernel
def _resample(search: Search, place: int) -> None:
    """Draw an edge's estimates anew. The square root of a Poisson count has a deviation of about ½."""
    outcomes, edge, rng = search.tree.outcomes, search.tree.edges[place], search.model.rng
    transition = search.graph.transitions[place]
    transition.reward_error = rng.normal(0.0, 1.0) * math.sqrt(transition.reward_scatter) / edge.visits
    total, index = 0.0, edge.first_outcome
    while index != NONE:
        outcomes[index].probability = rng.normal(math.sqrt(outcomes[index].weight), 0.5) ** 2
        total, index = total + outcomes[index].probability, outcomes[index].next
    index = edge.first_outcome
    while index != NONE:
        outcomes[index].probability /= total
        index = outcomes[index].next


@entry
def _find_best(search: Search) -> int:
    return best_edge(search, search.tree.root, MAX)


ENTRIES = _is_well_known, _estimate_all, _find_best
