"""Benchmark formats whose problems cannot be solved here. The refusal names each."""

import re
from collections.abc import Callable

from mctsplan_envs.files.shops import join_sizes
from mctsplan_envs.files.source import NUMBER, Source

Rows = list[list[float]]


def refuse(source: Source) -> None:
    """Raise if a file that could not be read is in one of these formats."""
    lines = join_sizes(source.head)
    if re.search(r"^PRECEDENCE RELATIONS", source.text[:5000], re.MULTILINE):
        raise lines[0].error(f"this is a PSPLIB file. {_PROJECT}") from None
    if len(lines) < 3 or not all(NUMBER.fullmatch(word) for line in lines for word in line.words):
        return
    header, *rows = [[float(word) for word in line.words] for line in lines]
    for fits, message in _FORMATS.items():
        if all(number.is_integer() and number >= 0 for number in header[:2]) and fits(header, rows):
            raise lines[0].error(message) from None


def _is_li_and_lim(header: list[float], rows: Rows) -> bool:
    return len(header) == 3 and all(len(row) == 9 and row[0] == node for node, row in enumerate(rows))


def _is_cordeau(header: list[float], rows: Rows) -> bool:
    """`type vehicles customers depots`, a line of limits for each depot or day, and then the customers."""
    if len(header) != 4 or header[0] > 7 or not 1 <= header[3] < len(rows):
        return False
    limits = int(header[3])
    return all(len(row) == 2 for row in rows[:limits]) and all(len(row) >= 7 for row in rows[limits:])


def _is_christofides(header: list[float], rows: Rows) -> bool:
    return len(header) == 4 and len(rows[0]) == 2 and all(len(row) == 3 for row in rows[1:])


def _is_patterson(header: list[float], rows: Rows) -> bool:
    """`jobs resources`, the capacities, and for each job its duration, needs and counted successors."""
    at = int(header[1]) + 1 if len(header) == 2 else 0
    return len(rows[0]) == at - 1 and all(len(row) > at and row[at] == len(row) - at - 1 for row in rows[1:])


def _has_setups(header: list[float], rows: Rows) -> bool:
    """Below the jobs, square tables with a line for each job or for each operation."""
    count = int(header[0])
    jobs, tables = rows[:count], rows[count:]
    if len(header) not in (2, 3) or not tables or len({len(row) for row in tables}) > 1:
        return False
    side = len(tables[0])
    return side in (count, sum(job[0] for job in jobs)) and side > 1 and len(tables) >= min(2 * side, 50)


_PROJECT = "Projects with shared resources cannot be solved here. Give a shop, a tour or a routing problem."
_FORMATS: dict[Callable[[list[float], Rows], bool], str] = {
    _is_li_and_lim: (
        "this is Li and Lim's format, which pairs each pickup with a delivery. "
        "Such pairs cannot be honoured. Give deliveries from a depot, as a Solomon or VRPLIB file."
    ),
    _is_cordeau: (
        "this is Cordeau's format, for several depots, days or kinds of vehicle. These cannot be honoured. "
        "Give one depot's stops for one day, as a VRPLIB file or a spreadsheet."
    ),
    _is_christofides: (
        "this is OR-Library's vehicle routing format (vrpnc), which is not read. "
        "Give the same instance as a VRPLIB file (CVRPLIB's set CMT), or as a spreadsheet of x, y and demand."
    ),
    _is_patterson: f"this is Patterson's format (.rcp). {_PROJECT}",
    _has_setups: (
        "the jobs are followed by tables of setup times, which cannot be honoured. "
        "Remove them to solve the shop without setups."
    ),
}
