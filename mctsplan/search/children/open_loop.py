"""Open-loop trees under chance: a node stands for many states, so legality is checked at each visit."""

import numpy as np

from mctsplan.model.interface import invoke
from mctsplan.native.intrinsics import address_of, call
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.core.expand import is_wide_enough, list_actions
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.tree import try_edge
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.rules.records import ASK_RULE, SKIP, Presenter


@kernel
def choose(search: Search) -> None:
    simulation, node = search.simulation, search.tree.nodes[search.simulation.leaf]
    mark_allowed(search)
    is_complete = node.tried == node.edge_count > 0 or is_wide_enough(search, node)
    simulation.edge = NONE if is_complete else pick_allowed(search, node)
    if simulation.edge == NONE:
        call(search.hooks.select, search)


@inlined
def mark_allowed(search: Search) -> None:
    model = search.model
    invoke(model, model.list_legal)
    for action in range(model.action_count):
        search.allowed[action] = False
    for place in range(model.legal_count):
        search.allowed[model.legal[place]] = True


@inlined
def pick_allowed(search: Search, node: Node) -> int:
    """The edge of an untried action that is legal now, or NONE."""
    if node.edge_count == 0:
        list_actions(search, node)
    untried = node.edge_count - node.tried
    offset = search.model.rng.integers(untried)
    for _ in range(untried):
        index = node.first_edge + node.tried + offset
        if search.allowed[search.tree.edges[index].action]:
            return try_edge(search.tree, node, index)
        offset = (offset + 1) % untried
    return NONE


@inlined
def skip_illegal(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
    return ASK_RULE if search.allowed[edge.action] else SKIP


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.choose = address_of(choose, search)


LEGAL_NOW = Presenter("legal now", edge=skip_illegal)


class LegalityChecks(Extension):
    """Offers only the actions that are legal in the present state."""

    set_hooks = _set_hooks

    def allocate(self) -> None:
        self.buffers.provide(self.search, "allowed", self.search.model.action_count, np.bool_)
