"""Shops written as `jobs machines` and then a line a job: OR-Library's format and the flexible one (.fjs).

OR-Library:  machine duration  machine duration ...
Flexible:    operations  choices machine duration ...  choices machine duration ...
A table:     duration duration ...
"""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.common.wording import counted
from mctsplan_envs.files import taillard
from mctsplan_envs.files.shops import Job, from_zero, join_sizes, make_shop, read_size, require_rows
from mctsplan_envs.files.source import IF_CUT_OFF, NUMBER, RESTORE, Line, Source, accept_only, choose, quoted
from mctsplan_envs.shop.instance import MOST_OPERATIONS
from mctsplan_envs.shop.rules import JobShop

_HEADER = re.compile(r"[+-]?[0-9]+\s+[+-]?[0-9]+(\s+[0-9]+([.,][0-9]*)?)?")
_INSTANCE = re.compile(r"instance\s+(\S+)", re.IGNORECASE)
_RULE = re.compile(r"\+{3}.*|EOF")
_ABOUT_RESULTS = re.compile(r"\b(opt|best|bound|lb\b|ub\b|makespan|seed|source)", re.IGNORECASE)
_END_OF_JOB = ["-1", "-1"]
_SAMPLED = 9
_MOST_LINES = 2 * MOST_OPERATIONS + 1000


def recognise(source: Source) -> bool:
    """A header of two or three numbers above longer lines. A table's rows are all as long as its first."""
    lines = join_sizes(source.head)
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
    fitting = fitting or (start == 0 and (_are_pairs(header, rows) or any(_table_shapes(header, rows))))
    if start > 0 and not _name_on(lines[0]):  # a title, or the header of a table
        is_table = len({len(line.words) for line in (lines[start - 1], header, *sample)}) == 1
        follows_data = any(line.holds_data and len(line.words) > 2 for line in lines[:start])
        return fitting and not is_table and not follows_data
    return fitting or 2 * sum(len(row.words) > 3 for row in rows) >= len(rows)


def read(source: Source, options: dict[str, Any]) -> JobShop:
    accept_only(source.path, options, "a job shop", "instance", "objective", "shop")
    instances = _instances(source)
    _, lines = instances[choose(source.path, [name for name, _ in instances], options.get("instance"))]
    header, rows = _header_and_rows(source, join_sizes(lines))
    count, machines = read_size(header)
    if taillard.is_bare(header, rows):
        return taillard.read_blocks(header, rows[:count], rows[count:], options)
    flexible = _is_flexible(header, rows)
    all_flexible = flexible and _fits(header, rows)[1] == len(rows)
    listed_as_jobs = options.get("shop") == "job" and _are_pairs(header, rows)
    is_table = any(_table_shapes(header, rows)) and not listed_as_jobs
    if is_table and (options.get("shop") in ("flow", "open") or not all_flexible):
        return _read_table(source, header, rows, options)
    uneven = not all_flexible and _are_uneven(source, header, rows)
    if flexible and not uneven:
        jobs = [_flexible_job(row) for row in rows[:count]]
        if len(header.words) == 2 and _are_pairs(header, rows):
            source.assumed.append("each line counts its operations and their machines, as in a .fjs file")
    else:
        if not uneven and not (rows and rows[0].words[-2:] == _END_OF_JOB):
            header.require_at_most(count * machines, MOST_OPERATIONS, "operations")
        jobs = [_plain_job(row, None if uneven else machines) for row in rows[:count]]
        _remark_on_pairs(source, header, uneven, options)
    require_rows(header, rows, count, "jobs")
    return make_shop(rows, from_zero(jobs, rows, machines, usual=int(flexible and not uneven)), options)


def _remark_on_pairs(source: Source, header: Line, uneven: bool, options: dict[str, Any]) -> None:
    if "shop" not in options:
        source.assumed.append(
            "a job shop: operations as listed, jobs in any order on each machine (see --shop)"
        )
    if uneven:
        source.assumed.append("each line is a whole job, though not all have an operation for each machine")
    source.ignored.extend(f"the third number on line {header.number}, {word}" for word in header.words[2:])


def _table_shapes(header: Line, rows: Sequence[Line]) -> tuple[bool, bool]:
    """Whether the lines are a table with a line for each job, and whether with one for each machine."""
    shapes = {(str(len(rows)), str(len(row.words))) for row in rows}
    jobs, machines = header.words[:2]
    return shapes == {(jobs, machines)}, shapes == {(machines, jobs)}


def _read_table(source: Source, header: Line, rows: list[Line], options: dict[str, Any]) -> JobShop:
    by_job, by_machine = _table_shapes(header, rows)
    if options.get("shop") not in ("flow", "open"):
        pairs = "add --shop job" if _are_pairs(header, rows) else "give each operation's machine too"
        raise rows[0].error(
            "this is a table of durations, as for an open shop or a flow shop. "
            f"Say which with --shop open or --shop flow. For a job shop, {pairs}."
        )
    if by_job and by_machine and len(rows) > 1:
        if options["shop"] == "flow":
            raise rows[0].error(
                'the lines of a square table may be jobs or machines. Put a line "Times" above it if '
                'they are jobs, or "Processing times" if they are machines.'
            )
        source.assumed.append("each line is a job, and each column a machine")
    return taillard.read_table(header, rows, options, by_machine=not by_job)


def _are_pairs(header: Line, rows: Sequence[Line]) -> bool:
    """Whether the lines are the header's jobs, each of any number of pairs."""
    machines = int(header.words[1][:20])
    return header.words[0] == str(len(rows)) and all(
        _is_job(lambda row: _plain_job(row, None), row, machines) for row in rows
    )


def _are_uneven(source: Source, header: Line, rows: Sequence[Line]) -> bool:
    """Whether the jobs differ from one operation a machine, and not through a cut or a wrong header."""
    machines = int(header.words[1][:20])
    odd = [row for row in rows if len(row.words) != 2 * machines and row.words[-2:] != _END_OF_JOB]
    if not odd or len(header.words) > 2 or not _are_pairs(header, rows):
        return False
    if len(odd) == 1 and odd[0].number == source.text.count("\n") + 1 and len(odd[0].words) < 2 * machines:
        return False
    used = {word for row in rows for word in row.words[::2]}
    return len(used) == machines or len({len(row.words) for row in rows}) > 1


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
    """The name and the lines of each instance. In a file of many, each begins with `instance NAME`."""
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


def _header_and_rows(source: Source, lines: list[Line]) -> tuple[Line, list[Line]]:
    start = next((place for place, line in enumerate(lines) if _is_header(line)), None)
    if start is None:
        raise lines[-1].error(f"the instance ends without a line `jobs machines`. Add it, {IF_CUT_OFF}.")
    for line in lines[:start]:
        if re.fullmatch(r"[^0-9]+[:=][\s0-9.,]+|[^0-9]+(\s[0-9.]+){3,}", line.text):
            _ignore_line(source, line, most_numbers=1)
    rows = list(takewhile(lambda line: not _RULE.fullmatch(line.text), lines[start + 1 :]))
    while rows and not re.match(r"[+-]?[0-9]", rows[-1].text):
        _ignore_line(source, rows.pop(), most_numbers=0)
    return lines[start], rows


def _ignore_line(source: Source, line: Line, most_numbers: int) -> None:
    """Ignore a line above or below the jobs. Refuse one with numbers, which may be constraints."""
    numbers = [word for word in re.split(r"[\s:=,;]+", line.text) if NUMBER.fullmatch(word)]
    if len(numbers) > most_numbers and not _ABOUT_RESULTS.search(line.text):
        raise line.error(
            f"{quoted(line.text)} cannot be honoured in this format. Put # before it to solve the problem "
            "without it, or give the shop as a spreadsheet."
        )
    source.ignored.append(f"line {line.number}, {quoted(line.text)}")


def _is_flexible(header: Line, rows: Sequence[Line]) -> bool:
    """Whether more lines fit the flexible format. In a tie, a third number in the header says that it is."""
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


def _plain_job(row: Line, machines: int | None) -> Job:
    """With `machines`, it must have that many operations."""
    words = row.words
    if words[-2:] == _END_OF_JOB and len(words) % 2 == 0:  # marks a job of any length
        words = words[:-2]
    elif machines is None:
        if len(words) % 2:
            raise row.error("a machine has no duration. Give both for each operation.")
    elif len(words) != 2 * machines:
        raise row.error(
            f"this job has {counted(len(words), 'value')}, but {counted(machines, 'machine')} call for "
            f"{2 * machines:,}. Give a machine and a duration for each operation, {IF_CUT_OFF}. "
            'A job of another length may end in "-1 -1".'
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
