"""The phases of a search in a shared tree: a lock for each node, and virtual losses (Chaslot et al. 2008).

On its way down, a simulation counts a loss on each edge, which sends other threads elsewhere. The backup puts
the true return in its place. A thread holds one lock at a time, and none during a rollout.
"""

import math

from mctsplan.native.intrinsics import address_of, call, try_lock, unlock
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.backup import add_step, count, widen_range
from mctsplan.search.data import BY_ACTION, MEAN, NONE, Node, Search
from mctsplan.search.expand import is_wide_enough, pick_untried
from mctsplan.search.select import select_by_ucb1, value_floor


@entry
def fill_slots(search: Search) -> None:
    slots, crowd = search.slots, search.crowd
    crowd.choose, crowd.pending, crowd.locked, crowd.abandoned = slots.choose, 0, NONE, False
    slots.choose, slots.examine = address_of(choose, search), address_of(let_go, search)
    slots.back_up = address_of(back_up, search)


@inlined
def lock(search: Search, node: Node) -> None:
    while not try_lock(node):
        if search.crowd.abandoned:
            raise RuntimeError  # the other's error is the one that the user sees


@kernel
def choose(search: Search) -> None:
    walk, crowd, node = search.walk, search.crowd, search.tree.nodes[search.walk.leaf]
    lock(search, node)
    if crowd.choose:
        call(crowd.choose, search)
    else:
        is_full = node.tried == node.edge_count > 0 or (
            search.settings.action_k and is_wide_enough(search, node)
        )
        walk.edge = select_by_ucb1(search, node) if is_full else pick_untried(search, node)
    if walk.edge == NONE:
        unlock(node)
        return
    edge = search.tree.edges[walk.edge]
    crowd.losses[walk.depth], crowd.pending = (
        min(value_floor(search, node.player), edge.value),
        walk.depth + 1,
    )
    count(node, edge, crowd.losses[walk.depth], MEAN)
    if search.settings.children == BY_ACTION and edge.child != NONE:
        unlock(node)
    else:  # the step may add a child
        crowd.locked = walk.leaf


@kernel
def let_go(search: Search) -> None:
    if search.crowd.locked != NONE:
        unlock(search.tree.nodes[search.crowd.locked])
        search.crowd.locked = NONE


@kernel
def back_up(search: Search) -> None:
    tree, model, walk, returns = search.tree, search.model, search.walk, search.model.returns
    for depth in range(walk.depth - 1, -1, -1):
        add_step(model, returns, walk.rewards + depth * model.players)
        node, edge = tree.nodes[walk.path[depth].node], tree.edges[walk.path[depth].edge]
        lock(search, node)
        edge.value += (returns[node.player] - search.crowd.losses[depth]) / edge.visits
        unlock(node)
    search.crowd.pending = 0
    widen_range(search, returns)


@entry
def withdraw(search: Search) -> None:
    """Take back the losses of a simulation that the budget cut short. No other thread may be at work."""
    for depth in range(search.crowd.pending):
        step = search.walk.path[depth]
        edge = search.tree.edges[step.edge]
        search.tree.nodes[step.node].visits -= 1
        edge.visits -= 1
        if edge.visits:
            edge.value += (edge.value - search.crowd.losses[depth]) / edge.visits
            edge.radius = math.sqrt(1 / edge.visits)
        else:
            edge.value, edge.radius = 0.0, math.inf
    search.crowd.pending = 0
