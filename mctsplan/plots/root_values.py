"""The value and the visits of each action at the root."""

import numpy as np
from matplotlib.axes import Axes

from mctsplan.plots.common import (
    CHOSEN_COLOUR,
    OTHER_COLOUR,
    Label,
    action_labeller,
    draw_no_search,
    mark_advantages,
    new_axes,
    require_result,
    same_action,
    style_axes,
)
from mctsplan.result import SearchResult
from mctsplan.validation import require_count

_LEAST_AREA, _MOST_AREA = 14, 190


def plot_root_values(
    result: SearchResult, *, ax: Axes | None = None, limit: int = 20, label: Label | None = None
) -> Axes:
    """Plot a row for each of the `limit` most visited actions: a dot at its value, sized by its visits.

    `label(action)` names the actions. The chosen one is always shown, in orange.
    """
    require_result(result)
    require_count("limit", limit)
    name = action_labeller(label)
    if not result.visits.any():
        return draw_no_search(ax)

    chosen = np.array([same_action(action, result.action) for action in result.actions])
    shown = np.sort(np.lexsort((-result.q_values, -result.visits, ~chosen))[:limit])
    visits, rows = result.visits[shown], np.arange(len(shown))
    ax = ax or new_axes(6.4, max(0.9 + 0.27 * len(shown), 1.8))

    areas = _LEAST_AREA + (_MOST_AREA - _LEAST_AREA) * visits / result.visits.max()
    colours = np.where(chosen[shown], CHOSEN_COLOUR, OTHER_COLOUR)
    ax.scatter(result.q_values[shown], rows, s=areas, c=colours.tolist(), linewidths=0)
    ax.set_yticks(rows, [name(result.actions[place]) for place in shown])
    ax.set(ylim=(len(shown) - 0.4, -0.6), xmargin=0.08, xlabel="value")
    ax.set_ylabel("action" if len(shown) == len(chosen) else f"action ({len(shown)} of {len(chosen):,})")
    mark_advantages(ax, result)
    style_axes(ax)

    counts = ax.secondary_yaxis("right")
    counts.set_yticks(rows, [f"{count:,}" for count in visits])
    counts.set_ylabel("visits")
    counts.tick_params(length=0)
    counts.spines["right"].set_visible(False)
    return ax
