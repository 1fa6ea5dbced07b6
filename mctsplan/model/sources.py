"""A model's code: everything that its methods reach, a digest of it, and compilable copies."""

import dis
import enum
import inspect
import types
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import cloudpickle
import numba
import numpy as np
import xxhash
from numba.extending import is_jitted

from mctsplan.errors import ProblemError
from mctsplan.model.definition import methods_of
from mctsplan.native.jit import INNER

_NUMBA_COMPILES = ("numpy", "numba", "math", "random", "builtins", "operator", "heapq")
_TOOLKIT = ("mctsplan.native", "mctsplan.model")


class Sources:
    """The methods of a model's class that the search needs, and the helpers and constants that they use."""

    def __init__(self, model: Any, called: Iterable[str] | None = None) -> None:
        self._cls = type(model)
        self.called = dict.fromkeys(called or methods_of(model)).keys()
        """The methods that the search would call, if the model has them."""
        self.methods: dict[str, Any] = {}
        self.attributes: set[str] = set()
        """The other names that the code may read from `self`."""
        self._digest = xxhash.xxh3_64()
        self._seen: set[Any] = set()
        for name in self.called:
            if name != "initial_state":
                self._add_attribute(name)
        self.attributes -= self.called
        self.digest = self._digest.hexdigest()

    def _add_attribute(self, name: str) -> None:
        member = _python_function(inspect.getattr_static(self._cls, name, None))
        if member is None:
            self.attributes.add(name)
        elif name not in self.methods:
            self.methods[name] = member
            self._digest.update(name.encode())
            self._add_function(member)

    def _add_function(self, function: Any) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        if "__class__" in function.__code__.co_freevars:
            parent = self._cls.__mro__[1].__name__
            raise ProblemError(
                f"{function.__qualname__} uses super(), which cannot be compiled. "
                f"Name the class instead: {parent}.{function.__name__}(self, ...)."
            )
        names = _attribute_names(function.__code__)
        for code in _codes(function.__code__):
            constants = [item for item in code.co_consts if not isinstance(item, types.CodeType)]
            self._digest.update(code.co_code + repr((constants, code.co_names, code.co_argcount)).encode())
        self._digest.update(repr(function.__defaults__).encode())
        for value in _references(function).values():
            self._add_value(value, names)
        for name in names:
            self._add_attribute(name)

    def _add_value(self, value: Any, names: list[str]) -> None:
        if function := _python_function(value):
            self._digest.update(function.__qualname__.encode())
            self._add_function(function)
        elif _is_namespace(value):
            if (value, tuple(names)) not in self._seen:
                self._seen.add((value, tuple(names)))
                for member in _members(value, names).values():
                    self._add_value(member, names)
        elif isinstance(value, types.ModuleType):
            self._digest.update(value.__name__.encode())
        elif isinstance(value, np.ndarray):
            self._digest.update(repr((value.dtype, value.shape)).encode() + value.tobytes())
        elif isinstance(value, tuple):
            self._digest.update(repr((len(value), getattr(value, "_fields", ()))).encode())
            for item in value:
                self._add_value(item, names)
        elif isinstance(value, int | float | str | np.generic | None):
            self._digest.update(repr(value).encode())
        else:
            self._digest.update(_described(value))


class Copier:
    """Makes jitted copies of functions, in which the helpers that they call are jitted copies too."""

    def __init__(self, tag: str, **options: Any) -> None:
        self._tag, self.options = tag, options
        self._copies: dict[Any, Any] = {}

    def jit(self, function: Callable[..., Any], **options: Any) -> Any:
        """The tag goes into the copy's name: the linker takes equal names for equal code."""
        if function not in self._copies:
            original: Any = function
            scope = dict(original.__globals__)
            cells = {name: types.CellType() for name in original.__code__.co_freevars}
            copy = types.FunctionType(
                original.__code__, scope, None, original.__defaults__, tuple(cells.values())
            )
            copy.__qualname__ = f"{original.__qualname__}_{self._tag}_{len(self._copies)}"
            self._copies[function] = numba.njit(**INNER, **self.options, **options)(copy)
            names = _attribute_names(original.__code__)
            for name, value in _references(original).items():
                if name in cells:
                    cells[name].cell_contents = self._stand_in(value, names)
                else:
                    scope[name] = self._stand_in(value, names)
        return self._copies[function]

    def _stand_in(self, value: Any, names: list[str], within: tuple[Any, ...] = ()) -> Any:
        if any(value is copy for copy in self._copies.values()):
            return value
        if function := _python_function(value):
            return self.jit(function)
        if _is_namespace(value) and value not in within:
            module = types.ModuleType(value.__name__)
            for name, member in _members(value, names).items():
                setattr(module, name, self._stand_in(member, names, (*within, value)))
            return module
        return value


def _is_users(module: str | None) -> bool:
    module = module or ""
    is_toolkits = module == "mctsplan" or module.startswith(_TOOLKIT)
    return not is_toolkits and module.partition(".")[0] not in _NUMBA_COMPILES


def _is_namespace(value: Any) -> bool:
    """Whether `value` is a user's module or a model's class, whose members compiled code may name."""
    if isinstance(value, types.ModuleType):
        return _is_users(value.__name__)
    return isinstance(value, type) and hasattr(value, "step")


def _members(namespace: Any, names: list[str]) -> dict[str, Any]:
    members = {name: inspect.getattr_static(namespace, name, None) for name in names}
    return {name: member for name, member in members.items() if member is not None}


def _python_function(value: Any) -> Any:
    """The Python function that `value` is or wraps, if it is the user's own."""
    function = value.py_func if is_jitted(value) else value
    return function if isinstance(function, types.FunctionType) and _is_users(function.__module__) else None


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


@lru_cache(maxsize=4096)
def _named_by(code: types.CodeType, *operations: str) -> list[str]:
    steps = (step for inner in _codes(code) for step in dis.get_instructions(inner))
    return sorted({step.argval for step in steps if step.opname in operations})


def _attribute_names(code: types.CodeType) -> list[str]:
    return _named_by(code, "LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")


def _references(function: Any) -> dict[str, Any]:
    """The global and enclosed values that a function names."""
    scope = function.__globals__
    values = {name: scope[name] for name in _named_by(function.__code__, "LOAD_GLOBAL") if name in scope}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return values | {name: cell.cell_contents for name, cell in cells}


def _described(value: Any) -> bytes:
    """Bytes that change when a class or another object that compiled code can read does."""
    if isinstance(value, enum.EnumMeta):
        return repr(list(value)).encode()
    if isinstance(value, type):
        return repr((value, getattr(value, "_fields", ()))).encode()
    try:
        return cloudpickle.dumps(value)
    except Exception:  # numba cannot compile it either, and will say so
        return repr(value).encode()
