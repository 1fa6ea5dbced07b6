"""Children by state: under chance an edge has an outcome for each state that it has led to."""

import math
from collections.abc import Iterable

from mctsplan.errors import ProblemError
from mctsplan.model.interface import GOING, TERMINATED, TRUNCATED
from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.follow import play
from mctsplan.search.core.returns import NOT_FINITE
from mctsplan.search.core.storage import Column
from mctsplan.search.core.tree import bring_model_to_leaf, initialise_rows, node_for, present_key
from mctsplan.search.data.core import ENDED, NONE, SAMPLED, Edge
from mctsplan.search.data.search import Search

_LONGEST_SCAN = 64
"""Outcomes that never repeat would make the search quadratic. Past this many, a tree takes one as new."""


@kernel
def follow(search: Search) -> None:
    index = search.simulation.path[search.simulation.depth].edge
    edge = search.tree.edges[index]
    if search.settings.outcome_k and has_outcomes_enough(search, edge):
        revisit(search, edge)
    else:
        sample_outcome(search, index, False)


@kernel
def sample_outcome(search: Search, index: int, is_stated: bool) -> int:
    """Play an edge and count its outcome; return that, or NONE if it has no room.

    With `is_stated`, outcomes whose probabilities the model states are told apart by their draws too.
    """
    tree, model, rng = search.tree, search.model, search.model.env_rng
    bring_model_to_leaf(search)
    rng._chance, rng._weight, rng._trace = 1.0 * model.states_chance, 1.0, 0
    play(search, index)
    rng._steered = False

    ended = model.status == TERMINATED
    key = 0 if ended else model.player if search.settings.keys_by_player else present_key(search)
    found = find_outcome(search, tree.edges[index], key, is_stated and rng._chance > 0)
    enter(search, found)
    if found != NONE:
        outcome = tree.outcomes[found]
        outcome.weight += rng._weight
        for player in range(model.players):
            if not math.isfinite(model.rewards[player]):
                raise ProblemError(NOT_FINITE)
            cell = found * model.players + player
            tree.rewards[cell] += (model.rewards[player] - tree.rewards[cell]) * rng._weight / outcome.weight
    return found


@inlined
def enter(search: Search, outcome: int) -> None:
    """Note the outcome of the step just taken, and make its node the leaf."""
    simulation = search.simulation
    simulation.path[simulation.depth - 1].outcome = outcome
    simulation.leaf = NONE if outcome == NONE else max(search.tree.outcomes[outcome].child, NONE)


@kernel
def find_outcome(search: Search, edge: Edge, key: int, is_exact: bool) -> int:
    """The outcome that the last step had, added if it is new; NONE if there is no room."""
    tree, model, settings = search.tree, search.model, search.settings
    ended, truncated, widens = model.status == TERMINATED, model.status == TRUNCATED, settings.outcome_k > 0
    trace = model.env_rng._trace if is_exact else SAMPLED

    last, index, scanned = NONE, edge.first_outcome, 0
    while index != NONE and (scanned < _LONGEST_SCAN or settings.estimates_probabilities or widens):
        outcome = tree.outcomes[index]
        same = (
            outcome.child == ENDED if ended else outcome.child >= 0 and tree.nodes[outcome.child].key == key
        )
        same = same and (outcome.trace == trace or not is_exact)
        if same and not (widens and search.truncated[index] != truncated):
            return index
        last, index, scanned = index, outcome.next, scanned + 1

    if tree.outcome_count == tree.outcome_room:
        return NONE
    child = ENDED if ended else node_for(search, key)
    if child == NONE:
        return NONE
    new = add_outcome(search)
    outcome = tree.outcomes[new]
    outcome.child, outcome.next, outcome.trace = child, index, trace
    outcome.weight, outcome.stated_probability = 0.0, model.env_rng._chance if is_exact else 0.0
    if widens:
        search.truncated[new] = truncated
    if last == NONE:
        edge.first_outcome = new
    else:
        tree.outcomes[last].next = new
    return new


@inlined
def add_outcome(search: Search) -> int:
    tree, new = search.tree, search.tree.outcome_count
    tree.outcome_count += 1
    for player in range(search.model.players):
        tree.rewards[new * search.model.players + player] = 0.0
    initialise_rows(tree.outcome_columns, tree.outcome_columns.initialised, new, 1)
    return new


@kernel
def has_outcomes_enough(search: Search, edge: Edge) -> bool:
    """Progressive widening of outcomes (Couëtoux et al. 2011)."""
    count, index = 0, edge.first_outcome
    while index != NONE:
        count, index = count + 1, search.tree.outcomes[index].next
    return count >= search.settings.outcome_k * (edge.visits + 1) ** search.settings.outcome_alpha


@kernel
def revisit(search: Search, edge: Edge) -> None:
    """Return to a stored outcome, each as likely as it has been drawn. The model takes no step."""
    tree, model, simulation, players = search.tree, search.model, search.simulation, search.model.players
    total, chosen, index = 0.0, edge.first_outcome, edge.first_outcome
    while index != NONE:
        outcome = tree.outcomes[index]
        total += outcome.weight
        if model.rng.random() * total < outcome.weight:
            chosen = index
        index = outcome.next
    copy(simulation.rewards + simulation.depth * players, tree.rewards + chosen * players, players)
    simulation.depth += 1
    enter(search, chosen)
    simulation.model_lags = simulation.leaf != NONE
    if simulation.leaf == NONE:
        model.status = TERMINATED
    else:
        model.status = TRUNCATED if search.truncated[chosen] else GOING
        model.player = tree.nodes[simulation.leaf].player


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.follow = address_of(follow, search)


class Outcomes(Extension):
    """Children by state, or by the player who moves next."""

    set_hooks = _set_hooks

    def columns(self) -> Iterable[Column]:
        return [Column("outcome", "truncated", bool, self.search.settings.outcome_k > 0)]
