"""Solomon's routing problems with time windows, and Gehring and Homberger's in the same layout."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

from mctsplan_envs.common.wording import counted
from mctsplan_envs.files.source import IF_CUT_OFF, NUMBER, Line, Source, accept_only, locating_errors
from mctsplan_envs.places.instance import MOST_POINTS
from mctsplan_envs.routing.rules import Routing

_FLEET = re.compile(r"vehicles?\s+number\s+([0-9]+\s+)?capacity\s", re.IGNORECASE)
_CUSTOMERS = re.compile(r"^customer\ncust no\.\s+xcoord", re.IGNORECASE | re.MULTILINE)
_AMOUNTS = ("demand", "ready time", "due date", "service time")


def recognise(source: Source) -> bool:
    """Look for the customers' labels or the fleet's, so that damage to one still gets a precise error."""
    if _CUSTOMERS.search("\n".join(line.text for line in source.head[:12])):
        return True
    start = _fleet_start(source.head)
    if start is None:
        return False
    rest = source.head[start : start + 4]
    return len(rest) < 3 or bool(_FLEET.match(" ".join(line.text for line in rest)))


def read(source: Source, options: dict[str, Any]) -> Routing:
    accept_only(source.path, options, "a Solomon file", "capacity", "vehicles", "speed", "rounding")
    lines = list(islice(source, MOST_POINTS + 100))[_fleet_start(source.head) :]
    middle = next((place for place, line in enumerate(lines) if line.text.upper().startswith("CUST")), None)
    rows = [] if middle is None else lines[middle:]
    while rows and not rows[0].holds_data:
        _require_order(rows.pop(0), ("XCOORD", "YCOORD", "DEMAND", "READY", "DUE", "SERVICE"))
    if rows and rows[-1].text.upper() == "EOF":
        rows.pop()
    if len(rows) < 2:
        raise source.end.error(f"the file lists no customers. Add them below the depot, {IF_CUT_OFF}.")
    if len(rows) > MOST_POINTS:
        raise rows[MOST_POINTS].error(
            f"the limit is {MOST_POINTS:,} stops. Split the problem into smaller ones."
        )
    fleet = _fleet(lines[:middle] or source.head[:1])
    first = int(rows[0].words[0] == "1")
    stops = [_stop(row, number) for number, row in enumerate(rows, first)]
    _require_whole_end(source)
    source.assumed.append(f"customer {rows[-1].words[0]} is the last, as the format has no count")
    with locating_errors(rows):
        return Routing(
            [stop[:2] for stop in stops],
            metric="truncated",
            demands=[stop[2] for stop in stops],
            windows=[stop[3:5] for stop in stops],
            service=[stop[5] for stop in stops],
            **(fleet | options),
        )


def _fleet_start(lines: list[Line]) -> int | None:
    openings = [
        line.words[0].upper() in ("VEHICLE", "VEHICLES") and len(line.words) < 4 for line in lines[:8]
    ]
    return openings.index(True) if any(openings) else None


def _fleet(lines: list[Line]) -> dict[str, Any]:
    _require_order(replace(lines[-1], text=" ".join(line.text for line in lines)), ("NUMBER", "CAPACITY"))
    labels = ("VEHICLE", "VEHICLES", "NUMBER", "CAPACITY")
    values = [(line, word) for line in lines for word in line.words if word.upper() not in labels]
    if len(values) != 2:
        raise lines[-1].error(
            f"the fleet has {counted(len(values), 'value')}. Give the number of vehicles and their capacity."
        )
    (above, vehicles), (line, capacity) = values
    return {
        "vehicles": above.whole(vehicles, "the number of vehicles", 1),
        "capacity": line.positive(capacity, "capacity"),
    }


def _require_order(line: Line, labels: tuple[str, ...]) -> None:
    """The numbers are read by their position, so their labels must not say otherwise."""
    found = re.findall("|".join(labels), line.text.upper())
    if found != sorted(found, key=labels.index):
        raise line.error(
            f"the values are labelled {', '.join(found)}. Put them in Solomon's order: {', '.join(labels)}."
        )


def _stop(row: Line, number: int) -> list[float]:
    if len(row.words) != 7:
        raise row.error(
            f"this customer has {counted(len(row.words), 'value')}, not 7. Give its number, x, y, "
            f"{', '.join(_AMOUNTS)}; {IF_CUT_OFF}."
        )
    label, x, y, *amounts = row.words
    if row.whole(label, "customer") != number:
        raise row.error(
            f"customer {label} stands where {number} should. Number the lines in order, from 0 for the depot."
        )
    return [row.value(x, "x"), row.value(y, "y"), *map(row.amount, amounts, _AMOUNTS)]


def _require_whole_end(source: Source) -> None:
    """Refuse a file that was cut off within its last number, which shows if its columns are aligned."""
    *above, last = [[match.end() for match in NUMBER.finditer(row)] for row in source.text.split("\n")[-10:]]
    padded = len(last) == 7 and last[6] - last[5] > 4
    if padded and all(ends[:6] == last[:6] and ends > last for ends in above):
        raise source.end.error(f"the file ends within a number. Complete the line, {IF_CUT_OFF}.")
