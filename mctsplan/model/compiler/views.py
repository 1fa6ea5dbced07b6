"""How compiled code sees a packed block: as an object whose attributes are its fields."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
)
from numba.extending import register_model as register_data_model
from numba.np.arrayobj import make_array, populate_array

from mctsplan.errors import ProblemError
from mctsplan.model.compiler.packing import Field
from mctsplan.native.intrinsics import copy_to_stack
from mctsplan.native.lowering import ArrayType

_WORD = ir.IntType(64)


class ViewType(types.Type):
    """The numba type of a model's `self` or `state`."""

    def __init__(self, name: str, layout: tuple[Field, ...], writable: bool) -> None:
        self.fields = {field.name: field for field in layout}
        self.number_count = sum(not field.dimensions for field in layout)
        self.writable = writable
        super().__init__(name)

    def field_type(self, name: str) -> types.Type:
        field = self.fields[name]
        item = getattr(types, field.dtype.replace("bool", "boolean"))
        return (
            types.Array(item, field.dimensions, "C", readonly=not self.writable) if field.dimensions else item
        )


class _Pointers(models.StructModel):
    """A view at run time. `numbers` points at the start of `words`, or at a copy on the stack."""

    def __init__(self, manager: Any, view: ViewType) -> None:
        super().__init__(manager, view, [(name, ArrayType(int)) for name in ("numbers", "words", "shapes")])


def view_type(name: str, layout: tuple[Field, ...], writable: bool) -> ViewType:
    """A type with a class of its own, so that methods can be bound to it alone."""
    cls = type(name, (ViewType,), {})
    register_data_model(cls)(_Pointers)
    return cls(name, layout, writable)


@intrinsic
def view(_: Any, kind: Any, words: Any, shapes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = cgutils.create_struct_proxy(signature.return_type)(context, builder)
        block.numbers, block.words, block.shapes = args[1], args[1], args[2]
        return block._getvalue()

    return kind.instance_type(kind, words, shapes), generate


@intrinsic
def take_numbers(_: Any, owner: ViewType) -> Any:
    """The same view with its numbers copied to the stack, so that they can be kept in registers."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        block = cgutils.create_struct_proxy(owner)(context, builder, args[0])
        block.numbers = copy_to_stack(builder, block.words, 8 * owner.number_count)
        return block._getvalue()

    return owner(owner), generate


@intrinsic
def moved_to(_: Any, owner: ViewType, words: Any) -> Any:
    """The same view of another block, which the caller keeps alive."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        block = cgutils.create_struct_proxy(owner)(context, builder, args[0])
        data = make_array(words)(context, builder, args[1]).data
        block.numbers = block.words = builder.bitcast(data, cgutils.voidptr_t)
        return block._getvalue()

    return owner(owner, words), generate


@intrinsic
def return_numbers(_: Any, owner: ViewType) -> Any:
    """Write the numbers that `take_numbers` copied back into the block."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        block = cgutils.create_struct_proxy(owner)(context, builder, args[0])
        cgutils.raw_memcpy(builder, block.words, block.numbers, _WORD(owner.number_count), 8)
        return context.get_dummy_value()

    return types.none(owner), generate


@intrinsic
def as_array(_: Any, items: ArrayType, count: Any) -> Any:
    """A NumPy array over the first `count` items."""
    kind = types.Array(types.int64 if items.item is int else types.float64, 1, "C")
    return kind(items, types.int64), lambda context, builder, _, args: _array(
        context, builder, kind, args[0], args[1:]
    )


def _array(context: Any, builder: Any, kind: types.Array, data: Any, shape: list[Any]) -> Any:
    item = context.get_data_type(kind.dtype)
    strides = [_WORD(context.get_abi_sizeof(item))]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    array = make_array(kind)(context, builder)
    populate_array(array, builder.bitcast(data, item.as_pointer()), list(shape), strides, strides[-1], None)
    return array._getvalue()


def _word(builder: Any, base: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(base, _WORD.as_pointer()), [index], inbounds=True)


def _load_constant(builder: Any, pointer: Any) -> Any:
    """Load what no step can change, so that the optimiser may keep it in a register through a rollout."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@infer_getattr
class _Fields(AttributeTemplate):
    key = ViewType

    def generic_resolve(self, owner: ViewType, name: str) -> types.Type | None:
        return owner.field_type(name) if name in owner.fields else None


@lower_getattr_generic(ViewType)
def _get_field(context: Any, builder: Any, owner: ViewType, value: Any, name: str) -> Any:
    block = cgutils.create_struct_proxy(owner)(context, builder, value)
    field, kind = owner.fields[name], owner.field_type(name)
    if field.dimensions:
        places = range(field.place, field.place + 1 + field.dimensions)
        offset, *shape = (_load_constant(builder, _word(builder, block.shapes, _WORD(at))) for at in places)
        return _array(context, builder, kind, _word(builder, block.words, offset), shape)
    word = _word(builder, block.numbers, _WORD(field.place))
    pointer = builder.bitcast(word, context.get_data_type(kind).as_pointer())
    data = builder.load(pointer) if owner.writable else _load_constant(builder, pointer)
    return context.data_model_manager[kind].from_data(builder, data)


@lower_setattr_generic(ViewType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner = signature.args[0]
    field, kind = owner.fields[name], owner.field_type(name)
    if not owner.writable:
        raise TypingError(f"self.{name} is assigned, but a model may change only its state. Keep it there.")
    if field.dimensions:
        _refuse_other_array(context, builder, owner, args, name)
        return
    block = cgutils.create_struct_proxy(owner)(context, builder, args[0])
    word = _word(builder, block.numbers, _WORD(field.place))
    context.pack_value(
        builder, kind, args[1], builder.bitcast(word, context.get_data_type(kind).as_pointer())
    )


def _refuse_other_array(context: Any, builder: Any, owner: ViewType, args: Any, name: str) -> None:
    """Allow `state.array += x`, which assigns the array to itself, and refuse any other array."""
    old, new = (
        make_array(owner.field_type(name))(context, builder, array)
        for array in (_get_field(context, builder, owner, args[0], name), args[1])
    )
    moved = builder.icmp_unsigned("!=", old.data, new.data)
    resized = builder.icmp_unsigned("!=", old.nitems, new.nitems)
    with cgutils.if_unlikely(builder, builder.or_(moved, resized)):
        message = f"state.{name} is an array and cannot be replaced. Write state.{name}[:] = ..."
        context.call_conv.return_user_exc(builder, ProblemError, (message,))
