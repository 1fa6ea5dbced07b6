"""Reading, restoring and seeding the random generators of Python, NumPy, numba and PyTorch."""

import marshal
import random
import sys
from typing import Any

import numpy as np
from numba import _helperlib

from mctsplan.native.random import Random

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random, Random)
NUMPY, PYTHON = GLOBAL_GENERATORS = (np.random.mtrand._rand, random.random.__self__)  # type: ignore[attr-defined]
"""The generators behind the functions of `numpy.random` and `random`."""
_INCREMENT = 0xDAC6E8E7
"""Any odd number selects a stream of PCG64."""


class NumbaGenerators(random.Random):
    """What `np.random` and `random` draw from inside jitted functions. Each thread has its own."""

    _POINTERS = (_helperlib.rnd_get_np_state_ptr, _helperlib.rnd_get_py_state_ptr)

    def __init__(self) -> None:
        """Unlike `random.Random`, do not seed: that would disturb the program's own streams."""

    def seed(self, a: Any = None, version: int = 2) -> None:
        for index, pointer in enumerate(self._POINTERS):
            _helperlib.rnd_seed(pointer(), a >> 32 * index & 0xFFFFFFFF)

    def getstate(self) -> tuple[Any, ...]:
        return tuple(_helperlib.rnd_get_state(pointer()) for pointer in self._POINTERS)

    def setstate(self, state: tuple[Any, ...]) -> None:
        for pointer, part in zip(self._POINTERS, state, strict=True):
            _helperlib.rnd_set_state(pointer(), part)


NUMBA = NumbaGenerators()


def _is_torchs(generator: Any) -> bool:
    return hasattr(generator, "manual_seed")


def state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return None if isinstance(generator, random.SystemRandom) else generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    if isinstance(generator, Random):
        return (generator._state,)
    if _is_torchs(generator):
        return generator.get_state().numpy().tobytes()
    return getattr(generator, "bit_generator", generator).state


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        if state is not None:
            generator.setstate(state)
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif isinstance(generator, Random):
        (generator._state,) = state
    elif _is_torchs(generator):
        generator.set_state(sys.modules["torch"].from_numpy(np.frombuffer(state, np.uint8).copy()))
    else:
        getattr(generator, "bit_generator", generator).state = state


def position(generator: Any) -> bytes:
    """A generator's state in a form that can be compared and digested."""
    return marshal.dumps(state_of(generator), 2)


def has_moved(generator: Any, state: Any) -> bool:
    now = state_of(generator)
    return bool(marshal.dumps(now, 2) != marshal.dumps(state, 2) if isinstance(now, dict) else now != state)


def reseed(generator: Any, words: list[int]) -> None:
    """Seed a generator in place, with two random words."""
    seed = words[0] << 64 | words[1]
    bits = getattr(generator, "_bit_generator", generator)
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif isinstance(generator, np.random.RandomState):
        if isinstance(bits, np.random.MT19937):  # this is its fastest way, and takes 32-bit words
            generator.seed([word & 0xFFFFFFFF for word in words])
        else:
            generator.set_state({**type(bits)(seed).state, "has_gauss": 0, "gauss": 0.0})
    elif isinstance(generator, Random):
        generator._state = words[0] >> 1
    elif _is_torchs(generator):
        generator.manual_seed(words[0])
    elif type(bits) is np.random.PCG64:
        stream: Any = {"state": seed, "inc": _INCREMENT}
        bits.state = {"bit_generator": "PCG64", "state": stream, "has_uint32": 0, "uinteger": 0}
    else:
        bits.state = type(bits)(seed).state
