"""The neighbours of a schedule: moves of the operations on a critical path."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random
from mctsplan_envs.shop.graph import Indices, Nodes, may_lead_to
from mctsplan_envs.shop.tables import ShopTables

Moves = NDArray[Any]
MOVE = np.dtype((np.record, [("option", np.uint32), ("behind", np.uint32)]), align=True)
"""Run `option` straight after the node `behind`."""

LONGEST_SHIFT = 40
"""The most places that an operation moves, or tries on another machine. It keeps large shops quick."""


def trace_critical_path(nodes: Nodes, last: Any, path: Indices, rng: Random) -> int:
    """Write a longest path that ends with the operation `last`, backwards. Returns its length."""
    length = 0
    while nodes[last].rank >= 0:
        path[length] = last
        length += 1
        node = nodes[last]
        lead = nodes[node.before].end - nodes[node.job_before].end
        if lead == 0 and nodes[node.before].rank >= 0 and rng.random() < 0.5:
            lead = 1
        last = node.before if lead > 0 else node.job_before
    return length


def add_shifts(
    nodes: Nodes, path: Indices, first: int, last: int, front: bool, back: bool, moves: Moves, count: int
) -> int:
    """List the moves that change the `front` or the `back` of a block, as no others can shorten the path.

    An operation goes to an end of the block, or an end goes inside: N7 of Zhang, Li, Guan and Rao (2007).
    The path runs backwards, so the block is `path[first]` down to `path[last]`.
    """
    head, block_end = nodes[path[first]], nodes[path[last]]
    size = first - last + 1
    for distance in range(1, min(size, LONGEST_SHIFT + 1)):
        across = distance == size - 1
        if front or (across and back):
            inner = nodes[path[first - distance]]
            if not may_lead_to(nodes, head.job_after, path[first - distance]):
                count = _add(moves, count, head.option, path[first - distance])
            if distance > 1 and not may_lead_to(nodes, path[first], inner.job_before):
                count = _add(moves, count, inner.option, head.before)
        if back and not across:
            inner = nodes[path[last + distance]]
            if not may_lead_to(nodes, inner.job_after, path[last]):
                count = _add(moves, count, inner.option, path[last])
            if distance > 1 and not may_lead_to(nodes, path[last + distance], block_end.job_before):
                count = _add(moves, count, block_end.option, inner.before)
    return count


def add_transfers(
    shop: ShopTables, nodes: Nodes, operation: Any, option: Any, moves: Moves, count: int
) -> int:
    """List the places on the machine of `option` that can be best (Mastrolilli and Gambardella 2000).

    The operation gains nothing by passing one that ends before it is ready, nor by waiting for one whose tail
    is shorter than that of its own job.
    """
    node = nodes[operation]
    behind = _last_to_end_by(nodes, shop.operations + shop.machine[option], nodes[node.job_before].end)
    for _ in range(LONGEST_SHIFT):
        if may_lead_to(nodes, node.job_after, behind):
            break
        ahead = nodes[behind].after
        if not may_lead_to(nodes, ahead, node.job_before):
            count = _add(moves, count, np.uint32(option), behind)
        if nodes[ahead].tail <= nodes[node.job_after].tail:
            break
        behind = ahead
    return count


def _last_to_end_by(nodes: Nodes, machine: int, time: int) -> Any:
    """The machine's last operation that ends by `time`, or its sentinel if there is none."""
    at = nodes[machine].bookmark
    if nodes[at].machine != machine:
        at = nodes[machine].before
    while nodes[at].end > time:
        at = nodes[at].before
    while nodes[at].after != machine and nodes[nodes[at].after].end <= time:
        at = nodes[at].after
    nodes[machine].bookmark = at
    return at


def _add(moves: Moves, count: int, option: Any, behind: Any) -> int:
    moves[count].option, moves[count].behind = option, behind
    return count + 1
