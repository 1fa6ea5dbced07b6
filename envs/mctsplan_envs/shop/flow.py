"""The permutation flow shop: all jobs pass the machines in one order, and none overtakes another."""

import math
from collections.abc import Iterable

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Effort, Random, State, compiled
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.shop.schedule import Schedule
from mctsplan_envs.shop.variant import Variant

Ticks = NDArray[np.int64]
Order = NDArray[np.int64]

_REMOVED, _TEMPERATURE = 4, 0.04
"""Ruiz and Stützle's settings. The temperature is in mean durations."""
_OPERATIONS_PER_STEP = 400
_MOST_JOBS = 5_000


@compiled(checked=False)
class FlowShop(Variant):
    """An action is the next job. A reward is minus the rise in the makespan."""

    def __init__(self, shop: JobShop) -> None:
        super().__init__(shop, "flow")
        _require_one_route(shop)
        self.times = times = self.duration.reshape(self.jobs, self.machines)
        self.mean_duration = float(times.mean()) or 1.0
        self.step_size = 1 + self.operations // _OPERATIONS_PER_STEP
        # Taillard's bound: a machine waits for some job, does all its work, and some job is still to finish.
        done = times.cumsum(axis=1)
        before, after = self.release[:, None] + done - times, done[:, -1:] - done
        by_machine = before.min(axis=0) + times.sum(axis=0) + after.min(axis=0)
        self.lower_bound = int(max(by_machine.max(), (self.release + done[:, -1]).max()))
        self.action_space = spaces.Discrete(self.jobs)

    def initial_state(self, rng: Random) -> State:
        return State(ready=np.zeros(self.machines, np.int64), done=np.zeros(self.jobs, np.bool_), count=0)

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for job in range(self.jobs):
            if not state.done[job]:
                out[count] = job
                count += 1
        return count

    def step(self, state: State, action: int) -> tuple[float, bool]:
        makespan = state.ready[self.machines - 1]
        rise = _append(self, action, state.ready, state.ready) - makespan
        state.done[action] = True
        state.count += 1
        return -rise / self.ticks_per_unit, state.count == self.jobs

    def bound(self, state: State) -> float:
        return min(state.ready[self.machines - 1] - self.lower_bound, 0) / self.ticks_per_unit

    def action_code(self, state: State, action: int) -> int:
        return state.count * self.jobs + action

    def improve(self, state: State, actions: Order, rng: Random, effort: Effort) -> Order:
        if state.count == 0 and self.jobs > 1:
            _iterated_greedy(self, actions, rng, effort)
        return actions

    def solution(self, actions: Iterable[int]) -> Schedule:
        """The checked schedule of the jobs in this order."""
        return self._schedule(job * self.machines + at for job in actions for at in range(self.machines))


def _require_one_route(shop: JobShop) -> None:
    if shop.jobs > _MOST_JOBS:
        raise InstanceError(f"A flow shop has at most {_MOST_JOBS:,} jobs. Schedule it in parts.")
    routes = {name: [machine for (machine,) in job] for name, job in shop.instance.jobs.items()}
    first = next(iter(routes.values()))
    for name, route in routes.items():
        if route != first or not len(set(route)) == len(route) == shop.machines:
            raise InstanceError(
                f"In a flow shop all jobs visit every machine once, in one order, but job {name!r} does not. "
                "Correct it, or give --shop job."
            )


def _append(shop: FlowShop, job: int, before: Ticks, after: Ticks) -> int:
    """From when each machine is free `before` the job, when it is `after` it. Returns the job's end."""
    end = shop.release[job]
    for machine in range(shop.machines):
        end = max(end, before[machine]) + shop.times[job, machine]
        after[machine] = end
    return end


def _iterated_greedy(shop: FlowShop, best: Order, rng: Random, effort: Effort) -> None:
    """Ruiz and Stützle (2007): reinsert a few jobs, then each in turn, and accept by annealing."""
    heads = np.zeros((shop.jobs + 1, shop.machines), np.int64)
    tails = np.zeros((shop.jobs + 1, shop.machines), np.int64)
    current, trial, least = best.copy(), best.copy(), 0
    for place in range(shop.jobs):
        least = _append(shop, best[place], heads[place], heads[place + 1])
    makespan, removed = least, min(_REMOVED, shop.jobs - 1)
    while least > shop.lower_bound and effort.spend(removed * shop.step_size):
        _copy(current, trial)
        for count in range(removed):
            _move(trial, rng.integers(0, shop.jobs - count), shop.jobs - count - 1)
        length = 0
        for count in range(shop.jobs - removed, shop.jobs):
            length = _insert(shop, trial, count, heads, tails)
        failures = 0
        while failures < shop.jobs and effort.spend(shop.step_size):
            _move(trial, rng.integers(0, shop.jobs), shop.jobs - 1)
            shorter = _insert(shop, trial, shop.jobs - 1, heads, tails)
            failures, length = 0 if shorter < length else failures + 1, shorter
        if length <= makespan - _TEMPERATURE * shop.mean_duration * math.log(1.0 - rng.random()):
            _copy(trial, current)
            makespan = length
        if length < least:
            _copy(trial, best)
            least = length


def _insert(shop: FlowShop, order: Order, count: int, heads: Ticks, tails: Ticks) -> int:
    """Move the job at `count` to its best place among those before it, and return their makespan.

    Taillard's (1990) heads and tails price all the places in one pass.
    """
    for place in range(count):
        _append(shop, order[place], heads[place], heads[place + 1])
    job, best, least, released = order[count], count, -1, 0
    for place in range(count, -1, -1):
        rest = 0
        for machine in range(shop.machines - 1, -1, -1):
            if place < count:
                rest = max(rest, tails[place + 1, machine]) + shop.times[order[place], machine]
            tails[place, machine] = rest
        if place < count:
            released = max(released, shop.release[order[place]] + rest)
        end, makespan = shop.release[job], released
        for machine in range(shop.machines):
            end = max(end, heads[place, machine]) + shop.times[job, machine]
            makespan = max(makespan, end + tails[place, machine])
        if least < 0 or makespan <= least:
            best, least = place, makespan
    _move(order, count, best)
    return least


def _move(order: Order, origin: int, destination: int) -> None:
    job, way = order[origin], 1 if origin < destination else -1
    for place in range(origin, destination, way):
        order[place] = order[place + way]
    order[destination] = job


def _copy(source: Order, target: Order) -> None:
    for place in range(len(source)):
        target[place] = source[place]
