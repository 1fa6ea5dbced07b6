"""Random play, for checking a simulator against itself."""

from collections.abc import Iterator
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


def random_steps(
    simulator: Simulator, generator: np.random.Generator, most: int
) -> Iterator[tuple[Any, Any]]:
    """Play at random until the episode ends. After each step, yield its action and what `step` returned."""
    for _ in range(most):
        action = random_action(simulator, generator)
        yield action, (result := step_with_copy(simulator, action))
        if result[1] or result[2]:
            return


def step_with_copy(simulator: Simulator, action: Any) -> tuple[Any, bool, bool]:
    """Keep `action` as it is: an environment may clip an array in place."""
    return simulator.step(action.copy() if isinstance(action, np.ndarray) else action)


def is_allowed(simulator: Simulator, action: Any) -> bool:
    is_listed = simulator.masked and simulator.actions.count
    return not is_listed or simulator.actions.encode(action) in simulator.legal()
