"""Time in whole ticks, so that the search compares exactly, and back in the user's unit."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.shop.instance import Instance
from mctsplan_envs.shop.schedule import Schedule, checked_schedule

_DIGITS = 18
"""The most digits of the latest time in ticks, so that the sum of a few times fits in 64 bits."""
_FINEST = 30
_FAR = 2**60
"""Stands for no due date."""


class Timescale:
    """Converts times to ticks. A tick is the data's last decimal place, or else the smallest that fits."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        due = instance.due[np.isfinite(instance.due) & (instance.objective == "tardiness")]
        times = np.concatenate([instance.duration, instance.release, due])
        span = instance.horizon - due.min(initial=0)
        finest = min(_DIGITS - math.ceil(math.log10(span or 1)), _FINEST)
        self._decimals = _decimals(times, finest)
        self.ticks_per_unit = 10.0 ** (finest if self._decimals is None else self._decimals)

    def ticks(self, times: NDArray[np.float64]) -> NDArray[np.int64]:
        return np.rint(np.clip(times * self.ticks_per_unit, -_FAR, _FAR)).astype(np.int64)

    def timetable(self, options: Iterable[int]) -> tuple[list[int], list[float], list[float]]:
        """Each operation's machine, start and end, if `options` start in this order, as early as they can.

        The times are in the user's unit. Ticks are used only where they are exact, to keep 0.1 + 0.2 at 0.3.
        """
        instance = self._instance
        count, exact = len(instance.job), self._decimals is not None
        operation_of = np.repeat(np.arange(count), np.diff(instance.first_option)).tolist()
        job_of, machine_of = instance.job.tolist(), instance.machine.tolist()
        durations, job_ready = (
            (self.ticks(times) if exact else times).tolist()
            for times in (instance.duration, instance.release)
        )
        machine_ready = [0] * len(instance.machine_names)
        machines, starts, ends = [0] * count, [0.0] * count, [0.0] * count
        scale = self.ticks_per_unit if exact else 1.0
        for option in options:
            operation, machine = operation_of[option], machine_of[option]
            start = max(job_ready[job_of[operation]], machine_ready[machine])
            end = job_ready[job_of[operation]] = machine_ready[machine] = start + durations[option]
            machines[operation], starts[operation], ends[operation] = machine, start / scale, end / scale
        return machines, starts, ends

    def schedule(self, options: Iterable[int]) -> Schedule:
        instance = self._instance
        machines, starts, ends = self.timetable(options)
        objective = max(ends)
        if instance.objective == "tardiness":
            lateness = np.array(ends)[instance.first_operation[1:] - 1] - instance.due
            objective = math.fsum(instance.weights * np.maximum(lateness, 0))
            weight_decimals = _decimals(instance.weights, _DIGITS)
            if self._decimals is not None and weight_decimals is not None:
                objective = round(objective, self._decimals + weight_decimals)
        return checked_schedule(instance, machines, starts, ends, objective)


def _decimals(numbers: NDArray[np.float64], most: int) -> int | None:
    """The fewest decimal places that represent all the numbers, apart from floating-point error."""
    for places in range(most + 1):
        if (np.abs(np.round(numbers, places) - numbers) <= 1e-15 * np.abs(numbers)).all():
            return places
    return None
