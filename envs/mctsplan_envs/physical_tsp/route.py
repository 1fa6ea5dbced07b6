"""The order of the waypoints, and how much of it is left to fly."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import mctsplan
from mctsplan import State
from mctsplan_envs.physical_tsp.tiles import TILE, WALL, WAYPOINT, Spot, path_lengths, spot_at, spots_of
from mctsplan_envs.tsp.rules import TSP

TARGETS = 3
"""How many of the next waypoints have a distance field in the state. More would slow down its copying."""
CRUISE_SPEED = 1.3
"""The distance that a well-flown ship covers in a tick."""
_FAR = np.iinfo(np.uint16).max
_SOLVER_SIMULATIONS = 20

Ordering = Callable[[NDArray[np.float64]], list[int]]


@dataclass(frozen=True)
class Route:
    """The planned order of the waypoints on one map."""

    walls: bytes = field(repr=False)
    stops: tuple[Spot, ...]
    """The waypoints that are left, in order."""
    fields: dict[Spot, NDArray[np.uint16]] = field(repr=False, compare=False)
    """For each stop, the distance to it from every tile: [row, column]."""


def shortest_order(lengths: NDArray[np.float64]) -> list[int]:
    """The shortest path from place 0 through all the others, solved as a tour with a free last leg."""
    distances = lengths.copy()
    distances[:, 0] = 0
    budget = mctsplan.Budget(simulations=_SOLVER_SIMULATIONS)
    return list(mctsplan.solve(TSP(distances=distances), budget=budget, seed=0).solution.order[1:])


def route_for(state: State, last: Route | None, order: Ordering) -> Route:
    """What is left of `last`, or a new route from the ship if that was for another map."""
    walls, left = (state.tiles == WALL).tobytes(), spots_of(state.tiles, WAYPOINT)
    if last and last.walls == walls and set(left) <= set(last.stops):
        return Route(walls, tuple(stop for stop in last.stops if stop in left), last.fields)
    places = [spot_at(state.x, state.y), *left]
    fields = path_lengths(state.tiles, places)
    rows, columns = np.transpose(places)
    stops = tuple(places[place] for place in order(fields[:, rows, columns]))
    return Route(
        walls, stops, dict(zip(places, np.minimum(fields, _FAR).round().astype(np.uint16), strict=True))
    )


def write_targets(state: State, route: Route) -> None:
    """Write the route's next few stops into the state."""
    stops = route.stops
    legs = [float(route.fields[stop][before]) for before, stop in pairwise(stops)]
    for target in range(TARGETS):
        stop = min(target, len(stops) - 1)
        state.targets[target], state.fields[target] = stops[stop], route.fields[stops[stop]]
        state.length_after[target] = sum(legs[stop:])


def distance_left(state: State) -> float:
    """The route's length from the ship on. Past the last target, it is taken to shrink at CRUISE_SPEED."""
    for target in range(TARGETS):
        if state.tiles[state.targets[target, 0], state.targets[target, 1]] == WAYPOINT:
            return _distance_to(state, target) + state.length_after[target]
    return max(state.length_after[TARGETS - 1] - CRUISE_SPEED * state.waited, 0.0)


def _distance_to(state: State, target: int) -> float:
    """The distance to a target, through the best of the nine nearest tiles so that it varies smoothly."""
    row, column = int(state.y / TILE), int(state.x / TILE)
    least = math.inf
    for via_row in range(row - 1, row + 2):
        for via_column in range(column - 1, column + 2):
            if state.tiles[row, via_column] != WALL and state.tiles[via_row, column] != WALL:
                dx, dy = (via_column + 0.5) * TILE - state.x, (via_row + 0.5) * TILE - state.y
                onward = float(state.fields[target, via_row, via_column])
                least = min(least, math.sqrt(dx * dx + dy * dy) + onward)
    return least
