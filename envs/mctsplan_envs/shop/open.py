"""The open shop: a job's operations run one at a time, in any order."""

from collections.abc import Iterable

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, State, compiled
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.shop.schedule import Schedule
from mctsplan_envs.shop.variant import Variant

_MOST_OPERATIONS = 10_000
"""The limit is low because each step loops over all operations."""


@compiled(checked=False)
class OpenShop(Variant):
    """An action starts an operation as early as possible. A reward is minus the rise in the makespan."""

    def __init__(self, shop: JobShop) -> None:
        super().__init__(shop, "open")
        if self.operations > _MOST_OPERATIONS:
            raise InstanceError(
                f"An open shop has at most {_MOST_OPERATIONS:,} operations. Schedule it in parts."
            )
        # An operation holds two resources. Jobs are numbered first, and then machines.
        self.job, self.machine = self.instance.job, self.instance.machine + self.jobs
        self.mean_duration = shop.mean_duration
        # Leaving a machine idle often pays in a small shop, and hardly ever in a large one.
        self.start_weight = self.operations / 8
        self.action_space = spaces.Discrete(self.operations)

    def initial_state(self, rng: Random) -> State:
        """`ready` and `work_left` are by resource. `cost_bound` is a lower bound on the final makespan."""
        ready = np.concatenate([self.release, np.full(self.machines, self.release.min())])
        work_left = np.zeros(len(ready), np.int64)
        for resource in self.job, self.machine:
            np.add.at(work_left, resource, self.duration)
        cost_bound, done = int((ready + work_left).max()), np.zeros(self.operations, np.bool_)
        return State(ready=ready, work_left=work_left, done=done, count=0, makespan=0, cost_bound=cost_bound)

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        """As Giffler and Thompson: the operation that could end first, and those that could delay it."""
        first, soonest, count = -1, 0, 0
        for operation in range(self.operations):
            if not state.done[operation]:
                end = self._start(state, operation) + self.duration[operation]
                if first < 0 or end < soonest:
                    first, soonest = operation, end
        for operation in range(self.operations):
            shares = self.job[operation] == self.job[first] or self.machine[operation] == self.machine[first]
            if operation == first or (
                shares and not state.done[operation] and self._start(state, operation) < soonest
            ):
                out[count] = operation
                count += 1
        return count

    def step(self, state: State, action: int) -> tuple[float, bool]:
        end = self._start(state, action) + self.duration[action]
        for resource in self.job[action], self.machine[action]:
            state.ready[resource] = end
            state.work_left[resource] -= self.duration[action]
            state.cost_bound = max(state.cost_bound, end + state.work_left[resource])
        rise = max(end - state.makespan, 0)
        state.done[action] = True
        state.makespan += rise
        state.count += 1
        return -rise / self.ticks_per_unit, state.count == self.operations

    def bound(self, state: State) -> float:
        return (state.makespan - state.cost_bound) / self.ticks_per_unit

    def prior(self, state: State, action: int) -> float:
        """The earliest start first, and then the most work left."""
        work_left = state.work_left[self.job[action]] + state.work_left[self.machine[action]]
        return (work_left - self.start_weight * self._start(state, action)) / self.mean_duration

    def action_code(self, state: State, action: int) -> int:
        return action

    def solution(self, actions: Iterable[int]) -> Schedule:
        """The checked schedule that `actions` build from the start."""
        return self._schedule(actions)

    def _start(self, state: State, operation: int) -> int:
        return max(state.ready[self.job[operation]], state.ready[self.machine[operation]])
