"""Calls that simulators often make, and that numba alone does not compile."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from mctsplan.native.jit import INNER


@overload(float, strict=False, jit_options=INNER)
def _float_of_truth(value: Any) -> Any:
    return (lambda value: 1.0 if value else 0.0) if isinstance(value, types.Boolean) else None


@overload(np.clip, strict=False, jit_options=INNER)
def _clip_of_number(a: Any, a_min: Any, a_max: Any) -> Any:
    if all(isinstance(kind, types.Number) for kind in (a, a_min, a_max)):
        return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)
    return None


@overload(any, strict=False, jit_options=INNER)
def _any(items: Any) -> Any:
    def search(items: Any) -> bool:
        for item in items:  # noqa: SIM110 - this is what `any` will stand for
            if item:
                return True
        return False

    return search if isinstance(items, types.IterableType) else None


@overload(all, strict=False, jit_options=INNER)
def _all(items: Any) -> Any:
    def search(items: Any) -> bool:
        for item in items:  # noqa: SIM110
            if not item:
                return False
        return True

    return search if isinstance(items, types.IterableType) else None
