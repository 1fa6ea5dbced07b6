"""VRPLIB's routing problems: TSPLIB's syntax, with demands, a depot, and perhaps a fleet and time windows."""

from typing import Any

from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.files import weights
from mctsplan_envs.files.keywords import Document
from mctsplan_envs.files.source import IF_CUT_OFF, Line, accept_only, locating_errors
from mctsplan_envs.routing.rules import Routing

TYPES = ("CVRP", "ACVRP", "DCVRP", "VRP", "VRPTW", "CVRPTW", "TSPTW")
KEYWORDS = {
    "CAPACITY",
    "VEHICLES",
    "DISTANCE",
    "SERVICE_TIME",
    "DEMAND_SECTION",
    "DEPOT_SECTION",
    "TIME_WINDOW_SECTION",
    "SERVICE_TIME_SECTION",
}


def read(document: Document, kind: str, options: dict[str, Any]) -> Routing:
    source = document.source
    timed = "TIME_WINDOW_SECTION" in document or (
        kind.endswith("TW") and "TIME_WINDOW_SECTION" not in source.ignored
    )
    name = f"a VRPLIB file {'with' if timed else 'without'} time windows"
    accept_only(source.path, options, name, "capacity", "vehicles", "rounding", *["speed"] * timed)
    document.allow_only(weights.KEYWORDS | KEYWORDS, "a routing problem")
    arguments, lines = weights.read_places(document, options.get("rounding"))
    if "CVRP" in kind or "CAPACITY" in document or "DEMAND_SECTION" in document:
        rows = document.rows("DEMAND_SECTION", ("demand",))
        arguments["demands"], lines = [row.values[0] for row in rows], [row.line for row in rows]
        if "capacity" not in options and "CAPACITY" not in source.ignored:
            line = document.line("CAPACITY")
            arguments["capacity"] = line.positive(line.text, "CAPACITY")
    if "VEHICLES" in document or kind == "TSPTW":
        arguments["vehicles"] = document.count("VEHICLES") if "VEHICLES" in document else 1
    elif "vehicles" not in options:
        source.assumed.append("any number of vehicles may be used (see --vehicles)")
    arguments.update({name: value for name, value in options.items() if name != "rounding"})
    arguments["depot"] = read_depot(document, lines)
    limited = "DISTANCE" in document and document.number("DISTANCE") > 0
    if not (timed or limited):
        source.ignored.extend(key for key in ("SERVICE_TIME", "SERVICE_TIME_SECTION") if key in document)
        return _without_times(arguments, lines)
    service = _service(document, len(lines), arguments["depot"])
    if not timed:
        return _with_length_limit(document, arguments, service, lines)
    windows, window_lines = _windows(document, limited)
    with locating_errors(window_lines):
        try:
            return Routing(**arguments, windows=windows, service=service)
        except InstanceError:
            _without_times(arguments, lines)  # if a demand is at fault, this names the demand's line
            raise


def _with_length_limit(
    document: Document, arguments: dict[str, Any], service: list[float] | None, lines: list[Line]
) -> Routing:
    """Model a limit on a route's length, service times included, as the same time window for every node."""
    limit = document.number("DISTANCE")
    try:
        model = Routing(**arguments, windows=[[0, limit]] * len(lines), service=service)
    except InstanceError as error:
        _without_times(arguments, lines)
        fault = f"to stop {error.item[0]} and back" if error.item else "that the fleet needs"
        raise document.line("DISTANCE").error(
            f"a route {fault} is longer than DISTANCE {limit:g}, with its service times. "
            "Raise the limit, or add --ignore DISTANCE."
        ) from None
    model.longest_route = limit
    if service and any(service):
        document.source.assumed.append("service times count towards DISTANCE")
    return model


def _without_times(arguments: dict[str, Any], lines: list[Line]) -> Routing:
    with locating_errors(lines):
        return Routing(**{name: value for name, value in arguments.items() if name != "speed"})


def read_depot(document: Document, lines: list[Line]) -> int:
    """The depot's position, from 0. `lines` has a line for each node."""
    size = len(lines)
    if "EOF" in document and "DEPOT_SECTION" not in document:
        document.source.assumed.append("the first node is the depot")
        return 0
    section = document.entry("DEPOT_SECTION")
    listed = [(line, word) for line in section.body for word in line.words if word != "-1"]
    if not listed:
        raise section.line.error(f"no depot is listed. Give its node, {IF_CUT_OFF}.")
    if len(listed) > 1:
        raise listed[1][0].error("a second depot cannot be honoured. List one node, and then -1.")
    line, word = listed[0]
    first = 0 if lines[0].words[:1] == ["0"] else 1
    depot = line.whole(word, "depot") - first
    if not 0 <= depot < size:
        raise line.error(f"depot {word} is not a node. Give one from {first} to {first + size - 1}.")
    return depot


def _windows(document: Document, limited: bool) -> tuple[list[list[float]], list[Line]]:
    if limited:
        raise document.line("DISTANCE").error(
            "DISTANCE cannot be honoured together with time windows. Remove it, and close the depot earlier."
        )
    rows = document.rows("TIME_WINDOW_SECTION", ("earliest time", "latest time"))
    return [row.values for row in rows], [row.line for row in rows]


def _service(document: Document, size: int, depot: int) -> list[float] | None:
    if "SERVICE_TIME_SECTION" in document:
        if "SERVICE_TIME" in document:
            raise document.line("SERVICE_TIME").error("service times have a section too. Give them once.")
        return [row.values[0] for row in document.rows("SERVICE_TIME_SECTION", ("service time",))]
    if "SERVICE_TIME" in document:
        time = document.number("SERVICE_TIME")
        return [0 if node == depot else time for node in range(size)]
    return None
