"""Teaches numba to use a `Struct` and an `Array`; both are plain pointers in compiled code."""

import ctypes
import operator
from typing import Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from mctsplan.native.structs import Array, Struct, c_type

_STORED = {
    ctypes.c_uint8: types.uint8,
    ctypes.c_int16: types.int16,
    ctypes.c_int32: types.int32,
    ctypes.c_int64: types.int64,
    ctypes.c_float: types.float32,
    ctypes.c_double: types.float64,
    ctypes.c_bool: types.boolean,
}
_WIDENED = {types.int16: types.int64, types.int32: types.int64, types.float32: types.float64}


class StructType(types.Type):
    def __init__(self, cls: type[Struct]) -> None:
        self.cls = cls
        super().__init__(cls.__name__)


class ArrayType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Array[{c_type(item).__name__}]")


register_model(StructType)(models.OpaqueModel)
register_model(ArrayType)(models.OpaqueModel)


def numba_type(kind: Any) -> types.Type:
    """The type that compiled code sees for an annotation."""
    stored = _stored_type(kind)
    return _WIDENED.get(stored, stored)


def _stored_type(kind: Any) -> types.Type:
    if get_origin(kind) is Array:
        return ArrayType(get_args(kind)[0])
    return _STORED.get(c_type(kind)) or StructType(kind)


def _load(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    stored = _stored_type(kind)
    if isinstance(stored, StructType):
        return address
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    return context.cast(builder, context.unpack_value(builder, stored, pointer), stored, numba_type(kind))


def _store(context: Any, builder: Any, kind: Any, address: Any, value: Any, given: types.Type) -> None:
    stored = _stored_type(kind)
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    context.pack_value(builder, stored, context.cast(builder, value, given, stored), pointer)


def _field(builder: Any, owner: StructType, base: Any, name: str) -> Any:
    return builder.gep(base, [ir.IntType(64)(getattr(owner.cls, name).offset)], inbounds=True)


def _item(builder: Any, array: ArrayType, base: Any, index: Any) -> Any:
    size = index.type(ctypes.sizeof(c_type(array.item)))
    return builder.gep(base, [builder.mul(index, size, flags=["nsw"])], inbounds=True)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> types.Type | None:
        return numba_type(owner.cls.kinds[name]) if name in owner.cls.kinds else None


@lower_getattr_generic(StructType)
def get_field(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    return _load(context, builder, owner.cls.kinds[name], _field(builder, owner, base, name))


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    _store(context, builder, owner.cls.kinds[name], _field(builder, owner, args[0], name), args[1], given)


@unbox(StructType)
def _from_address(_: StructType, address: Any, unboxing: Any) -> NativeValue:
    return NativeValue(unboxing.pyapi.long_as_voidptr(address))


@infer_global(operator.getitem)
@infer_global(operator.setitem)
@infer_global(operator.add)
class _Items(AbstractTemplate):
    def generic(self, args: Any, _: Any) -> Any:
        array = args[0]
        if not isinstance(array, ArrayType):
            return None
        if self.key is operator.setitem:
            return types.none(array, types.int64, numba_type(array.item))
        return (array if self.key is operator.add else numba_type(array.item))(array, types.int64)


@lower_builtin(operator.getitem, ArrayType, types.int64)
def get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    return _load(context, builder, array.item, _item(builder, array, *args))


@lower_builtin(operator.setitem, ArrayType, types.int64, types.Any)
def set_item(context: Any, builder: Any, signature: Any, args: Any) -> None:
    array, _, given = signature.args
    _store(context, builder, array.item, _item(builder, array, *args[:2]), args[2], given)


@lower_builtin(operator.add, ArrayType, types.int64)
def _skip_items(_: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _item(builder, signature.args[0], *args)
