"""Random play, for checking a simulator against itself."""

from typing import Any

import numpy as np

from mctsplan.model.simulator import Simulator


def random_action(simulator: Simulator, generator: np.random.Generator) -> Any:
    """Any allowed action. Missing bounds are taken to be near the origin, or near the other bound."""
    actions = simulator.actions
    if actions.count:
        code = generator.choice(simulator.legal()) if simulator.masked else generator.integers(actions.count)
        return actions.decode(int(code))
    low = np.where(np.isfinite(actions.low), actions.low, np.minimum(actions.high, 1.0) - 2.0)
    high = np.where(np.isfinite(actions.high), actions.high, np.maximum(low, -1.0) + 2.0)
    vector = generator.uniform(low, high)
    return simulator.nearest_legal(actions.decode(np.where(actions.whole, np.rint(vector), vector)))
