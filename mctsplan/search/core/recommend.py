"""Which action to play when the search ends."""

import math
from collections.abc import Callable

from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel, specialised
from mctsplan.search.core.returns import value_range
from mctsplan.search.core.tree import is_closed
from mctsplan.search.data.core import MAX, NONE, SECURE
from mctsplan.search.data.search import Search


@kernel
def find_leader(search: Search) -> int:
    """The root's edge that would be played now, or NONE. Its value is left in the recommendation."""
    recommendation = search.recommendation
    index = best_edge(search, search.tree.root, search.settings.final)
    recommendation.edge, recommendation.value = index, 0.0 if index == NONE else search.tree.edges[index].q
    if search.hooks.leader:
        call(search.hooks.leader, search)
    return recommendation.edge


@inlined
def recommend(search: Search, index: int) -> None:
    """For a hook that overrules the leader."""
    search.recommendation.edge, search.recommendation.value = index, search.tree.edges[index].q


@kernel
def best_edge(search: Search, node: int, final: int) -> int:
    """A node's edge to play under a final-move rule, or NONE if none has been visited."""
    search.recommendation.node, search.recommendation.final = node, final
    if search.hooks.best_edge:
        call(search.hooks.best_edge, search)
    else:
        rank_plainly(search)
    return search.recommendation.edge


@inlined
def plain_estimate(search: Search, index: int, caution: float) -> float:
    edge = search.tree.edges[index]
    return edge.q - caution * edge.inverse_sqrt_visits


def ranking_by(estimate: Callable[[Search, int, float], float]) -> Callable[[Search], None]:
    """Make a function that recommends one of a node's edges, by its visits and by this estimate of its value.

    `estimate` takes the search, an edge, and the value to subtract for each unit of uncertainty.
    """

    def rank(search: Search) -> None:
        node, final = search.tree.nodes[search.recommendation.node], search.recommendation.final
        caution = value_range(search, node.player) if final == SECURE else 0.0
        chosen, top, runner = NONE, -math.inf, -math.inf
        for index in range(node.first_edge, node.first_edge + node.tried):
            visits = search.tree.edges[index].visits
            if visits and not is_closed(search, index):
                value = estimate(search, index, caution)
                score, second = (value, visits) if final in (MAX, SECURE) else (visits, value)
                if score > top or (score == top and second > runner):
                    chosen, top, runner = index, score, second
        search.recommendation.edge = chosen

    return kernel(specialised(rank, estimate.__name__))


rank_plainly = ranking_by(plain_estimate)
