"""Lower bounds on a shop's objective, from relaxations. Times are whole ticks."""

import heapq
import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.shop.tables import ShopTables

Ticks = NDArray[np.int64]

_PRICING_ROUNDS = 300
_PRICING_WORK = 10_000_000


def makespan_bound(shop: ShopTables, prices: NDArray[np.float64]) -> int:
    longest_job = int((shop.release + shop.job_work).max())
    bound = max(longest_job, _one_machine_bound(shop, shop.work_after))
    if shop.flexible:
        bound = max(bound, _load_bound(shop, prices, longest_job))
    # A makespan is a release date plus some durations.
    grain = max(int(np.gcd.reduce(np.concatenate([shop.duration, shop.release]))), 1)
    return -(-bound // grain) * grain


def tardiness_bound(shop: ShopTables) -> float:
    """The one-machine bound on the largest lateness, times the lowest weight."""
    lateness = _one_machine_bound(shop, shop.work_after - shop.due[shop.job])
    return float(shop.weights.min()) * max(lateness, 0)


def machine_prices(shop: ShopTables) -> NDArray[np.float64]:
    """Prices of time, with a mean of 1, at which the cheapest options load the machines about evenly.

    They approach the dual solution of the linear programme that spreads the load, by multiplicative weights.
    """
    prices = best = np.ones(shop.machines)
    most = 0.0
    rounds = min(_PRICING_ROUNDS, _PRICING_WORK // len(shop.duration)) if shop.flexible else 0
    for passed in range(rounds):
        costs = prices[shop.machine] * shop.duration
        least = np.minimum.reduceat(costs, shop.first_option[:-1])
        if least.sum() > most:
            best, most = prices, least.sum()
        cheapest = np.flatnonzero(costs == least[shop.operation])
        shares = shop.duration[cheapest] / np.bincount(shop.operation[cheapest])[shop.operation[cheapest]]
        loads = np.bincount(shop.machine[cheapest], shares, shop.machines)
        if not loads.any():
            break
        prices = prices * np.exp((loads / loads.max() - 1) * 2 / (passed + 4))
        prices /= prices.mean()
    return best


def _heads(shop: ShopTables) -> Ticks:
    """[options]: the earliest start, if its job never waits."""
    return (shop.release + shop.job_work)[shop.job] - shop.work_after - shop.shortest[shop.operation]


def _one_machine_bound(shop: ShopTables, tails: Ticks) -> int:
    """The largest one-machine bound, counting only the operations that have no choice of machine."""
    forced = np.diff(shop.first_option)[shop.operation] == 1
    columns = (column[forced].tolist() for column in (shop.machine, _heads(shop), shop.duration, tails))
    tasks = defaultdict(list)
    for machine, head, duration, tail in zip(*columns, strict=True):
        tasks[machine].append((head, duration, tail))
    return max(map(_preemptive_makespan, tasks.values()), default=0)


def _preemptive_makespan(tasks: list[tuple[int, int, int]]) -> int:
    """Jackson's rule for (head, duration, tail): always work on the released task with the longest tail."""
    unreleased = sorted(tasks, reverse=True)
    released: list[tuple[int, int]] = []
    time = makespan = 0
    while unreleased or released:
        if not released:
            time = max(time, unreleased[-1][0])
        while unreleased and unreleased[-1][0] <= time:
            _, duration, tail = unreleased.pop()
            heapq.heappush(released, (-tail, duration))
        minus_tail, left = heapq.heappop(released)
        worked = min(left, unreleased[-1][0] - time) if unreleased else left
        time += worked
        if worked < left:
            heapq.heappush(released, (minus_tail, left - worked))
        else:
            makespan = max(makespan, time - minus_tail)
    return makespan


def _load_bound(shop: ShopTables, prices: NDArray[np.float64], longest_job: int) -> int:
    """A price-weighted mean of the machines' load plus idle time, none of which exceeds the makespan."""
    heads, tails = np.full((2, shop.machines), longest_job)
    np.minimum.at(heads, shop.machine, _heads(shop))
    np.minimum.at(tails, shop.machine, shop.work_after)
    idle = np.minimum(heads + tails, longest_job)  # the cap covers a machine that goes unused
    work = np.minimum.reduceat(prices[shop.machine] * shop.duration, shop.first_option[:-1]).sum()
    return math.ceil((work + prices @ idle) / prices.sum() * (1 - 1e-12))
