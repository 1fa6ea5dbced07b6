"""Workers import the user's modules anew, and are then given what the program has set in them since."""

import importlib
import os
import pickle
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from mctsplan.errors import SettingError
from mctsplan.experiments.fingerprints.walk import Fingerprint, own_digest
from mctsplan.model.generators import GENERATORS
from mctsplan.workers.pickling import dumps


class Variable(NamedTuple):
    module: str
    path: tuple[str, ...]
    """Its name, after those of the classes or the function that hold it."""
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


def adopt(variables: list[Variable]) -> None:
    """In a worker. What is equal is left alone, since other objects may hold that very one."""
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
        if not (_is_local_path(own, value) or _refill(own, value)):
            setattr(owner, name, value)


def _digest(value: Any) -> str:
    """What a named function reaches are variables of their own. A closure is sent whole."""
    function = getattr(value, "__func__", value)
    if isinstance(function, FunctionType):
        return own_digest(function if "<locals>" in function.__qualname__ else function.__code__)
    return f"{value.__module__}.{value.__qualname__}" if isinstance(value, type) else own_digest(value)


def _is_replaced_class(value: Any, path: list[str]) -> bool:
    return isinstance(value, type) and value.__name__ != path[-1]


def _is_local_path(own: Any, value: Any) -> bool:
    """On another machine, a module may find its data in another folder."""
    are_paths = all(isinstance(one, str | os.PathLike) and os.path.isabs(one) for one in (own, value))
    return are_paths and os.path.exists(own) and not os.path.exists(value)


def _refill(own: Any, value: Any) -> bool:
    """Change it in place where that can be done, for the defaults and the other modules that hold it."""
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
        _refill(vars(own), vars(value))
        return own_digest(own) == own_digest(value)
    else:
        return False
    return True
