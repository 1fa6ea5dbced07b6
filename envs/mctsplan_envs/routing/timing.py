"""When each stop can be served at all, whatever the routes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.places.distances import between
from mctsplan_envs.routing.instance import Instance, called, shown

Times = NDArray[np.float64]


class Timing(NamedTuple):
    """Each has an entry for every node."""

    opens: Times
    """The earliest start of service that a vehicle can make."""
    closes: Times
    """The latest start of service from which the depot can still be reached in time."""
    service: Times
    grace: Times
    """How far past `closes` rounding can carry a vehicle that is exactly on time."""


def checked_timing(instance: Instance, matrix: NDArray[np.float64]) -> Timing:
    """Refuse windows that no route can meet. `matrix` is the model's, and may have no rows."""
    size, depot, windows = instance.places.size, instance.depot, instance.windows
    service = np.zeros(size) if instance.service is None else instance.service
    if windows is None:
        return Timing(np.zeros(size), np.full(size, math.inf), service, np.zeros(size))
    given = Timing(
        np.maximum(windows[:, 0], windows[depot, 0]), windows[:, 1], service, _grace(windows, depot)
    )
    earliest, latest = _earliest_starts(instance, given, matrix), _latest_starts(instance, given, matrix)
    _require_reach(instance, given, earliest, latest)
    _require_working_hours(instance, given)
    return given._replace(opens=earliest, closes=latest)


def _grace(windows: Times, depot: int) -> Times:
    """Distances carry the rounding of their coordinates, and a sum of times that of its largest term."""
    sizes = np.abs(np.where(np.isfinite(windows), windows, 0.0))
    largest = np.where(np.isfinite(windows[:, 1]), sizes[:, 1], sizes[depot, 1])
    return min(1e-7, 1e-9 * sizes.max()) + 1e-13 * np.maximum(largest, sizes[depot, 0])


def _earliest_starts(instance: Instance, given: Timing, matrix: NDArray[np.float64]) -> Times:
    """By Dijkstra's algorithm: where the triangle inequality fails, a detour may arrive first."""
    opens, closes, service, grace = given
    depot, nodes = instance.depot, np.arange(len(opens))
    direct = between(instance.places, depot, nodes) / instance.speed
    starts = np.maximum(opens[depot] + service[depot] + direct, opens)
    starts[depot] = opens[depot]
    waiting = nodes != depot
    for _ in range(len(matrix) - 1):
        node = np.where(waiting, starts, math.inf).argmin()
        waiting[node] = False
        if starts[node] <= closes[node] + grace[node]:
            arrivals = starts[node] + service[node] + matrix[node] / instance.speed
            np.minimum(starts, np.maximum(arrivals, opens), out=starts)
    return starts


def _latest_starts(instance: Instance, given: Timing, matrix: NDArray[np.float64]) -> Times:
    """The same backwards, from the depot's closing time."""
    opens, closes, service, grace = given
    depot, nodes = instance.depot, np.arange(len(opens))
    direct = between(instance.places, nodes, depot) / instance.speed
    starts = np.minimum(closes[depot] - direct - service, closes)
    starts[depot] = closes[depot]
    waiting = nodes != depot
    for _ in range(len(matrix) - 1 if closes[depot] < math.inf else 0):
        node = np.where(waiting, starts, -math.inf).argmax()
        waiting[node] = False
        if opens[node] <= starts[node] + grace[node]:
            before = starts[node] - matrix[:, node] / instance.speed - service
            np.maximum(starts, np.minimum(before, closes), out=starts)
    return starts


def _require_reach(instance: Instance, given: Timing, earliest: Times, latest: Times) -> None:
    places, depot = instance.places, instance.depot
    for node in np.flatnonzero(earliest > latest + given.grace)[:1].tolist():
        stop, first = called(places, depot, node), shown(earliest[node])
        if earliest[node] > given.closes[node] + given.grace[node]:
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
    if vehicles is not None and work / min(vehicles, len(given.opens)) > hours + 2 * given.grace[depot]:
        raise InstanceError(
            f"The service times add up to {shown(work)}, but the depot's hours leave a fleet of {vehicles:,} "
            f"only {shown(vehicles * hours)}. Allow more vehicles, or widen the depot's window."
        )
