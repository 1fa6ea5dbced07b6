"""Verifies a schedule against the data as the user gave it. It shares no code with the models."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from mctsplan import ProblemError

Row = tuple[Any, int, Any, float, float]
"""Job, operation, machine, start and end."""
Jobs = Mapping[Any, Sequence[Mapping[Any, float]]]

_ROUNDING = 1e-13
"""The share of a time that floating point may lose."""


def check_schedule(
    jobs: Jobs,
    rows: Iterable[Row],
    claimed: float,
    *,
    objective: str,
    release: Sequence[float],
    due: Sequence[float],
    weights: Sequence[float],
    kind: str = "job",
) -> None:
    """Raise ProblemError unless `rows` are a feasible schedule of `jobs` whose objective is `claimed`."""
    rows = list(rows)
    _check_each_operation_once(jobs, rows)
    slack = _ROUNDING * max(abs(row[4]) for row in rows)
    _check_durations(jobs, rows, slack)
    completions = _check_jobs(jobs, rows, release, slack, any_order=kind == "open")
    _check_machines(rows, slack)
    if kind == "flow":
        _check_one_order(rows, slack)

    if objective == "makespan":
        actual = max(completions)
    else:
        actual = math.fsum(w * max(0.0, c - d) for w, c, d in zip(weights, completions, due, strict=True))
        slack *= sum(weights)
    if not math.isclose(actual, claimed, rel_tol=_ROUNDING, abs_tol=slack):
        raise _fault(f"its {objective} is {actual}, not {claimed}")


def _check_each_operation_once(jobs: Jobs, rows: list[Row]) -> None:
    waiting = {(job, number) for job, operations in jobs.items() for number in range(len(operations))}
    for job, number, *_ in rows:
        if (job, number) not in waiting:
            raise _fault(f"operation {number} of job {job!r} is unknown or appears twice")
        waiting.remove((job, number))
    if waiting:
        job, number = waiting.pop()
        raise _fault(f"operation {number} of job {job!r} is missing")


def _check_durations(jobs: Jobs, rows: list[Row], slack: float) -> None:
    for job, number, machine, start, end in rows:
        duration = jobs[job][number].get(machine)
        if duration is None:
            raise _fault(f"machine {machine!r} cannot do operation {number} of job {job!r}")
        if not (math.isfinite(end) and abs(end - start - duration) <= slack):
            raise _fault(f"operation {number} of job {job!r} takes {end - start}, not {duration}")


def _check_jobs(
    jobs: Jobs, rows: list[Row], release: Sequence[float], slack: float, *, any_order: bool
) -> list[float]:
    """Returns the time at which each job is complete."""
    times = {(job, number): (start, end) for job, number, _, start, end in rows}
    completions = []
    for (job, operations), ready in zip(jobs.items(), release, strict=True):
        spans = [(times[job, number], number) for number in range(len(operations))]
        for (start, end), number in sorted(spans) if any_order else spans:
            if start < ready - slack:
                raise _fault(
                    f"operation {number} of job {job!r} starts at {start}, before it is ready at {ready}"
                )
            ready = end
        completions.append(ready)
    return completions


def _check_machines(rows: list[Row], slack: float) -> None:
    busy = defaultdict(list)
    for _, _, machine, start, end in rows:
        busy[machine].append((start, end))
    for machine, spans in busy.items():
        for (_, end), (start, _) in pairwise(sorted(spans)):
            if start < end - slack:
                raise _fault(f"machine {machine!r} does two operations at {start}")


def _check_one_order(rows: list[Row], slack: float) -> None:
    """No job overtakes another."""
    spans = defaultdict(list)
    for job, _, _, start, end in sorted(rows, key=lambda row: row[1]):
        spans[job].append((start, end))
    for first, second in pairwise(sorted(spans, key=spans.__getitem__)):
        if any(start < end - slack for (_, end), (start, _) in zip(spans[first], spans[second], strict=True)):
            raise _fault(f"job {second!r} overtakes job {first!r}")


def _fault(cause: str) -> ProblemError:
    return ProblemError(
        f"The schedule failed its check: {cause}. This is a fault in mctsplan; please report it."
    )
