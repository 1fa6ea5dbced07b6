"""The two ways to compile a function: for other compiled code, and for Python to call."""

from collections.abc import Callable
from functools import cached_property, wraps
from time import perf_counter
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import overload, overload_method

from mctsplan.errors import SettingError
from mctsplan.native import bit_instructions, cache, runaway  # noqa: F401
from mctsplan.native.bits import mix
from mctsplan.native.deferral import deferring
from mctsplan.native.effort import Effort, watch
from mctsplan.native.intrinsics import call_python, high_word, wrapping_add
from mctsplan.native.lowering import StructType, numba_type
from mctsplan.native.random import FRACTION_BITS, GOLDEN_GAMMA, Random, next_bits, share_of
from mctsplan.native.shortcuts import taking_shortcuts
from mctsplan.notices import notify

if numba.config.DISABLE_JIT:
    raise SettingError(
        "NUMBA_DISABLE_JIT is set, but the search runs only as compiled code. Unset it. "
        "To step through a model in a debugger, run it as Python: Planner(model, fast_lane=False)."
    )

F = TypeVar("F", bound=Callable[..., Any])

INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_BARE = {**INNER, "_nrt": False, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile for compiled callers only. A kernel allocates nothing."""
    return cast(F, for_any_constant(numba.njit(**_BARE)(function)))


def inlined(function: F) -> F:
    """A kernel that is always merged into its callers."""
    return cast(F, for_any_constant(numba.njit(forceinline=True, **_BARE)(function)))


def specialised(closure: F, tag: str) -> F:
    """Give a closure a name of its own, since the linker takes equal names for equal code."""
    closure.__qualname__ += f"_{tag}"
    return closure


def for_any_constant(dispatcher: Any) -> Any:
    """numba compiles anew for each constant argument, and cannot cache a recursion between such copies."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(numba.types.unliteral, args)), kws)
    return dispatcher


class Entry:
    """A compiled function that Python calls, without the GIL, giving the address of its one `Struct`."""

    compiling_seconds = 0.0
    """The time that this process has spent compiling."""

    def __init__(self, build: Callable[[], Callable[[Any], Any]], key: str | None, title: str) -> None:
        """`build` makes the function, and is called only if the cache has nothing under `key`.

        Without a key it is not kept on disk.
        """
        self._build, self._key, self._title = build, key, title

    @cached_property
    def call(self) -> Callable[[int], Any]:
        return cast(Callable[[int], Any], self._compiled.entry_point)

    @cached_property
    def address(self) -> int:
        """Where compiled code can `call` the function."""
        return int(self._compiled.library.get_pointer_to_function(self._compiled.fndesc.llvm_func_name))

    @cached_property
    def _compiled(self) -> Any:
        """The machine code, from the cache if it is there."""
        with global_compiler_lock:
            compiled = cache.load(self._key) if self._key else None
            if compiled is None:
                later = f"later runs load it from {cache.folder()}" if self._key else "it cannot be cached"
                notify(f"compiling {self._title}; {later}")
                began, function = perf_counter(), self._build()
                signature = (numba_type(next(iter(function.__annotations__.values()))),)
                with deferring(), taking_shortcuts():
                    dispatcher = numba.njit(signature, nogil=True, no_cfunc_wrapper=True)(function)
                compiled = dispatcher.overloads[signature]
                if self._key:
                    cache.save(self._key, compiled)
                Entry.compiling_seconds += perf_counter() - began
        return compiled


def entry(function: Callable[[Any], Any]) -> Entry:
    """Make one of the core's functions callable from Python."""
    return Entry(lambda: function, f"{function.__module__}.{function.__name__}", "the search core")


def bind_method(owner: type, name: str, function: Callable[..., Any], **options: Any) -> None:
    """Let compiled code call `function` as a method of the numba type `owner`."""
    choose = wraps(function)(lambda *_, **__: function)
    overload_method(owner, name, strict=False, jit_options={**INNER, **options})(choose)


@overload(next_bits, strict=False, jit_options={**_BARE, "forceinline": True})
def _next_bits(rng: StructType) -> Any:
    def advance(rng: Random) -> int:
        rng._state = wrapping_add(rng._state, GOLDEN_GAMMA)
        return (mix(rng._state) >> 11) & FRACTION_BITS

    return advance


@overload(share_of, strict=False, jit_options={**_BARE, "forceinline": True})
def _share_of(count: Any, fraction: Any) -> Any:
    return lambda count, fraction: high_word(max(count, 0), fraction << 11)


@overload(watch, strict=False, jit_options=_BARE)
def _watch(effort: StructType) -> Any:
    return lambda effort: call_python(effort._watcher)


bind_method(StructType, "spend", Effort.spend, error_model="numpy", _nrt=False)
for _name in ("random", "integers", "uniform", "normal"):
    bind_method(StructType, _name, getattr(Random, _name), error_model="numpy", _nrt=False)
bind_method(StructType, "outcome", Random.outcome, error_model="numpy")  # a list needs numba's runtime
