"""Spares numba work that makes compiling slow and the compiled code no faster.

Each shortcut replaces a private part of numba, and only while one of our functions is being compiled.
"""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from llvmlite.binding import ExecutionEngine, ffi
from numba.core import ir, targetconfig, types
from numba.extending import register_jitable
from numba.np import arrayobj

_add_module, _find_module = ExecutionEngine.add_module, ExecutionEngine._find_module_ptr
_resolve_call = types.BaseFunction.get_call_type
_operator_calls: dict[Any, Any] = {}
_modules: dict[int | None, Any] = {}


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


@contextmanager
def taking_shortcuts() -> Iterator[None]:
    """Hold numba's compiler lock around this."""
    with ExitStack() as stack:
        if gc.isenabled():  # the compiler makes millions of objects, and keeps most of them
            gc.disable()
            stack.callback(gc.enable)
        stack.callback(_operator_calls.clear)
        stack.callback(_modules.clear)
        for owner, name, value in (
            (ffi.lib._lock, "_cblist", []),  # two timing events for each call into LLVM
            (ExecutionEngine, "add_module", _add_and_index_module),
            (ExecutionEngine, "_find_module_ptr", _find_indexed_module),
            (types.BaseFunction, "get_call_type", _resolve_operators_once),
            (targetconfig.TargetConfig, "values", _flag_values),
            (ir.Inst, "_rec_list_vars", _variables_in),
            (arrayobj, "raise_with_shape_context", _refuse_shapes),
        ):
            stack.enter_context(replaced(owner, name, value))
        yield


def _add_and_index_module(engine: Any, module: Any) -> None:
    _modules[_address(module._ptr)] = module
    _add_module(engine, module)


def _find_indexed_module(engine: Any, pointer: Any) -> Any:
    """llvmlite searches all the modules compiled so far, twice for each new one."""
    return _modules.get(_address(pointer)) or _find_module(engine, pointer)


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def _resolve_operators_once(function: Any, context: Any, args: Any, keywords: Any) -> Any:
    """numba tries dozens of templates at each `+` or `[]`, on every pass of type inference."""
    operator = function.typing_key
    if keywords or getattr(operator, "__module__", None) != "_operator":
        return _resolve_call(function, context, args, keywords)
    call = function, context, *args
    if signature := _operator_calls.get(call):
        function._impl_keys[signature.args] = operator
        return signature
    signature = _resolve_call(function, context, args, keywords)
    if function.get_impl_key(signature) is operator:  # an `@overload` depends on its caller's flags too
        _operator_calls[call] = signature
    return signature


def _flag_values(flags: Any) -> dict[str, Any]:
    """numba reads some 25 properties each time that it looks up an `@overload`."""
    return _defaults(flags.__class__) | flags._values


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {name: option.default for name, option in kind.options.items()}


def _variables_in(instruction: Any, parts: Any) -> list[Any]:
    """numba's own version recurses into every attribute, numbers and names included."""
    found = []
    for part in parts.values() if isinstance(parts, dict) else parts:
        if isinstance(part, ir.Var):
            found.append(part)
        elif isinstance(part, ir.Inst):
            found += part.list_vars()
        elif isinstance(part, (list, tuple, dict)):
            found += _variables_in(instruction, part)
    return found


@register_jitable
def _refuse_shapes(given: tuple[int, ...], expected: tuple[int, ...]) -> None:
    """For `a[:] = b`. numba formats the shapes in compiled code, which takes seconds to compile."""
    raise ValueError("cannot assign a slice of shape", expected, "from an input of shape", given)
