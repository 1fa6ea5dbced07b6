"""Values in a zero-sum game of two, for compiled code."""

import math


def squashed(lead: float) -> float:
    """Map any number into the range from −1 to 1. It is like tanh, but faster."""
    return lead / math.sqrt(1 + lead * lead)


def by_player(value: float, mover: int) -> tuple[float, float]:
    """Both players' values, from the mover's."""
    return (-value, value) if mover else (value, -value)
