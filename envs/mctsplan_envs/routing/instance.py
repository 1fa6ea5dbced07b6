"""A routing problem as the user gave it, checked."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.data import LARGEST
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.places.instance import Places

LOAD_TOLERANCE = 1e-12
"""The tolerance for floating-point error in a load, as a fraction of the capacity."""


@dataclass(frozen=True, eq=False, repr=False)
class Instance:
    """A validated routing problem. Each array has a row for every node; None is data that was not given."""

    places: Places
    depot: int
    demands: NDArray[np.float64] | None
    capacity: float | None
    windows: NDArray[np.float64] | None
    """[node, 2]: the earliest and the latest start of service. The depot's earliest is finite."""
    service: NDArray[np.float64] | None
    vehicles: int | None
    speed: float
    clock: bool


def checked_instance(
    places: Places,
    depot: Any,
    demands: Any,
    capacity: Any,
    windows: Any,
    service: Any,
    vehicles: Any,
    speed: Any,
    clock: Any,
) -> Instance:
    if places.size < 2:
        raise InstanceError("There is a depot but no stop. Give at least two places.")
    if not _is_whole(depot) or not 0 <= depot < places.size:
        raise InstanceError(f"depot={depot!r} is not a node. Give its position, from 0 to {places.size - 1}.")
    if vehicles is not None and not (_is_whole(vehicles) and vehicles >= 1):
        raise InstanceError(
            f"vehicles={vehicles!r} is not valid. Give a whole number, 1 or more, or leave it out."
        )
    if not isinstance(clock, bool | np.bool_):
        raise InstanceError(f"clock={clock!r} is not valid. Give True or False.")
    depot = int(depot)
    unlimited = capacity is None or (isinstance(capacity, Real) and capacity == math.inf)
    instance = Instance(
        places,
        depot,
        demands=None if demands is None else _amounts(places, depot, "demands", "demand", demands),
        capacity=None if unlimited else _positive("capacity", capacity),
        windows=None if windows is None else _windows(places, depot, windows),
        service=None if service is None else _amounts(places, depot, "service", "service time", service),
        vehicles=None if vehicles is None else int(vehicles),
        speed=_positive("speed", speed),
        clock=bool(clock),
    )
    _require_loads_that_fit(instance)
    return instance


def node_name(places: Places, depot: int, node: int) -> str:
    """The node's name, capitalised for the start of a message."""
    return f"{'Depot' if node == depot else 'Stop'} {places.label(node)!r}"


def shown(number: float) -> str:
    return f"{number:.13g}"


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _positive(name: str, value: Any) -> float:
    number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not 1 / LARGEST <= number <= LARGEST:
        raise InstanceError(f"{name}={value!r} is not valid. Give a number above 0, up to {LARGEST:g}.")
    return float(number)


def _array(name: str, given: Any, shape: tuple[int, ...], entry: str) -> NDArray[np.float64]:
    remedy = f"Give {entry} for each of the {shape[0]:,} nodes, the depot included."
    try:
        array = np.array(given, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InstanceError(f"{name} is not a regular list of numbers. {remedy}") from None
    if array.shape != shape:
        found = ("is one number", f"has {array.size:,} numbers", f"has the shape {array.shape}")
        raise InstanceError(f"{name} {found[min(array.ndim, 2)]}. {remedy}")
    return array


def _amounts(places: Places, depot: int, name: str, noun: str, given: Any) -> NDArray[np.float64]:
    amounts = _array(name, given, (places.size,), "a number")
    for node in np.flatnonzero(~((amounts >= 0) & (amounts <= LARGEST)))[:1].tolist():
        raise InstanceError(
            f"{node_name(places, depot, node)} has the {noun} {shown(amounts[node])}. "
            f"Give a number from 0 to {LARGEST:g}.",
            node,
        )
    amounts.flags.writeable = False
    return amounts


def _windows(places: Places, depot: int, given: Any) -> NDArray[np.float64]:
    windows = _array("windows", given, (places.size, 2), "the earliest and the latest time")
    if windows[depot, 0] == -math.inf:
        windows[depot, 0] = 0.0
    opens, closes = windows.T
    for node in np.flatnonzero(~((opens <= closes) & (opens < math.inf) & (closes > -math.inf)))[:1].tolist():
        raise InstanceError(
            f"{node_name(places, depot, node)} has the window {shown(opens[node])} to {shown(closes[node])}. "
            "Give the earliest time, then a latest time that is not before it (inf for none).",
            node,
        )
    windows.flags.writeable = False
    return windows


def _require_loads_that_fit(instance: Instance) -> None:
    places, depot, demands, capacity = instance.places, instance.depot, instance.demands, instance.capacity
    if demands is None:
        if capacity is not None:
            raise InstanceError(
                f"There is a capacity of {shown(capacity)} but no demands. "
                "Give each stop's demand, or leave the capacity out."
            )
        return
    if demands[depot]:
        raise InstanceError(
            f"{node_name(places, depot, depot)} has the demand {shown(demands[depot])}, but nothing is "
            "delivered to the depot. Make it 0, or choose another depot.",
            depot,
        )
    if capacity is None:
        return
    for node in np.flatnonzero(demands > capacity * (1 + LOAD_TOLERANCE))[:1].tolist():
        raise InstanceError(
            f"{node_name(places, depot, node)} has the demand {shown(demands[node])}, above the capacity of "
            f"{shown(capacity)}. Raise the capacity, or split the stop into several.",
            node,
        )
    if instance.vehicles is not None:
        _require_a_fleet_that_carries(demands, capacity, instance.vehicles)


def _require_a_fleet_that_carries(demands: NDArray[np.float64], capacity: float, vehicles: int) -> None:
    total, load_limit = math.fsum(demands), capacity * (1 + LOAD_TOLERANCE)
    by_total, by_halves = math.ceil(total / load_limit), int((demands > load_limit / 2).sum())
    remedy = f"Allow at least {max(by_total, by_halves):,} vehicles, or raise the capacity."
    if by_total > vehicles:
        raise InstanceError(
            f"The demands add up to {shown(total)}, but a fleet of {vehicles:,} with a capacity of "
            f"{shown(capacity)} carries {shown(vehicles * capacity)}. {remedy}"
        )
    if by_halves > vehicles:
        raise InstanceError(
            f"{by_halves:,} stops each take over half the capacity of {shown(capacity)}, "
            f"so they cannot share a fleet of {vehicles:,}. {remedy}"
        )
