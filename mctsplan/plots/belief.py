"""The distribution of one feature over a belief's particles."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from mctsplan.errors import SettingError
from mctsplan.plots.common import OTHER_COLOUR, action_labeller, new_axes, style_axes

_MOST_BARS, _BINS, _MOST_WHOLE_BINS = 12, 40, 128


def plot_belief(belief: Any, feature: str | Callable[[Any], Any], *, ax: Axes | None = None) -> Axes:
    """Plot a feature of a belief's states: the name of a field, or a function of a state.

    A feature with few values gets a bar chart, and a number with many gets a histogram. For an array, the
    mean of each element is shown.
    """
    if not all(hasattr(belief, name) for name in ("values", "weights", "probabilities")):
        raise SettingError(
            f"A {type(belief).__name__} cannot be plotted. Give a mctsplan.Belief, or the belief of a "
            "planner whose problem has a hidden state."
        )
    name = feature if isinstance(feature, str) else getattr(feature, "__name__", "").replace("<lambda>", "")
    numbers, weights = _as_numbers(belief.values(feature)), np.asarray(belief.weights)
    if numbers is not None and numbers.ndim > 1:
        return _plot_means(np.average(numbers, 0, weights), name, ax or new_axes())
    if numbers is not None and len(np.unique(numbers)) > _MOST_BARS:
        return _plot_histogram(numbers, weights, name, ax or new_axes())
    try:
        shares = list(belief.probabilities(feature).items())
    except TypeError as error:
        raise SettingError(
            f"The values of {name or 'that feature'} cannot be counted ({error}). Give a function of a state "
            "that returns a number, an array of numbers, a text or a tuple."
        ) from None
    return _plot_bars(shares if numbers is None else sorted(shares), name, ax or new_axes())


def _as_numbers(values: list[Any]) -> NDArray[np.float64] | None:
    try:
        numbers = np.array(values)
    except ValueError:  # ragged
        return None
    if numbers.dtype.kind not in "fiub" or not numbers.size:
        return None
    if numbers.ndim > 1 and numbers.size == len(values):
        numbers = numbers.ravel()
    return numbers.astype(np.float64)


def _plot_bars(shares: list[tuple[Any, float]], name: str, ax: Axes) -> Axes:
    text = action_labeller(lambda value: f"{value:.4g}" if isinstance(value, float) else value)
    bars = [(text(value), share) for value, share in shares[:_MOST_BARS]]
    if rest := shares[_MOST_BARS:]:
        bars.append((f"{len(rest):,} more", sum(share for _, share in rest)))
    labels, heights = zip(*bars, strict=True)
    ax.bar(range(len(bars)), heights, color=OTHER_COLOUR)
    slant = {"rotation": 30, "ha": "right"} if len(bars) * max(map(len, labels)) > 60 else {}
    ax.set_xticks(range(len(bars)), labels, **slant)  # type: ignore[arg-type]
    ax.set(xlabel=name, ylabel="probability", xlim=(-1, len(bars)))
    style_axes(ax)
    return ax


def _plot_histogram(numbers: NDArray[np.float64], weights: NDArray[np.float64], name: str, ax: Axes) -> Axes:
    finite = np.isfinite(numbers)
    numbers, weights = numbers[finite], weights[finite]
    bins: Any = _BINS
    if np.array_equal(numbers, np.rint(numbers)):
        # Each bin spans the same count of whole numbers, or some bars would be taller for no reason.
        width = np.ceil((np.ptp(numbers) + 1) / _MOST_WHOLE_BINS)
        bins = np.arange(numbers.min(), numbers.max() + width + 1, width) - 0.5
    ax.hist(numbers, bins, weights=weights, color=OTHER_COLOUR)
    ax.set(xlabel=name, ylabel="probability")
    style_axes(ax)
    return ax


def _plot_means(means: NDArray[np.float64], name: str, ax: Axes) -> Axes:
    title = f"mean of {name}" if name else "mean"
    if means.ndim == 2:
        ax.figure.colorbar(ax.imshow(means, cmap="Blues"), ax=ax, label=title)
        ax.set(xlabel="column", ylabel="row")
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        ax.bar(range(means.size), means.ravel(), color=OTHER_COLOUR)
        ax.set(xlabel="part", ylabel=title)
        style_axes(ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
