"""How the leading action and its value, or the best solution, changed during a search."""

import math

import numpy as np
from matplotlib.axes import Axes

from mctsplan.plots.common import (
    CHOSEN_COLOUR,
    GRID_COLOUR,
    OTHER_COLOUR,
    Label,
    action_labeller,
    draw_no_search,
    mark_advantages,
    new_axes,
    require_result,
    style_axes,
)
from mctsplan.result import SearchResult, SolveResult

_COLOURS = (CHOSEN_COLOUR, OTHER_COLOUR, "#1b9e77", "#8e6bbf", "#d4a017")


def plot_convergence(
    result: SearchResult | SolveResult, *, ax: Axes | None = None, label: Label | None = None
) -> Axes:
    """Plot the leading action's value against the simulations made, coloured by which action led.

    `label(action)` names the actions. The last five to lead get a colour each.
    For the result of `solve`, plot the best objective against time.
    """
    if isinstance(result, SolveResult):
        return _plot_improvements(result, ax or new_axes())
    require_result(result)
    name, history = action_labeller(label), result.history
    if not history:
        return draw_no_search(ax)
    ax = ax or new_axes()

    simulations, leaders, values = np.array(
        [(leader.simulations, leader.place, leader.value) for leader in history]
    ).T
    ax.plot(simulations, values, color=GRID_COLOUR)
    latest_first = list(dict.fromkeys(leader.place for leader in reversed(history)))
    groups = [
        ([place], colour, name(result.actions[place]))
        for place, colour in zip(latest_first, _COLOURS, strict=False)
    ]
    if earlier := latest_first[len(_COLOURS) :]:
        groups.append((earlier, GRID_COLOUR, "others"))
    dots = []
    for places, colour, _ in groups:
        led = np.isin(leaders, places)
        dots.append(ax.scatter(simulations[led], values[led], s=22, color=colour, zorder=3))

    ax.legend(dots, [text for *_, text in groups], title="leader", fontsize="small", title_fontsize="small")
    ax.set(xscale="log", xlabel="simulations", ylabel="value of the leading action")
    mark_advantages(ax, result)
    style_axes(ax)
    return ax


def _plot_improvements(result: SolveResult, ax: Axes) -> Axes:
    objective = getattr(result.solution, "objective", result.value)
    is_cost = result.value < 0 and math.isclose(objective, -result.value, rel_tol=1e-6)
    seconds, values = np.array([*result.history, (result.seconds, result.value)]).T
    values = np.abs(values) if is_cost else values
    ax.step(seconds, values, where="post", color=OTHER_COLOUR)
    ax.scatter(seconds[:-1], values[:-1], s=12, color=OTHER_COLOUR, zorder=3)
    ax.axhline(
        values[-1], color=CHOSEN_COLOUR, linewidth=0.8, linestyle="--", label=f"best: {objective:,.10g}"
    )
    # Early solutions can be many times worse than later ones, and would flatten the rest of the curve.
    if is_cost and values[0] > 1.5 * values[-1]:
        ax.set_ylim(0.98 * values[-1], 1.5 * values[-1])
    ax.legend(fontsize="small")
    ax.set(xlim=(0, None), xlabel="seconds", ylabel="best objective so far")
    style_axes(ax)
    return ax
