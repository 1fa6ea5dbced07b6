"""Selection: which of a node's tried actions to follow, and which to play in the end."""

import math

import numpy as np

from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import (
    BEST,
    CLOSED,
    EVEN,
    MAX,
    NONE,
    SECURE,
    SEQUENCE,
    SP_MCTS,
    UCB1,
    Edge,
    Node,
    Search,
)

_TINY = 1e-150
_ROOT_LOGS = np.sqrt(np.log(np.maximum(np.arange(16_384), 1))) + _TINY
_DOUBT = 0.03
"""SP-MCTS's √D, as a share of the range of returns: the deviation that a single visit is granted."""


@inlined
def select(search: Search, node: Node) -> int:
    settings = search.settings
    if settings.selection == UCB1 and not settings.recheck:
        return select_by_ucb1(search, node)
    return select_by_any_rule(search, node)


@inlined
def value_range(search: Search, player: int) -> float:
    """The width of the returns seen. Bonuses are scaled by it, which is to normalise the values."""
    width = search.progress.high[player] - search.progress.low[player]
    return width if width > 0 else 1.0


@inlined
def value_floor(search: Search, player: int) -> float:
    """The lowest return seen, where `value_range` starts."""
    low, high = search.progress.low[player], search.progress.high[player]
    return low if high > low else low - 0.5 if high == low else -0.5


@inlined
def root_log(visits: float) -> float:
    """√ln(visits), or all but 0 for none."""
    return _ROOT_LOGS[np.uint32(visits)] if visits < len(_ROOT_LOGS) else math.sqrt(math.log(visits))


@inlined
def select_by_ucb1(search: Search, node: Node) -> int:
    """Q + c·√(ln N / n). The usual case, kept free of every other."""
    # Never 0, so that an unvisited edge's infinite radius wins.
    scale = search.settings.exploration * value_range(search, node.player) + _TINY
    reach = scale * root_log(node.visits)
    chosen, top, index = NONE, -math.inf, int(node.first_edge)
    while index < node.first_edge + node.tried:  # `range` would keep a second counter
        edge = search.tree.edges[index]
        score = edge.value + reach * edge.radius
        chosen = index if score > top else chosen
        top = score if score > top else top
        index += 1
    return chosen


@kernel
def select_by_any_rule(search: Search, node: Node) -> int:
    chosen, top = NONE, -math.inf
    for index in range(node.first_edge, node.first_edge + node.tried):
        edge = search.tree.edges[index]
        if not search.settings.recheck or search.walk.allowed[edge.action]:
            score = upper_bound(search, node, edge)
            if score > top:
                chosen, top = index, score
    return chosen


@inlined
def upper_bound(search: Search, node: Node, edge: Edge) -> float:
    settings = search.settings
    if settings.selection == EVEN or edge.visits == 0:
        return edge.radius
    width, bonus = value_range(search, node.player), root_log(node.visits) * edge.radius
    if settings.selection == SP_MCTS:  # Schadd et al. 2012
        deviation = math.sqrt(max(edge.squares, 0.0) + (_DOUBT * width) ** 2) * edge.radius
        return edge.value + settings.exploration * width * bonus + deviation
    if settings.selection != UCB1:  # UCB1-Tuned (Auer, Cesa-Bianchi and Fischer 2002)
        variance = edge.squares / edge.visits / width**2
        bonus *= math.sqrt(min(0.25, variance + math.sqrt(2.0) * bonus))
    return edge.value + settings.exploration * width * bonus


@kernel
def best_edge(search: Search, node: Node, final: int) -> int:
    """The edge to play under a final-move rule, or NONE if none has been visited."""
    caution = value_range(search, node.player) if final == SECURE else 0.0
    chosen, top, runner = NONE, -math.inf, -math.inf
    for index in range(node.first_edge, node.first_edge + node.tried):
        edge = search.tree.edges[index]
        if edge.visits and edge.radius != CLOSED:
            value = estimate(search, index) - caution * edge.radius
            score, second = (value, edge.visits) if final in (MAX, SECURE) else (edge.visits, value)
            if score > top or (score == top and second > runner):
                chosen, top, runner = index, score, second
    if search.settings.games.solver and node.tried:
        safest = safest_edge(search, node)
        secured = search.tree.bounds[safest].low
        if chosen == NONE or (secured > -search.model.stake and secured >= estimate(search, chosen)):
            return safest
    return chosen


@inlined
def estimate(search: Search, index: int) -> float:
    """A visited edge's value, with its prior visits: these may be why it has few of its own."""
    edge = search.tree.edges[index]
    if not search.settings.games.hinted:
        return edge.value
    hint = search.tree.hints[index]
    return (edge.visits * edge.value + hint.prior_sum) / (edge.visits + hint.prior_visits)


@kernel
def safest_edge(search: Search, node: Node) -> int:
    """The edge proven to earn most; among equals the most hopeful, the soonest win or the latest loss."""
    chosen = node.first_edge
    for index in range(node.first_edge + 1, node.first_edge + node.edge_count):
        one, best = search.tree.bounds[index], search.tree.bounds[chosen]
        if one.low != best.low:
            better = one.low > best.low
        elif one.high != best.high:
            better = one.high > best.high
        else:
            better = one.distance < best.distance if one.low > 0 else one.distance > best.distance
        chosen = index if better else chosen
    return chosen


@kernel
def leader(search: Search) -> int:
    """The root's edge that would be played now."""
    root, settings = search.tree.nodes[search.tree.root], search.settings
    if settings.guide.any and search.guide.leader != NONE:
        return search.guide.leader
    best, climb = best_edge(search, root, settings.final), search.climb
    if settings.final == SEQUENCE and climb.valued:
        return root.first_edge + climb.edge
    if settings.backup == BEST and settings.final == MAX and climb.valued:
        # A kept tree can know better than the sequence, if the last action played was not the sequence's.
        margin = search.tree.edges[best].value - climb.best.value
        if margin <= 1e-9 * abs(climb.best.value):
            return root.first_edge + climb.edge
    return best
