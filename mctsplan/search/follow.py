"""Following an edge: playing its action, and finding or adding the node that it leads to."""

import math

from mctsplan.errors import ProblemError
from mctsplan.model.interface import GIVEN, GOING, TERMINATED, TRUNCATED, invoke
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import BELLMAN, BY_ACTION, BY_PLAYER, CUT_OFF, ENDED, NONE, SAMPLED, Edge, Search
from mctsplan.search.tree import arrive, node_for, present_key

NOT_FINITE = "A reward or a leaf value was NaN or infinite. Each must be a finite number: check the model."

_LONGEST_SCAN = 64
"""Outcomes that never repeat would make the search quadratic. Past this many, a tree takes one as new."""


@inlined
def follow(search: Search, index: int) -> int:
    """Take an edge; return the node reached, or NONE where the tree or the episode ends."""
    edge = search.tree.edges[index]
    if search.settings.children != BY_ACTION:
        return follow_chance(search, index)
    play(search, index)
    if search.model.status == TERMINATED:
        return NONE
    if edge.child == NONE and edge.visits >= search.settings.ripeness:
        edge.child = node_for(search, present_key(search))
    return edge.child


@inlined
def play(search: Search, index: int) -> None:
    model = search.model
    model.action = search.tree.edges[index].action
    if model.dimensions:
        copy(model.vector, search.tree.vectors + index * model.dimensions, model.dimensions)
    take_step(search)


@inlined
def take_step(search: Search) -> None:
    """Play the model's action, as the path's next."""
    model, walk = search.model, search.walk
    invoke(model, model.step)
    search.progress.steps += 1
    if model.scripted:
        model.script[walk.depth] = GIVEN if model.dimensions else model.action
        copy(model.script_vectors + walk.depth * model.dimensions, model.vector, model.dimensions)
    rewards = walk.rewards + walk.depth * model.players
    for player in range(model.players):
        rewards[player] = model.rewards[player]
    walk.depth += 1


@kernel
def follow_chance(search: Search, index: int) -> int:
    tree, model, settings = search.tree, search.model, search.settings
    edge, rng = tree.edges[index], model.env_rng
    if settings.outcome_k and has_outcomes_enough(search, edge):
        return revisit(search, edge)
    arrive(search)

    # Where the model states probabilities, every other draw is even, so that rare outcomes are met.
    rng._steered = is_stated(search, edge) and edge.radius > 0 and edge.visits % 2 == 1
    rng._chance, rng._weight, rng._trace = 1.0 * model.states_chance, 1.0, 0
    play(search, index)
    rng._steered = False

    ended = model.status == TERMINATED
    key = 0 if ended else model.player if settings.children == BY_PLAYER else present_key(search)
    found = find_outcome(search, edge, key)
    if found != NONE:
        outcome = tree.outcomes[found]
        outcome.weight += rng._weight
        for player in range(model.players):
            if not math.isfinite(model.rewards[player]):
                raise ProblemError(NOT_FINITE)
            cell = found * model.players + player
            tree.rewards[cell] += (model.rewards[player] - tree.rewards[cell]) * rng._weight / outcome.weight
    search.walk.lost = found == NONE
    return NONE if found == NONE else max(tree.outcomes[found].child, NONE)


@inlined
def is_stated(search: Search, edge: Edge) -> bool:
    """Whether the edge's chance may be explicit, and the backups would use that."""
    return search.settings.backup == BELLMAN and (
        edge.child == NONE or search.tree.outcomes[edge.child].chance > 0
    )


@kernel
def find_outcome(search: Search, edge: Edge, key: int) -> int:
    """The outcome that the last step had, added if it is new; NONE if there is no room."""
    tree, model, settings = search.tree, search.model, search.settings
    ended = model.status == TERMINATED
    exact = model.env_rng._chance > 0 and is_stated(search, edge)
    trace = model.env_rng._trace if exact else SAMPLED
    if settings.outcome_k > 0 and model.status == TRUNCATED:
        trace = CUT_OFF

    last, index, scanned = NONE, edge.child, 0
    while index != NONE and (scanned < _LONGEST_SCAN or settings.backup == BELLMAN or settings.outcome_k > 0):
        outcome = tree.outcomes[index]
        same = (
            outcome.child == ENDED if ended else outcome.child >= 0 and tree.nodes[outcome.child].key == key
        )
        if same and (outcome.trace == trace or not (exact or settings.outcome_k > 0)):
            return index
        last, index, scanned = index, outcome.next, scanned + 1

    if tree.outcome_count == tree.outcome_room:
        return NONE
    child = ENDED if ended else node_for(search, key)
    if child == NONE:
        return NONE
    new = tree.outcome_count
    tree.outcome_count += 1
    outcome = tree.outcomes[new]
    outcome.child, outcome.next, outcome.trace = child, index, trace
    outcome.weight, outcome.chance = 0.0, model.env_rng._chance if exact else 0.0
    for player in range(model.players):
        tree.rewards[new * model.players + player] = 0.0
    if last == NONE:
        edge.child = new
    else:
        tree.outcomes[last].next = new
    return new


@kernel
def has_outcomes_enough(search: Search, edge: Edge) -> bool:
    """Progressive widening of outcomes (Couëtoux et al. 2011)."""
    count, index = 0, edge.child
    while index != NONE:
        count, index = count + 1, search.tree.outcomes[index].next
    return count >= search.settings.outcome_k * (edge.visits + 1) ** search.settings.outcome_alpha


@kernel
def revisit(search: Search, edge: Edge) -> int:
    """Return to a stored outcome, each as likely as it has been drawn."""
    tree, model, walk = search.tree, search.model, search.walk
    total, chosen, index = 0.0, edge.child, edge.child
    while index != NONE:
        outcome = tree.outcomes[index]
        total += outcome.weight
        if model.rng.random() * total < outcome.weight:
            chosen = index
        index = outcome.next
    copy(walk.rewards + walk.depth * model.players, tree.rewards + chosen * model.players, model.players)
    walk.depth += 1
    child = tree.outcomes[chosen].child
    walk.absent = child != ENDED
    if child == ENDED:
        model.status = TERMINATED
        return NONE
    model.status = TRUNCATED if tree.outcomes[chosen].trace == CUT_OFF else GOING
    model.player = tree.nodes[child].player
    return child
