"""What a Python object holds: a digest that shows a change, and a snapshot that undoes it."""

import array
import gc
import pickle
import site
import sys
import types
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any, cast

import numpy as np
import xxhash

from mctsplan.model import generators
from mctsplan.model.bytecode import references

CODE = (type, types.ModuleType, types.FunctionType, types.CodeType, types.FrameType)
_SCALARS = {type(None), bool, int, float, complex, str, bytes}
_EMPTY_DEFAULTS = (int, float, bool, list, set, dict, tuple)


@cache
def is_installed(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return file.startswith((*site.getsitepackages(), site.getusersitepackages()))


def own_attributes(owner: Any) -> dict[str, Any]:
    """An object's attributes without its cached properties, whose first use is no change."""
    held, cls = getattr(owner, "__dict__", {}), type(owner)
    return {name: held[name] for name in held if not isinstance(getattr(cls, name, None), cached_property)}


def objects_in(value: Any, owner: Any = None) -> Iterator[Any]:
    """The value and all that it holds, without scalars, the insides of code and generators, or `owner`."""
    seen, waiting = {id(owner): owner}, deque([value])
    while waiting:
        one = waiting.popleft()
        if type(one) in _SCALARS or id(one) in seen:
            continue
        seen[id(one)] = one
        yield one
        if isinstance(one, np.ndarray):
            waiting.extend(one.flat if one.dtype == object else ())
        elif not isinstance(one, (*CODE, *generators.GENERATORS)):
            waiting.append(getattr(one, "__dict__", None))
            waiting.extend(gc.get_referents(one))


def generators_in(value: Any) -> list[Any]:
    return [one for one in objects_in(value) if isinstance(one, generators.GENERATORS)]


class _Pickler(pickle.Pickler):
    reducer_override: Any


class Digester:
    """Digests a value by pickling it, and leaves out the caches that merely reading it can fill."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._first_names: dict[int, tuple[Any, set[str]]] = {}

    def __call__(self, value: Any) -> int:
        digest = xxhash.xxh3_64()
        pickler = _Pickler(types.SimpleNamespace(write=digest.update), 5)
        pickler.reducer_override = self._reduce
        try:
            pickler.dump(value)
        except (RecursionError, pickle.PicklingError):
            return id(value)
        return digest.intdigest()

    def _reduce(self, value: Any) -> Any:
        """The pickler's hook. Nothing is ever unpickled, so `int` stands in for every constructor."""
        cls = type(value)
        if value is int or cls is np.ndarray:
            return NotImplemented
        if cls is types.FunctionType and not is_installed(value.__module__):
            return int, (id(value.__code__),), references(value)
        if value is self._owner or isinstance(value, CODE):
            return int, (id(value),)
        if isinstance(value, np.generic):
            return int, (), (value.dtype.str, value.tobytes())
        if isinstance(value, generators.GENERATORS):  # other code may move the global ones
            return int, (), value in generators.GLOBAL_GENERATORS or [generators.position(value)]
        if cls is defaultdict and value.default_factory in _EMPTY_DEFAULTS:
            empty = value.default_factory()
            return int, (), [(k, v) for k, v in value.items() if type(v) is not type(empty) or v != empty]
        try:
            parts = value.__reduce_ex__(5)
        except Exception:  # a file, a lock
            return int, (id(value),)
        if isinstance(parts, str):
            return int, (parts,)
        _, arguments, state, items, pairs = (*parts, None, None, None)[:5]
        if hasattr(value, "__dict__") and (state is None or isinstance(state, dict)):
            state = self._without_caches(value, state or {})
        return int, (), (cls, arguments, state, list(items or ()), list(pairs or ()))

    def _without_caches(self, value: Any, state: dict[str, Any]) -> dict[str, Any]:
        """In a library's object, an attribute that was missing or None at first is taken for a cache."""
        names = state.keys() - (vars(value).keys() - own_attributes(value).keys())
        if is_installed(type(value).__module__):
            filled = {name for name in names if state[name] is not None}
            names = self._first_names.setdefault(id(value), (value, filled))[1]
        return {k: v for k, v in state.items() if k in names or isinstance(v, generators.GENERATORS)}


def snapshot(value: Any, owner: Any) -> list[Callable[[], Any]]:
    """Calls that put back, in place, everything that the value holds now."""
    calls: list[Callable[[], Any]] = []
    for one in objects_in(value, owner):
        if isinstance(one, np.ndarray):
            if one.flags.writeable and not isinstance(one, np.memmap):
                calls.append(partial(np.copyto, one, one.copy()))
        elif isinstance(one, generators.GENERATORS):
            if one not in generators.GLOBAL_GENERATORS:
                calls.append(partial(generators.set_state, one, generators.state_of(one)))
        elif isinstance(one, dict | set | list | deque | bytearray | array.array):
            calls.append(partial(_refill, one, dict(one) if isinstance(one, dict) else list(one)))
        elif isinstance(one, getattr(sys.modules.get("torch"), "Tensor", ())):
            data = cast(Any, one).data
            calls.append(partial(data.copy_, data.clone()))
        elif slots := slots_of(type(one)):
            calls += [
                partial(slot.__set__, one, getattr(one, name)) for name, slot in slots if hasattr(one, name)
            ]
    return calls


def _refill(container: Any, items: Any) -> None:
    if isinstance(container, array.array):
        del container[:]
    else:
        container.clear()
    (container.update if isinstance(container, dict | set) else container.extend)(items)


def slots_of(cls: type) -> list[tuple[str, Any]]:
    members = (item for base in cls.__mro__ if "__slots__" in vars(base) for item in vars(base).items())
    return [(name, slot) for name, slot in members if isinstance(slot, types.MemberDescriptorType)]
