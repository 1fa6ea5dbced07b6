"""Limits and tests that the validation of all instances shares."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

LARGEST = 1e15
"""Whole numbers, and sums of a few, are exact in a float up to here."""


def is_list(value: Any) -> bool:
    """Whether the value is an ordered iterable, such as a list, an array or a generator, but not text."""
    if isinstance(value, list | tuple):  # much quicker than the abstract classes
        return True
    unfit = isinstance(value, int | str | bytes | Mapping | Set) or getattr(value, "ndim", 1) == 0
    return not unfit and isinstance(value, Iterable)
