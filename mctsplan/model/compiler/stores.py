"""Checks that a value fits an integer field or array. Without them numba would silently round or wrap it."""

from typing import Any

from numba import types
from numba.core import cgutils

FRACTION_IN_ARRAY = (
    "a fraction is stored in an array of whole numbers. "
    "Make it an array of floats, or round the value with int() or //"
)


def item_type(kind: Any) -> Any:
    """The type of the numbers in an array, a list or a tuple, or of a number itself."""
    if isinstance(kind, types.Optional):
        return item_type(kind.type)
    if isinstance(kind, types.NumpyFlatType):
        return kind.array_type.dtype
    if isinstance(kind, types.Array | types.List | types.ListType):
        return kind.dtype
    if isinstance(kind, types.BaseTuple):
        return types.float64 if any(isinstance(item_type(one), types.Float) for one in kind) else None
    return types.unliteral(kind)


def complaint(target: Any, source: Any, field: str | None) -> str | None:
    """The error message for a value that does not fit, or None if any does. No `field` means an array."""
    item = item_type(source)
    if not isinstance(target, types.Integer | types.Boolean):
        return None
    if field and target == types.boolean and isinstance(item, types.Number):
        return f"a number is stored in state.{field}, which starts as True or False. Start it as 0 or 0.0"
    if field and isinstance(item, types.Float):
        return (
            f"a fraction is stored in state.{field}, which starts as a whole number. "
            "A field keeps its first type: start a fraction as 0.0, not 0"
        )
    if target == types.boolean:
        return None
    if isinstance(item, types.Float):
        return FRACTION_IN_ARRAY
    if isinstance(source, types.Integer) and target.bitwidth < 64 and item != target:
        return (
            f"a number outside {target.minval} to {target.maxval} is stored in an array of {target}. "
            "Give the array a wider type, or mask the number with &"
        )
    return None


def fits(context: Any, builder: Any, target: Any, source: Any, value: Any) -> Any:
    """Code that tells whether the value, or each of its items, comes back unchanged from the target type."""
    if isinstance(source, types.Optional):
        return fits(context, builder, target, source.type, context.cast(builder, value, source, source.type))
    if isinstance(source, types.BaseTuple):
        answer = cgutils.true_bit
        for kind, item in zip(source, cgutils.unpack_tuple(builder, value, len(source)), strict=True):
            answer = builder.and_(answer, fits(context, builder, target, kind, item))
        return answer
    if isinstance(source, types.Array | types.List | types.ListType):
        function = _array_is_whole if isinstance(source, types.Array) else _list_is_whole
        return context.compile_internal(builder, function, types.boolean(source), [value])
    if not isinstance(source, types.Number):
        return cgutils.true_bit
    if isinstance(source, types.Float) and target != types.boolean:
        floor = builder.module.declare_intrinsic("llvm.floor", [value.type])
        is_whole = builder.fcmp_ordered("==", value, builder.call(floor, [value]))
        above = builder.fcmp_ordered(">=", value, value.type(target.minval))
        below = builder.fcmp_ordered("<", value, value.type(target.maxval + 1))
        return builder.and_(is_whole, builder.and_(above, below))
    back = context.cast(
        builder, context.cast(builder, value, source, target), target, types.unliteral(source)
    )
    return (builder.fcmp_ordered if isinstance(source, types.Float) else builder.icmp_signed)(
        "==", back, value
    )


def _array_is_whole(array: Any) -> bool:
    return (array.ravel() % 1 == 0).all()


def _list_is_whole(items: Any) -> bool:
    return sum([item % 1 != 0 for item in items]) == 0
