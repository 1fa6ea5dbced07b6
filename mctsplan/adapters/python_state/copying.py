"""Private copies.

`copy.deepcopy` will not do: it shares closures, detaches array views from their base, keeps the real
generators' states, fails on windows, and lets EzPickle rebuild an environment from its constructor.
"""

import copy
import copyreg
import ctypes
import sys
import types
import weakref
from array import ArrayType
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle

from mctsplan.adapters.python_state import mujoco_views
from mctsplan.adapters.python_state.generator_paths import follow_path, generators_in, put_at
from mctsplan.adapters.python_state.introspection import (
    MAPPINGS,
    RECORDS,
    SCALARS,
    WEAK,
    Kind,
    attributes,
    class_info,
    filled_cells,
    held_globals,
    kind_of,
    module_of,
    once_a_class,
    parts,
    referent,
    walk,
)
from mctsplan.adapters.python_state.pointers import addresses_in, is_handle
from mctsplan.model.bytecode import global_names


class UncopyableError(Exception):
    """Something has no faithful copy. `path` holds the attributes that lead to it."""

    def __init__(self, value: Any, what: str | None = None) -> None:
        super().__init__()
        self.what = what or f"{module_of(type(value))}.{type(value).__qualname__}".removeprefix("builtins.")
        self.path: list[str] = []

    def __str__(self) -> str:
        path = ".".join(name for name in self.path if name != "env")
        return f"its attribute `{path}` holds a {self.what}" if path else f"it is a {self.what}"


class Copier:
    """Makes one consistent copy: what the originals share, their copies share."""

    def __init__(self, generator_for: Callable[[Any], Any], *, draws: bool = False) -> None:
        """`generator_for` gives the generator that replaces a real one. `draws` keeps pygame's surfaces."""
        self._substitute = generator_for
        self._issued: set[int] = set()
        self._draws = draws
        self.memo: dict[int, Any] = {id(stream): stream for stream in (sys.stdout, sys.stderr)}
        """The copy of each object, by its id. An entry made beforehand is used in place of a copy."""
        self.redirects: dict[int, Any] = {}
        """Objects to copy in place of others."""
        self.originals: list[Any] = []
        """Kept alive, so that no other object gets one of their ids."""
        self._scopes: dict[int, dict[str, Any]] = {}
        self._deep_memo: dict[Any, Any] = {}
        """One for all objects that copy themselves, so that tensors go on sharing their storage."""
        self._owners: list[Any] | None = None

    def copy(self, value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        if id(value) in self.memo:
            return self.memo[id(value)]
        if id(value) in self.redirects:
            return self.copy(self.redirects[id(value)])
        self.originals.append(value)
        result = _COPIERS[class_info(type(value)).kind](self, value)
        return self.memo.setdefault(id(value), result)

    def share(self, objects: Iterable[Any]) -> None:
        """Let the copy refer to these objects themselves."""
        self.memo.update({id(one): one for one in objects})

    def make_private(self, layer: Any, written: Iterable[str]) -> None:
        """Turn off a copy's rendering, and give it copies of the class attributes that steps write to."""
        own = getattr(layer, "__dict__", {})
        if own.get("render_mode") == "human" or ("render_mode" in own and not self._draws):
            own["render_mode"] = None
        for name in sorted(written):
            shared = getattr(type(layer), name, None)
            if name not in own and isinstance(shared, list | dict | set | deque | np.ndarray):
                own[name] = self.copy(shared)

    def _all(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in SCALARS else self.copy(value) for value in values]

    def _atom(self, value: Any) -> Any:
        return value

    def _drawing(self, value: Any) -> Any:
        if type(value).__name__ == "EnvViewer" and value.offscreen and value is not value.env.viewer:
            return self._observation_viewer(value)
        if not self._draws or not type(value).__module__.startswith("pygame."):
            return None
        if type(value).__name__ != "Surface":
            return value
        with suppress(sys.modules["pygame"].error):  # the display may have been closed
            return value.copy()
        return None

    def _observation_viewer(self, viewer: Any) -> Any:
        """highway-env draws an observation of pixels with a viewer of its own, which has no window."""
        copied = self.memo[id(viewer)] = copy.copy(viewer)
        surface = viewer.sim_surface
        copied.sim_surface = type(surface)(surface.get_size(), 0, surface)
        vars(copied.sim_surface).update(self.copy(vars(surface)))
        copied.env, copied.observer_vehicle, copied.directory = self.copy(viewer.env), None, None
        return copied

    def _generator(self, value: Any) -> Any:
        generator = self._substitute(value)
        self._issued.add(id(generator))
        return generator

    def _space(self, space: Any) -> Any:
        copied = object.__new__(type(space))
        own = vars(copied)
        own.update(vars(space))
        for name in ("spaces", "feature_space", "node_space", "edge_space", "low", "high", "nvec"):
            if name in own:
                own[name] = self.copy(own[name])
        own["_np_random"] = self._seeded(space._np_random)
        return copied

    def _seeded(self, generator: Any) -> Any:
        """Gymnasium would seed a missing generator from the operating system, which cannot be repeated."""
        return self._generator(None) if generator is None else self.copy(generator)

    def _array(self, array: Any) -> Any:
        base = array.base
        if array.dtype == object:
            copied = self.memo[id(array)] = np.empty_like(array)
            for index in np.ndindex(array.shape):
                copied[index] = self.copy(array[index])
            return copied
        is_lent = mujoco_views.is_lent(array) and array.size
        if is_lent and (view := self._mujoco_view(array, mujoco_views.same_view)) is not None:
            return view
        if (memory := _memory_of(buffer := getattr(base, "obj", base))) is not None and array.size:
            offset = array.ctypes.data - memory.ctypes.data
            return np.ndarray(array.shape, array.dtype, _memory_of(self.copy(buffer)), offset, array.strides)
        if type(base) is np.ndarray and base.flags.forc and array.size:
            offset = array.ctypes.data - base.ctypes.data
            return np.ndarray(array.shape, array.dtype, self.copy(base), offset, array.strides)
        return array.copy(order="K")

    def _mujoco_view(self, view: Any, find: Callable[[Any, Any, Any], Any]) -> Any:
        """The same view of the copied model or data; `None` if it is no view of one."""
        if self._owners is None:
            self._owners = mujoco_views.owners_in(self.originals)
        for owner in self._owners:
            if mujoco_views.lends(owner, view):
                copied = view if self.copy(owner) is owner else find(view, owner, self.copy(owner))
                if copied is None:
                    raise UncopyableError(view, "view of MuJoCo's contacts or constraints of an earlier step")
                return copied
        return None

    def _frozen(self, value: Any) -> Any:
        items = self._all(value)
        if all(item is original for item, original in zip(items, value, strict=True)):
            return value
        return class_info(type(value)).base.__new__(type(value), items)

    def _function(self, function: Any) -> Any:
        if not parts(function):
            return function
        scope, held = function.__globals__, held_globals(function)
        if held:
            basics = {name: scope[name] for name in ("__builtins__", "__name__") if name in scope}
            scope = self._scopes.setdefault(id(scope), {"__package__": scope.get("__package__"), **basics})
        originals = function.__closure__ or ()
        cells = tuple(self.memo.setdefault(id(cell), types.CellType()) for cell in originals)
        copied = types.FunctionType(function.__code__, scope, function.__name__, None, cells)
        self.memo[id(function)] = copied
        for cell in filled_cells(function):
            self.memo[id(cell)].cell_contents = self.copy(cell.cell_contents)
        for name in global_names(function.__code__) if held else ():
            if name in function.__globals__:
                scope[name] = self.copy(held[name]) if name in held else function.__globals__[name]
        copied.__defaults__ = self.copy(function.__defaults__)
        copied.__kwdefaults__ = self.copy(function.__kwdefaults__)
        vars(copied).update(self.copy(vars(function)))
        return copied

    def _bound(self, value: Any) -> Any:
        if type(value) in WEAK:
            target = self.copy(referent(value))
            weaken = weakref.ref if type(value) is weakref.ref else weakref.proxy
            return value if target is None else weaken(target)
        if isinstance(value, partial):
            return partial(self.copy(value.func), *self._all(value.args), **self.copy(value.keywords))
        owner = self.copy(value.__self__)
        if owner is value.__self__ or owner is None:
            return value
        if id(value.__self__) in self.redirects:  # the method of a wrapper that was left out
            return getattr(owner, value.__name__)
        if isinstance(value, types.MethodType):
            patched = not hasattr(type(owner), value.__name__)
            return types.MethodType(self.copy(value.__func__) if patched else value.__func__, owner)
        return getattr(owner, value.__name__)

    def _object(self, value: Any) -> Any:
        known = len(self.memo)
        try:
            return self._rebuild(value)
        except UncopyableError:
            if not _pickles_itself(value):
                raise
            for half_made in list(self.memo)[known:]:
                del self.memo[half_made]
            return self._checked(value, self._reduce(value))

    def _rebuild(self, value: Any) -> Any:
        _, base, slots = class_info(type(value))
        copied = self.memo[id(value)] = base.__new__(_without_finaliser(type(value)))
        own = vars(copied) if hasattr(copied, "__dict__") else {}
        slotted = {slot.__name__: slot for slot in slots}
        for name, part in attributes(value).items():
            try:
                if type(part) is int and is_handle(part, value):
                    raise UncopyableError(part, "pointer into a C library")
                part = part if type(part) in SCALARS or name in RECORDS else self.copy(part)
            except UncopyableError as error:
                error.path.insert(0, name)
                raise
            if name in slotted:
                slotted[name].__set__(copied, part)
            else:
                own[name] = part
        if base in MAPPINGS:
            for key, item in base.items(value):
                base.__setitem__(copied, self.copy(key), self.copy(item))
            if base is defaultdict:
                copied.default_factory = self.copy(value.default_factory)
        elif base is deque:
            deque.__init__(copied, self._all(value), value.maxlen)
        elif base in (list, set):
            base.__init__(copied, self._all(base.__iter__(value)))
        if isinstance(value, gymnasium.Env | gymnasium.Space) and not isinstance(value, gymnasium.Wrapper):
            own["_np_random"] = self._seeded(getattr(value, "_np_random", None))
        return copied

    def _opaque(self, value: Any) -> Any:
        if mujoco_views.is_model(value) or mujoco_views.is_data(value):
            return mujoco_views.copy_of(value, self.copy)
        is_struct = mujoco_views.is_struct(value)
        if is_struct and (view := self._mujoco_view(value, mujoco_views.same_struct)) is not None:
            return view
        if hasattr(value, "__deepcopy__"):
            inside = walk(attributes(value).values())
            swapped = {id(part): self.copy(part) for part in inside if kind_of(part) is Kind.GENERATOR}
            try:
                self._deep_memo.update(swapped)
                copied = copy.deepcopy(value, self._deep_memo)
            except Exception as error:
                raise UncopyableError(value) from error
            return self._checked(value, copied, has_generators=bool(swapped))
        if hasattr(value, "__del__") and not _pickles_itself(value):
            raise UncopyableError(value)
        return self._checked(value, self._reduce(value))

    def _checked(self, value: Any, copied: Any, *, has_generators: bool = True) -> Any:
        """Raise unless `copied`, which the object has made itself, has native memory of its own."""
        if addresses := addresses_in(value):
            others = addresses_in(copied)
            if not others or others & addresses:
                if copied is not value and hasattr(copied, "__del__"):
                    with suppress(TypeError):  # it would free the original's memory
                        copied.__class__ = _without_finaliser(type(copied))
                raise UncopyableError(
                    value, f"{type(value).__name__} whose copy {'shares' if others else 'loses'} a pointer"
                )
        return self._without_foresight(value, copied) if has_generators else copied

    def _without_foresight(self, value: Any, copied: Any) -> Any:
        """Swap the generators that an object's own way of copying has carried over into `copied`."""
        if copied is value or not attributes(copied):
            return copied
        for path, found in generators_in([copied]).items():
            if id(found) in self._issued or self.memo.get(id(found)) is found:
                continue
            original = follow_path([value], path)
            wanted = self.copy(original if kind_of(original) is Kind.GENERATOR else found)
            shared = follow_path([copied], path[:-1]) is follow_path([value], path[:-1])
            if wanted is not found and (shared or not put_at([copied], path, wanted)):
                raise UncopyableError(value)
        return copied

    def _reduce(self, value: Any) -> Any:
        """Copy by the pickle protocol, still swapping the generators inside."""
        try:
            recipe = value.__reduce_ex__(4)
        except Exception as error:
            raise UncopyableError(value) from error
        if isinstance(recipe, str):
            return value
        parts: list[Any] = [*recipe, None, None, None]
        build, arguments, state, items, pairs = parts[:5]
        if build is copyreg.__newobj__ and _is_left_empty(value, arguments):  # type: ignore[attr-defined]
            raise UncopyableError(value)
        copied = self.memo[id(value)] = build(*self._all(arguments))
        if state is not None and hasattr(copied, "__setstate__"):
            copied.__setstate__(self.copy(state))
        elif state is not None:
            for group in state if isinstance(state, tuple) else (state,):
                for name, part in (group or {}).items():
                    object.__setattr__(copied, name, self.copy(part))
        for item in items or ():
            copied.append(self.copy(item))
        for key, item in pairs or ():
            copied[self.copy(key)] = self.copy(item)
        return copied


def _pickles_itself(value: Any) -> bool:
    """Whether a class says how to save its state. EzPickle claims to, and saves none."""
    return any(
        not {"__getstate__", "__reduce__", "__reduce_ex__"}.isdisjoint(vars(cls))
        for cls in type(value).__mro__
        if cls is not EzPickle and module_of(cls) not in ("builtins", "collections", "types")
    )


def _memory_of(buffer: Any) -> Any:
    """An array over a buffer that is no array itself, but may lend its memory to one. Else `None`."""
    if isinstance(buffer, bytearray | ArrayType | ctypes.Array):
        return np.frombuffer(memoryview(buffer), np.uint8)
    is_tensor = "torch" in sys.modules and isinstance(buffer, sys.modules["torch"].Tensor)
    return buffer.numpy() if is_tensor and buffer.is_contiguous() else None


def _is_left_empty(value: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether unpickling would never fill the native part of an object that `__new__` makes."""
    base = class_info(type(value)).base
    is_native = module_of(base).partition(".")[0] not in sys.stdlib_module_names
    return is_native and len(arguments) == 1 and not hasattr(value, "__setstate__")


@once_a_class
def _without_finaliser(cls: Any) -> Any:
    """A subclass without `__del__`, so that a copy never frees what it shares with the original."""
    if getattr(cls, "__del__", _keep) is _keep:
        return cls
    members = {"__del__": _keep, "__slots__": (), "__module__": cls.__module__}
    return type(cls)(cls.__name__, (cls,), members)


def _keep(_: Any) -> None:
    pass


_COPIERS: dict[Kind, Callable[[Copier, Any], Any]] = {
    Kind.ATOM: Copier._atom,
    Kind.DRAWING: Copier._drawing,
    Kind.GENERATOR: Copier._generator,
    Kind.SPACE: Copier._space,
    Kind.ARRAY: Copier._array,
    Kind.FROZEN: Copier._frozen,
    Kind.FUNCTION: Copier._function,
    Kind.BOUND: Copier._bound,
    Kind.OBJECT: Copier._object,
    Kind.OPAQUE: Copier._opaque,
}
