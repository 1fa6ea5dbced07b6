"""Bellman backups: an action is worth the expectation over its outcomes, a state its best action.

Beside its value a node carries its novelty, which flows backwards from the actions of which least is known.
Half the simulations climb that gradient, so that distant parts of the graph are reached on purpose.
"""

import math

from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.data import ENDED, NONE, Edge, Node, Search

_NOVELTY_DISCOUNT = 0.97
NEARLY_NOTHING = 1e-30
"""Stands for a mean reward of 0, where 0 itself means that no outcome was lost."""
_MOST_STATED = 64
"""An action with more explicit outcomes than this is sampled: listing them all would cost more."""


@kernel
def weigh_outcomes(search: Search, edge: Edge) -> None:
    """Set an edge's probabilities: the model's own once all are known, until then the frequencies seen."""
    outcomes = search.tree.outcomes
    weight, chance, count = 0.0, 0.0, 0
    index = edge.child
    while index != NONE:
        outcome = outcomes[index]
        weight, chance, count = weight + outcome.weight, chance + outcome.chance, count + 1
        index = outcome.next
    stated = abs(chance - 1) < 2e-7
    if count > _MOST_STATED and not stated:
        outcomes[edge.child].chance = 0.0
    if edge.squares:  # leave their share to the outcomes that found no room
        stated = stated or (0 < chance < 1 and outcomes[edge.child].chance > 0)
        weight, chance = max(weight, edge.visits), 1.0
    index = edge.child
    while index != NONE:
        outcome = outcomes[index]
        outcome.probability = outcome.chance / chance if stated else outcome.weight / weight
        index = outcome.next
    edge.radius = 0.0 if stated or search.settings.deterministic else 1 / math.sqrt(edge.visits + 1)


@inlined
def expectation(search: Search, edge: Edge, player: int, values: Array[float], discount: float) -> float:
    tree, players = search.tree, search.model.players
    total, rest, index = 0.0, 1.0, edge.child
    while index != NONE:
        outcome = tree.outcomes[index]
        later = 0.0 if outcome.child == ENDED else values[outcome.child * players + player]
        total += outcome.probability * (tree.rewards[index * players + player] + discount * later)
        rest, index = rest - outcome.probability, outcome.next
    if edge.squares:
        total += rest * (edge.squares + discount * search.sweep.floor[player])
    return total


@kernel
def count_lost(search: Search, edge: Edge, value: float) -> None:
    """At the memory cap, the outcomes that find no room share one mean reward, kept in `squares`.

    What follows them counts as the worst known state does, unless a leaf value or a policy has valued it.
    """
    rest, index = 1.0, edge.child
    while index != NONE:
        rest, index = rest - search.tree.outcomes[index].probability, search.tree.outcomes[index].next
    edge.squares += (value - edge.squares) / max(rest * edge.visits, 1.0)
    edge.squares = edge.squares or NEARLY_NOTHING


@inlined
def novelty_of(search: Search, edge: Edge) -> float:
    tree = search.tree
    beyond, index = 0.0, edge.child
    while index != NONE:
        outcome = tree.outcomes[index]
        if outcome.child != ENDED:
            beyond += outcome.probability * tree.novelty[outcome.child]
        index = outcome.next
    return max(edge.radius, _NOVELTY_DISCOUNT * beyond)


@kernel
def back_up_node(
    search: Search, index: int, source: Array[float], target: Array[float], discount: float
) -> None:
    """Value a node's edges from its children's values in `source`, and write its own into `target`."""
    tree, players, node = search.tree, search.model.players, search.tree.nodes[index]
    best, top = NONE, -math.inf
    if search.settings.estimates and (node.tried < node.edge_count or node.tried == 0):
        top = tree.estimates[index * players + node.player]
    for place in range(node.first_edge, node.first_edge + node.tried):
        edge = tree.edges[place]
        edge.value = expectation(search, edge, node.player, source, discount)
        if edge.value > top:
            best, top = place, edge.value
    for player in range(players):
        cell = index * players + player
        if best == NONE:
            target[cell] = tree.estimates[cell]
        elif player == node.player:
            target[cell] = top
        else:
            target[cell] = expectation(search, tree.edges[best], player, source, discount)


@kernel
def refresh(search: Search, index: int) -> int:
    """Update a node's value and novelty; return its most novel edge."""
    tree, node = search.tree, search.tree.nodes[index]
    back_up_node(search, index, tree.values, tree.values, search.settings.graph_discount)
    chosen, top = NONE, -1.0
    for place in range(node.first_edge, node.first_edge + node.tried):
        novelty = novelty_of(search, tree.edges[place])
        if novelty > top:
            chosen, top = place, novelty
    tree.novelty[index] = top if node.tried == node.edge_count > 0 else 1.0
    return chosen


@kernel
def select_in_graph(search: Search, index: int, node: Node) -> int:
    """Head for novelty, or follow UCB1 scaled by the gap between this node's own actions."""
    most_novel = refresh(search, index)
    edges = range(node.first_edge, node.first_edge + node.tried)
    low, high = math.inf, -math.inf
    for place in edges:
        value = search.tree.edges[place].value
        low, high = min(low, value), max(high, value)
    if search.walk.seeking or not high > low:
        return most_novel
    reach = search.settings.exploration * (high - low) * math.sqrt(2 * math.log(node.visits + 1))
    chosen, top = NONE, -math.inf
    for place in edges:
        edge = search.tree.edges[place]
        score = edge.value + reach / math.sqrt(edge.visits)
        if score > top:
            chosen, top = place, score
    return chosen
