"""Digests of values, including all the user's code and data that they refer to.

The traversal follows loaded objects, not source text. So it works in notebooks, and moving a function or
editing a comment changes nothing. It stops at installed libraries, and records only their names.
"""

import hashlib
import importlib
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

from mctsplan.experiments.fingerprints.bytecode import Import, Use, code_contents, references
from mctsplan.experiments.fingerprints.libraries import is_library
from mctsplan.experiments.fingerprints.objects import contents_of
from mctsplan.workers.user_code import file_of, package_of

_NUMBERS = frozenset({bool, int, float, complex, type(None)})
_PLAIN = _NUMBERS | {str}
_CONSTANTS = (frozenset, np.dtype, np.generic)
"""Equal values of these types may or may not be one object, so their identity is ignored."""
_ABSENT = "no such name"
_DEEPEST, _SORTING_STEPS, _LONGEST_NAME = 1_000_000, 200, 1024
_IMMUTABLE_TYPE = 1 << 8
_READS_GLOBALS = {"globals", "eval", "exec"}
_IMPORTERS = (importlib.import_module, __import__, sys.modules)
_BOOKKEEPING = frozenset(
    {"__module__", "__name__", "__doc__", "__dict__", "__weakref__", "__slotnames__", "_abc_impl"}
    | {"__annotations__", "__annotate_func__", "__annotations_cache__", "__firstlineno__", "__orig_bases__"}
    | {"__builtins__", "__cached__", "__file__", "__loader__", "__package__", "__path__", "__spec__"}
    | {"__warningregistry__", "__signature__", "__pydantic_core_schema__", "__pydantic_parent_namespace__"}
    | {"__pydantic_validator__", "__pydantic_serializer__", "__pydantic_setattr_handlers__"}
)
"""What Python keeps in a class or a module, and what pydantic derives from a class's fields."""


class Fingerprint:
    """A digest for each given value, and for each global variable of the user's that they reach.

    Attributes:
        parts: The digests by name. A part that holds something unreadable has `?` and its type instead.
        packages: The libraries that were reached.
        modules: The files of the user's modules that were reached, the script apart.
        variables: The variables and class attributes that were reached in those, by module and names.
        texts: The strings that were reached, some of which may name files.
        imports_by_name: Whether some code picks modules as it runs.
    """

    def __init__(self, values: Mapping[str, Any], imports: bool = True) -> None:
        """With `imports`, the user's modules that a function would import are imported, and followed."""
        self._imports = imports
        self.parts: dict[str, str] = {}
        self.packages: set[str] = set()
        self.modules: set[str] = set()
        self.variables: dict[tuple[str, ...], Any] = {}
        self.texts: set[str] = set()
        self.imports_by_name = False
        self._seen: dict[int, tuple[str, Any]] = {}
        """Where each object was first seen. The object is kept alive, so that its id is not reused."""
        self._labels: dict[tuple[int, str], str] = {}
        self._waiting: deque[tuple[str, Any]] = deque()
        self.add(values)

    def add(self, values: Mapping[str, Any]) -> None:
        for label in sorted(values):
            self._defer(label, values[label])
        while self._waiting:
            label, value = self._waiting.popleft()
            self.parts[label] = self._digest(label, value)

    def digest(self) -> str:
        return hashlib.sha256(repr(list(self.parts.values())).encode()).hexdigest()[:16]

    def _defer(self, label: str, value: Any) -> str:
        while label in self.parts:
            label += "'"
        self.parts[label] = ""
        self._waiting.append((label, value))
        return label

    def _digest(self, label: str, root: Any, most: int | None = None) -> str:
        digest, stack, count = hashlib.sha256(), [iter([root])], 0
        while stack and count != most:
            for value in stack[-1]:
                count += 1
                try:
                    own, inner = self._expand(value, f"{label}:{count}", most is None)
                except Exception:  # reading it has run code of its own, such as that for pickling
                    return f"?{type(value).__name__}"
                if len(stack) > _DEEPEST:  # it makes new objects without end
                    return f"?{type(value).__name__}"
                data = own.encode(errors="surrogatepass") if isinstance(own, str) else own
                digest.update(b"%d:" % len(data))
                digest.update(data)
                stack.append(iter(inner))
                break
            else:
                stack.pop()
                digest.update(b";")
        return digest.hexdigest()[:16]

    def _expand(self, value: Any, place: str, in_full: bool) -> tuple[str | bytes, Iterable[Any]]:
        """Return the bytes that the value itself contributes, and the values inside it."""
        kind = type(value)
        if kind is str:
            return repr(value), self._named_by(value)
        if kind is int:
            return hex(value), ()  # `repr` refuses a very long one
        if kind in _NUMBERS:
            return repr(value), ()
        if kind in (bytes, bytearray):
            return b"bytes" + value, ()
        if kind is tuple:
            return (repr(value), ()) if _NUMBERS.issuperset(map(type, value)) else ("tuple", value)
        if kind is CodeType:
            return "code", code_contents(value)
        if id(value) in self._seen:
            return f"as at {self._seen[id(value)][0]}", ()
        if not isinstance(value, _CONSTANTS):
            self._seen[id(value)] = place, value
        if kind is list:
            return (repr(value), ()) if _NUMBERS.issuperset(map(type, value)) else ("list", list(value))
        if kind is dict:
            return "dict", list(value.items())
        if isinstance(value, set | frozenset):
            members = sorted(value, key=_order) if in_full else ()
            return "set", (kind, tuple(members), getattr(value, "__dict__", None))
        if kind is FunctionType:
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            return self._module(value)
        return "object", (kind, contents_of(value))

    def _named_by(self, text: str) -> tuple[Any, ...]:
        """If the text is a registered environment's id, return that environment's spec and maker."""
        if len(text) <= _LONGEST_NAME:
            self.texts.add(text)
        spec = gymnasium.registry.get(text)
        if spec is None or id(spec) in self._seen:
            return ()
        creator: Any = spec.entry_point
        if isinstance(creator, str):
            module = creator.partition(":")[0]
            if is_library(module):
                self._note_package(module)
            else:
                with suppress(ImportError, AttributeError):  # making it will say so
                    creator = load_env_creator(creator)
                    self._note_file(vars(sys.modules[module]))
        return spec, creator

    def _function(self, function: FunctionType) -> tuple[str, Iterable[Any]]:
        code, scope = function.__code__, function.__globals__
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                cells[name] = cell.cell_contents
        defaults = function.__defaults__, function.__kwdefaults__
        if is_library(home := scope.get("__name__", "")) and not code.co_filename.startswith("<string"):
            self._note_package(home)
            is_named = is_library(function.__module__) and _is_found_by_name(function)
            return f"{home}.{code.co_qualname}", () if is_named else (*defaults, *cells.values())
        self._note_file(scope)
        uses, imports = references(code)
        inner = [code, *defaults, *vars(function).items()]
        for use in uses:
            inner += self._used(use, scope if use.is_global else cells)
            # The function can reach all its module's globals.
            if (use.name, use.attributes[:1]) == ("sys", ("modules",)):
                inner += self._variables(scope)
        for one in imports if self._imports else ():
            inner += self._imported(one, scope)
        return "function", inner

    def _used(self, use: Use, scope: dict[str, Any]) -> Iterator[Any]:
        """Yield the values that a function's use of one variable depends on."""
        if use.name not in scope:
            if use.name in _READS_GLOBALS:
                yield from self._variables(scope)
            self.imports_by_name |= use.name == "__import__"
            return
        name, value, is_global, rest = use.name, scope[use.name], use.is_global, use.attributes
        while rest and isinstance(value, ModuleType):
            if is_library(value.__name__):
                yield from self._from_library(value, rest)
                return
            self._note_file(vars(value))
            if rest[0] not in vars(value):  # it is made on demand, or is the namespace itself
                break
            scope, name, is_global, rest = vars(value), rest[0], True, rest[1:]
            value = scope[name]
        # Only the attributes that are read count, not the rest of the object.
        while rest and (own := _attribute(value, rest[0])) is not _ABSENT:
            value, rest, is_global = own, rest[1:], False
        if _is_importer(value):
            self.imports_by_name = True
        elif name != "__name__" and not (type(value) is list and rest == ("append",)):
            # A list that is only appended to is a log.
            yield self._variable(scope, name) if is_global else value

    def _from_library(self, module: Any, names: tuple[str, ...]) -> Iterator[Any]:
        """Yield the module's name, and the member if the program may have replaced it."""
        self._note_package(module.__name__)
        yield module.__name__
        member = module
        for name in names:
            if isinstance(member, ModuleType):
                member = vars(member).get(name, _ABSENT)
        if _is_importer(member):
            self.imports_by_name = True
        elif member is not _ABSENT and (_is_constant(member) or _is_users_code(member) or member is sys.argv):
            yield member

    def _imported(self, one: Import, scope: dict[str, Any]) -> Iterator[Any]:
        """Follow an import inside a function, in the same way whether or not the function has run."""
        try:
            name = resolve_name("." * one.level + one.module, scope.get("__package__"))
            if is_library(name):
                self._note_package(name)
                self.imports_by_name |= package_of(name) == "importlib"
                return
            module = __import__(name, fromlist=one.members or ["__name__"])
        except (Exception, SystemExit):  # the function may never run this import
            yield _ABSENT
            return
        for member in one.members:
            self._note_file(vars(module))
            yield self._variable(vars(module), member) if member in vars(module) else module
        if not one.members:
            yield module

    def _class(self, cls: type) -> tuple[str, Iterable[Any]]:
        members = [(name, item) for name, item in sorted(vars(cls).items()) if name not in _BOOKKEEPING]
        if is_library(cls.__module__) and (cls.__flags__ & _IMMUTABLE_TYPE or _is_found_by_name(cls)):
            self._note_package(cls.__module__)
            inner = (*cls.__bases__, *_settable(members)) if issubclass(cls, gymnasium.Env) else ()
            return f"{cls.__module__}.{cls.__qualname__}", inner
        self._note_file(scope := getattr(sys.modules.get(cls.__module__), "__dict__", {}))
        if _module_file(scope) and _is_found_by_name(cls) and not issubclass(cls, Enum):
            path = cls.__module__, *cls.__qualname__.split(".")
            self.variables |= {(*path, name): item for name, item in members if _can_be_set(name, item)}
        return "class", (type(cls), *cls.__bases__, *members)

    def _module(self, module: ModuleType) -> tuple[str, Iterable[Any]]:
        if is_library(module.__name__):
            self._note_package(module.__name__)
            return module.__name__, ()
        self._note_file(vars(module))
        return "module", list(self._variables(vars(module)))

    def _variables(self, scope: dict[str, Any]) -> Iterator[Any]:
        return (self._variable(scope, name) for name in sorted(scope) if name not in _BOOKKEEPING)

    def _variable(self, scope: dict[str, Any], name: str) -> Any:
        """Return a reference to a global. It gets its own digest, so that a change can be named."""
        value = scope[name]
        if isinstance(value, ModuleType | type | FunctionType) and not _is_users_code(value):
            return name, value
        if (id(scope), name) not in self._labels:
            if file := _module_file(scope):
                self.variables[scope["__name__"], name] = value
            label = f"{Path(file).parent.name if file.endswith('__init__.py') else Path(file).stem}.{name}"
            self._labels[id(scope), name] = self._defer(label if file else name, value)
        return name, self._labels[id(scope), name]

    def _note_package(self, module: str) -> None:
        if package_of(module) not in sys.stdlib_module_names:
            self.packages.add(package_of(module))

    def _note_file(self, scope: dict[str, Any]) -> None:
        if (file := _module_file(scope)) and not is_library(scope.get("__name__")):
            self.modules.add(file)


def shallow_digest(value: Any) -> str:
    """Digest the value, without the global variables that its functions use."""
    return Fingerprint({}, imports=False)._digest("", value)


def _can_be_set(name: str, member: Any) -> bool:
    """Whether it is a method or data, and not what Python or a decorator has derived for a class."""
    is_derived = name.startswith("__") or hasattr(type(member), "__get__")
    return isinstance(member, FunctionType) or not is_derived


def _order(member: Any) -> str:
    """A sort key for the members of a set, whose iteration order differs between processes."""
    if type(member) in _PLAIN:
        return repr(member)
    return Fingerprint({})._digest("", member, _SORTING_STEPS)


def _module_file(scope: dict[str, Any]) -> str:
    """Empty for a script or a notebook."""
    module = sys.modules.get(name) if isinstance(name := scope.get("__name__"), str) else None
    file = file_of(module) if name != "__main__" and getattr(module, "__dict__", None) is scope else ""
    return file if os.path.isfile(file) else ""


def _is_found_by_name(value: Any) -> bool:
    found: Any = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is value


def _attribute(value: Any, name: str) -> Any:
    """Read an attribute if that runs none of the user's code; otherwise return `_ABSENT`."""
    if isinstance(value, gymnasium.Env) and name in ("action_space", "observation_space"):
        return getattr(value, name)
    is_plain = type(value).__getattribute__ is object.__getattribute__ or type(value) is SimpleNamespace
    if not is_plain or hasattr(type(value), name):
        return _ABSENT
    return getattr(value, "__dict__", {}).get(name, _ABSENT)


def _is_importer(value: Any) -> bool:
    return any(value is importer for importer in _IMPORTERS)


def _is_constant(value: Any) -> bool:
    return type(value) in _PLAIN or (type(value) is tuple and all(map(_is_constant, value)))


def _is_users_code(value: Any) -> bool:
    if isinstance(value, FunctionType):
        return not (is_library(value.__globals__.get("__name__")) and is_library(value.__module__))
    if isinstance(value, ModuleType):
        return not is_library(value.__name__)
    return isinstance(value, type) and not is_library(value.__module__)


def _settable(members: list[tuple[str, Any]]) -> Iterator[Any]:
    """Yield what a program may have patched in a library's environment: methods, and constants they read."""
    for name, member in members:
        if _is_constant(member) or _is_users_code(member):
            yield name, member
        elif isinstance(member, FunctionType):
            scope = member.__globals__
            used = [scope[use.name] for use in references(member.__code__)[0] if use.name in scope]
            yield tuple(
                item for item in used if _is_constant(item) or _is_table(item) or _is_users_code(item)
            )


def _is_table(value: Any) -> bool:
    if type(value) not in (list, dict):
        return False
    return all(
        _is_constant(item) or _is_table(item) for item in (value.values() if type(value) is dict else value)
    )
