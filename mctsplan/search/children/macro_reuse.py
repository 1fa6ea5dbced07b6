"""Keeping a tree of macro-actions, perhaps with decay. The new root may lie in the middle of an edge."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mctsplan.model.interface import rewind
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, kernel
from mctsplan.search.children.macros import continues, follow, roll_out
from mctsplan.search.core.expand import list_actions
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.storage import Storage
from mctsplan.search.core.tree import add_node, copy_rows, try_edge
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.macros import FirstStep
from mctsplan.search.data.search import Search


@entry
def graft(search: Search) -> bool:
    """Add a root with every action that is legal now, and attach what the old tree knows of them."""
    tree, model, macros = search.tree, search.model, search.macros
    old, played = tree.nodes[tree.root], NONE
    for index in range(old.first_edge, old.first_edge + old.tried):
        played = index if tree.edges[index].action == macros.played else played
    if played == NONE:
        return False
    rewind(model)
    search.simulation.depth = 0
    tree.root = add_node(search, model.root_key)
    root, edge = tree.nodes[tree.root], tree.edges[played]
    list_actions(search, root)
    model.action = macros.played
    if continues(search, 0):
        edge.action = model.action
        edge.q = (edge.q - macros.first_steps[macros.played].reward) / model.discount
        inherit(search, root, played)
    elif edge.child != NONE:
        child = tree.nodes[edge.child]
        for index in range(child.first_edge, child.first_edge + child.tried):
            inherit(search, root, index)
    return True


@kernel
def inherit(search: Search, root: Node, old: int) -> None:
    """Give the root an old edge. Under decay only its subtree is kept, as its mean is from another state."""
    tree = search.tree
    for index in range(root.first_edge + root.tried, root.first_edge + root.edge_count):
        if tree.edges[index].action == tree.edges[old].action:
            new = try_edge(tree, root, index)
            tree.edges[new].child = tree.edges[old].child
            if not search.settings.macros.decay:
                copy_rows(tree.edge_columns, new, old, 1)
                root.visits += tree.edges[old].visits
                if search.settings.has_priors:  # they are from another state
                    tree.priors[new].probability = math.nan
            return


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.follow = address_of(follow, search)
    if not search.settings.macros.own_rollouts:
        search.hooks.roll_out = address_of(roll_out, search)


class MacroTree(Extension):
    """An open-loop tree whose edges last several steps, and which is kept one step at a time."""

    set_hooks, entries = _set_hooks, (graft,)

    def load(self) -> None:
        super().load()
        if not self.search.settings.macros.own_rollouts:
            self.adapter.load_for_games()

    def allocate(self) -> None:
        count = self.search.model.action_count
        self._first_steps = self.buffers.provide(
            self.search.macros, "first_steps", count, np.dtype(FirstStep)
        )

    def move_root(self, storage: Storage, moves: int | None, played: Sequence[Any], keep: int) -> bool | None:
        if moves == 0:
            return None
        search, decay = self.search, self.search.settings.macros.decay
        if not moves == len(played) == 1 or search.tree.root == NONE:
            return False
        as_foreseen = (
            search.settings.deterministic and self._first_steps[played[0]]["key"] == search.model.root_key
        )
        if not (decay or as_foreseen) or not storage.make_room():
            return False
        search.macros.played, search.macros.clock = played[0], search.macros.clock + 1
        with self.adapter.isolated():
            if not graft.call(search.address):
                return False
        storage.release(keep)
        if decay:
            _fade(search, storage, decay)
        self.buffers.clear_range()
        self._first_steps[:] = 0
        return True

    def begin_tree(self) -> None:
        self.search.macros.clock = self._first_steps[:] = 0


def _fade(search: Search, storage: Storage, decay: float) -> None:
    tree, arrays = search.tree, storage.arrays
    edges = arrays["tree.edges"][: tree.edge_count]
    arrays["tree.nodes"]["visits"][: tree.node_count] *= decay
    edges["visits"] *= decay
    with np.errstate(over="ignore"):  # an edge that has faded away is as good as new
        edges["inverse_sqrt_visits"] /= math.sqrt(decay)
    if "rules.credits" in arrays:
        arrays["rules.credits"]["visits"][: tree.edge_count] *= decay
