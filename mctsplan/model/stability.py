"""Whether a system with continuous actions is unstable, as a pole on a cart is and a stock is not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import GOING

_NUDGE = 1e-3
"""As a share of an action's range."""
_GROWTH, _TRIALS = 2.2, 7


def is_unstable(adapter: Adapter, length: int) -> bool:
    """Leave the actions in the middle of their bounds, and see whether the effect of a first nudge runs away.

    In most trials some feature's gap must more than double over each of the last two thirds of the steps.
    That of a sum, or of a sum of sums, grows more slowly.
    """
    actions, interface, runaways = adapter.traits.actions, adapter.interface, []
    middle, nudge = (actions.low + actions.high) / 2, _NUDGE * (actions.high - actions.low)
    adapter.load_features()
    with adapter.isolated():
        for _ in range(_TRIALS):
            interface.one_future, interface.future = True, interface.rng.integers(2**53)
            runs = [
                _features_along(adapter, [first] + [middle] * (length - 1))
                for first in (middle, middle + nudge)
            ]
            gaps = [abs(one - other) for one, other in zip(*runs, strict=False)]
            if third := len(gaps) // 3:
                early, later, last = gaps[third - 1 :: third][:3]
                runaways.append(((early > 0) & (later > _GROWTH * early) & (last > _GROWTH * later)).any())
    interface.one_future = False
    return bool(2 * sum(runaways) > len(runaways))


def _features_along(adapter: Adapter, script: list[Any]) -> list[NDArray[np.float64]]:
    features = []
    adapter.rewind()
    for action in script:
        adapter.step(action)
        if adapter.interface.status != GOING:
            break
        features.append(adapter.features())
    return features
