"""Simulated annealing for the weighted tardiness.

The effect of a move on a sum over jobs cannot be estimated from heads and tails, so it must be tried. That
makes one random move a step more efficient than tabu search, which would try all moves.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import Effort, Random
from mctsplan_envs.shop.graph import (
    Indices,
    Nodes,
    as_int64,
    job_sentinel,
    may_lead_to,
    move,
    update_ends,
    update_tails,
    write_options,
)
from mctsplan_envs.shop.moves import LONGEST_SHIFT, MOVE, Moves, add_transfers, trace_critical_path
from mctsplan_envs.shop.tables import ShopTables

_COOLING = 0.1
"""The ratio of a run's last temperature to its first."""


def anneal(
    shop: ShopTables,
    nodes: Nodes,
    order: Indices,
    best: NDArray[np.int64],
    lower_bound: float,
    rng: Random,
    effort: Effort,
) -> None:
    """Try moves on the critical paths of late jobs, and write the cheapest schedule seen to `best`."""
    path = np.empty(shop.operations, np.uint32)
    moves = np.empty(LONGEST_SHIFT, MOVE)
    cost = best_cost = _weighted_tardiness(shop, nodes)
    while best_cost > lower_bound and effort.spend(shop.step_size):
        length = trace_critical_path(nodes, _draw_late_job(shop, nodes, rng), path, rng)
        count = _propose_moves(shop, nodes, path, length, moves, rng)
        if count == 0:
            continue
        chosen = moves[int(rng.random() * count)]
        node = nodes[shop.operation[chosen.option]]
        old_option, old_place = node.option, node.before
        stale_ends, stale_tails = move(shop, nodes, order, chosen.option, chosen.behind)
        update_ends(nodes, order, stale_ends)
        new_cost = _weighted_tardiness(shop, nodes)
        if new_cost <= cost - shop.temperature * _COOLING**effort.used * math.log(1 - rng.random()):
            cost = new_cost
            update_tails(nodes, order, stale_tails)
        else:
            stale_ends = min(stale_ends, move(shop, nodes, order, old_option, old_place)[0])
            update_ends(nodes, order, stale_ends)
        if cost < best_cost:
            best_cost = cost
            write_options(nodes, order, best)


def _draw_late_job(shop: ShopTables, nodes: Nodes, rng: Random) -> Any:
    """Return the last operation of a random late job. Some job must be late."""
    while True:
        job = int(rng.random() * shop.jobs)
        if _tardiness(shop, nodes, job) > 0:
            return nodes[job_sentinel(shop, job)].job_before


def _propose_moves(
    shop: ShopTables, nodes: Nodes, path: Indices, length: int, moves: Moves, rng: Random
) -> int:
    """For a random operation of the path: its places on another machine, or a swap with the one before it."""
    for _ in range(length):
        index = int(rng.random() * length)
        operation = path[index]
        node = nodes[operation]
        options = shop.first_option[operation + 1] - shop.first_option[operation]
        option = shop.first_option[operation] + int(rng.random() * options)
        if option != node.option:
            return add_transfers(shop, nodes, operation, option, moves, as_int64(0))
        held_up = index + 1 < length and path[index + 1] == node.before
        if held_up and not may_lead_to(nodes, node.before, node.job_before):
            moves[0].option, moves[0].behind = node.option, nodes[node.before].before
            return 1
    return 0


def _weighted_tardiness(shop: ShopTables, nodes: Nodes) -> float:
    total = 0.0
    for job in range(shop.jobs):
        total += _tardiness(shop, nodes, job)
    return total


def _tardiness(shop: ShopTables, nodes: Nodes, job: int) -> float:
    end = nodes[nodes[job_sentinel(shop, job)].job_before].end
    return shop.weights[job] * max(end - shop.due[job], 0)
