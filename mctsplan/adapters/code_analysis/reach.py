"""The user's code that a step can reach, and the names that it mentions."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice, pairwise, starmap
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from mctsplan.adapters.code_analysis.third_party import ThirdPartyPackages
from mctsplan.adapters.python_state.generator_paths import generators_in, is_closed_to_walk
from mctsplan.adapters.python_state.global_generators import is_only_thread
from mctsplan.adapters.python_state.introspection import (
    SCALARS,
    Kind,
    is_library,
    kind_of,
    module_of,
    once_a_class,
    walk,
)
from mctsplan.adapters.python_state.random_streams import distinct
from mctsplan.adapters.python_state.tables import is_large_table
from mctsplan.model.bytecode import codes_in, global_names, imported_modules, instructions_of
from mctsplan.model.generators import GLOBAL_GENERATORS, NUMBA

MASK_NAMES = ("action_masks", "action_mask")
STEP_NAMES: tuple[str, ...] = ("step", *MASK_NAMES)
_OUTSIDE_STEPS = frozenset({"__init__", "__new__", "__del__", "__repr__", "__str__", "reset", "close"})
_COPY_HOOKS = frozenset({"__getstate__", "__setstate__", "__deepcopy__", "__copy__", "__reduce__"})
_NATIVE_FUNCTIONS = frozenset(map(type, (len, str.join, object.__init__, vars(dict)["fromkeys"])))
"""The types of functions and methods written in C. They wrap nothing, and every class inherits dozens."""
_MOST_PARTS = 200
"""How many objects inside a variable are searched for code. A larger one is data, or a registry."""


@lru_cache(maxsize=4096)
def mentions(code: CodeType) -> frozenset[str]:
    """The attributes, globals and strings in a piece of code."""
    names: set[str] = set()
    for inner in codes_in(code):
        names.update(inner.co_names)
        for constant in inner.co_consts:
            texts = constant if isinstance(constant, tuple) else (constant,)
            names.update(text for text in texts if isinstance(text, str) and text.isidentifier())
    return frozenset(names)


@lru_cache(maxsize=4096)
def _names_legacy_numpy(code: CodeType) -> bool:
    """Whether the code says `np.random`, other than to make a generator of its own."""
    steps = instructions_of(code)
    for (owner, step), (_, after) in pairwise(pairwise(steps)):
        is_named = step.argval == "random" and owner.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME")
        if is_named and after.argval not in ("default_rng", "Generator", "RandomState"):
            return True
    return False


def functions_of(member: Any) -> list[FunctionType]:
    """The plain functions behind a method, a property or a decorated function."""
    if type(member) in _NATIVE_FUNCTIONS:
        return []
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


class Variable(NamedTuple):
    """A global variable, a class attribute or a closure's cell."""

    owner: dict[str, Any] | type | CellType
    name: str

    def read(self) -> Any:
        if not isinstance(self.owner, CellType):
            return (self.owner if isinstance(self.owner, dict) else vars(self.owner)).get(self.name)
        try:
            return self.owner.cell_contents
        except ValueError:
            return None

    def write(self, value: Any) -> None:
        if isinstance(self.owner, dict):
            self.owner[self.name] = value
        else:
            setattr(self.owner, "cell_contents" if isinstance(self.owner, CellType) else self.name, value)


class Reach:
    """Follows names from `step` through the classes and functions that `roots` hold.

    It goes by name alone, whoever the owner, so it errs on the side of reaching too much.
    """

    def __init__(
        self, roots: Iterable[Any], skip: Collection[int] = (), *, start: Iterable[str] = STEP_NAMES
    ) -> None:
        held = list(walk(roots, skip))
        self._inside = {*skip, *(id(value) for value in held if is_environment(value))}
        self._held = {value for value in held if isinstance(value, FunctionType)}
        self._wanted, self._packages = set(start), ThirdPartyPackages(held)
        self._trace(held)
        if self._packages.are_too_large:
            self._packages.stop_reading()
            self._trace(held)

    def _trace(self, held: list[Any]) -> None:
        self.functions: list[FunctionType] = []
        self.names: set[str] = set()
        self.outside: list[Variable] = []
        """The variables in reach that a copy of the roots would share with them."""
        self.modules: set[str] = set()
        """Those in reach, and those that define something in reach."""
        self._members: dict[str, list[Any]] = defaultdict(list)
        self._known: set[Any] = set()
        self._pending: list[FunctionType] = []
        self._function_state: list[Any] = []
        """The attributes and caches of the functions in reach."""
        for value in held:
            self._meet(value)
        self._follow()

    def _meet(self, value: Any) -> None:
        """Note the code that a value brings into reach: its own, its class's or its module's."""
        self._pending += functions_of(value)
        if isinstance(value, FunctionType | BuiltinFunctionType):
            self.modules.add(str(value.__module__))
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            if self._reads(value.__name__) and value not in self._known:
                self._known.add(value)
                for name in vars(value):
                    self._members[name].append(vars(value))
            return
        cls = value if isinstance(value, type) else type(value)
        if cls in self._known:
            return
        self._known.add(cls)
        self.modules.update(map(module_of, inspect.getmro(cls)))
        for name, owner in _users_members(cls):
            if not self._packages.should_read(module_of(owner)):
                continue
            self._members[name].append(owner)
            called_for_us = self._wanted and (name.startswith("__") or name in library_names(cls))
            if called_for_us and name not in _OUTSIDE_STEPS | _COPY_HOOKS and name != "render":
                self._pending += functions_of(vars(owner)[name])

    def _follow(self) -> None:
        while not self._packages.are_too_large:
            for name in sorted((self._wanted | self.names).intersection(self._members)):
                for owner in self._members.pop(name):
                    self._use(Variable(owner, name))
            if not self._pending:
                return
            function = self._pending.pop()
            if function not in self._known:
                self._known.add(function)
                self._read(function)

    def _reads(self, module: str) -> bool:
        return not is_library(module) and self._packages.should_read(module)

    def _read(self, function: FunctionType) -> None:
        module = function.__globals__.get("__name__") or "__main__"
        if not self._reads(module):  # a library's decorator may have the user's function inside it
            self._pending += functions_of(getattr(function, "__wrapped__", None))
            return
        self._packages.count_function(module)
        self.functions.append(function)
        self.names |= mentions(function.__code__)
        for name in global_names(function.__code__):
            if name in function.__globals__:
                self._use(Variable(function.__globals__, name))
        for name in imported_modules(function):
            if name in sys.modules:
                self._meet(sys.modules[name])
        if function not in self._held:  # a function that the roots hold is copied with its closure
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
                self._use(Variable(cell, name))
            if defaults := (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
                self._use(Variable({"defaults": defaults}, "defaults"))

    def _use(self, variable: Variable) -> None:
        value = variable.read()
        is_data = not functions_of(value) and not variable.name.startswith("__")
        if is_data:
            self.outside.append(variable)
        elif is_closed_to_walk(value) and functions_of(value):
            self._function_state.append(value)
        elif isinstance(value, FunctionType) and is_users(value):
            self._function_state += [part for name, part in vars(value).items() if not name.startswith("__")]
        if type(value) not in SCALARS and not is_environment(value):
            self._meet(value)
            for part in islice(walk([value]), _MOST_PARTS if is_data else 0):
                if not isinstance(part, ModuleType):
                    self._meet(part)

    def met(self, cls: type) -> bool:
        """Whether an instance of `cls` is in reach."""
        return cls in self._known

    def uses(self, package: str) -> bool:
        return any(f"{module}.".startswith(f"{package}.") for module in self.modules)

    def generators(self) -> list[Any]:
        """The generators that the variables in reach hold now, and the global ones if they may be used."""
        values = [variable.read() for variable in self._holders]
        parts = list(walk(value for value in (*values, *self._function_state) if not self._is_live(value)))
        found = [part for part in parts if kind_of(part) is Kind.GENERATOR]
        found += generators_in(list(filter(is_closed_to_walk, parts))).values()
        if "sample" in self.names:
            found += [part.np_random for part in parts if kind_of(part) is Kind.SPACE]
        if self._draws_from_torch:
            found.append(sys.modules["torch"].default_generator)
        if self._calls_numba:
            found.append(NUMBA)
        return distinct(*(GLOBAL_GENERATORS if is_only_thread() or self._may_use_globals else ()), *found)

    def shared_objects(self) -> list[Any]:
        """The plain instances that the variables in reach hold. Code may compare them by identity."""
        values = (variable.read() for variable in self._holders)
        parts = walk(value for value in values if not is_environment(value))
        plain = (part for part in parts if kind_of(part) is Kind.OBJECT and not is_environment(part))
        return [part for part in plain if type(part).__eq__ is object.__eq__ and id(part) not in self._inside]

    def caches(self) -> list[Any]:
        return [memory for memory in self._function_state if hasattr(memory, "cache_clear")]

    def _is_live(self, value: Any) -> bool:
        """Whether `value` is the environment that is being read, or a wrapper around it."""
        return is_environment(value) and any(id(part) in self._inside for part in walk([value]))

    @cached_property
    def _holders(self) -> list[Variable]:
        unread = starmap(Variable, self._packages.unread_generators())
        return [*(variable for variable in self.outside if not is_large_table(variable.read())), *unread]

    @cached_property
    def _draws_from_torch(self) -> bool:
        return self.uses("torch")

    @cached_property
    def _calls_numba(self) -> bool:
        return self.uses("numba")

    @cached_property
    def calls_unread_code(self) -> bool:
        return self._packages.any_unread or any(map(self.uses, ("scipy", "pandas", "networkx", "torch")))

    @cached_property
    def _may_use_globals(self) -> bool:
        named = not self.modules.isdisjoint({"random", "numpy.random", "numpy.random.mtrand"})
        return (
            named
            or self.calls_unread_code
            or any(_names_legacy_numpy(function.__code__) for function in self.functions)
        )


def is_environment(value: Any) -> bool:
    return hasattr(type(value), "step") and hasattr(value, "action_space")


def _users_members(cls: type) -> Iterator[tuple[str, Any]]:
    """The members that the user's code gives a class, with their owners.

    One that is overridden is left out, unless the override may call it through `super()`.
    """
    defined: set[str] = set()
    below: list[frozenset[str]] = []
    for parent in cls.__mro__:
        handed_up = [names for names in below if "super" in names or parent.__name__ in names]
        is_users_class = not is_library(module_of(parent))
        for name, member in vars(parent).items():
            functions = functions_of(member)
            users = is_users_class or any(map(is_users, functions))
            if users and (name not in defined or any(name in names for names in handed_up)):
                yield name, parent
            for function in functions:
                decorated = function.__code__.co_name != name  # its body may call anything
                below.append(frozenset({"super", name}) if decorated else mentions(function.__code__))
        defined.update(vars(parent))
