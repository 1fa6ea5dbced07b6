"""Simulations wait at their leaves, and go on together once the evaluator has answered."""

import math

from mctsplan.model.interface import GOING, HALTED, TERMINATED, rewind
from mctsplan.native.intrinsics import call, call_python, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.backup import add_step, count, widen_range
from mctsplan.search.data import MEAN, NONE, Search
from mctsplan.search.evaluate import evaluate
from mctsplan.search.guided.data import Batch, Leaf
from mctsplan.search.guided.priors import admit, advise, open_node
from mctsplan.search.guided.root import enter, take_turn
from mctsplan.search.tree import add_node, arrive


@entry
def open_root(search: Search) -> None:
    """Make sure of a root, and have it wait for its priors if it has none. That is no simulation."""
    tree, walk = search.tree, search.walk
    if tree.root == NONE or tree.nodes[tree.root].tried == 0:
        rewind(search.model)
        walk.depth, walk.absent = 0, False
        if tree.root == NONE:
            tree.root = add_node(search, search.model.root_key)
        walk.leaf = tree.root
        queue_leaf(search)


@kernel
def begin(search: Search) -> None:
    """Where nodes keep their states, the model is not needed until the walk leaves the tree."""
    model, walk = search.model, search.walk
    if not search.guide.entered:
        enter(search)
    walk.absent = search.settings.outcome_k > 0
    if walk.absent:
        model.status, model.player = GOING, model.root_player
    else:
        rewind(model)


@kernel
def conclude(search: Search) -> None:
    """Queue the simulation. One that meets a waiting leaf is dropped, and ends the batch early."""
    guide, walk, model, progress = search.guide, search.walk, search.model, search.progress
    walk.cut = walk.cut or model.status == HALTED
    if walk.cut and progress.simulations:
        return
    ends_batch = is_waiting(search)
    if not ends_batch:
        leaf = queue_leaf(search)
        if model.status != TERMINATED and (search.settings.guide.mix or not guide.valued):
            evaluate(search)
            copy(guide.returns + (guide.count - 1) * model.players, model.returns, model.players)
        if not (walk.cut and progress.simulations):
            keep_path(search, leaf)
            progress.simulations += 1
            ends_batch = search.settings.guide.halving and take_turn(search)
    if ends_batch or guide.count == search.settings.guide.batch:
        guide.due = guide.shared
        if not guide.shared:
            finish_batch(search)


@inlined
def is_waiting(search: Search) -> bool:
    if search.walk.leaf == NONE:
        return False
    node = search.tree.nodes[search.walk.leaf]
    return node.tried < node.edge_count


@kernel
def queue_leaf(search: Search) -> Leaf:
    guide, model, index = search.guide, search.model, search.walk.leaf
    leaf, returns = guide.leaves[guide.count], guide.returns + guide.count * model.players
    guide.count += 1
    leaf.node, leaf.row, leaf.player, leaf.depth = NONE, NONE, model.player, 0
    for player in range(model.players):
        returns[player] = 0.0
    if model.status == TERMINATED:
        return leaf
    arrive(search)
    is_new = model.status == GOING and index != NONE and search.tree.nodes[index].tried == 0
    if is_new and open_node(search, search.tree.nodes[index]):
        leaf.node = index
    if guide.asks and (guide.valued or leaf.node != NONE):
        leaf.row = add_observation(search)
    return leaf


@inlined
def add_observation(search: Search) -> int:
    guide, batch = search.guide, search.guide.batch[0]
    if guide.look:
        call_python(guide.look)
    else:
        guide.lens.key = batch.observations + batch.count * batch.row_bytes
        call(guide.lens.observe, guide.lens)
    batch.count += 1
    return batch.count - 1


@inlined
def keep_path(search: Search, leaf: Leaf) -> None:
    guide, walk, players = search.guide, search.walk, search.model.players
    for depth in range(walk.depth):
        search.tree.advice[walk.path[depth].edge].waiting += 1
    copy(guide.steps + guide.used, walk.path, walk.depth)
    copy(guide.rewards + guide.used * players, walk.rewards, walk.depth * players)
    leaf.depth, guide.used = walk.depth, guide.used + walk.depth


@kernel
def finish_batch(search: Search) -> None:
    if search.guide.asks:
        consult(search.guide.batch[0])
    take_answers(search)


@kernel
def consult(batch: Batch) -> None:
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
    guide, tree, players, first = search.guide, search.tree, search.model.players, 0
    for place in range(guide.count):
        leaf, returns = guide.leaves[place], guide.returns + place * players
        if leaf.row != NONE:
            read_row(search, leaf, returns)
        if leaf.node != NONE:
            admit(search, tree.nodes[leaf.node])
            tree.guesses[leaf.node] = returns[leaf.player] if leaf.depth or guide.valued else math.nan
        if leaf.depth:
            back_up_path(search, first, leaf.depth, returns)
        first += leaf.depth
    guide.count, guide.used, guide.due = 0, 0, False


@inlined
def read_row(search: Search, leaf: Leaf, returns: Array[float]) -> None:
    guide, batch = search.guide, search.guide.batch[0]
    guide.advised, guide.valued = batch.prior_width > 0, batch.value_width > 0
    if guide.advised and leaf.node != NONE:
        advise(search, search.tree.nodes[leaf.node], batch.priors + leaf.row * batch.prior_width)
    values = batch.values + leaf.row * batch.value_width
    mix = search.settings.guide.mix if leaf.depth else 0.0
    for player in range(search.model.players if guide.valued else 0):
        value = (
            values[player] if batch.value_width > 1 else values[0] if player == leaf.player else -values[0]
        )
        returns[player] = mix * returns[player] + (1 - mix) * value


@inlined
def back_up_path(search: Search, first: int, depth: int, returns: Array[float]) -> None:
    guide, tree, model = search.guide, search.tree, search.model
    for place in range(first + depth - 1, first - 1, -1):
        step, node = guide.steps[place], tree.nodes[guide.steps[place].node]
        add_step(model, returns, guide.rewards + place * model.players)
        count(node, tree.edges[step.edge], returns[node.player], MEAN)
        tree.advice[step.edge].waiting -= 1
    widen_range(search, returns)
