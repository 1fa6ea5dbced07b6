"""Compiling a rule's methods, with the same compiler and the same checks as a model's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import xxhash

from mctsplan.model.compiler.copier import Copier
from mctsplan.model.compiler.parameters import Parameters
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.compiler.views import view, view_type
from mctsplan.model.definition import is_checked
from mctsplan.native.jit import bind_method, inlined, specialised
from mctsplan.search.data.rules import EdgeRecord, NodeRecord, RuleHandle
from mctsplan.search.data.search import Search
from mctsplan.search.rules.interface import Backup, Rule, defines
from mctsplan.search.rules.layout import Layout
from mctsplan.search.rules.views import EdgesView, RecordView, view_of, view_of_edges

_METHODS = "score", "prepare", "update", "edge_value", "node_value"


class Calls(NamedTuple):
    """A rule's methods as the loop calls them."""

    score: Callable[[Search, RuleHandle, NodeRecord, EdgeRecord], float]
    prepare: Callable[[Search, RuleHandle, NodeRecord, int], None]
    """The last argument is the number of records in `Rules.edges`."""
    update: Callable[[Search, RuleHandle, NodeRecord, EdgeRecord, float], None]
    edge_value: Callable[[Search, RuleHandle, NodeRecord, EdgeRecord, float], float]
    node_value: Callable[[Search, RuleHandle, NodeRecord, int], float]


def own_methods(rule: Rule) -> tuple[str, ...]:
    return tuple(name for name in _METHODS if defines(rule, name))


class CompiledRule:
    """A rule that is marked `@compiled`."""

    def __init__(self, rule: Rule, layout: Layout) -> None:
        self.rule, self._layout, self.is_checked = rule, layout, is_checked(rule)
        self.methods = own_methods(rule)
        called = {*self.methods, "edge_value"} if isinstance(rule, Backup) else self.methods
        self._sources = Sources(rule, self.is_checked, sorted(called))
        self._parameters = Parameters(rule, self._sources)
        self.reads_value = bool({"value", "low"} & self._sources.attributes)
        self.is_cached = not self._sources.opaque
        self._refresh()

    def is_current(self) -> bool:
        return self._sources.is_current()

    def connect(self, search: Search, handle: RuleHandle) -> None:
        self._refresh()
        handle.point("parameters", self._parameters.packed.words)
        handle.point("parameter_shapes", self._parameters.packed.shapes)

    def _refresh(self) -> None:
        """Read the rule's attributes as they are now. Their types are part of its `tag`."""
        if self._parameters.refresh():
            identity = self._sources.digest, self._parameters.packed.layout, self._layout
            self.tag = xxhash.xxh3_128_hexdigest(repr(identity).encode())

    def calls(self, tag: str) -> Calls:
        """Make the functions, for the entry with this tag."""
        tag += self.tag[:8]
        sources, copier = self._sources, Copier(tag, self._sources)
        own_type = view_type(f"model_{tag}", self._parameters.packed.layout, writable=False)
        node_type, edge_type = (RecordView(fields, sources.attributes, tag) for fields in self._layout)
        edges_type = EdgesView(edge_type)
        # Unlike the kernels that call it, a rule may allocate arrays.
        own = {
            name: copier.jit(sources.methods[name], forceinline=True, _nrt=True) for name in sources.called
        }
        for name, method in sources.methods.items():
            function = copier.jit(method).py_func
            function.must_answer = name in ("score", "edge_value", "node_value")
            bind_method(type(own_type), name, function, **copier.options)

        def own_view(handle: RuleHandle) -> Any:
            return view(own_type, handle.parameters, handle.parameter_shapes)

        own_view = inlined(specialised(own_view, tag))

        def call_for(name: str) -> Any:
            method: Any = own.get(name)

            def score(search: Search, handle: RuleHandle, node: NodeRecord, edge: EdgeRecord) -> Any:
                return method(
                    own_view(handle), view_of(node_type, node), view_of(edge_type, edge), search.model.rng
                )

            def of_edge(
                search: Search, handle: RuleHandle, node: NodeRecord, edge: EdgeRecord, x: float
            ) -> Any:
                return method(own_view(handle), view_of(node_type, node), view_of(edge_type, edge), x)

            def of_edges(search: Search, handle: RuleHandle, node: NodeRecord, count: int) -> Any:
                edges = view_of_edges(edges_type, search.rules.edges, count)
                return method(own_view(handle), view_of(node_type, node), edges)

            call = score if name == "score" else of_edges if name in ("prepare", "node_value") else of_edge
            return inlined(specialised(call, f"{name}_{tag}"))

        return Calls(*map(call_for, _METHODS))
