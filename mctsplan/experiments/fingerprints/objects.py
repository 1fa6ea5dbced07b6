"""Extracting the parts of an object that can affect its behaviour."""

import copyreg
import io
import logging
import os
import random
import sys
import threading
import weakref
from functools import partial
from pathlib import PurePath
from types import GetSetDescriptorType, MappingProxyType, MethodType
from typing import Any

import gymnasium
import numpy as np

from mctsplan.adapters.libraries import is_from
from mctsplan.experiments.fingerprints.libraries import is_library

_LOCKS = type(threading.Lock()), type(threading.RLock())
_INERT = (*_LOCKS, logging.Logger, logging.Handler, GetSetDescriptorType, type(os.environ))


def contents_of(value: Any) -> Any:
    """Return the values that, with its class, determine what an object does. Raise if they are unreadable."""
    if _is_inert(value):
        return None
    if type(value) in (np.ndarray, np.memmap):
        return _array_contents(value)
    if is_from("torch", "Tensor", value):
        return str(value.dtype), _tensor_values(value)
    if "stable_baselines3" in sys.modules:
        from mctsplan.adapters.sb3.contents import acting_parts

        if (parts := acting_parts(value)) is not None:
            return parts
    match value:
        case MethodType():
            return value.__func__, value.__self__
        case staticmethod() | classmethod():
            return value.__func__
        case property():
            return value.fget, value.fset, value.fdel
        case partial():
            return value.func, value.args, sorted(value.keywords.items()), _attributes(value)
        case MappingProxyType():
            return dict(value)
        case weakref.ref():
            return value()
        case PurePath():
            return str(value)
        case gymnasium.Space() | gymnasium.Env():  # their generators are seeded from outside
            return [item for item in _attributes(value) if not item[0].startswith("_np_random")]
    if is_from("numba.core.dispatcher", "Dispatcher", value):
        return value.py_func, sorted(value.targetoptions.items())
    if is_from("numba.np.ufunc.dufunc", "DUFunc", value):
        return value._dispatcher.py_func
    # What a user's class leaves out of its pickles may still decide what it does.
    return _reduced(value), None if is_library(type(value).__module__) else _attributes(value)


def _is_inert(value: Any) -> bool:
    """Whether the object only receives output, or is a global generator, which each episode seeds anyway."""
    if isinstance(value, io.IOBase):
        return value.closed or not value.readable() or value is sys.stdout or value is sys.stderr
    return isinstance(value, _INERT) or value is random._inst or value is np.random.mtrand._rand


def _attributes(value: Any) -> list[tuple[str, Any]]:
    state: Any = object.__getstate__(value)
    own, slots = state if isinstance(state, tuple) else (state, None)
    return sorted(((own or {}) | (slots or {})).items())


def _reduced(value: Any) -> Any:
    """What pickle would store. For an object of native code, that is the only way to read its state."""
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # stored by name, as a cached function is
        return reduced, getattr(value, "__wrapped__", None)
    return *reduced[:3], *(items and list(items) for items in reduced[3:5])


def _array_contents(array: Any) -> Any:
    if array.dtype.names:  # field by field, since the bytes between them are arbitrary
        return [(name, array[name]) for name in array.dtype.names]
    values = array.tolist() if array.dtype.hasobject else array.tobytes()
    return repr((array.dtype, array.shape)), values


def _tensor_values(tensor: Any) -> Any:
    dense = tensor.detach().cpu().to_dense()
    return (dense.float() if dense.dtype is sys.modules["torch"].bfloat16 else dense).numpy(force=True)
