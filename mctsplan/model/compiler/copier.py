"""Compilable copies of a model's functions, which later changes to the originals do not reach."""

import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.experimental.jitclass.base import JitClassType

from mctsplan.model.bytecode import attribute_names, references
from mctsplan.model.compiler.pipeline import OPTIONS
from mctsplan.model.compiler.sources import Sources, is_namespace, members_of, python_function
from mctsplan.native.jit import INNER, for_any_constant


class Copier:
    """Makes jitted copies of functions, in which the helpers that they call are jitted copies too."""

    def __init__(self, tag: str, sources: Sources) -> None:
        self._tag, self._sources, self.options = tag, sources, OPTIONS[sources.checked]
        self._copies: dict[Any, Any] = {}
        self._values: dict[int, Any] = {}

    def jit(self, function: Callable[..., Any], **options: Any) -> Any:
        """A jitted copy. Its name has the tag in it, since the linker takes equal names for equal code."""
        if function not in self._copies:
            original: Any = function
            scope = dict(original.__globals__)
            cells = {name: types.CellType() for name in original.__code__.co_freevars}
            defaults = self._constant(original.__defaults__)
            copy: Any = types.FunctionType(original.__code__, scope, None, defaults, tuple(cells.values()))
            copy.__qualname__ = f"{original.__qualname__}_{self._tag}_{len(self._copies)}"
            # What the checks in `pipeline` need to know.
            copy.is_users = python_function(original) is not None
            copy.must_answer, copy.makes_keys = False, original in self._sources.key_makers
            self._copies[function] = numba.njit(**INNER, **self.options, **options)(copy)
            names = attribute_names(original.__code__)
            for name, value in references(original).items():
                if python_function(value) is original:
                    for_any_constant(self._copies[function])
                if name in cells:
                    cells[name].cell_contents = self._stand_in(value, names)
                else:
                    scope[name] = self._stand_in(value, names)
        return self._copies[function]

    def _stand_in(self, value: Any, names: list[str], within: tuple[Any, ...] = ()) -> Any:
        if any(value is copy for copy in self._copies.values()):
            return value
        if function := python_function(value):
            return self.jit(function)
        if isinstance(value, JitClassType):
            return self._jitclass(value) if self._sources.checked else value
        if is_namespace(value) and value not in within:
            module = types.ModuleType(value.__name__)
            for name, member in members_of(value, names).items():
                setattr(module, name, self._stand_in(member, names, (*within, value)))
            return module
        return self._constant(value)

    def _constant(self, value: Any) -> Any:
        """Copy arrays now, since numba reads them later, when they may no longer match the digest."""
        if isinstance(value, np.ndarray):
            return self._values.setdefault(id(value), (value, value.copy("K")))[1]
        if isinstance(value, tuple):
            items = map(self._constant, value)
            return value._make(items) if hasattr(value, "_make") else tuple(items)
        return value

    def _jitclass(self, original: Any) -> Any:
        """A copy of a jitclass whose methods are compiled with the checks."""
        if id(original) not in self._values:
            kind = original.class_type
            members = kind.methods | {name: staticmethod(one) for name, one in kind.static_methods.items()}
            for name, parts in kind.jit_props.items():
                members[name] = property(*(parts[part].py_func for part in ("get", "set") if part in parts))
            copy = numba.experimental.jitclass(
                type(original.__name__, (), members), list(kind.struct.items())
            )
            self._values[id(original)] = original, copy
            for table in (copy.class_type.jit_methods, *copy.class_type.jit_props.values()):
                table.update({name: self.jit(method.py_func) for name, method in table.items()})
        return self._values[id(original)][1]
