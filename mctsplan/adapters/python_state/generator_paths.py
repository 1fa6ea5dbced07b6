"""Where an object keeps its generators, so that they can be found again after a restore replaced them."""

import gc
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from operator import getitem
from types import CellType, FunctionType, GeneratorType, MappingProxyType
from typing import Any

import gymnasium
import numpy as np

from mctsplan.adapters.python_state.introspection import (
    RECORDS,
    SCALARS,
    WEAK,
    Kind,
    attributes,
    kind_of,
    module_of,
)

Path = tuple[tuple[Callable[[Any, Any], Any], Any], ...]
"""A way into an object. Each hop is a function and its key, such as `(getattr, "rng")`."""

_HOLDERS = (Kind.OBJECT, Kind.FROZEN, Kind.OPAQUE, Kind.BOUND, Kind.ARRAY, Kind.FUNCTION)
_CACHE = type(cache(len))
_MOST_CACHED = 50
"""A larger cache holds data, and would be slow to look through."""


def generator_paths(layers: list[Any], *, spaces: bool) -> list[Path]:
    """The paths from `layers` to each generator, and to each `_np_random` that Gymnasium may fill later."""
    paths: list[Path] = []
    seen = set(map(id, layers))
    pending: list[tuple[Path, Any]] = [(((getitem, index),), layer) for index, layer in enumerate(layers)]
    while pending:
        path, holder = pending.pop()
        for hop, part in hops_from(holder):
            kind = kind_of(part)
            if kind is Kind.GENERATOR or hop == (getattr, "_np_random"):
                paths.append((*path, hop))
            elif id(part) not in seen and (
                kind in _HOLDERS or is_closed_to_walk(part) or (spaces and kind is Kind.SPACE)
            ):
                seen.add(id(part))
                pending.append(((*path, hop), part))
    return paths


def is_closed_to_walk(value: Any) -> bool:
    """Whether `walk` does not enter this object, though it may hold a generator."""
    return kind_of(value) is Kind.OPAQUE or type(value) in (_CACHE, MappingProxyType)


def _referent(holder: Any, index: int) -> Any:
    return gc.get_referents(holder)[index]


def _member(members: Any, index: int) -> Any:
    return list(members)[index]


def _local(suspended: Any, name: str) -> Any:
    return suspended.gi_frame.f_locals[name]


def hops_from(holder: Any) -> list[tuple[Any, Any]]:
    if type(holder) is GeneratorType:
        variables = holder.gi_frame.f_locals if holder.gi_frame else {}
        return [((_local, name), part) for name, part in variables.items()]
    if type(holder) is ContextVar:
        return [((ContextVar.get, None), holder.get(None))]
    if _shows_only_referents(holder):
        return [((_referent, index), part) for index, part in enumerate(gc.get_referents(holder))]
    if type(holder) is FunctionType:
        names = ("__closure__", "__defaults__", "__kwdefaults__", "__dict__")
        return [((getattr, name), getattr(holder, name)) for name in names]
    if type(holder) is CellType:
        return [((getattr, "cell_contents"), follow_path(holder, ((getattr, "cell_contents"),)))]
    if isinstance(holder, set | frozenset):
        return [((_member, index), part) for index, part in enumerate(holder) if type(part) not in SCALARS]
    if kind_of(holder) is Kind.BOUND:
        held = () if type(holder) in WEAK else ("__self__", "func", "args", "keywords")
        return [((getattr, name), getattr(holder, name, None)) for name in held]
    if kind_of(holder) is Kind.ARRAY:
        cells = np.ndenumerate(holder) if holder.dtype == object else ()
        return [((getitem, place), part) for place, part in cells]
    items = holder.items() if isinstance(holder, dict) else ()
    entries = enumerate(holder) if isinstance(holder, list | tuple | deque) else items
    hops: list[Any] = [((getitem, key), part) for key, part in entries if type(part) not in SCALARS]
    own = attributes(holder)
    if isinstance(holder, gymnasium.Wrapper):
        own = {name: part for name, part in own.items() if name != "env"}
    elif isinstance(holder, gymnasium.Env):
        own = {"_np_random": None, **own}
    return hops + [((getattr, name), part) for name, part in own.items() if name not in RECORDS]


def _shows_only_referents(holder: Any) -> bool:
    if type(holder) is _CACHE:
        return bool(holder.cache_info().currsize <= _MOST_CACHED)
    is_iterator = hasattr(holder, "__next__") and module_of(type(holder)) in ("builtins", "itertools")
    return is_iterator or type(holder) is MappingProxyType


def name_of(path: Path) -> str:
    """The expression for a path as a user would write it, without the root."""
    parts = [
        f"[{name!r}]" if hop is getitem else f".{name}"
        for hop, name in path[1:]
        if hop is getitem or isinstance(name, str)
    ]
    return "".join(parts).lstrip(".")


def follow_path(layers: Any, path: Path) -> Any:
    """What lies at the end of `path` now, or `None`."""
    value: Any = layers
    try:
        for hop, name in path:
            value = hop(value, name)
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    return value


def put_at(layers: list[Any], path: Path, generator: Any) -> bool:
    """Make `path` lead to `generator`. Return whether its holder allows that."""
    holder, (hop, name) = follow_path(layers, path[:-1]), path[-1]
    with suppress(AttributeError, TypeError):
        if hop is getattr:
            object.__setattr__(holder, name, generator)
        elif hop is getitem:
            holder[name] = generator
    return follow_path(layers, path) is generator


def generators_in(holders: list[Any]) -> dict[Any, Any]:
    """The generators that `holders` lead to, by their paths."""
    return generators_at(holders, generator_paths(holders, spaces=False))


def generators_at(layers: list[Any], paths: list[Path]) -> dict[Any, Any]:
    """The generators that these paths lead to now."""
    found = {path: follow_path(layers, path) for path in paths}
    return {path: value for path, value in found.items() if kind_of(value) is Kind.GENERATOR}
