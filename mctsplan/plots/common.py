"""What the plots share: colours, axes, and the names of actions."""

from collections.abc import Callable
from typing import Any

from gymnasium.utils.env_checker import data_equivalence
from matplotlib.axes import Axes

from mctsplan.errors import SettingError
from mctsplan.result import SearchResult, advantages
from mctsplan.result import label as default_label

Label = Callable[[Any], object]

CHOSEN_COLOUR, OTHER_COLOUR, GRID_COLOUR, TEXT_COLOUR = "#d95f02", "#3b75af", "#b8bec7", "#30343b"


def require_result(result: object) -> None:
    if not isinstance(result, SearchResult):
        raise SettingError(f"A {type(result).__name__} cannot be plotted. Give the result of planner.plan().")


def action_labeller(label: Label | None) -> Callable[[Any], str]:
    if label is not None and not callable(label):
        raise SettingError(f"label={label!r} cannot be called. Give a function from an action to its name.")

    return lambda action: escape_dollars(" ".join(str((label or default_label)(action)).split()))


def escape_dollars(text: str) -> str:
    return text.replace("$", r"\$")  # between two of them, matplotlib would read a formula


def same_action(one: Any, other: Any) -> bool:
    return data_equivalence(one, other, exact=True)


def new_axes(width: float = 6.4, height: float = 3.6) -> Axes:
    import matplotlib.pyplot as plt  # imported late: a caller with its own axes does not need pyplot

    figure, ax = plt.subplots(figsize=(width, height), layout="constrained")
    figure.draw_without_rendering()  # compute the layout, so that the axes know their size
    return ax


def draw_no_search(ax: Axes | None) -> Axes:
    ax = ax or new_axes(4, 1.5)
    ax.text(0.5, 0.5, "no search", ha="center", va="center", color=TEXT_COLOUR, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def mark_advantages(ax: Axes, result: SearchResult) -> None:
    """Say in the title if the search saw hidden state or future random numbers."""
    if marks := advantages(result.saw_hidden_state, result.foresight):
        ax.set_title(marks, loc="right", fontsize="small", color=TEXT_COLOUR)


def style_axes(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color=GRID_COLOUR, alpha=0.4, linewidth=0.6)
    ax.set_axisbelow(True)
