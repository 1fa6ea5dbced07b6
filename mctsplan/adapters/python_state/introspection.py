"""What objects are made of. Copies, snapshots and digests all take them apart the same way."""

import datetime
import enum
import logging
import numbers
import random
import re
import sys
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import PurePath
from typing import Any, NamedTuple, TypeVar

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from mctsplan.model.bytecode import global_names
from mctsplan.model.generators import GENERATORS
from mctsplan.side_effects import MutedStream

T = TypeVar("T")

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
MAPPINGS = (dict, OrderedDict, defaultdict)
COLLECTIONS = (list, set, deque)
WEAK = (weakref.ref, *weakref.ProxyTypes)
RECORDS = frozenset({"_saved_kwargs", "_ezpickle_args", "_ezpickle_kwargs"})
"""Gymnasium's records of constructor arguments, which no step reads."""

_IMMUTABLE = (
    *SCALARS,
    *(type, types.ModuleType, types.CodeType, types.MappingProxyType, types.EllipsisType, property),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, type(cache(len)), type(np.sum)),
    *(numbers.Number, enum.Enum, range, slice, re.Pattern, PurePath, logging.Logger, EnvSpec),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo, random.SystemRandom, MutedStream),
    *(np.bool_, np.datetime64, np.dtype, np.ufunc),
)
_DRAWING = (
    *("pygame.surface", "pygame.time", "pygame.font", "pygame.freetype", "pygame.mixer", "pygame.window"),
    *("matplotlib.", "pyglet.", "tkinter.", "_tkinter.", "glfw.", "turtle.", "mujoco.viewer"),
    *("gymnasium.envs.mujoco.mujoco_rendering", "highway_env.envs.common.graphics"),
)
_LIBRARIES = sys.stdlib_module_names | {
    *("gymnasium", "minigrid", "highway_env", "ale_py", "mujoco", "Box2D", "pygame", "matplotlib"),
    *("numpy", "scipy", "pandas", "numba", "torch", "jax", "networkx", "typing_extensions"),
    *("pytest", "_pytest"),  # it rewrites each `assert` in a test's environment into calls of its own
}
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_POINTER_BYTES = tuple.__itemsize__


class Kind(enum.Enum):
    """How an object is copied, saved and compared."""

    ATOM = "never changes, so it is shared"
    DRAWING = "a window, a surface or a viewer"
    GENERATOR = "a source of random numbers"
    SPACE = "one of Gymnasium's spaces: constants and a generator"
    ARRAY = "a NumPy array"
    FROZEN = "a tuple or a frozenset"
    FUNCTION = "a function, with what it closes over"
    BOUND = "a bound method, a partial or a weak reference"
    OBJECT = "a container, or an instance of a Python class"
    OPAQUE = "keeps its state where Python cannot reach it"


class ClassInfo(NamedTuple):
    kind: Kind
    base: Any
    """The nearest class written in C."""
    slots: tuple[Any, ...]


def once_a_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """`lru_cache`, whose own signature makes mypy refuse a class as the argument."""
    return lru_cache(maxsize=4096)(function)


@once_a_class
def class_info(cls: Any) -> ClassInfo:
    base = next(parent for parent in cls.__mro__ if _is_native(parent))
    slots = tuple(
        member
        for parent in cls.__mro__
        if not _is_native(parent)
        for member in vars(parent).values()
        if isinstance(member, types.MemberDescriptorType)
    )
    return ClassInfo(_kind(cls, base), base, slots)


def _is_native(cls: type) -> bool:
    built = isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)
    if built or not cls.__flags__ & _HEAP_TYPE or cls.__flags__ & _IMMUTABLE_TYPE:
        return True
    # Some, such as SWIG's pointers, show that they are native only by being larger than their slots need.
    slots = sum(isinstance(member, types.MemberDescriptorType) for member in vars(cls).values())
    slots += sum(
        getattr(cls, at) != getattr(cls.__base__, at) for at in ("__dictoffset__", "__weakrefoffset__")
    )
    return cls.__basicsize__ > (cls.__base__ or object).__basicsize__ + slots * _POINTER_BYTES


def _kind(cls: type, base: type) -> Kind:
    module = f"{module_of(cls)}."
    if issubclass(cls, _IMMUTABLE) or cls is object or module.startswith(("numba.core.", "numba.np.")):
        return Kind.ATOM
    if module.startswith(_DRAWING):
        return Kind.DRAWING
    if issubclass(cls, GENERATORS) or (module_of(base), base.__name__) == ("torch._C", "Generator"):
        return Kind.GENERATOR
    if module.startswith("gymnasium.spaces."):
        return Kind.SPACE
    if cls is np.ndarray:
        return Kind.ARRAY
    if base in (tuple, frozenset):
        return Kind.FROZEN
    if cls is types.FunctionType:
        return Kind.FUNCTION
    if cls in (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType, partial, *WEAK):
        return Kind.BOUND
    if cls.__name__ == "cython_function_or_method":
        return Kind.ATOM
    # A copy's finaliser would free the original's resources. Data frames and tensors copy themselves.
    guarded = hasattr(cls, "__del__") or (hasattr(cls, "__array__") and hasattr(cls, "__deepcopy__"))
    if base in (object, types.SimpleNamespace, *MAPPINGS, *COLLECTIONS):
        return Kind.OPAQUE if guarded and not hasattr(cls, "step") else Kind.OBJECT
    return Kind.OPAQUE


def module_of(cls: type) -> str:
    return str(getattr(cls, "__module__", "builtins"))  # SWIG's own types have none


def kind_of(value: Any) -> Kind:
    return class_info(type(value)).kind


def is_library(module: str | None) -> bool:
    """Whether a module's behaviour is known or beside the point, so that its code need not be read."""
    module = module or "__main__"
    known = module.partition(".")[0] in _LIBRARIES or module.startswith("mctsplan.adapters.")
    return known and module != "minigrid.wrappers"


def attributes(value: Any) -> dict[str, Any]:
    """An object's own attributes, slots included. For reading only."""
    own: dict[str, Any] = getattr(value, "__dict__", {})
    slots = class_info(type(value)).slots
    if not slots:
        return own
    own = dict(own)
    for slot in slots:
        with suppress(AttributeError):
            own[slot.__name__] = slot.__get__(value)
    return own


def held_globals(function: Any) -> dict[str, Any]:
    """The global variables of a user's function that can hold state, as a closure would."""
    scope = function.__globals__
    if is_library(scope.get("__name__")):
        return {}
    data = (*SCALARS, dict, tuple, *COLLECTIONS, np.ndarray, types.FunctionType, gymnasium.Env)
    return {
        name: scope[name]
        for name in global_names(function.__code__)
        if name in scope and isinstance(scope[name], data)
    }


def filled_cells(function: Any) -> Iterator[types.CellType]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            cell.cell_contents  # noqa: B018 - an empty cell raises
            yield cell


def parts(value: Any) -> Iterable[Any]:
    """What `value` refers to directly."""
    kind, base, _ = class_info(type(value))
    if kind is Kind.OBJECT:
        if base in MAPPINGS:
            return [*base.keys(value), *base.values(value), *attributes(value).values()]
        return [*(base.__iter__(value) if base in COLLECTIONS else ()), *attributes(value).values()]
    if kind is Kind.FROZEN:
        return value
    if kind is Kind.ARRAY:
        return value.flat if value.dtype == object else ()
    if kind is Kind.SPACE:
        return [value._np_random, *subspaces(value)]
    if kind is Kind.FUNCTION:
        closed = [cell.cell_contents for cell in filled_cells(value)]
        own = [*(value.__kwdefaults__ or {}).values(), *vars(value).values()]
        return [*closed, *(value.__defaults__ or ()), *own, *held_globals(value).values()]
    if type(value) in WEAK:
        return [referent(value)]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, types.MethodType) and not hasattr(type(value.__self__), value.__name__):
        return [value.__self__, value.__func__]
    return [value.__self__] if kind is Kind.BOUND else ()


def referent(weak: Any) -> Any:
    """The object behind a weak reference or proxy, or `None` if it is gone."""
    try:
        return weak() if type(weak) is weakref.ref else weak.__reduce_ex__.__self__
    except ReferenceError:
        return None


def subspaces(space: Any) -> list[Any]:
    own = vars(space)
    inner = own.get("spaces", ())
    named = [own[name] for name in ("feature_space", "node_space", "edge_space") if own.get(name) is not None]
    return [*(inner.values() if isinstance(inner, dict) else inner), *named]


def walk(roots: Iterable[Any], skip: Collection[int] = ()) -> Iterator[Any]:
    """Every object but the scalars that `roots` lead to, once each, stopping at the ids in `skip`."""
    seen: dict[int, Any] = {}
    pending = [root for root in roots if type(root) not in SCALARS]
    while pending:
        value = pending.pop()
        if id(value) not in seen and id(value) not in skip:
            seen[id(value)] = value
            yield value
            pending += [part for part in parts(value) if type(part) not in SCALARS]
