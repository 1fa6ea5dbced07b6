"""The answer to a shop: which machine does each operation, and when."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from mctsplan_envs.common.remarks import Answer, remark_lines, titled
from mctsplan_envs.shop.checker import check_schedule
from mctsplan_envs.shop.gantt import plot_gantt
from mctsplan_envs.shop.instance import Entry, Instance, Name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 20
_LINE_WIDTH = 100


@dataclass(frozen=True)
class Schedule(Answer):
    """`operations` holds (job, operation, machine, start, end), job by job. Operations count from 0."""

    objective: float
    operations: tuple[Entry, ...] = field(repr=False)
    _instance: Instance = field(repr=False, compare=False)
    _labels: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def makespan(self) -> float:
        return max(entry.end for entry in self.operations)

    def as_dict(self) -> dict[str, Any]:
        schedule = [entry._asdict() for entry in self.operations]
        return {
            "objective": self.objective,
            "makespan": self.makespan,
            "schedule": schedule,
            **self._remarks(),
        }

    def table(self) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
        if self._labels:
            rows = [(*entry, label) for entry, label in zip(self.operations, self._labels, strict=True)]
            return (*Entry._fields, "label"), rows
        return Entry._fields, [tuple(entry) for entry in self.operations]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the Gantt chart: a row a machine, a colour a job. Work after a job's due date is hatched."""
        return plot_gantt(self._instance, self.operations, titled(self, self._headline()), ax)

    def __str__(self) -> str:
        return "\n".join(
            [self._headline(), *remark_lines(self), list_by_machine(self._instance, self.operations)]
        )

    def _headline(self) -> str:
        instance = self._instance
        parts = [f"makespan {self.makespan:,.15g}"]
        if instance.objective == "tardiness":
            parts.insert(0, f"weighted tardiness {self.objective:,.15g}")
        if instance.due.min() < math.inf:
            ends = np.maximum.reduceat(
                [entry.end for entry in self.operations], instance.first_operation[:-1]
            )
            parts.append(f"{(instance.due < ends).sum():,} of {len(ends):,} jobs late")
        return ", ".join(parts)


def checked_schedule(
    instance: Instance,
    machines: Sequence[int],
    starts: Sequence[float],
    ends: Sequence[float],
    objective: float,
) -> Schedule:
    """The schedule, once the checker has passed it.

    `machines` (positions in `instance.machine_names`), `starts` and `ends` have an item an operation.
    """
    whole_times = bool((instance.duration % 1 == 0).all() and (instance.release % 1 == 0).all())
    time = int if whole_times else float
    numbered = (
        (job, number) for job, operations in instance.jobs.items() for number in range(len(operations))
    )
    entries = tuple(
        Entry(job, number, instance.machine_names[machine], time(start), time(end))
        for (job, number), machine, start, end in zip(numbered, machines, starts, ends, strict=True)
    )
    objective = int(objective) if whole_times and objective % 1 == 0 else float(objective)
    check_schedule(
        instance.jobs,
        entries,
        objective,
        objective=instance.objective,
        kind=instance.kind,
        release=instance.release.tolist(),
        due=instance.due.tolist(),
        weights=instance.weights.tolist(),
    )
    return Schedule(objective, entries, instance)


def list_by_machine(instance: Instance, entries: Sequence[Entry]) -> str:
    queues: dict[Name, list[str]] = {machine: [] for machine in instance.machine_names}
    for entry in sorted(entries, key=lambda entry: (entry.start, entry.end)):
        queues[entry.machine].append(f"{entry.job} ({entry.start:.13g}-{entry.end:.13g})")
    lines = [_line(machine, queue) for machine, queue in list(queues.items())[:_MOST_LINES]]
    if len(queues) > _MOST_LINES:
        lines.append(f"... and {len(queues) - _MOST_LINES:,} more")
    return "\n".join(["machine: job (start-end), ...", *lines])


def _line(machine: Name, queue: list[str]) -> str:
    line = f"{machine}: {queue[0] if queue else 'idle'}"
    for shown, item in enumerate(queue[1:], 1):
        if len(line) + len(item) > _LINE_WIDTH - len(", , ... 1,000 more"):
            return f"{line}, ... {len(queue) - shown:,} more"
        line += f", {item}"
    return line
