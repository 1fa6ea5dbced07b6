"""Copying what a compiled model returns, be it a number, a tuple or an array, into the interface."""

from typing import Any

import numba
from numba import types
from numba.extending import intrinsic, overload

from mctsplan.errors import ProblemError
from mctsplan.native.jit import INNER
from mctsplan.native.structs import Array

WRONG_COUNT = "The model returned the wrong count of numbers. mctsplan.check_model(model) shows where."
_INLINE = {**INNER, "forceinline": True}


@intrinsic
def _as_floats(_: Any, numbers: Any) -> Any:
    floats = types.UniTuple(types.float64, len(numbers))
    return floats(floats), lambda _, __, ___, args: args[0]


def as_sequence(numbers: Any) -> Any:
    """A number, tuple or array as a flat sequence. It exists only in compiled code."""
    raise NotImplementedError


@overload(as_sequence, strict=False, jit_options=_INLINE)
def _choose_conversion(numbers: Any) -> Any:
    if isinstance(numbers, types.Number | types.Boolean):
        return lambda numbers: _as_floats((numbers,))
    if isinstance(numbers, types.BaseTuple):
        return lambda numbers: _as_floats(numbers)
    if isinstance(numbers, types.Array) and numbers.ndim > 1:
        return lambda numbers: numbers.ravel()
    return lambda numbers: numbers


@numba.njit(**_INLINE)
def store(target: Array[float], numbers: Any, count: int) -> None:
    sequence = as_sequence(numbers)
    if len(sequence) != count:
        raise ProblemError(WRONG_COUNT)
    for place in range(len(sequence)):
        target[place] = sequence[place]


@numba.njit(**_INLINE)
def accumulate(target: Array[float], numbers: Any, count: int, weight: float) -> None:
    sequence = as_sequence(numbers)
    if len(sequence) != count:
        raise ProblemError(WRONG_COUNT)
    for place in range(len(sequence)):
        if len(sequence) == 1 or sequence[place] != 0:  # lets the optimiser drop a game's constant zeros
            target[place] += weight * sequence[place]
