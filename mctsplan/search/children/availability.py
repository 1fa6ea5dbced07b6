"""Expansion and selection in a node of histories, whose states may differ in their legal actions."""

from mctsplan.model.interface import invoke, is_legal, rewind, seed_steps
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.children.halving import next_contender
from mctsplan.search.core.open_node import list_shuffled, write_priors
from mctsplan.search.core.tree import copy_rows, new_edge
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.hidden import WORLD
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.rules.records import ASK_RULE, SKIP, UNTRIED, Presenter, sqrt_log

_PATIENCE = 2.0
"""An action is first tried once the node's visits times its relative prior reach this."""


@kernel
def begin(search: Search) -> None:
    """Choose the first action before the state, so that every action's n-th trial gets the same sample."""
    model, simulation, hidden = search.model, search.simulation, search.settings.hidden
    root, simulation.edge = search.tree.nodes[simulation.leaf], NONE
    search.histories.default_action = NONE
    if model.action_count:
        if root.tried == 0:
            rewind(model)
            open_node(search, root)
        if hidden.halves:
            simulation.edge = next_contender(search)
        else:
            select(search, False)
    if simulation.edge != NONE:
        availability = search.histories.availability[simulation.edge]
        trial = availability.trials
        model.sample_number = trial % hidden.worlds if hidden.viewpoint == WORLD else trial
        availability.trials = trial + 1
        seed_steps(model, mix(model.future - 1 - model.sample_number))
        if hidden.halves:
            model.rng._state = mix(model.env_rng._state)
    for player in range(model.players):
        search.histories.keys[player] = mix(model.sample_number if hidden.viewpoint == WORLD else player)
    rewind(model)


@kernel
def choose(search: Search) -> None:
    """Under halving, a sample also fixes what a rollout would play at each depth."""
    histories, rng = search.histories, search.model.rng
    histories.default_action = search.settings.habit
    if not search.settings.hidden.halves:
        choose_edge(search)
        return
    drawn = rng.integers(search.model.action_count)
    histories.default_action = drawn if search.settings.habit == NONE else search.settings.habit
    position = rng._state
    choose_edge(search)
    rng._state = position


@kernel
def choose_edge(search: Search) -> None:
    model, simulation = search.model, search.simulation
    is_chosen = simulation.depth == 0 and simulation.edge != NONE
    if is_chosen and is_legal(model, search.tree.edges[simulation.edge].action):
        return
    node = search.tree.nodes[simulation.leaf]
    if node.tried == 0:
        open_node(search, node)
    if model.masked:
        stamp_legal(search)
        if simulation.depth > 0:
            add_missing(search, node)
    select(search, model.masked)


@kernel
def open_node(search: Search, node: Node) -> None:
    list_shuffled(search, node)
    node.tried = node.edge_count
    if search.settings.has_priors:
        write_priors(search, node)


@inlined
def stamp_legal(search: Search) -> None:
    model, histories = search.model, search.histories
    invoke(model, model.list_legal)
    histories.stamp += 2  # `add_missing` uses the number between
    for place in range(model.legal_count):
        histories.stamps[model.legal[place]] = histories.stamp


@kernel
def add_missing(search: Search, node: Node) -> None:
    """Move the node's edges to a larger block if an action is legal here for the first time."""
    tree, model, stamps, stamp = search.tree, search.model, search.histories.stamps, search.histories.stamp
    missing, count = model.legal_count, node.edge_count
    for index in range(node.first_edge, node.first_edge + count):
        if stamps[tree.edges[index].action] == stamp:
            stamps[tree.edges[index].action] += 1
            missing -= 1
    first = tree.edge_count
    if missing == 0 or first + count + missing > tree.edge_room:
        return
    copy_rows(tree.edge_columns, first, node.first_edge, count)
    for place in range(model.legal_count):
        if stamps[model.legal[place]] == stamp:
            new_edge(tree, first + count, model.legal[place])
            if search.settings.has_priors:
                prior = tree.priors[first + count]
                prior.probability, prior.relative = 1 / model.legal_count, 1.0
            count += 1
    node.first_edge, tree.edge_count = first, first + count
    node.edge_count = node.tried = count


@inlined
def select(search: Search, checks_legality: bool) -> None:
    search.histories.checks_legality = checks_legality
    call(search.hooks.select, search)


@inlined
def is_available(search: Search, index: int) -> bool:
    histories = search.histories
    return (
        not histories.checks_legality or histories.stamps[search.tree.edges[index].action] >= histories.stamp
    )


@inlined
def count_available(search: Search, record: NodeRecord) -> None:
    if search.model.players > 1:
        node = search.tree.nodes[search.simulation.leaf]
        for index in range(node.first_edge, node.first_edge + node.tried):
            search.histories.availability[index].count += is_available(search, index)


@inlined
def present_available(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
    """In a game, the node shows only the visits in which the action was legal (Cowling et al. 2012).

    An action with a lower prior gets less exploration, and its first trial later. What a rollout would
    play is tried first, or one ruinous action might be all that a node's value rests on.
    """
    if not is_available(search, index):
        return SKIP
    if edge.visits == 0 and search.tree.edges[index].action == search.histories.default_action:
        return 2 * UNTRIED
    visits = search.tree.nodes[search.simulation.leaf].visits
    if search.model.players > 1:
        node.visits = search.histories.availability[index].count
        node.sqrt_log_visits = sqrt_log(node.visits)
    if search.settings.scores_untried or not search.settings.has_priors:
        return ASK_RULE
    relative = search.tree.priors[index].relative
    node.exploration = search.settings.exploration * relative
    if edge.visits:
        return ASK_RULE
    return UNTRIED * (relative if relative == 1 or visits * relative >= _PATIENCE else relative - 1)


AVAILABLE = Presenter("available", count_available, present_available)
