"""Return against budget: a panel for each environment of a comparison."""

import math
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mctsplan.errors import SettingError
from mctsplan.plots.common import TEXT_COLOUR, escape_dollars, style_axes

Row = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers and dashes tell the curves apart
# in greyscale.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#30343b")
_MARKERS = "osD^vPX<>"
_DASHES = ("--", ":", "-.")
_UNITS = {"simulations": "simulations", "steps": "model steps", "seconds": "seconds"}
_PANEL = 2.8, 2.3
_MOST_TICKS = 5


def plot_returns(rows: list[Row], ax: Any, statistic: str) -> list[Axes]:
    count = len(_distinct(rows, "env"))
    if ax is None:
        import matplotlib.pyplot as plt  # imported late: a caller with its own axes does not need pyplot

        return _fill_figure(plt.figure(), rows, statistic)
    axes = list(np.ravel(ax))
    if len(axes) != count or not all(isinstance(one, Axes) for one in axes):
        raise SettingError(f"ax= must hold {count} of matplotlib's axes, one for each environment.")
    axes[0].legend(*_draw(axes, rows, statistic), frameon=False, fontsize="small")
    return axes


def save_returns(rows: list[Row], file: IO[bytes], kind: str) -> None:
    figure = Figure()
    _fill_figure(figure, rows, "mean")
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        figure.savefig(file, format=kind, dpi=200, bbox_inches="tight")


def _fill_figure(figure: Figure, rows: list[Row], statistic: str) -> list[Axes]:
    count, labels = len(_distinct(rows, "env")), _distinct(rows, "contender")
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    lines, width = math.ceil(count / columns), max(_PANEL[0] * columns, 4.0)
    legend_columns = min(max(int(width / (0.7 + 0.08 * max(map(len, labels)))), 1), len(labels))
    figure.set_size_inches(width, _PANEL[1] * lines + 0.2 + 0.22 * math.ceil(len(labels) / legend_columns))
    figure.set_layout_engine("constrained")
    axes = [figure.add_subplot(lines, columns, index + 1) for index in range(count)]
    entries = _draw(axes, rows, statistic)
    figure.legend(*entries, loc="outside lower center", ncols=legend_columns, frameon=False, fontsize="small")
    for index, ax in enumerate(axes):
        if index % columns:
            ax.set_ylabel("")
    return axes


def _draw(axes: list[Axes], rows: list[Row], statistic: str) -> tuple[list[Any], list[str]]:
    """Draw the panels, and return the legend's handles and labels."""
    labels, limit, handles = _distinct(rows, "contender"), _varied_limit(rows), {}
    for ax, env in zip(axes, _distinct(rows, "env"), strict=True):
        own = [row for row in rows if row["env"] == env]
        for index, label in enumerate(labels):
            if points := [row for row in own if row["contender"] == label and row["episodes"]]:
                if points[0]["budget"] is None:
                    handles[index] = _draw_horizontal_line(ax, points[0], statistic, index)
                else:
                    handles[index] = _draw_curve(ax, points, statistic, index, limit)
        _mark_budgets(ax, own, limit)
        _annotate(ax, own)
        ax.set_title(escape_dollars(env), fontsize="medium")
        measure = f"{'mean' if statistic == 'mean' else 'IQM of'} {rows[0]['measure'].replace('_', ' ')}"
        ax.set_ylabel(measure, fontsize="small")
        ax.tick_params(labelsize="small")
        style_axes(ax)
    drawn = sorted(handles)
    return [handles[index] for index in drawn], [escape_dollars(labels[index]) for index in drawn]


def _draw_horizontal_line(ax: Axes, row: Row, statistic: str, index: int) -> Any:
    value, low, high = _estimate(row, statistic)
    colour = _COLOURS[index % len(_COLOURS)]
    ax.axhspan(low, high, color=colour, alpha=0.15, linewidth=0)
    return ax.axhline(value, color=colour, linestyle=_DASHES[index % len(_DASHES)], linewidth=1.2)


def _draw_curve(ax: Axes, rows: list[Row], statistic: str, index: int, limit: str | None) -> Any:
    points = sorted(
        (row["budget"][limit] if limit else row["steps_per_decision"], *_estimate(row, statistic))
        for row in rows
    )
    costs, values, lows, highs = np.array(points).T
    colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
    ax.vlines(costs, lows, highs, color=colour, linewidth=1.0)
    ax.fill_between(costs, lows, highs, color=colour, alpha=0.15, linewidth=0)
    return ax.plot(costs, values, color=colour, marker=marker, markersize=4, linewidth=1.4)[0]


def _estimate(row: Row, statistic: str) -> tuple[float, float, float]:
    value, low, high = row[statistic], row[f"{statistic}_low"], row[f"{statistic}_high"]
    return (value, value, value) if low is None else (value, low, high)


def _varied_limit(rows: list[Row]) -> str | None:
    """The kind of limit for the x axis: one that every budget sets to a different value, or else None."""
    budgets = {tuple(row["budget"].items()) for row in rows if row["budget"] is not None}
    for limit in _UNITS:
        values = {dict(budget).get(limit) for budget in budgets}
        if None not in values and len(values) == len(budgets):
            return limit
    return None


def _mark_budgets(ax: Axes, rows: list[Row], limit: str | None) -> None:
    budgets = [row["budget"] for row in rows if row["budget"] is not None]
    if not budgets or not (limit or any(row["steps_per_decision"] for row in rows)):
        ax.set_xticks([])
        return
    ax.set_xscale("log")
    ax.set_xlabel(f"{_UNITS[limit] if limit else 'model steps taken'} per decision", fontsize="small")
    if limit and len(ticks := sorted({budget[limit] for budget in budgets})) <= _MOST_TICKS:
        ax.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks])
        ax.set_xticks([], minor=True)


def _annotate(ax: Axes, rows: list[Row]) -> None:
    """Note which contenders saw hidden state or had foresight, and their failed or missing episodes."""
    lines = []
    for label in _distinct(rows, "contender"):
        if marks := max((row["advantages"] for row in rows if row["contender"] == label), key=len):
            lines.append(f"{escape_dollars(label)}: {marks}")
        for kind in ("failed", "missing"):
            if count := sum(row[kind] for row in rows if row["contender"] == label):
                lines.append(f"{escape_dollars(label)}: {count:,} {kind}")
    if lines:
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        style: Row = {"ha": "right", "va": "bottom", "fontsize": "x-small", "color": TEXT_COLOUR, "bbox": box}
        ax.text(0.98, 0.1, "\n".join(lines), transform=ax.transAxes, **style)


def _distinct(rows: list[Row], column: str) -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows))
