"""Returns: adding a step's rewards to them, and the range by which values are scaled."""

import math

from mctsplan.errors import ProblemError
from mctsplan.model.interface import ModelInterface
from mctsplan.native.jit import inlined
from mctsplan.native.structs import Array
from mctsplan.search.data.search import Search

NOT_FINITE = "A reward or a leaf value was NaN or infinite. Each must be a finite number: check the model."


@inlined
def add_step(model: ModelInterface, returns: Array[float], rewards: Array[float]) -> None:
    """Turn the returns from after a step into those from before it."""
    for player in range(model.players):
        returns[player] = rewards[player] + model.discount * returns[player]


@inlined
def widen_range(search: Search, returns: Array[float]) -> None:
    """Note returns from the root."""
    progress = search.progress
    for player in range(search.model.players):
        if not math.isfinite(returns[player]):
            raise ProblemError(NOT_FINITE)
        progress.low[player] = min(progress.low[player], returns[player])
        progress.high[player] = max(progress.high[player], returns[player])


@inlined
def value_range(search: Search, player: int) -> float:
    """The width of the returns seen, or 1 while they are all equal."""
    width = search.progress.high[player] - search.progress.low[player]
    return width if width > 0 else 1.0


@inlined
def value_floor(search: Search, player: int) -> float:
    """Where `value_range` starts."""
    low, high = search.progress.low[player], search.progress.high[player]
    return low if high > low else low - 0.5 if high == low else -0.5
