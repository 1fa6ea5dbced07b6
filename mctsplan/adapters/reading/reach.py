"""The user's code that a step can reach, and the names that it mentions."""

import inspect
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mctsplan.adapters.state.anatomy import (
    SCALARS,
    Kind,
    global_names,
    is_library,
    kind_of,
    module_of,
    once_a_class,
    walk,
)

MASK_NAMES = ("action_masks", "action_mask")
_STEPS = ("step", *MASK_NAMES)
_OUTSIDE_STEPS = frozenset({"__init__", "__new__", "__del__", "__repr__", "__str__", "reset", "close"})
_COPY_HOOKS = frozenset({"__getstate__", "__setstate__", "__deepcopy__", "__copy__", "__reduce__"})


@lru_cache(maxsize=4096)
def mentions(code: CodeType) -> frozenset[str]:
    """The attributes, globals and strings in a piece of code."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= mentions(constant)
        for text in constant if isinstance(constant, tuple) else (constant,):
            if isinstance(text, str) and text.isidentifier():
                names.add(text)
    return frozenset(names)


def functions_of(member: Any) -> list[FunctionType]:
    """The plain functions behind a method, a property or a decorated function."""
    if isinstance(member, property):
        return [part for part in (member.fget, member.fset) if isinstance(part, FunctionType)]
    if isinstance(member, cached_property):
        return functions_of(member.func)
    if isinstance(member, staticmethod | classmethod) or inspect.ismethod(member):
        return functions_of(member.__func__)
    if isinstance(member, FunctionType):
        return [member]
    inner = inspect.getattr_static(member, "__wrapped__", None) if callable(member) else None
    return [inner] if isinstance(inner, FunctionType) else []


def is_users(function: FunctionType) -> bool:
    return not is_library(function.__globals__.get("__name__"))


@once_a_class
def library_names(cls: Any) -> frozenset[str]:
    """What the library classes among the bases of `cls` define or mention."""
    names: set[str] = set()
    for parent in cls.__mro__:
        if is_library(module_of(parent)):
            for name, member in vars(parent).items():
                names.add(name)
                names.update(*(mentions(function.__code__) for function in functions_of(member)))
    return frozenset(names)


class Reach:
    """Follows names from `step` through the classes and functions that `roots` hold.

    It goes by name alone, whoever the owner, so it errs on the side of reaching too much.
    """

    def __init__(
        self, roots: Iterable[Any], skip: Collection[int] = (), *, start: Iterable[str] = _STEPS
    ) -> None:
        self.functions: list[FunctionType] = []
        self.names: set[str] = set()
        self.outside: list[tuple[Any, str]] = []
        """The scope and name of each global variable and class attribute in reach."""
        self._members: dict[str, list[Any]] = defaultdict(list)
        self._wanted = set(start)
        self._known: set[Any] = set()
        self._pending: list[FunctionType] = []
        for value in walk(roots, skip):
            self._meet(value)
        self._follow()

    def _meet(self, value: Any) -> None:
        self._pending += functions_of(value)
        if isinstance(value, ModuleType):
            if not is_library(value.__name__) and value not in self._known:
                self._known.add(value)
                for name in vars(value):
                    self._members[name].append(vars(value))
            return
        cls = value if isinstance(value, type) else type(value)
        if cls in self._known:
            return
        self._known.add(cls)
        for name, scope in _users_members(cls):
            self._members[name].append(scope)
            called_for_us = self._wanted and (name.startswith("__") or name in library_names(cls))
            if called_for_us and name not in _OUTSIDE_STEPS | _COPY_HOOKS and "render" not in name:
                self._pending += functions_of(scope[name])

    def _follow(self) -> None:
        while True:
            for name in sorted((self._wanted | self.names).intersection(self._members)):
                for scope in self._members.pop(name):
                    self._use(scope, name)
            if not self._pending:
                return
            function = self._pending.pop()
            if function in self._known or not is_users(function):
                continue
            self._known.add(function)
            self.functions.append(function)
            self.names |= mentions(function.__code__)
            for cell in function.__closure__ or ():
                self._pending += functions_of(_contents(cell))
            for name in global_names(function.__code__):
                if name in function.__globals__:
                    self._use(function.__globals__, name)

    def _use(self, scope: Any, name: str) -> None:
        value = scope[name]
        if not functions_of(value) and not name.startswith("__"):
            self.outside.append((scope, name))
        if type(value) not in SCALARS and not hasattr(value, "action_space"):
            self._meet(value)

    def met(self, cls: type) -> bool:
        """Whether an instance of `cls` is in reach."""
        return cls in self._known

    def outside_values(self) -> Iterator[Any]:
        return (scope.get(name) for scope, name in self.outside)

    def generators(self) -> list[Any]:
        """The generators kept in global variables and class attributes."""
        holders = [value for value in self.outside_values() if kind_of(value) is not Kind.ATOM]
        holders = [value for value in holders if not hasattr(value, "action_space")]
        found = [value for value in walk(holders) if kind_of(value) is Kind.GENERATOR]
        spaces = [
            value
            for value in self.outside_values()
            if "sample" in self.names and kind_of(value) is Kind.SPACE
        ]
        return found + [part.np_random for space in spaces for part in _with_parts(space)]


def _with_parts(space: Any) -> Iterator[Any]:
    yield space
    parts = getattr(space, "spaces", ())
    for part in parts.values() if isinstance(parts, dict) else parts:
        yield from _with_parts(part)


def _users_members(cls: type) -> Iterator[tuple[str, Any]]:
    """The names that the user's code gives a class, with their scopes, less those overridden for good."""
    defined: set[str] = set()
    below: list[frozenset[str]] = []
    for parent in cls.__mro__:
        handed_up = [names for names in below if "super" in names or parent.__name__ in names]
        for name, member in vars(parent).items():
            functions = functions_of(member)
            users = not is_library(module_of(parent)) or any(map(is_users, functions))
            if users and (name not in defined or any(name in names for names in handed_up)):
                yield name, vars(parent)
            for function in functions:
                decorated = function.__code__.co_name != name  # its real body is out of sight
                below.append(frozenset({"super", name}) if decorated else mentions(function.__code__))
        defined.update(vars(parent))


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None
