"""Teaches numba a rule's arguments: a node, an edge, and a sequence of edges.

A view is a pointer to a record. Once the rule is inlined, a record on the stack dissolves into registers, and
the fields that the rule does not read are never computed.
"""

import operator
from collections.abc import Collection
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from mctsplan.native.lowering import ArrayType, StructType, get_field, get_item, numba_type, set_item
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.rules.layout import Fields

_NUMBERS, _RECORDS = ArrayType(float), ArrayType(EdgeRecord)


class RecordView(types.Type):
    """`named` holds the attribute names in the rule's code. Only those fields are sure to be computed."""

    def __init__(self, fields: Fields, named: Collection[str], tag: str) -> None:
        self.fields, self.named = fields, frozenset(named)
        self.record = StructType(NodeRecord if fields.kind == "node" else EdgeRecord)
        super().__init__(f"{fields.kind}_{tag}")


class EdgesView(types.SimpleIterableType):
    def __init__(self, edge: RecordView) -> None:
        self.edge = edge
        super().__init__(f"edges of {edge}", _EdgeIterator(f"iterator of {edge}", edge))


class _EdgeIterator(types.SimpleIteratorType):
    pass


class _Records(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        place = [("place", types.EphemeralPointer(types.int64))] if isinstance(kind, _EdgeIterator) else []
        super().__init__(manager, kind, [("records", _RECORDS), ("count", types.int64), *place])


register_model(RecordView)(models.OpaqueModel)
register_model(EdgesView)(_Records)
register_model(_EdgeIterator)(_Records)


@intrinsic
def view_of(_: Any, kind: Any, record: StructType) -> Any:
    return kind.instance_type(kind, record), lambda _, __, ___, args: args[1]


@intrinsic
def view_of_edges(_: Any, kind: Any, records: ArrayType, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        edges = context.make_helper(builder, signature.return_type)
        edges.records, edges.count = args[1:]
        return edges._getvalue()

    return kind.instance_type(kind, records, types.int64), generate


@infer_getattr
class _Attributes(AttributeTemplate):
    key = RecordView

    def generic_resolve(self, view: RecordView, name: str) -> types.Type:
        if name in view.fields.statistics:
            return types.float64
        if name not in view.fields.given:
            raise TypingError(view.fields.explain_missing(name))
        if name not in view.named:
            raise TypingError(f"Write {view.fields.kind}.{name} in place of getattr.")
        return numba_type(view.record.cls.kinds[name])


def _statistic(context: Any, builder: Any, view: RecordView, record: Any, name: str) -> list[Any]:
    row = get_field(context, builder, view.record, record, "statistics")
    return [row, cgutils.intp_t(view.fields.statistics.index(name))]


@lower_getattr_generic(RecordView)
def _get(context: Any, builder: Any, view: RecordView, record: Any, name: str) -> Any:
    if name in view.fields.given:
        return get_field(context, builder, view.record, record, name)
    signature = types.float64(_NUMBERS, types.int64)
    return get_item(context, builder, signature, _statistic(context, builder, view, record, name))


@lower_setattr_generic(RecordView)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    view, given = signature.args
    if name in view.fields.given:
        raise TypingError(view.fields.explain_read_only(name))
    place = _statistic(context, builder, view, args[0], name)
    set_item(context, builder, types.none(_NUMBERS, types.int64, given), [*place, args[1]])


@infer_global(len)
@infer_global(operator.getitem)
class _Sequence(AbstractTemplate):
    def generic(self, args: Any, _: Any) -> Any:
        if not isinstance(edges := args[0], EdgesView):
            return None
        if self.key is len:
            return types.int64(edges)
        return edges.edge(edges, types.int64) if isinstance(args[1], types.Integer) else None


def _record(context: Any, builder: Any, edges: Any, place: Any) -> Any:
    return get_item(context, builder, types.none(_RECORDS, types.int64), [edges.records, place])


@lower_builtin(len, EdgesView)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.make_helper(builder, signature.args[0], args[0]).count


@lower_builtin(operator.getitem, EdgesView, types.int64)
def _item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    edges, place = context.make_helper(builder, signature.args[0], args[0]), args[1]
    place = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, edges.count), place)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", place, edges.count)):
        context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    return _record(context, builder, edges, place)


@lower_builtin("getiter", EdgesView)
def _iterate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    edges = context.make_helper(builder, signature.args[0], args[0])
    iterator = context.make_helper(builder, signature.return_type)
    iterator.records, iterator.count = edges.records, edges.count
    iterator.place = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    return iterator._getvalue()


@lower_builtin("iternext", _EdgeIterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    iterator = context.make_helper(builder, signature.args[0], args[0])
    place = builder.load(iterator.place)
    result.set_valid(builder.icmp_signed("<", place, iterator.count))
    result.yield_(_record(context, builder, iterator, place))
    builder.store(builder.add(place, cgutils.intp_t(1)), iterator.place)
