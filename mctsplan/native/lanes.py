"""`Lanes`: a row of single-precision numbers that compiled code holds in vector registers.

Arithmetic on lanes goes number by number, and a plain number stands for a row of its copies. Loops over
arrays are several times slower at this size, since they keep their sums in memory.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)
_FUSED = ("contract",)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


Lanes = Any
_LANES = LanesType()


def _address(builder: Any, array: Any, row: Any) -> Any:
    return builder.gep(builder.bitcast(array, _VECTOR.as_pointer()), [row])


def _as_lanes(context: Any, builder: Any, kind: types.Type, value: Any) -> Any:
    if kind == _LANES:
        return value
    first = builder.insert_element(
        _ZEROS, context.cast(builder, value, kind, types.float32), cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, _ZEROS, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))


def _call(builder: Any, name: str, result: ir.Type, *args: Any, flags: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=flags)


@intrinsic
def load_row(_: Any, array: Any, row: Any) -> Any:
    """A row of an `Array[f32]` whose rows have `LANES` numbers."""
    return _LANES(array, types.int64), lambda _, builder, __, args: builder.load(
        _address(builder, *args), align=4
    )


@intrinsic
def store_row(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(_as_lanes(context, builder, lanes, args[2]), _address(builder, *args[:2]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, lanes), generate


@intrinsic
def zeros(_: Any) -> Any:
    return _LANES(), lambda *_: _ZEROS


@intrinsic
def where_positive(_: Any, gate: Any, lanes: Any) -> Any:
    """`lanes` where `gate` is above 0, and 0 elsewhere."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _ZEROS), args[1], _ZEROS)

    return _LANES(_LANES, _LANES), generate


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), lambda _, builder, __, args: _call(builder, "sqrt", _VECTOR, *args)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        number = ir.FloatType()
        added = _call(builder, "vector.reduce.fadd", number, number(-0.0), *args, flags=("reassoc",))
        return builder.fpext(added, ir.DoubleType())

    return types.float64(_LANES), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            both = (_as_lanes(context, builder, *pair) for pair in zip(signature.args, args, strict=True))
            return getattr(builder, instruction)(*both, flags=_FUSED)

        return _LANES(left, right), generate

    @overload(operation, strict=False, jit_options={"forceinline": True, "no_cpython_wrapper": True})
    def on_lanes(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None


for _operation, _instruction in [
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
]:
    _define(_operation, _instruction)
