"""What each method of a Python model names, itself or through the functions that it calls."""

import inspect
import sys
import types
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from numba.extending import is_jitted

from mctsplan.model.contents import CODE, is_installed, objects_in, own_attributes
from mctsplan.model.definition import methods_of
from mctsplan.model.generators import GENERATORS, JITTED, SHARED
from mctsplan.model.references import attribute_names, dotted_names, references

_MOST_OBJECTS = 2_000
"""How much of a large table is searched for generators and functions."""


@dataclass
class Named:
    attributes: set[str] = field(default_factory=set)
    generators: list[Any] = field(default_factory=list)
    functions: list[Any] = field(default_factory=list)


def reach_of(model: Any) -> dict[str, Named]:
    """By method. It decides which generators are watched, and which method an error names."""
    methods = [name for name in methods_of(model) if name != "initial_state" and hasattr(model, name)]
    return {name: _Walk(model, name).named for name in methods}


def values_named_by(function: Any) -> list[Any]:
    """Its globals and enclosed values, with `module.name` and `Class.name` looked up."""
    known, values = references(function), [function.__defaults__]
    for first, *rest in dotted_names(function.__code__):
        value = known.get(first)
        for name in rest:
            if isinstance(value, types.ModuleType | type):
                value = inspect.getattr_static(value, name, None)
        values.append(value)
    return values


class _Walk:
    def __init__(self, model: Any, method: str) -> None:
        self._model, self._package = model, type(model).__module__.partition(".")[0]
        self._classes, self._seen = [type(model)], {id(model): model}
        self.named = Named()
        self._attribute(method)

    def _is_users(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        is_library = package in sys.stdlib_module_names or package == "mctsplan" or is_installed(module)
        return package == self._package or not is_library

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
            if isinstance(one, GENERATORS):
                self.named.generators.append(
                    JITTED[SHARED.index(one)] if is_in_jit and one in SHARED else one
                )
            elif isinstance(one, types.FunctionType):
                self._function(one, is_in_jit)
            else:
                self._class(one if isinstance(one, CODE) else type(one))

    def _function(self, function: Any, is_in_jit: bool) -> None:
        if self._is_users(function.__module__):
            self.named.functions.append(function)
            for value in values_named_by(function):
                self._value(value, is_in_jit)
            for name in attribute_names(function.__code__):
                self._attribute(name)

    def _class(self, cls: Any) -> None:
        if isinstance(cls, type) and cls not in self._classes and self._is_users(cls.__module__):
            self._classes.append(cls)
            for name in ("__init__", "__call__", *self.named.attributes):
                self._value(inspect.getattr_static(cls, name, None))
