"""A state's features: the numbers by which similar states are recognised.

They are an environment's observation, with or without the numbers that it omits, or the fields of a model's
state. They only steer estimates, so they may leave out a part of the state.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.compiler.packing import Packed
from mctsplan.model.interface import ModelInterface
from mctsplan.model.observations import parts_of
from mctsplan.native.jit import entry

MOST_FEATURES = 1_024
"""A state with more numbers, such as a picture, has no features."""

_UNSIGNED, _SIGNED, FLOAT = range(3)


def numbers_in(value: Any) -> list[float]:
    """All the numbers in an observation or a state, however they are nested. Text and objects have none."""
    numbers = (part for part in parts_of(value) if isinstance(part, (float, int, Real, np.bool_)))
    return [
        math.inf if type(number) is int and number.bit_length() > 1023 else float(number)
        for number in numbers
    ]


def write_features(features: NDArray[np.float64], observation: Any) -> None:
    """Fill `features` with the observation's numbers, and with NaN where it has too few."""
    if (
        type(observation) is np.ndarray
        and observation.size == features.size
        and observation.dtype.kind != "O"
    ):
        features[:] = observation if observation.ndim == 1 else observation.ravel()
    else:
        numbers = numbers_in(observation)[: features.size]
        features[: len(numbers)], features[len(numbers) :] = numbers, math.nan


def places_in(state: Packed) -> NDArray[np.int64]:
    """[number, 3]: the first bit, the bits and the kind of each number in a compiled model's state."""
    places = []
    for _, dtype, dimensions, place in sorted(state.layout):
        word, *shape = state.shapes[place : place + 1 + dimensions].tolist() if dimensions else [place]
        bits = 8 * np.dtype(dtype).itemsize if dimensions else 64
        kind = {"f": FLOAT, "i": _SIGNED}.get(np.dtype(dtype).kind, _UNSIGNED)
        count = min(math.prod(shape), MOST_FEATURES + 1)
        places += [(64 * word + at * bits, bits, kind) for at in range(count)]
    return np.array(places, np.int64).reshape(-1, 3)


@entry
def describe_compiled(interface: ModelInterface) -> None:
    for index in range(interface.feature_count):
        place = interface.feature_places + 3 * index
        first, bits, kind = place[0], place[1], place[2]
        number = interface.state[first >> 6] << (64 - bits - (first & 63)) >> (64 - bits)
        if kind == FLOAT and bits == 64:
            interface.features[index] = np.int64(number).view(np.float64)
        elif kind == FLOAT and bits == 32:
            interface.features[index] = float(np.int32(number).view(np.float32))
        else:
            interface.features[index] = number + 2.0**bits * (kind == _UNSIGNED and number < 0)
