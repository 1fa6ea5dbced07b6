"""Small steps of arithmetic. Features and rewards may be NaN or huge, and must not spoil a plan."""

import math

from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array


@kernel
def finite(number: float) -> float:
    return number if math.isfinite(number) else 0.0


@kernel
def clear(numbers: Array[float], count: int) -> None:
    for index in range(count):
        numbers[index] = 0.0


@kernel
def dot(left: Array[float], right: Array[float], count: int) -> float:
    total = 0.0
    for index in range(count):
        total += finite(left[index] * right[index])
    return total
