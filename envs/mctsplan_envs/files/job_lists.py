"""Shops written as `jobs machines` and then a line a job: OR-Library's format and the flexible one (.fjs).

OR-Library:  machine duration  machine duration ...
Flexible:    operations  choices machine duration ...  choices machine duration ...
"""

import re
from collections.abc import Callable, Sequence
from itertools import dropwhile, takewhile
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.common.wording import counted
from mctsplan_envs.files import taillard
from mctsplan_envs.files.shops import Job, from_zero, make_shop, read_size, require_rows
from mctsplan_envs.files.source import IF_CUT_OFF, RESTORE, Line, Source, accept_only, choose, quoted
from mctsplan_envs.shop.instance import MOST_OPERATIONS
from mctsplan_envs.shop.rules import JobShop

_HEADER = re.compile(r"[+-]?[0-9]+\s+[+-]?[0-9]+(\s+[0-9]+([.,][0-9]*)?)?")
_INSTANCE = re.compile(r"instance\s+(\S+)", re.IGNORECASE)
_RULE = re.compile(r"\+{3}.*|EOF")
_END_OF_JOB = ["-1", "-1"]
_SAMPLED = 9
_MOST_LINES = 2 * MOST_OPERATIONS + 1000


def recognise(source: Source) -> bool:
    """A header of two or three numbers above longer lines. A table's rows are all as long as its first."""
    lines = source.head
    start = next((place for place, line in enumerate(lines) if _is_header(line)), None)
    if any(line.text.startswith("+++") for line in lines) and any(map(_name_on, lines)):
        return True
    if start is None:
        return False
    header, rows = lines[start], [line for line in lines[start + 1 :] if not _RULE.fullmatch(line.text)]
    if _is_labelled_matrix(header, rows):
        return False
    sample = rows[:_SAMPLED]
    fitting = 2 * max(_fits(header, sample)) > len(sample) or taillard.is_bare(header, rows)
    if start > 0 and not _name_on(lines[0]):  # a title, or the header of a table
        is_table = len({len(line.words) for line in (lines[start - 1], header, *sample)}) == 1
        follows_data = any(line.holds_data and len(line.words) > 2 for line in lines[:start])
        return fitting and not is_table and not follows_data
    return fitting or 2 * sum(len(row.words) > 3 for row in rows) >= len(rows)


def read(source: Source, options: dict[str, Any]) -> JobShop:
    accept_only(source.path, options, "a job shop", "instance", "objective")
    instances = _instances(source)
    _, lines = instances[choose(source.path, [name for name, _ in instances], options.get("instance"))]
    header, rows = _header_and_rows(lines)
    count, machines = read_size(header)
    if taillard.is_bare(header, rows):
        return taillard.read_blocks(header, rows[:count], rows[count:], options)
    flexible = _is_flexible(header, rows)
    if not flexible and not (rows and rows[0].words[-2:] == _END_OF_JOB):
        header.require_at_most(count * machines, MOST_OPERATIONS, "operations")
    jobs = [_flexible_job(row) if flexible else _plain_job(row, machines) for row in rows[:count]]
    require_rows(header, rows, count, "jobs")
    return make_shop(rows, from_zero(jobs, rows, machines, usual=int(flexible)), options)


def _is_header(line: Line) -> bool:
    return bool(_HEADER.fullmatch(line.text))


def _is_labelled_matrix(header: Line, rows: list[Line]) -> bool:
    return [(row.words[0], len(row.words) - 1) for row in rows] == [
        (label, len(rows)) for label in header.words
    ]


def _name_on(line: Line) -> str:
    match = _INSTANCE.fullmatch(line.text)
    return match[1] if match else ""


def _instances(source: Source) -> list[tuple[str, list[Line]]]:
    """The name and the lines of each. In a file of many, each begins with `instance NAME`."""
    instances: list[tuple[str, list[Line]]] = [("", [])]
    for line in source:
        if name := _name_on(line):
            instances.append((name, []))
        lines = instances[-1][1]
        if len(lines) > _MOST_LINES:
            raise line.error(
                f"a shop has at most {MOST_OPERATIONS:,} operations. Split it into smaller ones."
            )
        lines.append(line)
    has_preface = not any(map(_is_header, instances[0][1]))
    return instances[1:] if has_preface and len(instances) > 1 else instances


def _header_and_rows(lines: list[Line]) -> tuple[Line, list[Line]]:
    rest = list(dropwhile(lambda line: not _is_header(line), lines))
    if not rest:
        raise lines[-1].error(f"the instance ends without a line `jobs machines`. Add it, {IF_CUT_OFF}.")
    rows = list(takewhile(lambda line: not _RULE.fullmatch(line.text), rest[1:]))
    while rows and not any(word.isdecimal() for word in rows[-1].words[:2]):  # a closing remark
        rows.pop()
    return rest[0], rows


def _is_flexible(header: Line, rows: Sequence[Line]) -> bool:
    """A third number in the header says so. Otherwise, the format that more of the lines fit."""
    plain, flexible = _fits(header, rows[:_SAMPLED])
    if plain != flexible:
        return flexible > plain
    if len(header.words) == 3:
        return True
    return flexible > 0 and not all(len(set(row.words[::2])) == len(row.words) // 2 for row in rows)


def _fits(header: Line, rows: Sequence[Line]) -> tuple[int, int]:
    """How many of the lines are jobs in OR-Library's format, and how many in the flexible one."""
    machines = int(header.words[1][:20])

    def count(read_job: Callable[[Line], Job]) -> int:
        return sum(_is_job(read_job, row, machines) for row in rows)

    return count(lambda row: _plain_job(row, machines)), count(_flexible_job)


def _is_job(read_job: Callable[[Line], Job], row: Line, machines: int) -> bool:
    try:
        return all(machine <= machines for operation in read_job(row) for machine in operation)
    except SettingError:
        return False


def _plain_job(row: Line, machines: int) -> Job:
    words = row.words
    if words[-2:] == _END_OF_JOB and len(words) % 2 == 0:  # marks a job of any length
        words = words[:-2]
    elif len(words) != 2 * machines:
        raise row.error(
            f"this job has {counted(len(words), 'value')}, but {counted(machines, 'machine')} call for "
            f"{2 * machines:,}. Give a machine and a duration for each operation, {IF_CUT_OFF}."
        )
    return [dict([pair]) for pair in _pairs(row, words)]


def _flexible_job(row: Line) -> Job:
    words, place = row.words, 1
    operations = row.whole(words[0], "the number of operations", 1)
    job: Job = []
    while len(job) < operations:
        choices = row.whole(words[place], "the number of machines", 1) if place < len(words) else 1
        start, place = place + 1, place + 1 + 2 * choices
        if place > len(words):
            raise row.error(f"the line ends within operation {len(job) + 1} of {operations:,}. {RESTORE}")
        # A machine that is listed twice counts with its shorter time.
        job.append(dict(sorted(_pairs(row, words[start:place]), key=lambda pair: (pair[0], -pair[1]))))
    if place < len(words):
        raise row.error(
            f"{quoted(' '.join(words[place:]))} is left over after {counted(operations, 'operation')}. "
            "Correct the counts on this line, and give each job a line of its own."
        )
    return job


def _pairs(row: Line, words: list[str]) -> list[tuple[int, float]]:
    return [
        (row.whole(machine, "machine"), row.amount(duration, "duration"))
        for machine, duration in zip(words[::2], words[1::2], strict=True)
    ]
