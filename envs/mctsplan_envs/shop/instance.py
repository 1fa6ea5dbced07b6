"""A shop's data: checked, and laid out in flat arrays."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.data import LARGEST, is_list
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.common.wording import counted

MOST_OPERATIONS = 50_000
MOST_OPTIONS = 1_000_000
OBJECTIVES = ("makespan", "tardiness")
_KINDS = {"job": "job shop", "flow": "permutation flow shop", "open": "open shop"}

Name = int | str
Operation = dict[Name, float]
"""The duration on each machine that can do it."""


class Entry(NamedTuple):
    """One operation of a schedule."""

    job: Name
    operation: int
    machine: Name
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Instance:
    """Operations are numbered job by job. An option is one machine that can do one operation."""

    objective: str
    jobs: dict[Name, list[Operation]]  # as given, for the checker
    job_names: tuple[Name, ...]
    machine_names: tuple[Name, ...]  # numbers in order, then text as first met
    first_operation: NDArray[np.int64]  # [jobs + 1]
    first_option: NDArray[np.int64]  # [operations + 1]
    job: NDArray[np.int64]  # [operations]
    machine: NDArray[np.int64]  # [options], a position in machine_names
    duration: NDArray[np.float64]  # [options]
    release: NDArray[np.float64]  # [jobs]
    due: NDArray[np.float64]  # [jobs], inf for none
    weights: NDArray[np.float64]  # [jobs]
    kind: str = "job"  # or "flow" or "open"

    @property
    def flexible(self) -> bool:
        return len(self.machine) > len(self.job)

    @property
    def horizon(self) -> float:
        """No schedule without needless waiting ends later."""
        return float(self.release.max() + np.maximum.reduceat(self.duration, self.first_option[:-1]).sum())

    @property
    def summary(self) -> str:
        kind = "flexible job shop" if self.flexible else _KINDS[self.kind]
        goal = "makespan" if self.objective == "makespan" else "weighted tardiness"
        jobs, machines = counted(len(self.job_names), "job"), counted(len(self.machine_names), "machine")
        return f"{kind}, {jobs} on {machines}, {goal}"


def make_instance(
    jobs: Any, *, objective: str = "makespan", release: Any = None, due: Any = None, weights: Any = None
) -> Instance:
    """Check the arguments of `JobShop`."""
    if not isinstance(objective, str) or objective not in OBJECTIVES:
        raise InstanceError(f'objective={objective!r} is not valid. Give "makespan" or "tardiness".')
    checked = _jobs(jobs)
    names = tuple(checked)
    due_dates = _per_job("due", "due date", due, names, default=math.inf, signed=True)
    if objective == "tardiness" and np.isinf(due_dates).all():
        raise InstanceError(
            "No job has a due date, so none can be tardy. Give due dates, or minimise makespan."
        )

    operations = [operation for job in checked.values() for operation in job]
    met = dict.fromkeys(machine for operation in operations for machine in operation)
    numbered = sorted(machine for machine in met if isinstance(machine, int))
    machines: tuple[Name, ...] = (*numbered, *(machine for machine in met if isinstance(machine, str)))
    position = {machine: index for index, machine in enumerate(machines)}
    lengths = [len(job) for job in checked.values()]
    instance = Instance(
        objective=objective,
        jobs=checked,
        job_names=names,
        machine_names=machines,
        first_operation=np.cumsum([0, *lengths], dtype=np.int64),
        first_option=np.cumsum([0, *map(len, operations)], dtype=np.int64),
        job=np.repeat(np.arange(len(names), dtype=np.int64), lengths),
        machine=np.array([position[machine] for operation in operations for machine in operation], np.int64),
        duration=np.array([time for operation in operations for time in operation.values()], np.float64),
        release=_per_job("release", "release date", release, names, default=0.0),
        due=due_dates,
        weights=_per_job("weights", "weight", weights, names, default=1.0),
    )
    if instance.horizon > LARGEST:
        raise InstanceError(
            f"The durations add up to more than {LARGEST:g}, the limit. Give them in a larger unit."
        )
    return instance


def _jobs(jobs: Any) -> dict[Name, list[Operation]]:
    if not isinstance(jobs, Mapping) and not is_list(jobs):
        raise InstanceError(
            f"jobs={reprlib.repr(jobs)} is not valid. Give a list of jobs, or a dict of them."
        )
    checked: dict[Name, list[Operation]] = {}
    operations = options = 0
    for index, (key, job) in enumerate(jobs.items() if isinstance(jobs, Mapping) else enumerate(jobs)):
        name = _name(key, "A job's name", index)
        steps = list(job) if is_list(job) else []
        if not steps:
            raise InstanceError(
                f"Job {name!r} is {reprlib.repr(job)}. Give a list of one or more operations, "
                "each (machine, duration) or {machine: duration, ...}.",
                index,
            )
        operations += len(steps)
        _refuse_beyond(MOST_OPERATIONS, operations, "operations")
        checked[name] = [_operation(step, name, index, number) for number, step in enumerate(steps)]
        options += sum(map(len, checked[name]))
        _refuse_beyond(MOST_OPTIONS, options, "pairs of an operation and a machine")
    if not checked:
        raise InstanceError("The shop has no jobs. Give at least one.")
    return checked


def _refuse_beyond(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InstanceError(f"The shop has more than {limit:,} {what}, the limit. Schedule it in parts.")


def _operation(given: Any, job: Name, *item: int) -> Operation:
    where = f"operation {item[1]} of job {job!r}"
    pairs: list[Any] = []
    if isinstance(given, dict | Mapping):
        pairs = list(given.items())
    elif is_list(given):
        pairs = [tuple(given)]
    if not pairs or len(pairs[0]) != 2 or is_list(pairs[0][0]):
        raise InstanceError(
            f"{reprlib.repr(given)} is not valid as {where}. "
            "Give (machine, duration), or {machine: duration, ...} for a choice of machines.",
            *item,
        )
    machine, duration = f"The machine of {where}", f"The duration of {where}"
    return {_name(name, machine, *item): _number(time, duration, *item) for name, time in pairs}


def _per_job(
    argument: str, what: str, given: Any, names: tuple[Name, ...], *, default: float, signed: bool = False
) -> NDArray[np.float64]:
    if given is None:
        return np.full(len(names), default)
    values = list(given) if is_list(given) else None
    if values is None or len(values) != len(names):
        raise InstanceError(
            f"{argument}={reprlib.repr(given)} does not fit {counted(len(names), 'job')}. "
            f"Give a list with one {what} a job, in the jobs' order."
        )
    numbers = np.full(len(names), default)
    for index, value in enumerate(values):
        if value is not None and not (isinstance(value, float) and value == default):
            numbers[index] = _number(value, f"The {what} of job {names[index]!r}", index, signed=signed)
    return numbers


def _name(value: Any, what: str, *item: int) -> Name:
    if type(value) is int:
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    # An array that holds fractional durations holds its machines as floats too.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return int(value)
    raise InstanceError(f"{what} is {reprlib.repr(value)}. Give a whole number or text.", *item)


def _number(value: Any, what: str, *item: int, signed: bool = False) -> float:
    least = -LARGEST if signed else 0.0
    number = math.nan
    if isinstance(value, np.float32):
        number = float(str(value))  # 0.1, not 0.10000000149
    elif isinstance(value, int | float | Real | Decimal) and not isinstance(value, bool):
        number = float(value) if not isinstance(value, int) or abs(value) <= LARGEST else math.inf
    if least <= number <= LARGEST:
        return number
    shown = reprlib.repr(value.item() if isinstance(value, np.generic) else value)
    if abs(number) > LARGEST:
        raise InstanceError(f"{what} is {shown}. Give at most {LARGEST:g}, in a larger unit.", *item)
    raise InstanceError(f"{what} is {shown}. Give a number{'' if signed else ', 0 or more'}.", *item)
