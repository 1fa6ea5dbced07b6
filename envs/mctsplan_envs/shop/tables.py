"""A job shop as the arrays and numbers that compiled code reads. All times are in whole ticks."""

import numpy as np

from mctsplan_envs.shop.instance import Instance
from mctsplan_envs.shop.timescale import Timescale

_OPERATIONS_PER_STEP = 2000
"""A move in a larger shop counts as several steps of effort."""


class ShopTables:
    """What the model, its bounds and its local searches know of an instance."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.timescale = instance, Timescale(instance)
        self.jobs, self.machines = len(instance.job_names), len(instance.machine_names)
        self.operations = len(instance.job)
        self.flexible, self.tardiness = instance.flexible, instance.objective == "tardiness"
        self.ticks_per_unit = self.timescale.ticks_per_unit
        self._lay_out_options()
        self._lay_out_jobs()
        self._prepare_search()

    def _lay_out_options(self) -> None:
        """`operation`, `job`, `machine` and `duration` have an item an option."""
        instance = self.instance
        self.first_option = instance.first_option
        self.operation = np.repeat(np.arange(self.operations, dtype=np.uint32), np.diff(self.first_option))
        self.job = instance.job[self.operation].astype(np.uint32)
        self.machine = instance.machine.astype(np.uint32)
        self.duration = self.timescale.ticks(instance.duration)
        self.shortest = np.minimum.reduceat(self.duration, self.first_option[:-1])  # [operations]
        self.queue_start = np.cumsum([0, *np.bincount(instance.machine)[:-1]], dtype=np.int64)  # [machines]

    def _lay_out_jobs(self) -> None:
        instance = self.instance
        self.first_operation = instance.first_operation
        self.release, self.due = self.timescale.ticks(instance.release), self.timescale.ticks(instance.due)
        self.weights = instance.weights
        self.first_release = int(self.release.min())
        self.job_work = np.add.reduceat(self.shortest, self.first_operation[:-1])
        done = np.cumsum(self.shortest)
        self.work_after = done[self.first_operation[1:] - 1][self.job] - done[self.operation]  # [options]

    def _prepare_search(self) -> None:
        self.mean_duration = float(self.shortest.mean()) or 1.0
        mean_weight = float(self.weights.mean()) or 1.0
        self.log_weights = np.log(self.weights / mean_weight + 1e-6)
        forced = np.diff(self.first_option) == 1
        self.forced_work = np.where(forced[self.operation], self.duration, 0)  # [options]
        # Flexible shops need a lower temperature, or their operations would drift to slow machines.
        self.temperature = 5 ** float(forced.mean()) * self.mean_duration * mean_weight
        self.step_size = 1 + self.operations // _OPERATIONS_PER_STEP
