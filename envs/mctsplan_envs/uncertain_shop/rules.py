"""The uncertain shop as a model: whenever a free machine has a choice, say what it does."""

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import Random, SettingError, State, compiled
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.common.settings import whole_number
from mctsplan_envs.shop.dispatching import Rule
from mctsplan_envs.shop.instance import Instance, make_instance
from mctsplan_envs.shop.schedule import Schedule
from mctsplan_envs.uncertain_shop import drawing, tuning
from mctsplan_envs.uncertain_shop.episode import checked_record, require_legal
from mctsplan_envs.uncertain_shop.events import (
    hash_event,
    may_wait,
    release_job,
    run_to_next_choice,
    start,
)
from mctsplan_envs.uncertain_shop.factors import DEFAULT_FACTORS, make_factors
from mctsplan_envs.uncertain_shop.tables import NONE, UncertainShopTables
from mctsplan_envs.uncertain_shop.tuning import COST_OF_IDLE_TIME, COST_OF_WAITING

_FEATURES = 6


@compiled(checked=False)
class UncertainShop(UncertainShopTables):
    """A job shop in which each operation takes its stated duration times a random factor.

    An action is the job that `state.machine` starts, or the number of jobs for it to wait until another
    arrives. A reward is minus the time that passes, so the return is minus the makespan.

    Args:
        jobs, release: As for `JobShop`, with one machine for each operation.
        factors, probabilities: The factor's distribution; by default its values are equally likely.
        rehearse: Tune the rollout policy to this shop, on simulated durations, before its first use.
    """

    minimises = True

    def __init__(
        self,
        jobs: Any,
        *,
        factors: Any = DEFAULT_FACTORS,
        probabilities: Any = None,
        release: Any = None,
        rehearse: bool = True,
    ) -> None:
        instance = make_instance(jobs, release=release)
        _refuse_flexible(instance)
        if not isinstance(rehearse, bool | np.bool_):
            raise SettingError(f"rehearse={rehearse!r} is not valid. Give True or False.")
        super().__init__(instance, make_factors(factors, probabilities))
        self._rehearse, self.summary = rehearse, f"uncertain {instance.summary}"
        self.action_space = spaces.Discrete(self.jobs + 1)
        self.observation_space = spaces.Box(0, 1, (self.jobs, _FEATURES), np.float32)

    @cached_property
    def priority(self) -> NDArray[np.float64]:
        """[operations]: the rollout policy's priorities."""
        priority = tuning.initial_priorities(self)
        return tuning.tune(self, priority) if self._rehearse else priority

    def initial_state(self, rng: Random | None = None) -> State:
        needs = self.machine[self.first_operation[:-1]]
        state = State(
            time=float(self.release_times[0]),
            charged=0.0,  # the time that the rewards have covered
            machine=int(needs[self.release == self.release_times[0]].min()),  # the one that chooses
            soonest=0,  # the machine to be checked next
            released=0,
            unfinished=self.operations,
            history=0,
            # [jobs]
            operation=self.first_operation[:-1].copy(),  # the first that has not started
            needs=needs,  # its machine
            arrived=np.zeros(self.jobs, np.bool_),  # whether the job is in that machine's queue
            arrival=self.release.copy(),  # since when; or else when it is expected
            # [machines]
            running=np.full(self.machines, NONE),  # an operation
            next_check=np.full(self.machines, math.inf),  # when that could next end
            free=np.ones(self.machines, np.bool_),  # neither running nor waiting
            queued=np.zeros(self.machines, np.int64),
            wanted=np.bincount(needs, minlength=self.machines),  # by jobs in its queue or on their way
            # [operations]
            start=np.zeros(self.operations),
            stage=np.zeros(self.operations, np.int8),  # how many factors it has outlasted
        )
        while self.release_times[state.released] == state.time:
            release_job(self, state)
        return state

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for job in range(self.jobs):
            if state.needs[job] == state.machine and state.arrived[job]:
                out[count] = job
                count += 1
        if may_wait(self, state, state.machine):
            out[count] = self.jobs
            count += 1
        return count

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        hash_event(state, int(action))
        if action == self.jobs:
            state.free[state.machine] = False
        else:
            start(self, state, action)
        done = run_to_next_choice(self, state, rng)
        reward, state.charged = state.charged - state.time, state.time
        return reward, done

    def key(self, state: State) -> int:
        return state.history

    def rollout_policy(self, state: State, rng: Random | None = None) -> int:
        """Start the most urgent job, or wait for one that is more urgent by enough to pay for the idling."""
        best, here, coming = 0, -math.inf, -math.inf
        for job in range(self.jobs):
            if state.needs[job] == state.machine:
                priority = self.priority[state.operation[job]]
                if not state.arrived[job]:
                    idle_time = (state.arrival[job] - state.time) / self.unit
                    coming = max(coming, priority - COST_OF_WAITING - COST_OF_IDLE_TIME * idle_time)
                elif priority > here:
                    best, here = job, priority
        return self.jobs if coming > here and may_wait(self, state, state.machine) else best

    def leaf_value(self, state: State) -> float:
        """Minus a soft maximum of the work left on each machine and job.

        Near ties raise the expected maximum.
        """
        work = self._work_left(state)
        most = work.max()
        softness = 0.5 * math.sqrt(most * self.unit)
        if softness == 0:
            return 0.0
        total = 0.0
        for amount in work:
            total += math.exp((amount - most) / softness)
        return -most - softness * math.log(total)

    def _work_left(self, state: State) -> NDArray[np.float64]:
        """[machines + jobs]: the expected time that each would take to finish if nothing held it up."""
        work = np.zeros(self.machines + self.jobs)
        for job in range(self.jobs):
            work[self.machines + job] = max(state.arrival[job] - state.time, 0.0)
            for operation in range(state.operation[job], self.first_operation[job + 1]):
                work[self.machine[operation]] += self.mean_duration[operation]
                work[self.machines + job] += self.mean_duration[operation]
        for machine in range(self.machines):
            if state.running[machine] != NONE:
                work[machine] += max(state.arrival[self.job[state.running[machine]]] - state.time, 0.0)
        return work

    def play(self, policy: Callable[[State], int], *, seed: int | None = None) -> Schedule:
        """The checked schedule that results when `policy(state)` makes every choice.

        The seed settles each operation's duration whatever is chosen, so policies can be compared in pairs.
        """
        if not callable(policy):
            raise SettingError(
                f"policy={policy!r} cannot be called. Give a function from a state to an action."
            )
        generator = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
        last_stages = self.distribution.draw(generator, self.operations)
        # Only this copy knows the durations. The policy, and any planner in it, has the shop itself.
        world: Any = copy.copy(self)
        world.ends_now = lambda operation, stage, rng: bool(stage == last_stages[operation])

        state, done, out = self.initial_state(), False, np.empty(self.jobs + 1, np.int64)
        while not done:
            legal = out[: self.legal_actions(state, out)].tolist()
            _, done = world.step(state, require_legal(policy(state.copy()), legal, state), None)
        return checked_record(self, state, self.duration * self.factors[last_stages])

    def rule_policy(self, rule: str) -> Callable[[State], int]:
        """One of the `DISPATCHING_RULES` as a policy. It goes by mean durations, and never waits."""
        chooser = Rule(rule, self.instance, self.mean_duration, self.release, self.instance.due)

        def policy(state: State) -> int:
            waiting = state.arrived & (state.needs == state.machine)
            operations = state.operation[waiting]
            durations, arrivals = self.mean_duration[operations], state.arrival[waiting]
            return chooser.choose(state.time, operations, durations, arrivals)

        return policy

    def observe(self, state: State) -> NDArray[np.float32]:
        work, unstarted = self._work_left(state), state.needs != NONE
        longest = (self.duration.max() * self.factors[-1]) or 1.0
        columns = [
            state.needs == state.machine,
            (state.needs + 1) / self.machines,
            np.maximum(state.arrival - state.time, 0) / longest,
            unstarted * self.mean_duration.take(state.operation, mode="clip") / longest,
            work[self.machines :] / (work.max() or 1.0),
            unstarted * work[state.needs] / (work.max() or 1.0),
        ]
        return np.column_stack(columns).clip(0, 1).astype(np.float32)

    def describe(self, state: State) -> str:
        return drawing.describe(self, state)

    def draw(self, state: State) -> NDArray[np.uint8]:
        return drawing.draw(self, state)


def _refuse_flexible(instance: Instance) -> None:
    for index, (name, job) in enumerate(instance.jobs.items()):
        for number, operation in enumerate(job):
            if len(operation) > 1:
                raise InstanceError(
                    f"Operation {number} of job {name!r} has a choice of {len(operation)} machines, which "
                    "an uncertain shop does not offer. Give it one: (machine, duration).",
                    index,
                    number,
                )
