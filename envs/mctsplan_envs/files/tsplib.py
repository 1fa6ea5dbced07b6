"""TSPLIB's travelling salesman problems. Its routing problems go on to `vrplib`."""

from typing import Any

from mctsplan_envs.files import vrplib
from mctsplan_envs.files.keywords import Document, key_on, parse
from mctsplan_envs.files.source import Source, accept_only, locating_errors, quoted
from mctsplan_envs.files.weights import KEYWORDS, read_places
from mctsplan_envs.routing.rules import Routing
from mctsplan_envs.tsp.rules import TSP

_TYPES = ("TSP", "ATSP")
_OPENING = {"NAME", "COMMENT", "TYPE", "DIMENSION", "CAPACITY"}


def recognise(source: Source) -> bool:
    """Look for a keyword that only this format has or, in a file cut off early, only its opening ones."""
    keys = [key_on(line) for line in source.head[:30]]
    if not (KEYWORDS - _OPENING - {"SCALE"}).isdisjoint(keys):
        return True
    return bool(keys) and keys[0] in _OPENING and _OPENING.issuperset(keys[:-1])


def read(source: Source, options: dict[str, Any]) -> TSP | Routing:
    document = parse(source, options.get("ignore", ()))
    options = {name: value for name, value in options.items() if name != "ignore"}
    if "TYPE" in document:
        kind = document.word("TYPE")
    else:
        kind = "VRP" if any(key in document for key in vrplib.KEYWORDS) else "TSP"
    if kind in vrplib.TYPES:
        return vrplib.read(document, kind, options)
    if kind == "TOUR":
        raise document.line("TYPE").error("this is a tour, not an instance. Give the file that it solves.")
    if kind not in _TYPES:
        raise document.line("TYPE").error(
            f"TYPE {quoted(kind)} cannot be solved here. Give one of: {', '.join(_TYPES + vrplib.TYPES)}."
        )
    return _read_tour(document, options)


def _read_tour(document: Document, options: dict[str, Any]) -> TSP:
    name = "a travelling salesman problem"
    accept_only(document.source.path, options, name, "rounding")
    single = {key for key in ("VEHICLES", "SALESMEN") if key in document and document.count(key) == 1}
    document.allow_only(KEYWORDS | single | {"DEPOT_SECTION"}, name)
    places, lines = read_places(document, options.get("rounding"))
    with locating_errors(lines):
        tour = TSP(**places)
    if "DEPOT_SECTION" in document:
        tour.first_shown = vrplib.read_depot(document, lines)
    return tour
