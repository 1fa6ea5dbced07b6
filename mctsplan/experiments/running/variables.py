"""Sending workers the module variables that the program has changed since it imported the user's modules."""

import importlib
import os
import pickle
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from mctsplan.errors import SettingError
from mctsplan.experiments.fingerprints.fingerprint import Fingerprint, shallow_digest
from mctsplan.model.generators import GENERATORS
from mctsplan.workers.pickling import dumps


class Variable(NamedTuple):
    """A global variable, or an attribute of a class or a function, with its value in the caller."""

    module: str
    path: tuple[str, ...]
    """The names of the classes or the function that hold it, and then its own."""
    digest: str
    pickled: bytes | None


def variables_of(inputs: dict[str, Any]) -> list[Variable]:
    """The modules' variables, and attributes of classes and functions, that the inputs reach."""
    found, variables = [], Fingerprint(inputs).variables
    for place, value in list(variables.items()):
        if isinstance(value, FunctionType):
            variables |= {(*place, name): item for name, item in vars(value).items() if name[:2] != "__"}
    for (module, *path), value in variables.items():
        # Workers that were all given one generator would all draw the same numbers.
        if not isinstance(value, (ModuleType, type, *GENERATORS)) or _is_replaced_class(value, path):
            pickled = None
            with suppress(Exception):  # it is needed only if the worker's own differs
                pickled = dumps(value)
            if not (digest := _digest(value)).startswith("?"):
                found.append(Variable(module, tuple(path), digest, pickled))
    return found


def apply_variables(variables: list[Variable]) -> None:
    """Set the variables in a worker. Equal values are kept, since other objects may refer to them."""
    for variable in variables:
        *classes, name = variable.path
        owner = importlib.import_module(variable.module)
        for part in classes:
            owner = getattr(owner, part)
        own = vars(owner).get(name)
        if name in vars(owner) and _digest(own) == variable.digest:
            continue
        value = None if variable.pickled is None else pickle.loads(variable.pickled)
        if variable.pickled is None or (isinstance(own, FunctionType) and value is own):
            raise SettingError(
                f"{'.'.join((variable.module, *variable.path))} is not what a worker finds when it imports "
                "the module, and cannot be sent. Reload the module if its file was edited, or run in one "
                "process."
            )
        if not (_is_local_path(own, value) or _update_in_place(own, value)):
            setattr(owner, name, value)


def _digest(value: Any) -> str:
    """Digest a named function's code alone, since its globals are separate variables; a closure whole."""
    function = getattr(value, "__func__", value)
    if isinstance(function, FunctionType):
        return shallow_digest(function if "<locals>" in function.__qualname__ else function.__code__)
    return f"{value.__module__}.{value.__qualname__}" if isinstance(value, type) else shallow_digest(value)


def _is_replaced_class(value: Any, path: list[str]) -> bool:
    return isinstance(value, type) and value.__name__ != path[-1]


def _is_local_path(own: Any, value: Any) -> bool:
    """On another machine, a module may find its data in another folder."""
    are_paths = all(isinstance(one, str | os.PathLike) and os.path.isabs(one) for one in (own, value))
    return are_paths and os.path.exists(own) and not os.path.exists(value)


def _update_in_place(own: Any, value: Any) -> bool:
    """Change the value in place if possible, so that other references to it see the change."""
    if own is value or type(own) is not type(value):
        return False
    if isinstance(own, dict | set):
        own.clear()
        own.update(value)
    elif isinstance(own, list):
        own[:] = value
    elif isinstance(own, np.ndarray) and own.flags.writeable:
        if (own.shape, own.dtype) != (value.shape, value.dtype):
            return False
        own[...] = value
    elif hasattr(own, "__dict__") and not callable(own):
        _update_in_place(vars(own), vars(value))
        return shallow_digest(own) == shallow_digest(value)
    else:
        return False
    return True
