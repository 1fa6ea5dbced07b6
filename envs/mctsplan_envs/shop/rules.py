"""The job shop as a model: a schedule is built one operation at a time."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Effort, ProblemError, Random, State, compiled
from mctsplan_envs.common.remarks import Readable
from mctsplan_envs.shop import bounds, drawing
from mctsplan_envs.shop.active import (
    NEVER,
    can_go_next,
    choose_machine,
    join_queues,
    make_active,
    start_of,
    start_option,
)
from mctsplan_envs.shop.annealing import anneal
from mctsplan_envs.shop.dispatching import dispatched
from mctsplan_envs.shop.graph import build_graph
from mctsplan_envs.shop.instance import make_instance
from mctsplan_envs.shop.schedule import Schedule
from mctsplan_envs.shop.tables import ShopTables
from mctsplan_envs.shop.tabu import tabu_search

# The prior's weights. Each is added to the log-weight once for every mean duration of its feature.
_WORK_LEFT, _OWN_DURATION, _EXTRA_COST = 1.0, -2.0, -40.0
_IDLING, _IDLING_UNDER_DUE_DATES = -16.0, -40.0
_URGENCY = 8.0


@compiled(checked=False)
class JobShop(ShopTables, Readable):
    """Jobs, each a chain of operations, share machines that do one operation at a time.

    An action starts an operation as early as possible on a machine. Actions number these pairs, the options,
    in the order given. A reward is minus the rise in the objective.

    Args:
        jobs: A list of jobs, or a dict of them by name. A job lists its operations in order, each as
            `(machine, duration)` or, for a choice of machines, `{machine: duration, ...}`.
        objective: "makespan", or "tardiness" for the weighted sum of the times by which jobs are late.
        release: For each job, the time before which it cannot start.
        due: For each job, its due date or None.
        weights: For each job, the cost of a unit of tardiness; 1 by default.
    """

    minimises = True

    def __init__(
        self,
        jobs: Any,
        *,
        objective: str = "makespan",
        release: Any = None,
        due: Any = None,
        weights: Any = None,
    ) -> None:
        instance = make_instance(jobs, objective=objective, release=release, due=due, weights=weights)
        super().__init__(instance)
        self.summary = instance.summary
        self.labels: tuple[str, ...] = ()  # [operations], as a spreadsheet calls them
        self._prepare_bounds()
        self.action_space = spaces.Discrete(len(self.duration))
        self.observation_space = spaces.Box(0, 1, (len(self.duration), drawing.FEATURES), np.float32)

    def _prepare_bounds(self) -> None:
        prices = bounds.machine_prices(self)
        costs = prices[self.machine] * self.duration
        self.extra_cost = costs - np.minimum.reduceat(costs, self.first_option[:-1])[self.operation]

        self.unavoidable = float(self.weights @ np.maximum(self.release + self.job_work - self.due, 0))
        if self.tardiness:
            self.lower_bound = max(bounds.tardiness_bound(self), self.unavoidable)
        else:
            self.lower_bound = float(bounds.makespan_bound(self, prices))

    def initial_state(self, rng: Random) -> State:
        options, work_left = len(self.duration), np.zeros(self.machines, np.int64)
        np.add.at(work_left, self.machine, self.forced_work)
        state = State(
            scheduled=0,
            actions=np.zeros(self.operations, np.uint32),  # the first `scheduled` count
            cost=0.0,  # the objective so far
            cost_bound=self.unavoidable if self.tardiness else 0.0,  # a lower bound on its final value
            machine=0,  # the one that decides next
            job_ready=self.release.copy(),
            next_operation=self.first_operation[:-1].copy(),
            machine_ready=np.zeros(self.machines, np.int64),
            work_left=work_left,  # [machines], that no other can do
            done=np.zeros(self.machines, np.int64),  # how many operations
            soonest_end=np.full(self.machines, NEVER),  # of the options in each queue
            queue=np.zeros(options, np.uint32),  # a machine's runs from queue_start to queue_end
            queue_end=self.queue_start.copy(),
            slot=np.zeros(options, np.uint32),  # each waiting option's place in `queue`
        )
        for operation in self.first_operation[:-1].tolist():
            join_queues(self, state, operation)
        choose_machine(self, state)
        return state

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for slot in range(self.queue_start[state.machine], state.queue_end[state.machine]):
            if can_go_next(self, state, state.queue[slot]):
                out[count] = state.queue[slot]
                count += 1
        return count

    def step(self, state: State, action: int) -> tuple[float, bool]:
        job, operation, machine = self.job[action], self.operation[action], self.machine[action]
        foreseen = state.job_ready[job] + self.shortest[operation] + self.work_after[action]
        end = start_option(self, state, action)
        completion = end + self.work_after[action]
        if self.tardiness:
            tardiness = max(completion - self.due[job], 0)
            state.cost_bound += self.weights[job] * (tardiness - max(foreseen - self.due[job], 0))
            rise = self.weights[job] * tardiness if operation + 1 == self.first_operation[job + 1] else 0.0
        else:
            state.work_left[machine] -= self.forced_work[action]
            state.cost_bound = max(state.cost_bound, float(max(completion, end + state.work_left[machine])))
            rise = max(end - state.cost, 0.0)
        state.cost += rise
        return -rise / self.ticks_per_unit, state.scheduled == self.operations

    def bound(self, state: State) -> float:
        return min(state.cost - max(state.cost_bound, self.lower_bound), 0.0) / self.ticks_per_unit

    def prior(self, state: State, action: int) -> float:
        """Avoid idling and slow machines. Prefer the job with most work left, or the most urgent."""
        start, duration, rest = start_of(self, state, action), self.duration[action], self.work_after[action]
        idle, extra_cost = start - state.soonest_end[state.machine], _EXTRA_COST * self.extra_cost[action]
        if not self.tardiness:
            return (
                _WORK_LEFT * rest + _OWN_DURATION * duration + _IDLING * idle + extra_cost
            ) / self.mean_duration
        # The weighted modified due date of Kanet and Li (2004), with an allowance for waits to come.
        job = self.job[action]
        leeway = max(duration + 0.2 * rest, self.due[job] - start - 2.0 * rest) / self.mean_duration
        urgency = self.log_weights[job] - math.log(leeway + 0.01)
        return _URGENCY * urgency + (_IDLING_UNDER_DUE_DATES * idle + extra_cost) / self.mean_duration

    def action_code(self, state: State, action: int) -> int:
        """Code an action by its option and its position on the machine. A swap keeps later codes."""
        return state.done[state.machine] * len(self.duration) + action

    def improve(
        self, state: State, actions: NDArray[np.int64], rng: Random, effort: Effort
    ) -> NDArray[np.int64]:
        if state.scheduled > 0:
            return actions
        nodes, order = build_graph(self, actions)
        if self.tardiness:
            anneal(self, nodes, order, actions, self.lower_bound, rng, effort)
        else:
            tabu_search(self, nodes, order, actions, self.lower_bound, rng, effort)
        make_active(self, state, actions)
        return actions

    def solution(self, actions: Iterable[int]) -> Schedule:
        """The checked schedule that `actions` build from the start."""
        options = np.array(list(actions), np.int64)
        if not self._schedules_everything(options):
            raise ProblemError(
                f"These {len(options):,} actions do not schedule the {self.operations:,} operations. "
                "Give all the actions of one episode, in order."
            )
        return replace(self.timescale.schedule(options.tolist()), _labels=self.labels)._with_remarks_of(self)

    def dispatch(self, rule: str) -> Schedule:
        """The checked schedule that one of the `DISPATCHING_RULES` builds."""
        return self.solution(dispatched(self.instance, self.timescale, rule))

    def _schedules_everything(self, options: NDArray[np.int64]) -> bool:
        if options.shape != (self.operations,) or options.min() < 0 or options.max() >= len(self.duration):
            return False
        job_by_job = options[np.argsort(self.job[options], kind="stable")]
        return np.array_equal(self.operation[job_by_job], np.arange(self.operations))

    def observe(self, state: State) -> NDArray[np.float32]:
        return drawing.observe(self, state)

    def describe(self, state: State) -> str:
        return drawing.describe(self, state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self, state)
