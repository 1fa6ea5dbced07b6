"""Observations as the vectors of numbers that the core compares."""

import dataclasses
import math
import pickle
from collections import deque
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import xxhash
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model.definition import State
from mctsplan.threads import ignoring_warnings

_ARRAYS = spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary
_PLAIN = int, float, bool, str
_EXACT = 2**52
"""A float holds every whole number below this."""


class ObservationVectors:
    """Encodes an observation as its own numbers, which compiled models and likelihoods need."""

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

    def decode(self, vector: NDArray[np.float64]) -> Any:
        """The observation in the form that `likelihood` takes."""
        return int(vector[0]) if self.listed else vector.copy()


class ObservationHashes(ObservationVectors):
    """Encodes an observation of any kind as one number."""

    def __init__(self) -> None:
        self.listed, self.size = True, 1

    def encode(self, observation: Any) -> Any:
        plain = observation if type(observation) in (int, str) else _plain(observation)
        if type(plain) is int and abs(plain) < _EXACT:
            return (plain,)
        data = plain.encode() if type(plain) is str else repr(plain).encode()
        return (xxhash.xxh3_64_intdigest(data) % _EXACT,)


def parts_of(value: Any) -> list[Any]:
    """What an observation or a state holds, however it is nested. The names of its fields come as text."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "O":
        return list(value.ravel().tolist())
    if type(value) in _PLAIN:
        return [value]
    if isinstance(value, tuple | list | deque):
        return [part for item in value for part in parts_of(item)]
    if isinstance(value, State):
        value = vars(value)
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return [part for name in sorted(value, key=str) for part in (repr(name), *parts_of(value[name]))]
    return [value]


def plain_parts(observation: Any) -> list[Any]:
    """Its parts, as values that can be compared and hashed."""
    return [part if type(part) in _PLAIN else _plain(part) for part in parts_of(observation)]


def without(parts: list[Any], places: tuple[int, ...]) -> list[Any]:
    return [part for place, part in enumerate(parts) if place not in places] if places else parts


def in_form_of(space: Any, observation: Any) -> Any:
    """A model's plain numbers as a member of its observation space."""
    if isinstance(space, _ARRAYS):
        return np.array(observation, space.dtype).reshape(space.shape)
    return int(observation) if isinstance(space, spaces.Discrete) else observation


def is_within(observation: Any, space: Any) -> bool:
    with ignoring_warnings():  # a Box warns of every list that it is asked about
        return bool(space.contains(observation))


def stands_for_member(observation: Any, space: Any) -> bool:
    """Whether `in_form_of` turns this into a member of the space, with no change but rounding of floats."""
    try:
        member = in_form_of(space, observation)
        is_float = isinstance(space, spaces.Box) and np.dtype(space.dtype).kind == "f"
        is_kept = is_float or member is observation or np.array_equal(np.ravel(member), np.ravel(observation))
        return is_kept and is_within(member, space)
    except (TypeError, ValueError, OverflowError):
        return False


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
