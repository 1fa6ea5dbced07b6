"""A schedule as a disjunctive graph, whose longest paths are kept up to date as operations move.

The nodes are the operations, then a sentinel for each machine, then one for each job. A machine's operations
form a ring with its sentinel, and so do a job's. No operation thus lacks a neighbour:

    sentinel -> first -> ... -> last -> sentinel

`order` lists the operations so that every arc points forwards. An operation's `rank` is its place there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.shop.tables import ShopTables

Nodes = NDArray[Any]
Indices = NDArray[np.uint32]  # unsigned, so that the compiler omits its test for a negative index

as_int64: Any = np.int64
"""Casts constants and narrow fields, as numba compiles a function again for each type or literal."""

_NO_RANK = -1
_NODE = np.dtype(
    (
        np.record,
        [
            ("duration", np.int64),
            ("end", np.int64),  # at the earliest; a job's sentinel ends at its release date
            ("tail", np.int64),  # the longest path from the operation's start to the schedule's end
            ("job_before", np.uint32),
            ("job_after", np.uint32),
            ("before", np.uint32),  # on its machine
            ("after", np.uint32),
            ("machine", np.uint32),  # its sentinel
            ("option", np.uint32),
            ("rank", np.int32),
            ("bookmark", np.uint32),  # of a machine's sentinel: where the last walk along it stopped
            ("dragged", np.int32),  # while `order` is repaired: whether it moves along
            ("carried", np.uint32),  # while `order` is repaired: node k lists the kth that moves
        ],
    ),
    align=True,
)


def build_graph(shop: ShopTables, options: NDArray[np.int64]) -> tuple[Nodes, Indices]:
    """The graph of the schedule that starts `options` in this order."""
    nodes = np.zeros(shop.operations + shop.machines + shop.jobs, _NODE)
    order = np.empty(shop.operations, np.uint32)
    for index in range(shop.operations, len(nodes)):
        sentinel = nodes[index]
        sentinel.before = sentinel.after = sentinel.job_before = sentinel.machine = sentinel.bookmark = index
        sentinel.rank = _NO_RANK
    for job in range(shop.jobs):
        nodes[job_sentinel(shop, job)].end = shop.release[job]
    for rank in range(shop.operations):
        option = options[rank]
        operation = shop.operation[option]
        order[rank] = operation
        nodes[operation].rank = rank
        _append_to_job(nodes, operation, job_sentinel(shop, as_int64(shop.job[option])))
        _link(shop, nodes, operation, np.uint32(option), nodes[shop.operations + shop.machine[option]].before)
    update_ends(nodes, order, as_int64(0))
    update_tails(nodes, order, shop.operations - 1)
    return nodes, order


def write_options(nodes: Nodes, order: Indices, options: NDArray[np.int64]) -> None:
    """The inverse of `build_graph`."""
    for rank in range(len(order)):
        options[rank] = nodes[order[rank]].option


def job_sentinel(shop: ShopTables, job: Any) -> int:
    return shop.operations + shop.machines + job


def update_ends(nodes: Nodes, order: Indices, first: int) -> None:
    """Recompute the ends of the operations from rank `first` on."""
    for rank in range(max(first, 0), len(order)):  # max shows the compiler that no rank is negative
        node = nodes[order[rank]]
        node.end = max(nodes[node.job_before].end, nodes[node.before].end) + node.duration


def update_tails(nodes: Nodes, order: Indices, last: int) -> None:
    """Recompute the tails of the operations up to rank `last`."""
    while last >= 0:
        node = nodes[order[last]]
        node.tail = max(nodes[node.job_after].tail, nodes[node.after].tail) + node.duration
        last -= 1


def may_lead_to(nodes: Nodes, source: Any, target: Any) -> bool:
    """Whether there may be a path from `source` to `target`. False is certain, and True is not.

    It is a sharper form of the test of Balas and Vazacopoulos (1998).
    """
    first, second = nodes[source], nodes[target]
    return (source == target) | (
        (first.rank != _NO_RANK)
        & (first.rank < second.rank)
        & (first.end <= second.end - second.duration)
        & (first.tail - first.duration >= second.tail)
    )


def move(shop: ShopTables, nodes: Nodes, order: Indices, option: Any, behind: Any) -> tuple[int, int]:
    """Put an operation on the machine of `option`, straight after `behind`. This must close no cycle.

    Returns the rank from which the ends are now stale, and the rank up to which the tails are.
    """
    operation = shop.operation[option]
    node = nodes[operation]
    nodes[node.before].after = node.after
    nodes[node.after].before = node.before
    _link(shop, nodes, operation, option, behind)

    rank, earlier, later = as_int64(node.rank), as_int64(nodes[behind].rank), as_int64(nodes[node.after].rank)
    if earlier > rank:
        _repair_order(nodes, order, rank, earlier)
        return rank, earlier
    if _NO_RANK < later < rank:
        _repair_order(nodes, order, rank, later)
        return later, rank
    return rank, rank


def _repair_order(nodes: Nodes, order: Indices, source: Any, target: Any) -> None:
    """Repair the topological order, by moving the operation at rank `source` just past rank `target`.

    Operations in between that depend on it move with it (Marchetti-Spaccamela, Nanni and Rohnert 1996).
    """
    direction = 1 if target > source else -1
    free, carried = source, 0
    rank = source
    while rank != target + direction:
        operation = order[rank]
        node = nodes[operation]
        if direction > 0:
            dragged = nodes[node.job_before].dragged | nodes[node.before].dragged
        else:
            dragged = nodes[node.job_after].dragged | nodes[node.after].dragged
        if dragged or rank == source:
            node.dragged = 1
            nodes[carried].carried = operation
            carried += 1
        else:
            order[free] = operation
            node.rank = free
            free += direction
        rank += direction
    for index in range(carried):
        operation = nodes[index].carried
        order[free] = operation
        nodes[operation].rank = free
        nodes[operation].dragged = 0
        free += direction


def _link(shop: ShopTables, nodes: Nodes, operation: Any, option: Any, behind: Any) -> None:
    node = nodes[operation]
    node.option, node.duration, node.machine = option, shop.duration[option], nodes[behind].machine
    node.before, node.after = behind, nodes[behind].after
    nodes[node.after].before = operation
    nodes[behind].after = operation


def _append_to_job(nodes: Nodes, operation: Any, sentinel: int) -> None:
    last = nodes[sentinel].job_before
    nodes[operation].job_before, nodes[operation].job_after = last, sentinel
    nodes[last].job_after = operation
    nodes[sentinel].job_before = operation
