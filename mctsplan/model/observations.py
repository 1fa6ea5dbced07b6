"""Observations as the vectors of numbers that the core compares."""

import math
import pickle
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import xxhash
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan.errors import ProblemError

_ARRAYS = spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary
_EXACT = 2**52
"""A float holds every whole number below this."""


class ObservationVectors:
    """An observation's own numbers. Compiled models and likelihoods need them."""

    def __init__(self, space: Any, name: str) -> None:
        self.listed = isinstance(space, spaces.Discrete)
        size = _count_numbers(space)
        if size is None:
            raise ProblemError(
                f"The observation space of {name} is {space}. A compiled model or a likelihood needs plain "
                "numbers: use Discrete, Box, MultiDiscrete, MultiBinary, or a Tuple of Discrete."
            )
        self.size, self._space, self._name = size, space, name

    def encode(self, observation: Any) -> Any:
        try:
            return np.asarray(observation, np.float64).reshape(self.size)
        except (TypeError, ValueError):
            raise ProblemError(
                f"{self._name} gave the observation {observation!r}. It must be a member of {self._space}."
            ) from None

    def decode(self, percept: NDArray[np.float64]) -> Any:
        """As `likelihood` takes it."""
        return int(percept[0]) if self.listed else percept.copy()


class ObservationHashes(ObservationVectors):
    """One number for an observation of any kind."""

    def __init__(self) -> None:
        self.listed, self.size = True, 1

    def encode(self, observation: Any) -> Any:
        plain = observation if type(observation) in (int, str) else _plain(observation)
        if type(plain) is int and abs(plain) < _EXACT:
            return (plain,)
        data = plain.encode() if type(plain) is str else repr(plain).encode()
        return (xxhash.xxh3_64_intdigest(data) % _EXACT,)


def in_form_of(space: Any, observation: Any) -> Any:
    """A model's numbers as a member of its space."""
    if isinstance(space, spaces.Discrete):
        return int(observation)
    return (
        np.array(observation, space.dtype).reshape(space.shape) if isinstance(space, _ARRAYS) else observation
    )


def _count_numbers(space: Any) -> int | None:
    if isinstance(space, spaces.Tuple):
        return len(space) if all(isinstance(part, spaces.Discrete) for part in space) else None
    return math.prod(space.shape or ()) if isinstance(space, (spaces.Discrete, *_ARRAYS)) else None


def _plain(value: Any) -> Any:
    """Equal numbers must look equal, whether NumPy or Python made them, in single or double precision."""
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Mapping):
        return sorted((repr(name), _plain(part)) for name, part in value.items())
    if isinstance(value, tuple | list) and not all(
        isinstance(part, int | float | np.number) for part in value
    ):
        return [_plain(part) for part in value]
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "fiub":
        return xxhash.xxh3_64_intdigest(pickle.dumps(value, 5))
    numbers = numbers.astype(np.float64).ravel()
    numbers = np.where(numbers == np.rint(numbers), numbers, numbers.astype(np.float32)) + 0.0
    if numbers.size == 1 and numbers[0].is_integer():
        return int(numbers[0])
    return xxhash.xxh3_64_intdigest(numbers.tobytes())
