"""The answer to a routing problem."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from mctsplan_envs.common.remarks import Answer, remark_lines, titled
from mctsplan_envs.common.wording import counted
from mctsplan_envs.places.chart import plot_map
from mctsplan_envs.places.distances import between
from mctsplan_envs.routing.instance import Instance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROUTES_LISTED, _MOST_STOPS_LISTED = 20, 16


@dataclass(frozen=True)
class Routes(Answer):
    """A route for each vehicle that is used."""

    objective: int | float
    """The total distance."""
    routes: tuple[tuple[int, ...], ...]
    """The stops in the order of their visits, as positions from 0, without the depot."""
    _instance: Instance = field(repr=False, compare=False)

    @property
    def depot(self) -> int:
        """The position of the node at which every route starts and ends."""
        return self._instance.depot

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON, with the stops' names if they have any."""
        label = self._instance.places.label
        routes = [[label(stop) for stop in route] for route in self.routes]
        return {"objective": self.objective, "routes": routes, "depot": label(self.depot), **self._remarks()}

    def table(self) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
        """A row for each visit, and for each vehicle's return. Load and distance are its totals so far."""
        instance = self._instance
        timed = instance.windows is not None or instance.service is not None
        times, loads = ["arrival", "start"] if timed else [], [] if instance.demands is None else ["load"]
        header = ("vehicle", "stop", *times, *loads, "distance")
        return header, [tuple(visit[column] for column in header) for visit in self._visits()]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the routes on a map."""
        paths = [(self.depot, *route, self.depot) for route in self.routes]
        return plot_map(
            self._instance.places, paths, home=self.depot, title=titled(self, self._headline()), ax=ax
        )

    def __str__(self) -> str:
        lines = [self._headline(), *remark_lines(self)]
        for vehicle, route in enumerate(self.routes[:_MOST_ROUTES_LISTED], 1):
            stops = [" ".join(str(self._instance.places.label(stop)).split()) for stop in route]
            if len(stops) > _MOST_STOPS_LISTED:
                stops[_MOST_STOPS_LISTED - 2 : -1] = [f"({len(stops) - _MOST_STOPS_LISTED + 1:,} more)"]
            lines.append(f"vehicle {vehicle}: {', '.join(stops)}")
        if len(self.routes) > _MOST_ROUTES_LISTED:
            lines.append(f"and {len(self.routes) - _MOST_ROUTES_LISTED:,} more")
        return "\n".join(lines)

    def _headline(self) -> str:
        distance = self._instance.places.describe_length(self.objective)
        return f"{counted(len(self.routes), 'route')}, total distance {distance}"

    def _visits(self) -> Iterator[dict[str, Any]]:
        instance, depot = self._instance, self.depot
        zeros = np.zeros(instance.places.size)
        opens = (zeros if instance.windows is None else instance.windows[:, 0]).tolist()
        service = (zeros if instance.service is None else instance.service).tolist()
        demands = (zeros if instance.demands is None else instance.demands).tolist()
        legs = iter(_legs(instance, self.routes))
        for vehicle, route in enumerate(self.routes, 1):
            clock, load, driven = opens[depot] + service[depot], 0.0, 0.0
            for node, leg in zip((*route, depot), legs, strict=False):
                arrival = clock + leg / instance.speed
                start = max(arrival, opens[node])
                clock, load, driven = start + service[node], load + demands[node], driven + leg
                numbers = {"arrival": arrival, "start": start, "load": load, "distance": driven}
                cells: dict[str, Any] = {column: _tidy(number) for column, number in numbers.items()}
                if instance.clock:
                    cells |= {"arrival": _on_the_clock(arrival), "start": _on_the_clock(start)}
                yield {"vehicle": vehicle, "stop": instance.places.label(node), **cells}


def total_distance(instance: Instance, routes: Sequence[Sequence[int]]) -> int | float:
    return instance.places.tidy(math.fsum(_legs(instance, routes)))


def _legs(instance: Instance, routes: Sequence[Sequence[int]]) -> list[float]:
    path = np.array([instance.depot, *(node for route in routes for node in (*route, instance.depot))])
    return between(instance.places, path[:-1], path[1:]).tolist()


def _on_the_clock(minutes: float) -> str:
    """The hours count on past midnight."""
    return "{:02}:{:02}".format(*divmod(round(minutes), 60))


def _tidy(number: float) -> int | float:
    """Remove the floating-point error of a sum, and make a whole number an int."""
    if not number.is_integer():
        number = float(f"{number:.13g}")
    return int(number) if number.is_integer() else number
