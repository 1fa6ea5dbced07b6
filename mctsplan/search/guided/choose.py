"""Selection by priors: PUCT (Silver et al. 2018), and Gumbel search (Danihelka et al. 2022)."""

import math

from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import NONE, Node, Search
from mctsplan.search.select import value_range

LEAST_PRIOR = 1e-30
_PUCT_BASE = 19652.0
_VISIT_OFFSET = 50.0
_VIRTUAL_LOSS = 0.5
"""As a share of the range of returns: what a loss costs in an even game."""


@kernel
def choose(search: Search) -> None:
    """Set the edge to follow from the walk's leaf; NONE where that still needs its priors."""
    walk, node = search.walk, search.tree.nodes[search.walk.leaf]
    if node.tried == 0:
        walk.edge = NONE
    elif search.settings.guide.halving and walk.depth == 0:
        walk.edge = best_entrant(search, search.guide.sweeps)
    elif search.settings.guide.by_policy:
        walk.edge = select_by_policy(search, walk.leaf, node)
    else:
        walk.edge = select_by_puct(search, walk.leaf, node)


@inlined
def mixed_value(search: Search, index: int, node: Node) -> float:
    """What an unvisited action is taken to be worth: the node's own estimate, mixed with its children's."""
    tree, mass, total = search.tree, 0.0, 0.0
    for place in range(node.first_edge, node.first_edge + node.tried):
        weight = tree.advice[place].prior * (tree.edges[place].visits > 0)
        mass, total = mass + weight, total + weight * tree.edges[place].value
    guess = tree.guesses[index]
    if mass == 0:
        return 0.0
    return total / mass if math.isnan(guess) else (guess + node.visits * total / mass) / (1 + node.visits)


@inlined
def select_by_puct(search: Search, index: int, node: Node) -> int:
    """Q + c·P·√N / (1 + n). A simulation that waits counts as a visit, and as a loss."""
    tree, entrants, at_root = search.tree, search.guide.entrants, search.walk.depth == 0
    width, unvisited = value_range(search, node.player), mixed_value(search, index, node)
    visits = node.visits + 1
    growth = (visits + 1) / _PUCT_BASE
    growth = growth - growth * growth / 2 if growth < 0.1 else math.log(1 + growth)
    reach = (search.settings.exploration + growth) * width * math.sqrt(visits)
    chosen, top = node.first_edge, -math.inf
    for place in range(node.first_edge, node.first_edge + node.tried):
        edge, advice = tree.edges[place], tree.advice[place]
        prior = entrants[place - node.first_edge].appeal if at_root else advice.prior
        score = edge.value if edge.visits else unvisited
        score += reach * prior / (1 + edge.visits + advice.waiting)
        if advice.waiting:
            score -= _VIRTUAL_LOSS * width * advice.waiting / (1 + edge.visits + advice.waiting)
        chosen = place if score > top else chosen
        top = score if score > top else top
    return chosen


@kernel
def score_values(search: Search, index: int, node: Node) -> None:
    """Set the scores to σ(q) of each edge, less the highest; q is scaled to [0, 1] within the node."""
    edges, scores = search.tree.edges + node.first_edge, search.model.scores
    unvisited, low, high, most = mixed_value(search, index, node), math.inf, -math.inf, 0.0
    for place in range(node.tried):
        value = scores[place] = edges[place].value if edges[place].visits else unvisited
        low, high, most = min(low, value), max(high, value), max(most, edges[place].visits)
    steepness = search.settings.guide.scale * (_VISIT_OFFSET + most) / max(high - low, 1e-8)
    for place in range(node.tried):
        scores[place] = steepness * (scores[place] - high)


@kernel
def improve_policy(search: Search, index: int, node: Node) -> None:
    """Set the model's scores to softmax(log prior + σ(q))."""
    advice, scores, total = search.tree.advice + node.first_edge, search.model.scores, 0.0
    score_values(search, index, node)
    for place in range(node.tried):
        scores[place] = advice[place].prior * math.exp(scores[place])
        total += scores[place]
    for place in range(node.tried):
        scores[place] /= total


@inlined
def select_by_policy(search: Search, index: int, node: Node) -> int:
    """The edge whose share of the visits lags most behind the improved policy."""
    edges, advice = search.tree.edges + node.first_edge, search.tree.advice + node.first_edge
    improve_policy(search, index, node)
    visits = node.visits + 1
    for place in range(node.tried):
        visits += advice[place].waiting
    chosen, top = 0, -math.inf
    for place in range(node.tried):
        lag = search.model.scores[place] - (edges[place].visits + advice[place].waiting) / visits
        chosen, top = (place, lag) if lag > top else (chosen, top)
    return node.first_edge + chosen


@kernel
def best_entrant(search: Search, turns: int) -> int:
    """Of the root's edges that have had so many turns, that with the highest noise + log prior + σ(q)."""
    root, entrants = search.tree.nodes[search.tree.root], search.guide.entrants
    score_values(search, search.tree.root, root)
    chosen, top = 0, -math.inf
    for place in range(root.tried):
        score = entrants[place].appeal + search.model.scores[place]
        if entrants[place].turns == turns and score > top:
            chosen, top = place, score
    return root.first_edge + chosen
