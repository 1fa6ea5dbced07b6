"""What a model's optional methods may return in Python. The search and `check_model` both use these checks.

Each takes the model's name and an answer, and returns the answer in a plain form.
"""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError

_WHOLE = (int, np.integer, np.bool_)


def action_or_none(name: str, method: str, action: Any, legal: Collection[int]) -> int:
    """For the methods that may return −1."""
    if not isinstance(action, _WHOLE) or (action != -1 and action not in legal):
        raise ProblemError(
            f"{name}.{method} chose an action that is not legal: {action!r}. "
            f"Return -1 for none, or one of {list(map(int, legal))}."
        )
    return int(action)


def action_code(name: str, code: Any) -> int:
    if not isinstance(code, _WHOLE):
        raise ProblemError(f"{name}.action_code returned {code!r}. It must be one whole number.")
    return int(code)


def bound(name: str, value: Any) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise ProblemError(f"{name}.bound returned {value!r}. It must be a number, or inf.")
    return float(value)


def improve(name: str, actions: Any) -> list[int]:
    if np.ndim(actions) != 1 or np.asarray(actions).dtype.kind not in "iu":
        raise ProblemError(f"{name}.improve returned {actions!r}. Return an array of actions.")
    return np.asarray(actions).tolist()


def likelihood(name: str, value: Any) -> float:
    density = np.asarray(value)
    if density.size != 1 or density.dtype.kind not in "fiub" or not 0 <= density.item() < math.inf:
        raise ProblemError(
            f"{name}.likelihood gave {value!r}. Return one finite number of at least 0: a probability or a "
            "density, and not its logarithm."
        )
    return float(density.item())
