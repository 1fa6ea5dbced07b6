"""What the flow shop and the open shop share: each is a job shop's data under other rules."""

from collections.abc import Iterable
from dataclasses import replace

from mctsplan import ProblemError
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.common.remarks import Readable
from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.shop.schedule import Schedule
from mctsplan_envs.shop.timescale import Timescale


class Variant(Readable):
    """The base of both variants. The objective is the makespan, and `release` and `duration` are in ticks."""

    minimises = True

    def __init__(self, shop: JobShop, kind: str) -> None:
        if shop.flexible:
            raise InstanceError(f"--shop {kind} allows no choice of machines. Leave it out.")
        if shop.tardiness:
            raise InstanceError(f"--shop {kind} minimises only the makespan. Add --objective makespan.")
        self.instance = replace(shop.instance, kind=kind)
        self.timescale, self.summary = Timescale(self.instance), self.instance.summary
        self.labels, self.ignored, self.assumed = shop.labels, shop.ignored, shop.assumed
        self.jobs, self.machines, self.operations = shop.jobs, shop.machines, shop.operations
        self.release, self.duration, self.ticks_per_unit = shop.release, shop.duration, shop.ticks_per_unit

    def _schedule(self, operations: Iterable[int]) -> Schedule:
        """The checked schedule in which each operation, in this order, starts as early as it can."""
        order = list(map(int, operations))
        if sorted(order) != list(range(self.operations)):
            raise ProblemError(
                "These actions do not schedule each operation once. Give all those of one episode, in order."
            )
        return replace(self.timescale.schedule(order), _labels=self.labels)._with_remarks_of(self)
