"""A model's code: everything that its methods reach, and a digest of it."""

import enum
import inspect
import marshal
import operator
import types
from collections.abc import Iterable
from typing import Any

import numpy as np
import xxhash
from numba.core.typing.templates import builtin_registry
from numba.extending import is_jitted

from mctsplan.errors import ProblemError
from mctsplan.model.bytecode import attribute_names, global_names, references
from mctsplan.model.definition import methods_of

_NUMBA_COMPILES = ("numpy", "numba", "math", "cmath", "random", "builtins", "operator", "_operator", "heapq")
_TOOLKIT = ("mctsplan.native.", "mctsplan.model.")
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
_WITHOUT_REFERENCES = 2  # later marshal formats tell an object met twice from two equal ones


class Sources:
    """The methods that the search calls, with the helpers and constants that they use, and a digest of all.

    The digest is the key of the compiled code's cache. It is taken of nested tuples, which `marshal` writes
    with the type and the length of each part, so that different code cannot give the same bytes.
    """

    def __init__(self, model: Any, checked: bool, called: Iterable[str] | None = None) -> None:
        self._cls, self.checked = type(model), checked
        self.name = self._cls.__name__
        self.called = dict.fromkeys(called or methods_of(model)).keys()
        """The methods that the search would call, if the model has them."""
        self.methods: dict[str, Any] = {}
        self.attributes: set[str] = set()
        """The other names that the code may read from `self`."""
        self.opaque: list[Any] = []
        """Objects that can be digested only by their address. Code that uses one is not cached on disk."""
        self._seen: dict[Any, int] = {}
        self._names: set[str] = set()
        self._library: set[int] = set()
        self._bindings: dict[tuple[int, str], tuple[Any, Any, str, Any]] = {}
        self._arrays: list[tuple[Any, bytes]] = []
        outline = [self._attribute(name) for name in self.called if name in ("key", "action_code")]
        self.key_makers = set(self._seen)
        """The functions in which whole numbers may wrap around."""
        outline += [self._attribute(name) for name in self.called if name != "initial_state"]
        outline += [self._overloads(), checked and self.name]
        self.attributes -= self.called
        self.digest = xxhash.xxh3_128_hexdigest(marshal.dumps(outline, _WITHOUT_REFERENCES))
        self._getters, self._owners, self._keys, self._values = zip(*self._bindings.values(), strict=True)
        for name in self.methods.keys() & getattr(model, "__dict__", {}).keys():
            raise ProblemError(
                f"{self.name}.{name} is replaced on the instance, but the class's method would be compiled. "
                "Override it in a subclass."
            )

    def is_current(self) -> bool:
        """Whether no name that the code uses has been rebound and, if `checked`, no array has changed."""
        nothing = (None,) * len(self._keys)
        now = map(operator.call, self._getters, self._owners, self._keys, nothing)
        return all(map(operator.is_, now, self._values)) and all(
            _contents(array) == contents for array, contents in self._arrays
        )

    def _watch(self, owner: Any, name: str) -> None:
        get: Any = dict.get if isinstance(owner, dict) else getattr
        self._bindings[id(owner), name] = get, owner, name, get(owner, name, None)

    def _attribute(self, name: str) -> Any:
        member = python_function(inspect.getattr_static(self._cls, name, None))
        if member is None:
            self.attributes.add(name)
            return None
        self.methods[name] = member
        self._watch(self._cls, name)
        return name, self._function(member)

    def _function(self, function: Any) -> Any:
        if function in self._seen:
            return self._seen[function]
        self._seen[function], code = len(self._seen), function.__code__
        if "__class__" in code.co_freevars:
            parent = self._cls.__mro__[1].__name__
            raise ProblemError(
                f"{function.__qualname__} uses super(), which cannot be compiled. "
                f"Name the class instead: {parent}.{function.__name__}(self, ...)."
            )
        names = attribute_names(code)
        self._names.update(names)
        for name in global_names(code):
            self._watch(function.__globals__, name)
        for cell in function.__closure__ or ():
            self._watch(cell, "cell_contents")
        for name in ("__code__", "__defaults__"):  # IPython's autoreload replaces them
            self._watch(function, name)
        given = references(function) | {"*": function.__defaults__ or ()}
        given |= {f"*{name}": value for name, value in (function.__kwdefaults__ or {}).items()}
        values = [(name, self._value(value, names)) for name, value in given.items()]
        return function.__qualname__, self._code(code), values, [self._attribute(name) for name in names]

    def _code(self, code: types.CodeType) -> Any:
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        # A checked model's errors name lines, so moving its code must compile it again.
        lines = self.checked and (code.co_qualname, code.co_filename, code.co_firstlineno, code.co_linetable)
        return code.co_code, code.co_exceptiontable, self._value(code.co_consts, []), counts, names, lines

    def _value(self, value: Any, names: list[str]) -> Any:
        if type(value) in _PLAIN:
            return value
        if function := python_function(value):
            return "function", self._function(function)
        if is_namespace(value):
            return "namespace", self._namespace(value, names)
        if isinstance(value, enum.Enum):
            return "member", self._value(type(value), names), value.name, self._value(value.value, names)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            contents = _contents(value)
            if self.checked and isinstance(value, np.ndarray):
                self._arrays.append((value, contents))
            return type(value).__name__, repr(value.dtype), value.shape, value.strides, contents
        if isinstance(value, tuple):
            return "tuple", self._value(type(value), names), [self._value(item, names) for item in value]
        if isinstance(value, frozenset) and all(type(item) in _PLAIN for item in value):
            return "set", sorted(map(repr, value))
        if isinstance(value, types.CodeType):
            return "code", self._code(value)
        if isinstance(value, type) and (outline := self._class(value)):
            return "class", value.__module__, value.__qualname__, outline
        return self._library_name(value, names) or self._address(value)

    def _namespace(self, namespace: Any, names: list[str]) -> Any:
        if (key := (namespace, *names)) in self._seen:
            return self._seen[key]
        self._seen[key] = len(self._seen)
        members = members_of(namespace, names)
        for name in members:
            self._watch(namespace, name)
        return [(name, self._value(member, names)) for name, member in members.items()]

    def _class(self, cls: Any) -> Any:
        if issubclass(cls, enum.Enum):
            members = [(name, self._value(member.value, [])) for name, member in cls.__members__.items()]
            return issubclass(cls, int), members
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            return cls._fields, self._value(cls.__new__.__defaults__, [])
        return [base.__qualname__ for base in cls.__mro__] if issubclass(cls, BaseException) else None

    def _library_name(self, value: Any, names: list[str]) -> Any:
        """A library's function is digested by its name alone, since the cache is per library version."""
        self._library.add(id(value))
        if isinstance(value, types.ModuleType):
            self._library.update(id(vars(value).get(name)) for name in names)
            return "module", value.__name__
        if isinstance(value, np.dtype | range | slice):
            return "constant", repr(value)
        if isinstance(value, np.ufunc) and vars(np).get(value.__name__) == value:
            return "ufunc", value.__name__
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        if isinstance(module, str) and isinstance(name, str) and not _is_users(module):
            return "library", module, name
        return ("type", str(value)) if type(value).__module__ == "numba.core.types.scalars" else None

    def _address(self, value: Any) -> Any:
        """Digest by identity, as for a jitclass, whose machine code need not match its present source."""
        self.opaque.append(value)
        return "address", id(value)

    def _overloads(self) -> Any:
        """The user's own numba overloads of library functions, methods and operators that the code uses."""
        found = []
        for template in (*builtin_registry.functions, *builtin_registry.attributes):
            function = getattr(template, "_overload_func", None)
            if function is None or not _is_users(function.__module__) or hasattr(function, "__wrapped__"):
                continue
            is_builtin = getattr(template.key, "__module__", None) in ("builtins", "_operator")
            if (
                is_builtin
                or id(template.key) in self._library
                or getattr(template, "_attr", "") in self._names
            ):
                found.append(self._address(function))
        return found


def _contents(array: Any) -> bytes:
    return xxhash.xxh3_128_digest(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def _is_users(module: str | None) -> bool:
    module = module or ""
    is_toolkits = module == "mctsplan" or module.startswith(_TOOLKIT)
    return not is_toolkits and module.partition(".")[0] not in _NUMBA_COMPILES


def is_namespace(value: Any) -> bool:
    """Whether `value` is a user's module or a model's class, whose members compiled code may name."""
    if isinstance(value, types.ModuleType):
        return _is_users(value.__name__)
    return isinstance(value, type) and hasattr(value, "step") and not issubclass(value, tuple | enum.Enum)


def members_of(namespace: Any, names: list[str]) -> dict[str, Any]:
    members = {name: inspect.getattr_static(namespace, name, None) for name in names}
    return {name: member for name, member in members.items() if member is not None}


def python_function(value: Any) -> Any:
    """The Python function that `value` is or wraps, if it is the user's own."""
    function = value.py_func if is_jitted(value) else value
    return function if isinstance(function, types.FunctionType) and _is_users(function.__module__) else None
