"""What the readers of shop formats share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mctsplan_envs.common.wording import counted
from mctsplan_envs.files.source import RESTORE, Line, locating_errors
from mctsplan_envs.shop.instance import MOST_OPERATIONS
from mctsplan_envs.shop.rules import JobShop

Job = list[dict[int, float]]
"""For each operation in order, its duration on each machine that can do it."""


def join_sizes(lines: list[Line]) -> list[Line]:
    """Some files give the numbers of jobs and of machines a line each."""
    if len(lines) > 2 and all(line.text.isascii() and line.text.isdecimal() for line in lines[:2]):
        return [replace(lines[0], text=f"{lines[0].text} {lines[1].text}"), *lines[2:]]
    return lines


def read_size(header: Line) -> tuple[int, int]:
    """The numbers of jobs and machines."""
    if len(header.words) < 2:
        raise header.error("the header has one number. Give the numbers of jobs and of machines.")
    jobs = header.whole(header.words[0], "the number of jobs", 1)
    machines = header.whole(header.words[1], "the number of machines", 1)
    header.require_at_most(jobs, MOST_OPERATIONS, "jobs")
    header.require_at_most(machines, MOST_OPERATIONS, "machines")
    return jobs, machines


def require_rows(header: Line, rows: Sequence[Line], count: int, what: str, noun: str = "job") -> None:
    if len(rows) != count:
        at = rows[count] if len(rows) > count else rows[-1] if rows else header
        raise at.error(
            f"the header on line {header.number} gives {counted(count, noun)}, but the file has "
            f"{counted(len(rows), 'line')} of {what}. {RESTORE}"
        )


def from_zero(jobs: list[Job], rows: Sequence[Line], machines: int, usual: int) -> list[Job]:
    """Number the machines from 0. The file counts from `usual`, unless its first or last machine says not."""
    used = {machine for job in jobs for operation in job for machine in operation}
    first = _first_machine(jobs, used, machines, usual)
    for row, job in zip(rows, jobs, strict=True):
        for machine in (machine for operation in job for machine in operation):
            if not first <= machine < first + machines:
                raise row.error(
                    f"there is no machine {machine}: the header gives {counted(machines, 'machine')}, "
                    f"{first} to {first + machines - 1}. Correct the machine or the header."
                )
    return [[{machine - first: time for machine, time in each.items()} for each in job] for job in jobs]


def _first_machine(jobs: list[Job], used: set[int], machines: int, usual: int) -> int:
    if 0 not in used and machines not in used:
        return usual
    # Where both ends occur, the rarer one is the mistake.
    return int(sum((machines in each) - (0 in each) for job in jobs for each in job) > 0)


def make_shop(rows: Sequence[Line], jobs: list[Job], options: dict[str, Any]) -> JobShop:
    with locating_errors(rows):
        return JobShop(jobs, objective=options.get("objective", "makespan"))
