"""What each method of a Python model names, itself or through the functions that it calls."""

import inspect
import random
import sys
import types
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from numba.extending import is_jitted

from mctsplan.model.bytecode import attribute_names, dotted_names, imported_modules, member_names, references
from mctsplan.model.definition import methods_of
from mctsplan.model.generators import GENERATORS, GLOBAL_GENERATORS, NUMBA
from mctsplan.model.guards.contents import CODE, is_installed, objects_in, own_attributes
from mctsplan.model.guards.entropy import UNREPEATABLE

_MOST_OBJECTS = 2_000
"""How much of a large table is searched for generators and functions."""
_WITHOUT_CHANCE = {"abc", "bisect", "builtins", "collections", "copy", "dataclasses", "enum", "functools"}
_WITHOUT_CHANCE |= {"heapq", "itertools", "math", "mctsplan", "numpy", "operator", "types", "typing"}


@dataclass
class MethodReach:
    """The attributes, generators and user's functions that one method can reach."""

    attributes: set[str] = field(default_factory=set)
    generators: list[Any] = field(default_factory=list)
    functions: list[Any] = field(default_factory=list)
    is_known: bool = True
    """False if it reaches a library that may have randomness which cannot be watched."""
    unrepeatable: str | None = None
    """The name of a function in reach that answers differently each time, such as the clock."""


def reach_of(model: Any) -> dict[str, MethodReach]:
    """The reach of each method. It decides which generators are watched, and which method an error names."""
    methods = [name for name in methods_of(model) if name != "initial_state" and hasattr(model, name)]
    return {name: _Tracer(model, name).named for name in methods}


def values_named_by(function: Any) -> list[Any]:
    """The globals, enclosed values and defaults of a function, with dotted names looked up."""
    known, values = references(function), [function.__defaults__]
    for first, *rest in dotted_names(function.__code__):
        value = known.get(first)
        for name in rest:
            if isinstance(value, types.ModuleType | type):
                value = inspect.getattr_static(value, name, None)
        values.append(value)
    return values


def imported_by(function: Any) -> list[Any]:
    """What a function may take from the loaded modules that it imports itself, and from their classes."""
    code = function.__code__
    owners = [sys.modules[name] for name in imported_modules(function) if name in sys.modules]
    members = [vars(owner).get(name) for owner in owners for name in member_names(code)]
    classes = [member for member in members if isinstance(member, type)]
    return members + [vars(cls).get(name) for cls in classes for name in member_names(code)]


def is_known(value: Any, model: Any) -> bool:
    """Whether a value can hold no unwatched randomness: the user's own, a generator, or a plain library's."""
    if isinstance(value, GENERATORS):
        return not isinstance(value, random.SystemRandom)
    module = getattr(value if callable(value) else type(value), "__module__", None) or "builtins"
    if isinstance(value, types.ModuleType) or module.startswith("numpy.random"):
        return False
    return module.lstrip("_").partition(".")[0] in _WITHOUT_CHANCE or _is_users(module, model)


def has_code(value: Any) -> bool:
    """Whether it is a function, or an object of the user's with methods."""
    members = (
        item for cls in type(value).__mro__ if _is_users(cls.__module__, None) for item in vars(cls).items()
    )
    return isinstance(value, types.FunctionType) or any(
        callable(member) and not name.startswith("__") for name, member in members
    )


def _is_users(module: str | None, model: Any) -> bool:
    package = (module or "").partition(".")[0]
    is_library = package in sys.stdlib_module_names or package == "mctsplan" or is_installed(module)
    return not is_library or (model is not None and package == type(model).__module__.partition(".")[0])


class _Tracer:
    """Follows the names in a method's bytecode, and collects what they lead to in `named`."""

    def __init__(self, model: Any, method: str) -> None:
        self._model = model
        self._classes, self._seen = [type(model)], {id(model): model}
        self.named = MethodReach()
        self._attribute(method)

    def _attribute(self, name: str) -> None:
        if name not in self.named.attributes:
            self.named.attributes.add(name)
            self._value(own_attributes(self._model).get(name))
            for cls in list(self._classes):
                self._value(inspect.getattr_static(cls, name, None))

    def _value(self, value: Any, is_in_jit: bool = False) -> None:
        if is_jitted(value):
            value, is_in_jit = value.py_func, True
        for one in islice(objects_in(value, self._model), _MOST_OBJECTS):
            if id(one) in self._seen:
                continue
            self._seen[id(one)] = one
            self.named.is_known &= is_known(one, self._model)
            self.named.unrepeatable = UNREPEATABLE.get(id(one), self.named.unrepeatable)
            if isinstance(one, GENERATORS):
                self.named.generators.append(NUMBA if is_in_jit and one in GLOBAL_GENERATORS else one)
            elif isinstance(one, types.FunctionType):
                self._function(one, is_in_jit)
            else:
                self._class(one if isinstance(one, CODE) else type(one))

    def _function(self, function: Any, is_in_jit: bool) -> None:
        if _is_users(function.__module__, self._model):
            self.named.functions.append(function)
            self.named.is_known &= not imported_modules(function)
            for value in (*values_named_by(function), *imported_by(function)):
                self._value(value, is_in_jit)
            for name in attribute_names(function.__code__):
                self._attribute(name)

    def _class(self, cls: Any) -> None:
        if isinstance(cls, type) and cls not in self._classes and _is_users(cls.__module__, self._model):
            self._classes.append(cls)
            for name in ("__init__", "__call__", *self.named.attributes):
                self._value(inspect.getattr_static(cls, name, None))
