"""What compiled code calls so that an endless loop can be interrupted, and recursion spares the stack.

Each thread keeps two numbers in Python's thread-specific storage, which needs no GIL. The code finds the keys
by name when it is loaded, so it can be cached.
"""

import ctypes
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils

from mctsplan.native.tracing import define

STACK_BYTES = 1 << 20
"""What a recursion may use: half of the smallest stack that a thread gets by default."""

_WORD = cgutils.intp_t


def _run_python() -> None:
    """Entering any Python function runs signal handlers, and raises what another thread has sent."""


def _export() -> None:
    llvm.add_symbol("mctsplan_run_python", id(_run_python))
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))
    for name in ("second", "stack_top"):
        key = allocate()
        ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
        llvm.add_symbol(f"mctsplan_{name}", key)


_export()


def allow_interrupt(context: Any, builder: Any) -> None:
    """Let Python run, at most once a second, and return its exception if it raises one."""
    function, body = define(builder.module, "is_interrupted", cgutils.bool_t)
    if body:
        now = _call(body, "time", _WORD, _WORD(0))
        with body.if_then(body.icmp_signed("==", now, _get(body, "second"))):
            body.ret(cgutils.false_bit)
        _set(body, "second", now)
        python = context.get_python_api(body)
        lock = python.gil_ensure()
        result = python.call_function_objargs(_symbol(body, "run_python"), [])
        python.decref(result)
        python.gil_release(lock)
        body.ret(cgutils.is_null(body, result))
    with cgutils.if_unlikely(builder, builder.call(function, [])):
        context.call_conv.return_exc(builder)


def require_stack(context: Any, builder: Any) -> None:
    """Return an error if the stack has grown too far since the thread's shallowest recursive call."""
    here, top = builder.ptrtoint(cgutils.alloca_once(builder, _WORD), _WORD), _get(builder, "stack_top")
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", here, top)):
        _set(builder, "stack_top", here)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("<", builder.add(here, _WORD(STACK_BYTES)), top)):
        context.call_conv.return_user_exc(builder, RecursionError, ("the recursion is thousands deep",))


def _get(builder: Any, key: str) -> Any:
    return _call(builder, "PyThread_tss_get", _WORD, _symbol(builder, key))


def _set(builder: Any, key: str, value: Any) -> None:
    _call(builder, "PyThread_tss_set", cgutils.int32_t, _symbol(builder, key), value)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _symbol(builder: Any, name: str) -> Any:
    name = f"mctsplan_{name}"
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, cgutils.int8_t, name)
