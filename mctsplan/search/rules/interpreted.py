"""Running a rule as plain Python: the loop copies its records into the rule's handle, and calls back."""

import ctypes
from collections.abc import Callable
from functools import partial
from numbers import Real
from operator import attrgetter
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.native.intrinsics import assign, call_python
from mctsplan.native.jit import inlined
from mctsplan.search.data.rules import EdgeRecord, NodeRecord, RuleHandle
from mctsplan.search.data.search import Search
from mctsplan.search.rules.compiled import Calls, own_methods
from mctsplan.search.rules.interface import Edge, Node, Rule
from mctsplan.search.rules.layout import Fields, Layout


@inlined
def _ask_of_edge(
    handle: RuleHandle, method: int, node: NodeRecord, edge: EdgeRecord, argument: float
) -> float:
    assign(handle.node, node)
    assign(handle.edge, edge)
    handle.argument = argument
    call_python(method)
    return handle.result


@inlined
def _ask_of_edges(handle: RuleHandle, method: int, node: NodeRecord, count: int) -> float:
    assign(handle.node, node)
    handle.edge_count = count
    call_python(method)
    return handle.result


def _score(search: Search, handle: RuleHandle, node: NodeRecord, edge: EdgeRecord) -> float:
    return _ask_of_edge(handle, handle.score, node, edge, 0.0)


def _prepare(search: Search, handle: RuleHandle, node: NodeRecord, count: int) -> None:
    _ask_of_edges(handle, handle.prepare, node, count)


def _update(search: Search, handle: RuleHandle, node: NodeRecord, edge: EdgeRecord, returned: float) -> None:
    _ask_of_edge(handle, handle.update, node, edge, returned)


def _edge_value(
    search: Search, handle: RuleHandle, node: NodeRecord, edge: EdgeRecord, target: float
) -> float:
    return _ask_of_edge(handle, handle.edge_value, node, edge, target)


def _node_value(search: Search, handle: RuleHandle, node: NodeRecord, count: int) -> float:
    return _ask_of_edges(handle, handle.node_value, node, count)


_CALLS = Calls(
    inlined(_score), inlined(_prepare), inlined(_update), inlined(_edge_value), inlined(_node_value)
)


class PythonRule:
    """A rule that is not marked `@compiled`. All such rules share their machine code."""

    tag = "python"
    is_checked = reads_value = is_cached = True

    def __init__(self, rule: Rule, layout: Layout) -> None:
        self.rule, self.methods = rule, own_methods(rule)
        self._node_view, self._edge_view = _view_class(Node, layout.node), _view_class(Edge, layout.edge)

    def is_current(self) -> bool:
        return self.methods == own_methods(self.rule)

    def calls(self, tag: str) -> Calls:
        return _CALLS

    def connect(self, search: Search, handle: RuleHandle) -> None:
        rule: Any = self.rule
        node, edge, rng = self._node_view(handle.node), self._edge_view(handle.edge), search.model.rng

        def edges() -> list[Edge]:
            records = (EdgeRecord * handle.edge_count).from_address(search.rules.edges)  # type: ignore[arg-type]
            return list(map(self._edge_view, records))

        def answer(name: str, call: Callable[[], Any]) -> None:
            result = call()
            if type(result) is not float and not isinstance(result, Real):
                raise ProblemError(f"{type(rule).__name__}.{name} returned {result!r}. It must be a number.")
            handle.result = float(result)

        self._callbacks = {  # the ids must stay those of live objects
            "score": partial(answer, "score", lambda: rule.score(node, edge, rng)),
            "prepare": lambda: rule.prepare(node, edges()),
            "update": lambda: rule.update(node, edge, handle.argument),
            "edge_value": partial(answer, "edge_value", lambda: rule.edge_value(node, edge, handle.argument)),
            "node_value": partial(answer, "node_value", lambda: rule.node_value(node, edges())),
        }
        for name, callback in self._callbacks.items():
            setattr(handle, name, id(callback))


def _view_class(base: type, fields: Fields) -> Any:
    """A class whose objects show one record: its fields to read, and its statistics to read and write."""

    def statistic(view: Any, name: str) -> ctypes.c_double:
        return ctypes.c_double.from_address(view._record.statistics + 8 * fields.statistics.index(name))

    class View(base):  # type: ignore[misc, valid-type]
        def __init__(self, record: Any) -> None:
            object.__setattr__(self, "_record", record)

        def __getattr__(self, name: str) -> float:
            if name not in fields.statistics:
                raise AttributeError(fields.explain_missing(name))
            return statistic(self, name).value

        def __setattr__(self, name: str, value: float) -> None:
            if name not in fields.statistics:
                explain = fields.explain_read_only if name in fields.given else fields.explain_missing
                raise AttributeError(explain(name))
            statistic(self, name).value = value

        def __repr__(self) -> str:
            shown = (f"{name}={getattr(self, name):g}" for name in fields.given + fields.statistics)
            return f"{base.__name__}({', '.join(shown)})"

    for name in fields.given:
        setattr(View, name, property(attrgetter(f"_record.{name}")))
    return View
