"""Tightening the time windows to what any route could meet, and refusing those that none can."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.places.distances import between
from mctsplan_envs.routing.instance import Instance, node_name, shown

Times = NDArray[np.float64]


class Timing(NamedTuple):
    """The tightened windows. Each array has an entry for every node."""

    opens: Times
    """The earliest start of service that a vehicle can make."""
    closes: Times
    """The latest start of service from which the depot can still be reached in time."""
    service: Times
    tolerance: Times
    """The tolerance after `closes`, so that floating-point error cannot make a punctual vehicle late."""


def checked_timing(instance: Instance, matrix: NDArray[np.float64]) -> Timing:
    """Refuse windows that no route can meet. `matrix` is the model's, and may have no rows."""
    size, depot, windows = instance.places.size, instance.depot, instance.windows
    service = np.zeros(size) if instance.service is None else instance.service
    if windows is None:
        return Timing(np.zeros(size), np.full(size, math.inf), service, np.zeros(size))
    given = Timing(
        np.maximum(windows[:, 0], windows[depot, 0]), windows[:, 1], service, _tolerance(windows, depot)
    )
    earliest, latest = _earliest_starts(instance, given, matrix), _latest_starts(instance, given, matrix)
    _require_reach(instance, given, earliest, latest)
    _require_working_hours(instance, given)
    return given._replace(opens=earliest, closes=latest)


def _tolerance(windows: Times, depot: int) -> Times:
    """A tolerance for the error in the distances, plus one for the error in adding up large times."""
    sizes = np.abs(np.where(np.isfinite(windows), windows, 0.0))
    largest = np.where(np.isfinite(windows[:, 1]), sizes[:, 1], sizes[depot, 1])
    return min(1e-7, 1e-9 * sizes.max()) + 1e-13 * np.maximum(largest, sizes[depot, 0])


def _earliest_starts(instance: Instance, given: Timing, matrix: NDArray[np.float64]) -> Times:
    """By Dijkstra's algorithm: where the triangle inequality fails, a detour may arrive first."""
    opens, closes, service, tolerance = given
    depot, nodes = instance.depot, np.arange(len(opens))
    direct = between(instance.places, depot, nodes) / instance.speed
    starts = np.maximum(opens[depot] + service[depot] + direct, opens)
    starts[depot] = opens[depot]
    waiting = nodes != depot
    for _ in range(len(matrix) - 1):
        node = np.where(waiting, starts, math.inf).argmin()
        waiting[node] = False
        if starts[node] <= closes[node] + tolerance[node]:
            arrivals = starts[node] + service[node] + matrix[node] / instance.speed
            np.minimum(starts, np.maximum(arrivals, opens), out=starts)
    return starts


def _latest_starts(instance: Instance, given: Timing, matrix: NDArray[np.float64]) -> Times:
    """The same backwards, from the depot's closing time."""
    opens, closes, service, tolerance = given
    depot, nodes = instance.depot, np.arange(len(opens))
    direct = between(instance.places, nodes, depot) / instance.speed
    starts = np.minimum(closes[depot] - direct - service, closes)
    starts[depot] = closes[depot]
    waiting = nodes != depot
    for _ in range(len(matrix) - 1 if closes[depot] < math.inf else 0):
        node = np.where(waiting, starts, -math.inf).argmax()
        waiting[node] = False
        if opens[node] <= starts[node] + tolerance[node]:
            before = starts[node] - matrix[:, node] / instance.speed - service
            np.maximum(starts, np.minimum(before, closes), out=starts)
    return starts


def _require_reach(instance: Instance, given: Timing, earliest: Times, latest: Times) -> None:
    places, depot = instance.places, instance.depot
    for node in np.flatnonzero(earliest > latest + given.tolerance)[:1].tolist():
        stop, first = node_name(places, depot, node), shown(earliest[node])
        if earliest[node] > given.closes[node] + given.tolerance[node]:
            raise InstanceError(
                f"{stop} cannot be reached before {first}, but its window closes at "
                f"{shown(given.closes[node])}. Widen the window, or check the speed and the units of time.",
                node,
            )
        raise InstanceError(
            f"{stop} cannot be served before {first}, too late to be back when the depot closes at "
            f"{shown(given.closes[depot])}. Widen its window or the depot's, "
            "or check the speed and the units of time.",
            node,
        )


def _require_working_hours(instance: Instance, given: Timing) -> None:
    depot, vehicles = instance.depot, instance.vehicles
    hours = given.closes[depot] - given.opens[depot] - given.service[depot]
    work = math.fsum(np.delete(given.service, depot))
    if vehicles is not None and work / min(vehicles, len(given.opens)) > hours + 2 * given.tolerance[depot]:
        raise InstanceError(
            f"The service times add up to {shown(work)}, but the depot's hours leave a fleet of {vehicles:,} "
            f"only {shown(vehicles * hours)}. Allow more vehicles, or widen the depot's window."
        )
