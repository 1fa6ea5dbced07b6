"""Simulations wait at their leaves, and go on together once the evaluator has answered."""

import math

from mctsplan.model.interface import GOING, HALTED, TERMINATED, rewind
from mctsplan.native.intrinsics import call, call_python, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.core.evaluate import evaluate
from mctsplan.search.core.returns import widen_range
from mctsplan.search.core.tree import add_node, bring_model_to_leaf
from mctsplan.search.data.core import NONE
from mctsplan.search.data.guided import Batch, Leaf
from mctsplan.search.data.search import Search
from mctsplan.search.leaves.priors import admit, open_node, take_priors
from mctsplan.search.selection.root import add_candidates, take_turn


@entry
def open_root(search: Search) -> None:
    """Make sure of a root, and have it wait for its priors if it has none. That is no simulation."""
    tree, simulation = search.tree, search.simulation
    if tree.root == NONE or tree.nodes[tree.root].tried == 0:
        rewind(search.model)
        simulation.depth, simulation.model_lags = 0, False
        if tree.root == NONE:
            tree.root = add_node(search, search.model.root_key)
        simulation.leaf = tree.root
        queue_leaf(search)


@kernel
def begin(search: Search) -> None:
    """Where nodes keep their states, the model is not needed until the simulation leaves the tree."""
    model, simulation = search.model, search.simulation
    if not search.guided.has_candidates:
        add_candidates(search)
    simulation.model_lags = search.settings.stores_states
    if simulation.model_lags:
        model.status, model.player = GOING, model.root_player
    else:
        rewind(model)


@kernel
def queue_simulation(search: Search) -> None:
    """Queue the simulation. One that meets a waiting leaf is dropped, and ends the batch early."""
    guided, simulation, model, progress = search.guided, search.simulation, search.model, search.progress
    simulation.cut = simulation.cut or model.status == HALTED
    if simulation.cut and progress.simulations:
        return
    ends_batch = is_waiting(search)
    if not ends_batch:
        leaf = queue_leaf(search)
        if model.status != TERMINATED and (search.settings.guidance.mix or not guided.gives_values):
            evaluate(search)
            copy(guided.returns + (search.progress.waiting - 1) * model.players, model.returns, model.players)
        if not (simulation.cut and progress.simulations):
            keep_path(search, leaf)
            progress.simulations += 1
            ends_batch = search.settings.guidance.halving and take_turn(search)
    if ends_batch or search.progress.waiting == search.settings.guidance.batch:
        search.progress.batch_due = guided.shares_batch
        if not guided.shares_batch:
            finish_batch(search)


@inlined
def is_waiting(search: Search) -> bool:
    if search.simulation.leaf == NONE:
        return False
    node = search.tree.nodes[search.simulation.leaf]
    return node.tried < node.edge_count


@kernel
def queue_leaf(search: Search) -> Leaf:
    guided, model, index = search.guided, search.model, search.simulation.leaf
    leaf = guided.leaves[search.progress.waiting]
    returns = guided.returns + search.progress.waiting * model.players
    search.progress.waiting += 1
    leaf.node, leaf.row, leaf.player, leaf.depth = NONE, NONE, model.player, 0
    for player in range(model.players):
        returns[player] = 0.0
    if model.status == TERMINATED:
        return leaf
    bring_model_to_leaf(search)
    is_new = model.status == GOING and index != NONE and search.tree.nodes[index].tried == 0
    if is_new and open_node(search, search.tree.nodes[index]):
        leaf.node = index
    if guided.has_evaluator and (guided.gives_values or leaf.node != NONE):
        leaf.row = add_observation(search)
    return leaf


@inlined
def add_observation(search: Search) -> int:
    guided, batch = search.guided, search.guided.batch[0]
    if guided.observe:
        call_python(guided.observe)
    else:
        guided.observer.key = batch.observations + batch.count * batch.row_bytes
        call(guided.observer.observe, guided.observer)
    batch.count += 1
    return batch.count - 1


@inlined
def keep_path(search: Search, leaf: Leaf) -> None:
    guided, simulation, players = search.guided, search.simulation, search.model.players
    for depth in range(simulation.depth):
        search.tree.pending[simulation.path[depth].edge] += 1
    copy(guided.steps + guided.step_count, simulation.path, simulation.depth)
    copy(guided.rewards + guided.step_count * players, simulation.rewards, simulation.depth * players)
    leaf.depth, guided.step_count = simulation.depth, guided.step_count + simulation.depth


@kernel
def finish_batch(search: Search) -> None:
    if search.guided.has_evaluator:
        call_evaluator(search.guided.batch[0])
    take_answers(search)


@kernel
def call_evaluator(batch: Batch) -> None:
    """Call the evaluator, and check its numbers."""
    if batch.count == 0:
        return
    call_python(batch.evaluate)
    valid = True
    for row in range(batch.count):
        priors = batch.priors + row * batch.prior_width
        for place in range(batch.prior_width):
            valid &= math.isfinite(priors[place]) & ((priors[place] >= 0) | (place < batch.signed))
    for place in range(batch.count * batch.value_width):
        valid &= math.isfinite(batch.values[place])
    if not valid:
        call_python(batch.complain)
    batch.count = 0


@kernel
def take_answers(search: Search) -> None:
    """Open the waiting leaves, and back their values up."""
    guided, tree, players, first = search.guided, search.tree, search.model.players, 0
    for place in range(search.progress.waiting):
        leaf, returns = guided.leaves[place], guided.returns + place * players
        if leaf.row != NONE:
            read_row(search, leaf, returns)
        if leaf.node != NONE:
            admit(search, tree.nodes[leaf.node])
            guided.evaluations[leaf.node] = (
                returns[leaf.player] if leaf.depth or guided.gives_values else math.nan
            )
        if leaf.depth:
            back_up_path(search, first, leaf.depth, returns)
        first += leaf.depth
    search.progress.waiting, guided.step_count, search.progress.batch_due = 0, 0, False


@inlined
def read_row(search: Search, leaf: Leaf, returns: Array[float]) -> None:
    guided, batch = search.guided, search.guided.batch[0]
    guided.gives_priors, guided.gives_values = batch.prior_width > 0, batch.value_width > 0
    if guided.gives_priors and leaf.node != NONE:
        take_priors(search, search.tree.nodes[leaf.node], batch.priors + leaf.row * batch.prior_width)
    values = batch.values + leaf.row * batch.value_width
    mix = search.settings.guidance.mix if leaf.depth else 0.0
    for player in range(search.model.players if guided.gives_values else 0):
        value = (
            values[player] if batch.value_width > 1 else values[0] if player == leaf.player else -values[0]
        )
        returns[player] = mix * returns[player] + (1 - mix) * value


@inlined
def back_up_path(search: Search, first: int, depth: int, returns: Array[float]) -> None:
    """Make a stored path the present simulation's, and run the backup rule on it."""
    guided, simulation, model = search.guided, search.simulation, search.model
    copy(simulation.path, guided.steps + first, depth)
    copy(simulation.rewards, guided.rewards + first * model.players, depth * model.players)
    simulation.depth = depth
    for place in range(depth):
        search.tree.pending[simulation.path[place].edge] -= 1
    copy(model.returns, returns, model.players)
    call(search.hooks.back_up, search)
    widen_range(search, model.returns)
