"""Routes on a map: with matplotlib for answers, and as an RGB array for environments."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Colour
from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.metrics import SPHERICAL, coordinates_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Paths = Sequence[Sequence[int]]
"""Sequences of nodes. A path is not closed for drawing, so a round trip must end with its first node."""

_COLOURS: tuple[Colour, ...] = (
    *((31, 119, 180), (255, 127, 14), (44, 160, 44), (214, 39, 40), (148, 103, 189)),
    *((140, 86, 75), (227, 119, 194), (110, 110, 110), (170, 170, 30), (23, 190, 207)),
)
_INK, _UNVISITED, _PAPER = (20, 35, 60), (170, 176, 186), (255, 255, 255)
_MOST_LABELS, _LONGEST_LABEL = 60, 18
_LANDMARKS = 300
_FRAME_PIXELS = 400


def plot_map(places: Places, paths: Paths, *, home: int, title: str, ax: Axes | None = None) -> Axes:
    """Draw each path in a colour, and mark the node `home`. Several are labelled "route 1" and so on."""
    import matplotlib.pyplot as plt  # here, so that `import mctsplan_envs` stays quick

    if ax is None:
        _, ax = plt.subplots(figsize=(7.5, 7), layout="constrained")
    at = positions(places)
    weight = float(np.clip(14 / np.sqrt(places.size), 0.3, 1.6))
    for index, path in enumerate(paths):
        colour = np.divide(_COLOURS[index % len(_COLOURS)], 255)
        stops = at[list(path)]
        faint = len(paths) > len(_COLOURS) and len(path) > 2  # many legs to one depot would hide the rest
        if faint:
            ax.plot(*stops[[1, 0, -1, -2]].T, color=colour, linewidth=0.5 * weight, alpha=0.3, zorder=1)
        label = f"route {index + 1}" if len(paths) > 1 else None
        line = stops[1:-1] if faint else stops
        ax.plot(*line.T, color=colour, linewidth=weight, marker="o", markersize=2.8 * weight, label=label)
        if places.size <= _MOST_LABELS and len(path) > 1:
            _draw_arrow(ax, stops[0], stops[1], colour)
    ax.plot(*at[home], marker="s", markersize=8, color=np.divide(_INK, 255), zorder=4)
    if places.size <= _MOST_LABELS:
        _label_nodes(ax, places, at)
    if 1 < len(paths) <= len(_COLOURS):
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8)
    _label_axes(ax, places, at)
    ax.set_title(title, parse_math=False)
    return ax


def draw_frame(at: NDArray[np.float64], paths: Paths, *, home: int) -> NDArray[np.uint8]:
    """An RGB picture of nodes at the `positions` given. Those on no path are grey."""
    spots = [(x, 1 - y) for x, y in (0.05 + 0.9 * in_unit_square(at)).tolist()]
    radius = float(np.clip(0.08 / np.sqrt(len(at)), 0.003, 0.013))
    canvas = Canvas(1, 1, _FRAME_PIXELS, _PAPER)
    for spot in spots:
        canvas.disc(spot, radius, _UNVISITED)
    for index, path in enumerate(paths):
        colour = _COLOURS[index % len(_COLOURS)]
        for a, b in pairwise(path):
            canvas.stroke(spots[a], spots[b], radius / 2, colour)
            canvas.disc(spots[b], radius, colour)
    canvas.disc(spots[home], 0.02, _INK)
    return canvas.pixels


def in_unit_square(at: NDArray[np.float64]) -> NDArray[np.float64]:
    """The positions, centred and scaled alike on both axes to lie from 0 to 1."""
    low, high = at.min(axis=0), at.max(axis=0)
    return np.clip(0.5 + (at - (low + high) / 2) / ((high - low).max() or 1.0), 0, 1)


def positions(places: Places) -> NDArray[np.float64]:
    """[node, 2]: how far across and up each node is drawn."""
    if places.points is None:
        assert places.distances is not None
        return _classical_scaling(places.distances)
    if places.metric not in SPHERICAL:
        return places.points
    latitude, longitude = np.degrees(coordinates_of(places.points, places.metric)).T
    if np.ptp(longitude % 360) < min(np.ptp(longitude) - 1, 180):  # the places straddle the date line
        longitude = longitude % 360
    return np.column_stack([longitude, latitude])


def _classical_scaling(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Positions from distances, by landmark multidimensional scaling (de Silva and Tenenbaum, 2004)."""
    landmarks = np.linspace(0, len(distances) - 1, min(len(distances), _LANDMARKS)).astype(int)
    lengths = (distances[:, landmarks] + distances[landmarks].T) / 2
    usual = np.median(lengths[lengths > 0]) if lengths.any() else 0.0
    squares = np.minimum(lengths, 10 * usual) ** 2  # a huge number for "no way" must not shape the map
    squares -= squares[landmarks].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(-squares[landmarks] / 2)
    at = np.zeros((len(distances), 2))
    for axis, (value, vector) in enumerate(zip(values[:-3:-1], vectors.T[:-3:-1], strict=True)):
        if value > 1e-9 * values[-1]:
            at[:, axis] = -squares @ vector / (2 * np.sqrt(value))
    return at


def _draw_arrow(ax: Axes, start: NDArray[np.float64], end: NDArray[np.float64], colour: Any) -> None:
    arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 15}
    ax.annotate("", tuple(start + 0.6 * (end - start)), tuple(start), arrowprops=arrow)


def _label_nodes(ax: Axes, places: Places, at: NDArray[np.float64]) -> None:
    for node in range(places.size):
        text = " ".join(str(places.label(node)).split())
        if len(text) > _LONGEST_LABEL:
            text = text[: _LONGEST_LABEL - 1] + "…"
        ax.annotate(text, tuple(at[node]), (4, 4), textcoords="offset points", fontsize=8, parse_math=False)


def _label_axes(ax: Axes, places: Places, at: NDArray[np.float64]) -> None:
    aspect = 1.0
    if places.points is None:
        ax.set(xticks=[], yticks=[], xlabel="laid out from the distances: positions are approximate")
    elif places.metric in SPHERICAL:
        ax.set(xlabel="longitude", ylabel="latitude")
        aspect = 1 / max(np.cos(np.radians((at[:, 1].min() + at[:, 1].max()) / 2)), 0.1)
    else:
        ax.set(xlabel="x", ylabel="y")
    if places.points is not None:
        ax.ticklabel_format(useOffset=False)
    ax.margins(0.07)
    ax.set_aspect(aspect, adjustable="datalim")
