"""Taillard's shops: a title, the sizes, a block of `Times` and a block of `Machines`; ten a file.

His flow shops and open shops call the first block `processing times`. A flow shop has no second block, and a
line for each machine.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from mctsplan_envs.common.wording import counted
from mctsplan_envs.files.shops import from_zero, make_shop, read_size, require_rows
from mctsplan_envs.files.source import IF_CUT_OFF, RESTORE, Line, Source, accept_only, choose
from mctsplan_envs.shop.instance import MOST_OPERATIONS
from mctsplan_envs.shop.rules import JobShop

_TITLE = re.compile(r"(nb|number) of jobs[,\s]+(nb|number) of machines", re.IGNORECASE)
_TIMES = ("times", "processing times")


def recognise(source: Source) -> bool:
    lines = source.head[:10]
    return any(_TITLE.match(line.text) for line in lines) or any(
        _label(line) in _TIMES and above.holds_data and len(above.words) > 1
        for above, line in pairwise(lines)
    )


def read(source: Source, options: dict[str, Any]) -> JobShop:
    accept_only(source.path, options, "a job shop", "instance", "objective", "shop")
    instances = _instances(source)
    lines = instances[choose(source.path, [""] * len(instances), options.get("instance"))]
    labels = [_label(line) for line in lines]
    label, kind = _TIMES["processing times" in labels], options.get("shop")
    times = _place_of(label, lines, labels, 1)
    if label != "times" and kind is None:
        raise lines[times].error(
            '"processing times" marks a flow shop or an open shop. Say which with --shop flow or --shop open.'
        )
    header = lines[times - 1]
    count, machine_count = read_size(header)
    header.require_at_most(count * machine_count, MOST_OPERATIONS, "operations")
    if "machines" not in labels and kind in ("flow", "open"):
        by_machine = kind == "flow" and label != "times"
        return read_table(header, lines[times + 1 :], options, by_machine=by_machine)
    machines = _place_of("machines", lines, labels, times)
    return read_blocks(header, lines[times + 1 : machines], lines[machines + 1 :], options)


def read_table(header: Line, rows: Sequence[Line], options: dict[str, Any], *, by_machine: bool) -> JobShop:
    """Durations alone, with a line for each job or for each machine."""
    jobs, machines = read_size(header)
    sizes = [(jobs, "job"), (machines, "machine")]
    _require_block(header, rows, "times", *(sizes[::-1] if by_machine else sizes))
    table = [[row.amount(word, "duration") for word in row.words] for row in rows]
    times = zip(*table, strict=True) if by_machine else table
    shop = [[{machine: time} for machine, time in enumerate(job)] for job in times]
    return make_shop([header] * jobs if by_machine else rows, shop, options)


def is_bare(header: Line, rows: Sequence[Line]) -> bool:
    """Whether the rows are the two blocks without their labels, as some collections have them."""
    jobs, machines = header.words[:2]
    return (
        jobs == str(len(rows) // 2)
        and len(rows) % 2 == 0
        and all(str(len(row.words)) == machines for row in rows)
    )


def read_blocks(
    header: Line, times: Sequence[Line], machines: Sequence[Line], options: dict[str, Any]
) -> JobShop:
    count, width = read_size(header)
    for rows, what in (times, "times"), (machines, "machines"):
        _require_block(header, rows, what, (count, "job"), (width, "machine"))
    jobs = [
        [
            {machine_row.whole(machine, "machine"): time_row.amount(time, "duration")}
            for time, machine in zip(time_row.words, machine_row.words, strict=True)
        ]
        for time_row, machine_row in zip(times, machines, strict=True)
    ]
    return make_shop(times, from_zero(jobs, machines, width, usual=1), options)


def _require_block(
    header: Line, rows: Sequence[Line], what: str, down: tuple[int, str], across: tuple[int, str]
) -> None:
    """`down` and `across` each give a count, and what is counted."""
    for row in rows[: down[0]]:
        if len(row.words) != across[0]:
            raise row.error(
                f"the header on line {header.number} gives {counted(*across)}, but this line "
                f"has {counted(len(row.words), 'value')}. {RESTORE}"
            )
    require_rows(header, rows, down[0], what, down[1])


def _label(line: Line) -> str:
    return " ".join(line.text.rstrip(": ").lower().split())


def _instances(source: Source) -> list[list[Line]]:
    instances: list[list[Line]] = [[]]
    for line in source:
        if _TITLE.match(line.text):
            instances.append([])
        instances[-1].append(line)
    return instances[1:] or instances


def _place_of(label: str, lines: list[Line], labels: list[str], start: int) -> int:
    if label not in labels[start:]:
        raise lines[-1].error(f'the instance ends without its block "{label.title()}". Add it, {IF_CUT_OFF}.')
    return labels.index(label, start)
