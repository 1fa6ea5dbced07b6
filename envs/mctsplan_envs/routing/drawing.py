"""A state as an observation, as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.places.chart import draw_frame
from mctsplan_envs.places.distances import between
from mctsplan_envs.routing.tables import RoutingTables

COLUMNS = 12


def observe(model: RoutingTables, state: State, at: NDArray[np.float64]) -> NDArray[np.float32]:
    """[node, column], each from 0 to 1. `at` holds the nodes' positions in the unit square."""
    nodes, day_start = np.arange(model.size), model.opens[model.depot]
    times = np.concatenate([model.opens, model.closes]) - day_start
    day = (times[np.isfinite(times)].max() or 1.0) if model.timed else np.inf
    full = min(model.load_limit, model.demands.sum()) or 1.0
    columns = [
        *at.T,
        nodes == model.depot,
        nodes == state.here,
        state.turn == 0,
        model.demands / full,
        (model.opens - day_start) / day,
        (model.closes - day_start) / day if model.timed else 1.0,
        model.service / day,
        state.load / full,
        (state.clock - day_start) / day,
        state.vehicle / model.fleet,
    ]
    return np.column_stack(np.broadcast_arrays(*columns)).clip(0, 1).astype(np.float32)


def describe(model: RoutingTables, state: State) -> str:
    instance, lines, driven = model.instance, [], 0.0
    for vehicle, path in enumerate(_paths(model, state), 1):
        lines.append(f"vehicle {vehicle}: {' → '.join(str(instance.places.label(node)) for node in path)}")
        driven += between(instance.places, path[:-1], path[1:]).sum()
    status = [f"distance {driven:.6g}"]
    if instance.demands is not None:
        status.append(f"load {state.load:.6g}")
    if instance.windows is not None:
        status.append(f"time {state.clock:.6g}")
    return "\n".join([*lines, ", ".join([*status, f"{state.remaining:,} to serve"])])


def draw(model: RoutingTables, state: State, at: NDArray[np.float64]) -> NDArray[np.uint8]:
    return draw_frame(at, _paths(model, state), home=model.depot)


def _paths(model: RoutingTables, state: State) -> list[list[int]]:
    """What each vehicle has driven so far. A leg whose number no stop has was a return to the depot."""
    visits = np.full(model.size - state.remaining + state.vehicle, model.depot)
    served = np.flatnonzero(state.turn > 0)
    visits[state.turn[served]] = served
    paths: list[list[int]] = []
    for origin, node in zip(visits[:-1].tolist(), visits[1:].tolist(), strict=True):
        if origin == model.depot:
            paths.append([origin])
        paths[-1].append(node)
    return paths
