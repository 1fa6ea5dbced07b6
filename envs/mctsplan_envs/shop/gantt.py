"""A schedule as a Gantt chart."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.shop.instance import Entry, Instance, Name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INK = "#14233c"
_HALF_BAR = 0.4
_FONT_POINTS = 8
_LONGEST_NAME = 24
_MOST_LABELS = 700
_MOST_JOBS_IN_LEGEND = 20
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def job_colour(job: int) -> tuple[float, float, float]:
    """Pale enough for dark text. Steps of the golden ratio keep the hues of any number of jobs apart."""
    return colorsys.hls_to_rgb((0.58 + job * _GOLDEN_RATIO) % 1, (0.72, 0.62, 0.82)[job % 3], 0.65)


def plot_gantt(instance: Instance, entries: Sequence[Entry], title: str, ax: Axes | None) -> Axes:
    """`entries` are in the order of the instance's operations."""
    import matplotlib.pyplot as plt  # here, so that `import mctsplan_envs` stays quick

    machines = instance.machine_names
    if ax is None:
        size = (11 if len(entries) <= 300 else 16, min(max(1.4 + 0.36 * len(machines), 3), 14))
        _, ax = plt.subplots(figsize=size, layout="constrained")
    row_of = {machine: row for row, machine in enumerate(machines)}
    rows, starts, ends = np.array([(row_of[e.machine], e.start, e.end) for e in entries], float).T
    # Release dates may be timestamps, far from 0.
    left = starts.min() if starts.min() > ends.max() / 2 else 0
    span = (ends.max() - left) or 1
    ax.set(xlim=(left, left + 1.01 * span), ylim=(len(machines) - 0.4, -0.6), xlabel="time", ylabel="machine")
    ax.set_title(title, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)

    _draw_bars(ax, instance, rows, starts, ends)
    _name_machines(ax, machines)
    all_named = _name_bars(ax, entries, rows, span)
    _add_legend(
        ax, () if all_named else instance.job_names, late=bool((ends > instance.due[instance.job]).any())
    )
    return ax


def _draw_bars(
    ax: Axes,
    instance: Instance,
    rows: NDArray[np.float64],
    starts: NDArray[np.float64],
    ends: NDArray[np.float64],
) -> None:
    from matplotlib.collections import PolyCollection

    def boxes(lefts: NDArray[np.float64], shown: NDArray[np.bool_]) -> list[NDArray[np.float64]]:
        top, bottom = rows - _HALF_BAR, rows + _HALF_BAR
        corners = np.array([[lefts, top], [ends, top], [ends, bottom], [lefts, bottom]])
        return list(corners.transpose(2, 0, 1)[shown])

    colours = np.array([job_colour(job) for job in range(len(instance.job_names))])[instance.job]
    lasting = ends > starts
    outline = 0.5 if len(rows) <= 60 * len(instance.machine_names) else 0.0
    bars = PolyCollection(
        boxes(starts, lasting), facecolors=colours[lasting], edgecolors=_INK, linewidths=outline
    )
    ax.add_collection(bars, autolim=False)
    if not lasting.all():
        ax.scatter(
            starts[~lasting], rows[~lasting] - _HALF_BAR, 25, colours[~lasting], marker="v", edgecolors=_INK
        )
    due = instance.due[instance.job]
    if (ends > due).any():
        overdue = boxes(np.maximum(starts, due), ends > due)
        hatching = PolyCollection(
            overdue, facecolors="none", edgecolors="#b02018", linewidths=0, hatch="////"
        )
        ax.add_collection(hatching, autolim=False)


def _name_machines(ax: Axes, machines: Sequence[Name]) -> None:
    every = math.ceil(len(machines) * 1.5 * _FONT_POINTS / _size_in_points(ax)[1])
    labels = [_label(machine) for machine in machines[::every]]
    ax.set_yticks(range(0, len(machines), every), labels, fontsize=_FONT_POINTS + 1)


def _name_bars(ax: Axes, entries: Sequence[Entry], rows: NDArray[np.float64], span: float) -> bool:
    """Write its job's name on each bar that has room. Returns whether all have."""
    width, height = _size_in_points(ax)
    if height / (rows.max() + 1) < _FONT_POINTS:
        return False
    letter = 0.68 * _FONT_POINTS * span / width
    roomy = [
        (entry, row)
        for entry, row in zip(entries, rows, strict=True)
        if entry.end - entry.start > letter * (min(len(str(entry.job)), _LONGEST_NAME) + 0.4)
    ]
    roomy.sort(key=lambda bar: bar[0].start - bar[0].end)
    for entry, row in roomy[:_MOST_LABELS]:
        middle = (entry.start + entry.end) / 2
        text = ax.text(middle, row, _label(entry.job), ha="center", va="center_baseline", clip_on=True)
        text.set(fontsize=_FONT_POINTS, color=_INK, in_layout=False)
    return len(roomy[:_MOST_LABELS]) == len(entries)


def _add_legend(ax: Axes, jobs: Sequence[Name], *, late: bool) -> None:
    from matplotlib.patches import Patch

    keys = []
    if len(jobs) <= _MOST_JOBS_IN_LEGEND:
        keys = [
            (Patch(color=job_colour(job)), f"job {name}" if name == job else name)
            for job, name in enumerate(jobs)
        ]
    if late:
        keys.append((Patch(facecolor="none", edgecolor="#b02018", hatch="////"), "after due date"))
    if keys:
        columns = math.ceil(len(keys) * 1.7 * _FONT_POINTS / _size_in_points(ax)[1])
        # The names go in afterwards, as a legend may drop one that starts with an underscore.
        legend = ax.legend(
            [patch for patch, _ in keys],
            ["-"] * len(keys),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=columns,
            fontsize=_FONT_POINTS,
            frameon=False,
        )
        for text, (_, name) in zip(legend.get_texts(), keys, strict=True):
            text.set_text(_label(name))


def _size_in_points(ax: Axes) -> tuple[float, float]:
    box = ax.get_window_extent()
    return 72 * box.width / ax.figure.dpi, 72 * box.height / ax.figure.dpi


def _label(name: Name) -> str:
    """On one line, cut to length, and not to be read as a formula."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in str(name)).split())
    if len(text) > _LONGEST_NAME:
        half = _LONGEST_NAME // 2
        text = f"{text[: half - 1]}…{text[-half:]}"
    return text.replace("$", r"\$")
