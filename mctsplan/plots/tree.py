"""The top of the search tree, growing from left to right."""

import math
from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mctsplan.plots.common import (
    CHOSEN_COLOUR,
    GRID_COLOUR,
    TEXT_COLOUR,
    Label,
    action_labeller,
    draw_no_search,
    mark_advantages,
    new_axes,
    require_result,
)
from mctsplan.plots.tree_layout import Box, lay_out
from mctsplan.result import Branch, SearchResult
from mctsplan.validation import require_count

Point = tuple[float, float]

_FONT_SIZE = 8
_ROW_INCHES, _LETTER_INCHES = 0.4, 0.065
_FEWEST_LETTERS, _MOST_LETTERS = 18, 32
_DEFAULT_ROWS = 14
_PLAYERS = ("#e3edf8", "#fdf3d8", "#e0f2e6", "#f0e6f6")
_BOX_WIDTH = 0.56
"""As a fraction of one level's width. The rest is left for the links and their chance outcomes."""


def plot_tree(
    result: SearchResult, *, ax: Axes | None = None, depth: int = 3, label: Label | None = None
) -> Axes:
    """Draw the most visited branches, `depth` actions deep: as many as the axes have room for.

    A box gives an action, named by `label(action)`, then its visits and its value for the player who takes
    it. A diamond is a chance outcome. The principal variation is orange.
    """
    require_result(result)
    require_count("depth", depth)
    name = action_labeller(label)
    root = lay_out(result, depth, _DEFAULT_ROWS if ax is None else max(int(_inches(ax)[1] / _ROW_INCHES), 1))
    if not root.children:
        return draw_no_search(ax)

    boxes = list(root.walk())
    levels, rows = max(box.level for box in boxes), max(box.row for box in boxes) + 1
    if ax is None:
        longest = max(len(name(box.branch.action)) for box in boxes if box.branch)
        letters = min(max(longest + 2, _FEWEST_LETTERS), _MOST_LETTERS)
        width = 0.4 + levels * letters * _LETTER_INCHES / _BOX_WIDTH
        ax = new_axes(max(width, 3.5), 0.6 + _ROW_INCHES * rows)
    ax.set(xlim=(_BOX_WIDTH - 0.06, levels + _BOX_WIDTH + 0.03), ylim=(rows - 0.4, -0.6))
    ax.set_axis_off()
    ax.plot(_BOX_WIDTH, root.row, "o", color=TEXT_COLOUR, markersize=8, zorder=4)
    most = int(result.visits.max())
    for box in boxes:
        _draw_links(ax, box, most)
        if box.branch:
            _draw_box(ax, box, box.branch, name, _inches(ax)[0] / levels * _BOX_WIDTH)
    mark_advantages(ax, result)
    _draw_legend(ax, len(root.children), len(result.actions))
    return ax


def _inches(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def _draw_legend(ax: Axes, shown: int, total: int) -> None:
    key = "visits | value" + (f"; {shown} of the root's {total:,} actions" if shown < total else "")
    ax.text(
        1,
        0,
        key,
        transform=ax.transAxes,
        ha="right",
        va="top",
        color=TEXT_COLOUR,
        fontsize=_FONT_SIZE,
        alpha=0.7,
    )


def _draw_box(ax: Axes, box: Box, branch: Branch, name: Callable[[Any], str], inches: float) -> None:
    title, room = name(branch.action), max(round(inches / _LETTER_INCHES), 8)
    if len(title) > room:
        title = title[: room - 1].rstrip("\\") + "…"
    ax.text(
        box.level + _BOX_WIDTH / 2,
        box.row,
        f"{title}\n{branch.visits:,} | {_number(branch.value)}",
        ha="center",
        va="center",
        color=TEXT_COLOUR,
        fontsize=_FONT_SIZE,
        zorder=5,
        bbox={
            "boxstyle": "round,pad=0.3",
            "facecolor": _PLAYERS[branch.player % len(_PLAYERS)],
            "edgecolor": CHOSEN_COLOUR if box.principal else GRID_COLOUR,
            "linewidth": 1.4 if box.principal else 0.8,
        },
    )


def _number(value: float) -> str:
    if math.isnan(value):
        return "–"
    value = round(value, 12) + 0.0  # a running mean of 1 and −1 can miss 0 by a rounding error
    return f"{value:.{3 if abs(value) < 10 else 4}g}".replace("-", "−")


def _draw_links(ax: Axes, parent: Box, most: int) -> None:
    """Join a box to its children, through a diamond for each outcome if chance comes between."""

    def link(start: Point, end: Point, visits: int, principal: bool, overlap: float = 0.0) -> None:
        # A text's width is not known until it is drawn, so each link continues behind it to its centre.
        along = np.linspace(0, 1, 24)
        x = [*start[0] + (end[0] - start[0]) * along, end[0] + overlap]
        y = [*start[1] + (end[1] - start[1]) * (1 - np.cos(np.pi * along)) / 2, end[1]]
        colour, width = (
            CHOSEN_COLOUR if principal else GRID_COLOUR,
            0.6 + 3.4 * math.sqrt(min(visits / most, 1)),
        )
        ax.plot(x, y, color=colour, linewidth=width, zorder=2 + principal, solid_capstyle="round")

    shown = [(child, child.branch) for child in parent.children if child.branch]
    start = (parent.level + _BOX_WIDTH, parent.row)
    if parent.branch and shown:
        visits = sum(branch.visits for _, branch in shown)
        link((start[0] - _BOX_WIDTH / 2, parent.row), start, visits, any(box.principal for box, _ in shown))
    for _, members in groupby(shown, key=lambda item: item[1].outcome):
        group, fork = list(members), start
        chance = group[0][1].probability
        if chance < 1 - 1e-6:
            fork = (start[0] + (1 - _BOX_WIDTH) * 0.6, (group[0][0].row + group[-1][0].row) / 2)
            visits = sum(branch.visits for _, branch in group)
            link(start, fork, visits, any(box.principal for box, _ in group))
            _draw_outcome(ax, fork, chance)
        for box, branch in group:
            link(fork, (box.level, box.row), branch.visits, box.principal, _BOX_WIDTH / 2)


def _draw_outcome(ax: Axes, at: Point, probability: float) -> None:
    ax.plot(*at, "D", markersize=5, markerfacecolor="white", markeredgecolor=TEXT_COLOUR, zorder=4)
    ax.annotate(
        f"{probability:.2g}",
        at,
        xytext=(0, 6),
        textcoords="offset points",
        ha="center",
        color=TEXT_COLOUR,
        fontsize=_FONT_SIZE - 1,
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5},
    )
