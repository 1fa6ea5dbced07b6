"""The distances of a TSPLIB or VRPLIB file, after Reinelt's "TSPLIB 95"."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import SettingError
from mctsplan_envs.files.keywords import Document, Entry
from mctsplan_envs.files.source import IF_CUT_OFF, NUMBER, RESTORE, Line, Source, quoted
from mctsplan_envs.places.instance import MOST_MATRIX_NODES, MOST_POINTS, describe_distances
from mctsplan_envs.places.metrics import GEOMETRIES, MANHATTAN, MAXIMUM, METRICS, ROUNDINGS, STRAIGHT, rounded

KEYWORDS = {
    "TYPE",
    "DIMENSION",
    "EDGE_WEIGHT_TYPE",
    "EDGE_WEIGHT_FORMAT",
    "EDGE_WEIGHT_SECTION",
    "NODE_COORD_TYPE",
    "NODE_COORD_SECTION",
    "DISPLAY_DATA_TYPE",
    "DISPLAY_DATA_SECTION",
    "SCALE",
}

Array = NDArray[np.float64]

_METRICS = {name: name.lower() for name in ("EUC_2D", "CEIL_2D", "ATT", "GEO", "MAN_2D", "MAX_2D")}
_METRICS["EXACT_2D"] = "euclidean"

_NORMS = {STRAIGHT: 2, MANHATTAN: 1, MAXIMUM: np.inf}
# The geometry and the rounding of the types that can be computed here, where the models have no such metric.
_FORMULAS = {name: METRICS[metric] for name, metric in _METRICS.items() if METRICS[metric][0] in _NORMS}
_FORMULAS["FLOOR_2D"] = STRAIGHT, "down"
_FORMULAS |= {f"{norm}_3D": _FORMULAS[f"{norm}_2D"] for norm in ("EUC", "MAN", "MAX")}

# The columns that a layout lists for each row. A triangle by columns is the other triangle by rows.
_LAYOUTS: dict[str, Callable[[int, int], range]] = {
    "FULL_MATRIX": lambda row, size: range(size),
    **dict.fromkeys(["UPPER_ROW", "LOWER_COL"], lambda row, size: range(row + 1, size)),
    **dict.fromkeys(["LOWER_ROW", "UPPER_COL"], lambda row, size: range(row)),
    **dict.fromkeys(["UPPER_DIAG_ROW", "LOWER_DIAG_COL"], lambda row, size: range(row, size)),
    **dict.fromkeys(["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], lambda row, size: range(row + 1)),
}

_CHUNK = 1 << 18


def read_places(document: Document, rounding: str | None) -> tuple[dict[str, Any], list[Line]]:
    """The arguments that tell a model its distances, and the line of each node.

    A `rounding` replaces the file's own.
    """
    size = document.count("DIMENSION")
    document.line("DIMENSION").require_at_most(size, MOST_POINTS, "nodes")
    kind = _one_of(document, "EDGE_WEIGHT_TYPE", list(_METRICS | _FORMULAS | {"EXPLICIT": None}))
    scale = _scale(document, kind, rounding)
    metric = _METRICS.get(kind) if scale == 1 else None
    if kind == "FLOOR_2D" and (rounding or scale == 10):
        metric = "truncated"
    if metric is None:
        document.line("DIMENSION").require_at_most(
            size, MOST_MATRIX_NODES, f"nodes with these {kind} weights"
        )
    if kind == "EXPLICIT":
        places = {"distances": _matrix(document, size), "points": _map_points(document), "rounding": rounding}
        return places, [document.line("EDGE_WEIGHT_SECTION")] * size
    if "EDGE_WEIGHT_SECTION" in document:
        raise document.line("EDGE_WEIGHT_SECTION").error(
            f"weights are listed, but their type is {kind}. Make the type EXPLICIT, or remove them."
        )
    axes = ("x", "y", "z") if kind.endswith("3D") else ("x", "y")
    rows = document.rows("NODE_COORD_SECTION", axes, Line.value)
    points, lines = np.array([row.values for row in rows], float), [row.line for row in rows]
    if metric:
        return {"points": points, "metric": metric, "rounding": rounding}, lines
    geometry, rounding = _FORMULAS[kind][0], rounding or _FORMULAS[kind][1]
    document.source.assumed.append(describe_distances(GEOMETRIES[geometry], rounding, scale))
    distances = np.empty((size, size))
    for node, point in enumerate(points):
        lengths = np.linalg.norm(points - point, _NORMS[geometry], axis=1)
        distances[node] = rounded(ROUNDINGS.index(rounding), scale * lengths) / scale
    return {"points": points[:, :2], "distances": distances}, lines


def _scale(document: Document, kind: str, rounding: str | None) -> int:
    """LKH's SCALE: distances are rounded to this fraction of a unit."""
    scale = document.count("SCALE") if "SCALE" in document else 1
    if scale > 1 and kind not in _FORMULAS:
        raise document.line("SCALE").error(
            f"SCALE cannot be honoured with {kind} weights. To take them as they are, add --ignore SCALE."
        )
    if scale > 1 and rounding:
        document.source.ignored.append("SCALE")
    return 1 if rounding or kind == "EXACT_2D" else scale


def _one_of(document: Document, key: str, choices: list[str]) -> str:
    word = document.word(key)
    if word not in choices:
        raise document.line(key).error(
            f"{key} {quoted(word)} is not known. Use one of: {', '.join(choices)}."
        )
    return word


def _map_points(document: Document) -> list[list[float]] | None:
    for key in "DISPLAY_DATA_SECTION", "NODE_COORD_SECTION":
        if key in document:
            solid = any(len(line.words) == 4 for line in document.entry(key).body.head[:1])
            return [row.values[:2] for row in document.rows(key, ("x", "y", "z")[: 2 + solid], Line.value)]
    return None


def _matrix(document: Document, size: int) -> Array:
    layout = _one_of(document, "EDGE_WEIGHT_FORMAT", list(_LAYOUTS))
    spans = [_LAYOUTS[layout](row, size) for row in range(size)]
    section = document.entry("EDGE_WEIGHT_SECTION")
    try:
        weights = _weights(section, sum(map(len, spans)), f"{layout} for DIMENSION {size}")
    except SettingError:
        _refuse_another_layout(section, layout, size)
        raise
    full = layout == "FULL_MATRIX"
    matrix = weights.reshape(size, size) if full else np.zeros((size, size))
    start = 0
    for row, span in enumerate(spans):
        listed = weights[start : start + len(span)]
        if row in span:
            listed[row - span.start] = 0  # files put any sentinel on the diagonal
        if (faults := np.flatnonzero(~(np.isfinite(listed) & (listed >= 0)))).size:
            line, word = _find(section, start + int(faults[0]))
            line.amount(word, "distance")
        if not full:
            matrix[row, span.start : span.stop] = matrix[span.start : span.stop, row] = listed
        start += len(span)
    return matrix


def _refuse_another_layout(section: Entry, layout: str, size: int) -> None:
    count = sum(len(line.words) for line in section.body)
    shapes = {
        size * size: ("a full matrix", "FULL_MATRIX"),
        size * (size + 1) // 2: ("a triangle with its diagonal", "LOWER_DIAG_ROW or UPPER_DIAG_ROW"),
        size * (size - 1) // 2: ("a triangle without its diagonal", "LOWER_ROW or UPPER_ROW"),
    }
    expected = sum(len(_LAYOUTS[layout](row, size)) for row in range(size))
    if count in shapes and count != expected:
        raise section.line.error(
            f"{layout} for DIMENSION {size} takes {expected:,} distances, but there are {count:,}, as in "
            f"{shapes[count][0]}. Make EDGE_WEIGHT_FORMAT {shapes[count][1]}, {IF_CUT_OFF}."
        )


def _weights(section: Entry, count: int, shape: str) -> Array:
    weights, filled = np.empty(count), 0
    for chunk in _chunks(section.body):
        numbers = _numbers(chunk)
        if filled + len(numbers) > count:
            raise _find(section, count)[0].error(
                f"{shape} takes {count:,} distances, but more follow. Correct DIMENSION or the format."
            )
        weights[filled : filled + len(numbers)] = numbers
        filled += len(numbers)
    if filled < count:
        raise section.body.end.error(
            f"{shape} takes {count:,} distances, but the section ends after {filled:,}. {RESTORE}"
        )
    return weights


def _chunks(body: Source) -> Iterator[Source]:
    """Split the text into chunks of whole lines. Splitting a whole matrix would take ten times its memory."""
    start, number = 0, body.start
    while start < len(body.text):
        stop = body.text.find("\n", start + _CHUNK) + 1 or len(body.text)
        yield Source(body.path, body.text[start:stop], number)
        start, number = stop, number + body.text.count("\n", start, stop)


def _numbers(chunk: Source) -> Array:
    try:
        if chunk.text.isascii() and "_" not in chunk.text:
            return np.array(chunk.text.split(), float)
    except ValueError:
        pass  # a comment or a fault, which the slow way tells apart
    return np.array(
        [
            float(word) if NUMBER.fullmatch(word) else line.value(word, "distance")
            for line in chunk
            for word in line.words
        ]
    )


def _find(section: Entry, place: int) -> tuple[Line, str]:
    """The section's word at `place`, and its line."""
    for line in section.body:
        if place < len(line.words):
            return line, line.words[place]
        place -= len(line.words)
    raise IndexError(place)
