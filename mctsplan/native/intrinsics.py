"""Operations that compiled code needs and numba lacks: calls by address, raw memory and locks."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mctsplan.native.lowering import ArrayType, StructType
from mctsplan.native.structs import c_type

_LOCK = ir.IntType(16)


@intrinsic
def address_of(typing: Any, function: Any, argument: Any) -> Any:
    """The address at which `call` finds `function`, compiled for this one argument."""
    typing.resolve_function_type(function, (argument,), {})

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        compiled = function.dispatcher.overloads[(argument,)]
        context.add_linking_libs([compiled.library])
        return builder.ptrtoint(context.declare_function(builder.module, compiled.fndesc), cgutils.intp_t)

    return types.int64(function, argument), generate


@intrinsic
def call(_: Any, address: Any, argument: Any) -> Any:
    """Call a compiled function that returns nothing. Unlike a C call, this lets its exceptions through."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        convention = context.call_conv
        pointer = builder.inttoptr(
            args[0], convention.get_function_type(types.none, (argument,)).as_pointer()
        )
        status, nothing = convention.call_function(builder, pointer, types.none, (argument,), args[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return nothing

    return types.none(types.int64, argument), generate


@intrinsic
def call_python(_: Any, identity: Any) -> Any:
    """Call the Python object with this `id()`. What it raises unwinds the compiled callers, intact."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        result = python.call_function_objargs(builder.inttoptr(args[0], python.pyobj), [])
        python.decref(result)
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return types.none(types.int64), generate


@intrinsic
def copy(_: Any, target: ArrayType, source: ArrayType, count: Any) -> Any:
    """Copy `count` items; the ranges may overlap."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cgutils.raw_memmove(builder, *args, ctypes.sizeof(c_type(target.item)))
        return context.get_dummy_value()

    return types.none(target, target, types.int64), generate


@intrinsic
def assign(_: Any, target: StructType, source: StructType) -> Any:
    """Copy all the fields of a struct."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, *args, cgutils.intp_t(ctypes.sizeof(target.cls)), 1)
        return context.get_dummy_value()

    return types.none(target, target), generate


@intrinsic
def on_stack(_: Any, original: StructType) -> Any:
    """A copy that lasts until the caller returns. Nothing else points to it, so it can live in registers."""
    size = ctypes.sizeof(original.cls)
    return original(original), lambda _, builder, __, args: copy_to_stack(builder, args[0], size)


@intrinsic
def blank_on_stack(_: Any, like: StructType) -> Any:
    """The same, for a struct of this type whose fields are not yet set."""
    return like(like), lambda _, builder, *__: _stack_space(builder, ctypes.sizeof(like.cls))


def _stack_space(builder: Any, size: int) -> Any:
    with builder.goto_entry_block():
        place = builder.alloca(ir.ArrayType(cgutils.intp_t, size // 8))
    return builder.bitcast(place, cgutils.voidptr_t)


def copy_to_stack(builder: Any, source: Any, size: int) -> Any:
    target = _stack_space(builder, size)
    cgutils.raw_memcpy(builder, target, source, cgutils.intp_t(size), 1)
    return target


@intrinsic
def keep_loops_rolled(_: Any) -> Any:
    """Unrolling and vectorising only add to loops that turn once or twice, as those over players do."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def high_word(_: Any, left: Any, right: Any) -> Any:
    """The upper half of the product of two words, taken as unsigned."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        left, right = (builder.zext(word, ir.IntType(128)) for word in args)
        return builder.trunc(builder.lshr(builder.mul(left, right), left.type(64)), args[0].type)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def pointer_to(_: Any, address: Any) -> Any:
    """What `numba.carray` takes."""
    return types.voidptr(types.int64), lambda _, builder, __, args: builder.inttoptr(
        args[0], cgutils.voidptr_t
    )


@intrinsic
def try_lock(_: Any, owner: StructType) -> Any:
    """Take a struct's 16-bit field `lock`, if no thread holds it. Waiting only reads, and so is cheap."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lock, taken = _lock_of(builder, owner, args[0]), cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(builder.icmp_unsigned("==", builder.load_atomic(lock, "acquire", 2), _LOCK(0))):
            before = builder.atomic_rmw("xchg", lock, _LOCK(1), "acquire")
            builder.store(builder.icmp_unsigned("==", before, _LOCK(0)), taken)
        return builder.load(taken)

    return types.boolean(owner), generate


@intrinsic
def unlock(_: Any, owner: StructType) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store_atomic(_LOCK(0), _lock_of(builder, owner, args[0]), "release", 2)
        return context.get_dummy_value()

    return types.none(owner), generate


def _lock_of(builder: Any, owner: Any, base: Any) -> Any:
    return builder.bitcast(builder.gep(base, [cgutils.intp_t(owner.cls.lock.offset)]), _LOCK.as_pointer())


@intrinsic
def wrapping_add(_: Any, left: Any, right: Any) -> Any:
    """Addition modulo 2**64; numba's own lets the optimiser assume that it never overflows."""
    return types.int64(types.int64, types.int64), lambda _, builder, __, args: builder.add(*args)
