"""Bellman backups: an action is worth the expectation over its outcomes, and a state its best action.

Beside its value a node has a novelty, which flows backwards from the actions of which least is known.
"""

import math

from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.data.core import ENDED, NONE
from mctsplan.search.data.search import Search

_NOVELTY_DISCOUNT = 0.97
_MOST_STATED = 64
"""An action with more explicit outcomes than this is sampled: listing them all would cost more."""


@kernel
def estimate_probabilities(search: Search, place: int) -> None:
    """Set an edge's probabilities: the model's own once all are known, until then the frequencies seen."""
    outcomes, edge = search.tree.outcomes, search.tree.edges[place]
    transition = search.graph.transitions[place]
    weight, known, count = 0.0, 0.0, 0
    index = first = edge.first_outcome
    while index != NONE:
        outcome = outcomes[index]
        weight, known, count = weight + outcome.weight, known + outcome.stated_probability, count + 1
        index = outcome.next
    is_exact = abs(known - 1) < 2e-7
    if count > _MOST_STATED and not is_exact:
        outcomes[first].stated_probability = 0.0
    if transition.has_lost:  # leave their share to the outcomes that found no room
        is_exact = is_exact or (0 < known < 1 and outcomes[first].stated_probability > 0)
        weight, known = max(weight, edge.visits), 1.0
    index = first
    while index != NONE:
        outcome = outcomes[index]
        outcome.probability = outcome.stated_probability / known if is_exact else outcome.weight / weight
        index = outcome.next
    is_known = (is_exact and not transition.has_lost) or search.settings.deterministic
    transition.uncertainty = 0.0 if is_known else 1 / math.sqrt(edge.visits + 1)


@inlined
def expectation(search: Search, place: int, player: int, values: Array[float], discount: float) -> float:
    tree, players = search.tree, search.model.players
    total, rest = float(search.graph.transitions[place].reward_error), 1.0
    index = tree.edges[place].first_outcome
    while index != NONE:
        outcome = tree.outcomes[index]
        later = 0.0 if outcome.child == ENDED else values[outcome.child * players + player]
        total += outcome.probability * (tree.rewards[index * players + player] + discount * later)
        rest, index = rest - outcome.probability, outcome.next
    if search.graph.transitions[place].has_lost:
        total += rest * (search.graph.transitions[place].lost_reward + discount * search.graph.floor[player])
    return total


@kernel
def count_lost(search: Search, place: int, value: float) -> None:
    """At the memory cap, the outcomes of an edge that find no room share one mean reward.

    What follows them counts as the worst known state does, unless a leaf value or a policy has valued it.
    """
    edge, transition = search.tree.edges[place], search.graph.transitions[place]
    rest, index = 1.0, edge.first_outcome
    while index != NONE:
        rest, index = rest - search.tree.outcomes[index].probability, search.tree.outcomes[index].next
    transition.lost_reward += (value - transition.lost_reward) / max(rest * edge.visits, 1.0)


@inlined
def novelty_of(search: Search, place: int) -> float:
    tree = search.tree
    beyond, index = 0.0, tree.edges[place].first_outcome
    while index != NONE:
        outcome = tree.outcomes[index]
        if outcome.child != ENDED:
            beyond += outcome.probability * search.graph.novelty[outcome.child]
        index = outcome.next
    return max(search.graph.transitions[place].uncertainty, _NOVELTY_DISCOUNT * beyond)


@kernel
def back_up_node(
    search: Search, index: int, source: Array[float], target: Array[float], discount: float
) -> None:
    """Value a node's edges from its children's values in `source`, and write its own into `target`."""
    tree, players, node = search.tree, search.model.players, search.tree.nodes[index]
    best, top = NONE, -math.inf
    if search.settings.graph.evaluates and (node.tried < node.edge_count or node.tried == 0):
        top = search.graph.evaluations[index * players + node.player]
    for place in range(node.first_edge, node.first_edge + node.tried):
        edge = tree.edges[place]
        edge.q = expectation(search, place, node.player, source, discount)
        if edge.q > top:
            best, top = place, edge.q
    for player in range(players):
        cell = index * players + player
        if best == NONE:
            target[cell] = search.graph.evaluations[cell]
        elif player == node.player:
            target[cell] = top
        else:
            target[cell] = expectation(search, best, player, source, discount)


@kernel
def refresh(search: Search, index: int) -> int:
    """Update a node's value and novelty; return its most novel edge."""
    node = search.tree.nodes[index]
    back_up_node(search, index, search.graph.values, search.graph.values, search.settings.graph.discount)
    chosen, top = NONE, -1.0
    for place in range(node.first_edge, node.first_edge + node.tried):
        novelty = novelty_of(search, place)
        if novelty > top:
            chosen, top = place, novelty
    has_no_room = node.edge_count == 0 and search.progress.full
    search.graph.novelty[index] = top if node.tried == node.edge_count > 0 else 1.0 - has_no_room
    return chosen
