"""Stops, with their positions or distances, as a tour or as routes for a fleet."""

import math
from numbers import Real
from typing import Any

from mctsplan_envs.routing.rules import Routing
from mctsplan_envs.sheets.columns import Column, candidates
from mctsplan_envs.sheets.depot import check_depot, find_depot, require_start_time
from mctsplan_envs.sheets.grid import quoted
from mctsplan_envs.sheets.headers import KILOGRAMS
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.windows import read_windows
from mctsplan_envs.tsp.rules import TSP


def read_routes(
    table: Table,
    places: dict[str, Any],
    measure: Column | None,
    *,
    capacity: float | None = None,
    vehicles: int | None = None,
    depot: str | int | None = None,
    speed: float | None = None,
) -> TSP | Routing:
    """`places` holds the arguments that both models share: the names, and points or distances.

    `measure` is the header that gives the unit of the distances, if one does.
    """
    if speed is not None and not (isinstance(speed, Real) and 0 < speed < math.inf):
        raise table.grid.error(None, f"--speed {speed} is not valid. Give a number above 0.")
    start = find_depot(table, places["names"], depot)
    times, remark = read_windows(table, speed, measure, geographic=places.get("metric") == "haversine")
    if speed is not None and not times:
        raise table.grid.error(
            None, "--speed does not apply, as the stops have no time windows. Leave it out."
        )
    fleet = _loads(table, capacity, start) | _vehicles(table, vehicles)
    settings = {"capacity": capacity, "vehicles": vehicles, "speed": speed}
    table.given_as_flags = {role for role, value in settings.items() if value is not None}
    if times or fleet:
        if depot is None:
            check_depot(table, places["names"], start, fleet | times)
        if times.get("clock"):
            require_start_time(table, places["names"], start or 0)
        if "vehicles" not in fleet:
            table.grid.assume("as many vehicles as are needed")
    with table.grid.locating_errors(lambda stop: table.rows[stop].line, remark):
        if times or fleet:
            return Routing(**places, depot=start or 0, **fleet, **times)
        tour = TSP(**places)
    tour.first_shown = start or 0
    return tour


def _loads(table: Table, capacity: float | None, depot: int | None) -> dict[str, Any]:
    table.mark_harmless("capacity")  # the flag overrides it
    limit = table.column("capacity") if capacity is None else None
    found = candidates(table.columns, "demand")
    if capacity is None and limit is None and not any(c.certain for c in found):
        return {}
    column = table.column("demand")
    if column is None and (capacity is not None or limit):
        raise table.grid.error(
            table.line,
            "there is a capacity, but the stops have no demands. "
            "Name their column with --column demand=HEADER, or leave the capacity out.",
        )
    if column is None:
        return {}
    demands = _demands(table, column, depot)
    if limit:
        capacity = table.one_value(limit, "capacity") * _conversion(table, limit, column)
    if capacity is None and any(demands):
        raise table.grid.error(
            table.line,
            f"the stops have demands ({quoted(column.header)}), but a vehicle's capacity is not given. "
            "Pass --capacity, or add a capacity column.",
        )
    return {} if capacity is None else {"demands": demands, "capacity": capacity}


def _demands(table: Table, column: Column, depot: int | None) -> list[float]:
    demands = table.optional_numbers(column, "demand")
    if own := demands[depot or 0]:
        fault = f"the depot has a demand of {own:g}. Make it 0, or name another with --depot."
        if depot is None:
            fault = (
                f"no stop is called depot, and this first one has a demand of {own:g}. "
                "Add a row called Depot, or name the depot with --depot."
            )
        raise table.grid.error(table.rows[depot or 0].line, fault)
    for stop, demand in enumerate(demands):
        if demand is None and stop != (depot or 0):
            raise table.grid.error(table.rows[stop].line, "demand is blank. Give a number, or 0 for none.")
    return [demand or 0.0 for demand in demands]


def _conversion(table: Table, capacity: Column, demand: Column) -> float:
    given, wanted = capacity.stated_unit, demand.stated_unit
    if bool(given) != bool(wanted):
        table.grid.assume(f"{quoted(capacity.header)} and {quoted(demand.header)} have one unit")
    if not given or not wanted or given == wanted:
        return 1.0
    if given in KILOGRAMS and wanted in KILOGRAMS:
        return KILOGRAMS[given] / KILOGRAMS[wanted]
    raise table.grid.error(
        table.line,
        f"{quoted(capacity.header)} and {quoted(demand.header)} have different units. Give both in one.",
    )


def _vehicles(table: Table, vehicles: float | None) -> dict[str, Any]:
    table.mark_harmless("vehicles")
    if vehicles is None and (column := table.column("vehicles")):
        vehicles = table.one_value(column, "vehicles")
        vehicles = int(vehicles) if vehicles.is_integer() else vehicles
    return {} if vehicles is None else {"vehicles": vehicles}
