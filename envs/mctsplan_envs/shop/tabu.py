"""Tabu search for the makespan."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import Effort, Random
from mctsplan_envs.shop.active import NEVER
from mctsplan_envs.shop.graph import (
    Indices,
    Nodes,
    as_int64,
    job_sentinel,
    move,
    update_ends,
    update_tails,
    write_options,
)
from mctsplan_envs.shop.moves import (
    LONGEST_SHIFT,
    MOVE,
    Moves,
    add_shifts,
    add_transfers,
    trace_critical_path,
)
from mctsplan_envs.shop.tables import ShopTables

TabuList = NDArray[np.int64]
"""The tabu list: by a hash of two nodes, the step until which the first may not precede the second."""

_TABU_SLOTS = 2**12
_MOST_TRANSFERS = 1000
_SHORTEST_TENURE, _LONGEST_TENURE = 0.3, 1.7
"""The range of the tabu tenure, in steps, as multiples of the square root of the critical path's length."""


def tabu_search(
    shop: ShopTables,
    nodes: Nodes,
    order: Indices,
    best: NDArray[np.int64],
    lower_bound: float,
    rng: Random,
    effort: Effort,
) -> None:
    """Take the most promising move again and again, and write the shortest schedule seen to `best`."""
    path = np.empty(shop.operations, np.uint32)
    moves = np.empty(4 * shop.operations + _MOST_TRANSFERS + LONGEST_SHIFT, MOVE)
    tabu_list = np.zeros(_TABU_SLOTS, np.int64)
    best_cost, step = as_int64(NEVER), as_int64(0)
    while effort.spend(shop.step_size):
        last = _last_to_end(shop, nodes, rng)
        if nodes[last].end < best_cost:
            best_cost = nodes[last].end
            write_options(nodes, order, best)
        length = trace_critical_path(nodes, last, path, rng)
        count = _list_moves(shop, nodes, path, length, moves, rng)
        if best_cost <= lower_bound or count == 0:
            break
        step += 1
        chosen = moves[_choose_move(shop, nodes, moves, count, tabu_list, step, best_cost, rng)]
        tenure = math.sqrt(length) * rng.uniform(_SHORTEST_TENURE, _LONGEST_TENURE)
        if chosen.option != nodes[shop.operation[chosen.option]].option:
            tenure *= 2  # with few machines to choose from, a short tenure would cycle
        _make_tabu(nodes, shop.operation[chosen.option], chosen.behind, tabu_list, step + 1 + int(tenure))
        stale_ends, stale_tails = move(shop, nodes, order, chosen.option, chosen.behind)
        update_ends(nodes, order, stale_ends)
        update_tails(nodes, order, stale_tails)


def _last_to_end(shop: ShopTables, nodes: Nodes, rng: Random) -> Any:
    """The operation that ends last. Ties are broken at random."""
    last, ties = nodes[job_sentinel(shop, 0)].job_before, 1
    for job in range(1, shop.jobs):
        operation = nodes[job_sentinel(shop, job)].job_before
        if nodes[operation].end >= nodes[last].end:
            ties = ties + 1 if nodes[operation].end == nodes[last].end else 1
            if ties == 1 or rng.random() * ties < 1:
                last = operation
    return last


def _list_moves(shop: ShopTables, nodes: Nodes, path: Indices, length: int, moves: Moves, rng: Random) -> int:
    """Shifts within each block, a run of the path on one machine; and transfers to other machines."""
    count, last = as_int64(0), as_int64(0)
    while last < length:
        first = last
        while first + 1 < length and path[first + 1] == nodes[path[first]].before:
            first += 1
        if first > last:
            head = nodes[path[first]]
            front = head.end - head.duration > shop.first_release
            count = add_shifts(nodes, path, first, last, front, last > 0, moves, count)
        last = first + 1
    if shop.flexible:
        enough, index = count + _MOST_TRANSFERS, int(rng.random() * length)
        for _ in range(length):
            index = index + 1 if index + 1 < length else 0
            operation = path[index]
            for option in range(shop.first_option[operation], shop.first_option[operation + 1]):
                if option != nodes[operation].option and count < enough:
                    count = add_transfers(shop, nodes, operation, option, moves, count)
    return count


def _choose_move(
    shop: ShopTables,
    nodes: Nodes,
    moves: Moves,
    count: int,
    tabu_list: TabuList,
    step: int,
    best_cost: int,
    rng: Random,
) -> int:
    """The best move that is not tabu, or that may beat `best_cost` (aspiration). Otherwise any move."""
    chosen, least, ties = -1, as_int64(NEVER), 0
    for index in range(count):
        option, behind = moves[index].option, moves[index].behind
        operation = shop.operation[option]
        if option == nodes[operation].option:
            estimate = _estimate_shift(nodes, operation, behind, least)
        else:
            estimate = _estimate_transfer(nodes, operation, shop.duration[option], behind)
        if estimate <= least and (
            estimate < best_cost or _tabu_until(nodes, operation, behind, tabu_list) <= step
        ):
            ties = ties + 1 if estimate == least else 1
            if ties == 1 or rng.random() * ties < 1:
                chosen, least = index, estimate
    return chosen if chosen >= 0 else int(rng.random() * count)


def _estimate_shift(nodes: Nodes, operation: Any, behind: Any, limit: int) -> int:
    """The longest path through the reordered operations, with all other ends and tails as they are.

    That is the estimate of Balas and Vazacopoulos (1998). It is cut short once it exceeds `limit`.
    """
    node = nodes[operation]
    ready, rest = nodes[node.job_before].end, nodes[node.job_after].tail
    forwards = nodes[behind].rank > node.rank
    if forwards:
        at, stop = node.after, nodes[behind].after
        time, longest = nodes[node.before].end, 0
    else:
        at, stop = nodes[behind].after, operation
        time = max(nodes[behind].end, ready) + node.duration
        longest = time + rest
    while at != stop and longest <= limit:
        passed = nodes[at]
        time = max(time, nodes[passed.job_before].end) + passed.duration
        longest = max(longest, time + nodes[passed.job_after].tail)
        at = passed.after
    if forwards:
        return max(longest, max(time, ready) + node.duration + max(rest, nodes[stop].tail))
    return max(longest, time + nodes[node.after].tail)


def _estimate_transfer(nodes: Nodes, operation: Any, duration: int, behind: Any) -> int:
    """The longest path through the operation in its new place."""
    node = nodes[operation]
    start = max(nodes[node.job_before].end, nodes[behind].end)
    return start + duration + max(nodes[node.job_after].tail, nodes[nodes[behind].after].tail)


def _tabu_until(nodes: Nodes, operation: Any, behind: Any, tabu_list: TabuList) -> int:
    node = nodes[operation]
    if nodes[behind].machine != node.machine:
        return tabu_list[_slot(nodes[behind].machine, operation)]
    until, at = 0, operation
    if nodes[behind].rank > node.rank:
        while at != behind:
            at = nodes[at].after
            until = max(until, tabu_list[_slot(at, operation)])
    else:
        while nodes[at].before != behind:
            at = nodes[at].before
            until = max(until, tabu_list[_slot(operation, at)])
    return until


def _make_tabu(nodes: Nodes, operation: Any, behind: Any, tabu_list: TabuList, until: int) -> None:
    """Make it tabu to undo this move: to return to the old machine, or to restore any reversed pair."""
    node, at = nodes[operation], operation
    if nodes[behind].machine != node.machine:
        tabu_list[_slot(node.machine, operation)] = until
    elif nodes[behind].rank > node.rank:
        while at != behind:
            at = nodes[at].after
            tabu_list[_slot(operation, at)] = until
    else:
        while nodes[at].before != behind:
            at = nodes[at].before
            tabu_list[_slot(at, operation)] = until


def _slot(earlier: Any, later: Any) -> int:
    return ((int(earlier) * 0x9E3779B1 + int(later) * 0x85EBCA6B) >> 18) & (_TABU_SLOTS - 1)
