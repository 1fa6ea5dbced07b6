"""A sailing policy as arrows over the lake."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mctsplan import SettingError, State
from mctsplan_envs.sailing.compass import DIRECTIONS, EAST, NORTH, TACKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BEST, _WORSE = "#14233c", "#e03020"
_TIE = 1e-6


def plot_headings(
    q_values: NDArray[np.float64],
    policy: Callable[[State], int] | None,
    wind: int,
    tack: int,
    ax: Axes | None,
) -> Axes:
    """`q_values` are the optimal ones for this wind and tack: [x, y, heading]."""
    import matplotlib.pyplot as plt  # here, so that `import mctsplan_envs` stays quick
    from matplotlib.colors import ListedColormap

    size, values = len(q_values), q_values.max(axis=-1)
    x, y = np.indices(values.shape).reshape(2, -1)[:, :-1]  # the last cell is the goal
    if policy is None:
        headings = q_values[x, y].argmax(axis=-1)
    else:
        states = (State(x=int(i), y=int(j), wind=wind, tack=tack) for i, j in zip(x, y, strict=True))
        headings = np.array([_heading(policy, state, q_values) for state in states])
    loses_time = q_values[x, y, headings] < values[x, y] - _TIE

    if ax is None:
        _, ax = plt.subplots(figsize=(5.6, 4.6), layout="constrained")
    pale = plt.get_cmap("Blues")(np.linspace(0.02, 0.62, 256))  # dark arrows must show on all of it
    lake = ax.imshow(-values.T, origin="lower", cmap=ListedColormap(pale))
    ax.figure.colorbar(lake, ax=ax, label="least expected time to the goal", shrink=0.85)
    _draw_arrows(ax, x, y, headings, [_WORSE if loses else _BEST for loses in loses_time])
    ax.plot(size - 1, size - 1, marker="*", markersize=min(160 / size, 24), color="#eca01e")
    ax.locator_params(integer=True)
    ax.set(
        xlabel="x (east)", ylabel="y (north)", title=f"wind towards {DIRECTIONS[wind]}, {TACKS[tack]} tack"
    )
    return ax


def _heading(policy: Callable[[State], int], state: State, q_values: NDArray[np.float64]) -> int:
    legal = np.flatnonzero(np.isfinite(q_values[state.x, state.y])).tolist()
    heading = policy(state.copy())
    if heading not in legal:
        raise SettingError(f"The policy returned {heading!r} in {state}. It must return one of {legal}.")
    return int(heading)


def _draw_arrows(
    ax: Axes, x: NDArray[np.int64], y: NDArray[np.int64], headings: NDArray[np.int64], colours: list[str]
) -> None:
    east, north = (np.array([EAST, NORTH]) / np.hypot(EAST, NORTH))[:, headings]
    ax.quiver(x, y, east, north, color=colours, pivot="middle", units="xy", scale=1.5, width=0.07)
