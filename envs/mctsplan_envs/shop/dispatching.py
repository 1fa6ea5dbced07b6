"""Dispatching rules, as baselines: whenever a machine is free, it starts the waiting job that ranks first."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan import SettingError
from mctsplan_envs.shop.instance import Instance
from mctsplan_envs.shop.timescale import Timescale

Numbers = NDArray[Any]

_LOOK_AHEAD = 2.0
"""ATC's k: the slack, in mean durations, over which a job's priority falls by a factor of e."""
_TINY = 1e-100


class _Queue(NamedTuple):
    """What a rule knows of the waiting jobs. Each array has an entry for each of them."""

    now: float
    mean_duration: float  # over the whole shop
    arrival: Numbers
    duration: Numbers
    work_left: Numbers  # with this operation
    operations_left: Numbers
    flow_due_date: Numbers  # when this operation would end if the job never waited
    due: Numbers
    weight: Numbers


def _apparent_tardiness_cost(queue: _Queue) -> Numbers:
    """−ln(w/p · exp(−slack / k·p̄)), after Vepsalainen and Morton (1987)."""
    slack = np.maximum(queue.due - queue.now - queue.work_left, 0)
    cost = np.log(queue.duration + _TINY) + slack / (_LOOK_AHEAD * queue.mean_duration + _TINY)
    return cost - np.log(queue.weight + _TINY)


# The lowest goes first.
_RANKS: dict[str, Callable[[_Queue], Numbers]] = {
    "spt": lambda queue: queue.duration,
    "lpt": lambda queue: -queue.duration,
    "fifo": lambda queue: queue.arrival,
    "mwkr": lambda queue: -queue.work_left,
    "lwkr": lambda queue: queue.work_left,
    "mor": lambda queue: -queue.operations_left,
    "fdd/mwkr": lambda queue: queue.flow_due_date / (queue.work_left + _TINY),
    "edd": lambda queue: queue.due,
    "atc": _apparent_tardiness_cost,
}
DISPATCHING_RULES = tuple(_RANKS)
"""The names that `JobShop.dispatch` and `UncertainShop.rule_policy` take."""


class Rule:
    """A dispatching rule for one shop. `work` is each operation's duration before its machine is chosen."""

    def __init__(self, name: str, instance: Instance, work: Numbers, release: Numbers, due: Numbers) -> None:
        if name not in DISPATCHING_RULES:
            raise SettingError(f"{name!r} is not a dispatching rule. Give one of: {', '.join(_RANKS)}.")
        self._rank, self._job, self._weights = _RANKS[name], instance.job, instance.weights
        self._due = due if np.isfinite(instance.due).any() else np.zeros(len(due))
        self._mean_duration = float(work.mean())
        by_job = np.split(work, instance.first_operation[1:-1])
        self._work_left = np.concatenate([np.cumsum(job[::-1])[::-1] for job in by_job])
        self._flow_due_date = release[instance.job] + np.concatenate([np.cumsum(job) for job in by_job])
        self._operations_left = instance.first_operation[instance.job + 1] - np.arange(len(work))

    def choose(self, now: float, operations: Numbers, durations: Numbers, arrivals: Numbers) -> int:
        """The job whose operation goes first; of equals, the earliest in `operations`."""
        jobs = self._job[operations]
        queue = _Queue(
            now=now,
            mean_duration=self._mean_duration,
            arrival=arrivals,
            duration=durations,
            work_left=self._work_left[operations],
            operations_left=self._operations_left[operations],
            flow_due_date=self._flow_due_date[operations],
            due=self._due[jobs],
            weight=self._weights[jobs],
        )
        return int(jobs[self._rank(queue).argmin()])


def dispatched(instance: Instance, timescale: Timescale, rule: str) -> list[int]:
    """The options in the order that a rule starts them. A job queues where it would end soonest."""
    ticks = timescale.ticks  # whole ticks, so that ties are exact
    duration, ready = ticks(instance.duration).astype(float), ticks(instance.release).astype(float)
    counts = np.diff(instance.first_option)
    work = np.add.reduceat(duration, instance.first_option[:-1]) / counts
    chooser = Rule(rule, instance, work, ready, np.where(np.isinf(instance.due), np.inf, ticks(instance.due)))

    def options_of(operation: Numbers) -> Numbers:
        """The operation's options. The last is repeated, to make all rows equally long."""
        places = np.minimum(np.arange(counts.max()), counts[operation, None] - 1)
        return instance.first_option[operation, None] + places

    operation, free = instance.first_operation[:-1].copy(), np.zeros(len(instance.machine_names))
    options, jobs, order = options_of(operation), np.arange(len(operation)), []
    for _ in range(len(work)):
        starts = np.maximum(ready[:, None], free[instance.machine[options]])  # [jobs, options]
        soonest = jobs, (starts + duration[options]).argmin(axis=1)
        option, start = options[soonest], starts[soonest]
        now = start.min()
        waiting = np.flatnonzero(start == now)
        job = chooser.choose(now, operation[waiting], duration[option[waiting]], ready[waiting])

        order.append(int(option[job]))
        ready[job] = free[instance.machine[option[job]]] = now + duration[option[job]]
        operation[job] += 1
        if operation[job] == instance.first_operation[job + 1]:
            ready[job] = np.inf
        else:
            options[job] = options_of(operation[job])
    return order
