"""An uncertain shop as the arrays and numbers that compiled code reads."""

import math

import numpy as np

from mctsplan import Random
from mctsplan_envs.shop.instance import Instance
from mctsplan_envs.uncertain_shop.factors import Factors

NONE = -1
"""No machine, no job or no operation."""


class UncertainShopTables:
    """What the model, its clock and its tuning know of an instance, and the draw of its durations."""

    def __init__(self, instance: Instance, distribution: Factors) -> None:
        self.instance, self.distribution, self.factors = instance, distribution, distribution.values
        self.hazards, self.mean_factors = distribution.hazards(), distribution.means()
        self.jobs, self.machines = len(instance.job_names), len(instance.machine_names)
        self.operations, self.first_operation = len(instance.job), instance.first_operation
        lasts = self.first_operation[1:] - 1
        # [operations]
        self.job, self.machine, self.duration = instance.job, instance.machine, instance.duration
        self.next_machine = np.roll(self.machine, -1)
        self.next_machine[lasts] = NONE
        self.mean_duration = self.duration * self.mean_factors[0]
        work = np.cumsum(self.mean_duration)
        self.work_after = work[lasts][self.job] - work
        self.unit = float(self.mean_duration.mean()) or 1.0
        # [jobs]
        self.release, self.release_order = instance.release, np.argsort(instance.release, kind="stable")
        self.release_times = np.append(self.release[self.release_order], math.inf)

    def ends_now(self, operation: int, stage: int, rng: Random) -> bool:
        """Draw whether an operation ends with the stage that it has reached. This is the only randomness."""
        return bool(stage == len(self.factors) - 1 or rng.outcome(self.hazards[stage]) == 0)
