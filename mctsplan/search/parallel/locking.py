"""The hooks of a shared tree: a lock for each node, and a count of the simulations under way on each edge.

A thread holds one lock at a time, and none during a rollout. The rules' phases add the virtual losses.
"""

from mctsplan.native.intrinsics import address_of, call, unlock
from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.expand import expand_or_select
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.locks import lock
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search


@kernel
def choose(search: Search) -> None:
    simulation, worker, node = search.simulation, search.worker, search.tree.nodes[search.simulation.leaf]
    lock(search, node)
    if worker.choose:
        call(worker.choose, search)
    else:
        expand_or_select(search)
    if simulation.edge != NONE:
        search.tree.pending[simulation.edge] += 1
        worker.pending_depth = simulation.depth + 1
        if search.tree.edges[simulation.edge].child == NONE:  # the step may add a child or an outcome
            worker.locked = simulation.leaf
            return
    unlock(node)


@kernel
def unlock_parent(search: Search) -> None:
    if search.worker.locked != NONE:
        unlock(search.tree.nodes[search.worker.locked])
        search.worker.locked = NONE


@kernel
def end_simulation(search: Search) -> None:
    search.worker.pending_depth = 0


@entry
def withdraw(search: Search) -> None:
    """Take back the counts of a simulation that the budget cut short. No other thread may be at work."""
    for depth in range(search.worker.pending_depth):
        search.tree.pending[search.simulation.path[depth].edge] -= 1
    search.worker.pending_depth = 0


@entry
def _set_hooks(search: Search) -> None:
    hooks, worker = search.hooks, search.worker
    worker.choose, worker.pending_depth, worker.locked = hooks.choose, 0, NONE
    search.simulation.abandoned = False
    hooks.choose, hooks.after_step = address_of(choose, search), address_of(unlock_parent, search)
    hooks.after_backup = address_of(end_simulation, search)


class NodeLocks(Extension):
    """It wraps the hook `choose` of the other extensions, and so comes last."""

    set_hooks, entries = _set_hooks, (withdraw,)
