"""Random generators other than the `rng` that a model's methods are given."""

import pickle
import random
from typing import Any

import numpy as np
from numba import _helperlib

from mctsplan.native.random import Random

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random, Random)
SHARED = (np.random.mtrand._rand, random.random.__self__)  # type: ignore[attr-defined]
"""Those behind the functions of `numpy.random` and `random`."""
JITTED = (_helperlib.rnd_get_np_state_ptr, _helperlib.rnd_get_py_state_ptr)
"""Their counterparts in jitted functions: each gives the address of the calling thread's generator."""


def position(generator: Any) -> Any:
    """Where a generator stands in its stream, as `rewind` takes it."""
    if generator in JITTED:
        return _helperlib.rnd_get_state(generator())
    if isinstance(generator, Random):
        return generator._state
    if isinstance(generator, random.Random):
        return None if isinstance(generator, random.SystemRandom) else generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return getattr(generator, "bit_generator", generator).state


def has_moved(generator: Any, place: Any) -> bool:
    now = position(generator)
    return bool(pickle.dumps(now) != pickle.dumps(place) if isinstance(now, dict) else now != place)


def rewind(generator: Any, place: Any) -> None:
    if generator in JITTED:
        _helperlib.rnd_set_state(generator(), place)
    elif isinstance(generator, Random):
        generator._state = place
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(place)
    elif not isinstance(generator, random.Random):
        getattr(generator, "bit_generator", generator).state = place
    elif place is not None:
        generator.setstate(place)


def reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, Random):
        generator._state = seed
    elif isinstance(generator, random.Random):
        generator.seed(seed)
    elif isinstance(generator, np.random.RandomState):
        generator.set_state({**type(generator._bit_generator)(seed).state, "has_gauss": 0, "gauss": 0.0})
    else:
        rewind(generator, type(getattr(generator, "bit_generator", generator))(seed).state)
