"""Carrying a tree from one decision to the next, as far as its values still hold and time allows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mctsplan.model.adapter import Adapter
from mctsplan.search import reroot
from mctsplan.search.data import BELLMAN, BEST, BY_STATE, NONE, UNLIMITED, Search, Settings
from mctsplan.search.macros.equipment import MacroEquipment
from mctsplan.search.scratch import Scratch
from mctsplan.search.storage import Storage

_ROW_SECONDS = 30e-9
"""About what re-rooting costs an edge. It is not measured, so that counted results repeat."""
_KEPT_SHARE, _PASS_SHARE = 0.1, 0.5
"""Of a budget of seconds: what moving the kept rows may take, and a pass over all of them."""


def shape_of(settings: Settings, adapter: Adapter) -> tuple[Any, ...]:
    """All that must stay the same for a tree to be of use again."""
    layout = settings.family, settings.backup, settings.children, settings.transpositions, settings.estimates
    widening = settings.outcome_k > 0, settings.action_k > 0 and settings.games.any, settings.guide.samples
    units = bytes(settings.games), bytes(settings.hidden), bytes(settings.macros), settings.guide.any
    return adapter.rules, settings.deterministic, settings.recheck, layout, widening, units


class Carrier:
    def __init__(self, search: Search, adapter: Adapter, scratch: Scratch, macros: MacroEquipment) -> None:
        self._search, self._adapter, self._scratch, self._macros = search, adapter, scratch, macros

    def move_root(
        self,
        storage: Storage,
        settings: Settings,
        moves: int | None,
        played: Sequence[Any],
        seconds: float | None,
    ) -> bool:
        """Re-root at the live state; return whether the tree's values still apply there."""
        search, tree, move = self._search, self._search.tree, self._search.move
        timeless = settings.backup == BELLMAN and settings.transpositions
        affordable = int(min((seconds or math.inf) / _ROW_SECONDS, UNLIMITED))
        keep, has_time = max(int(affordable * _KEPT_SHARE), 1), storage.rows <= affordable * _PASS_SHARE
        if not (has_time or timeless) or settings.hidden.observation_k:
            return False
        if settings.macros.any and moves != 0:
            self._scratch.clear_range()
            return moves == len(played) == 1 and self._macros.move_root(storage, played[0], keep)
        if not timeless and not self._values_carry_over(settings, moves):
            return False
        move.key = search.model.root_key
        move.nearest = 1 if moves is None else moves
        move.farthest = move.nearest * search.model.players
        queue = np.empty(tree.node_count, np.int32)
        move.point("queue", queue)
        root = reroot.find_root.call(search.address)
        if root == tree.root:
            return True
        self._scratch.clear_range()
        tree.root = root
        if root == NONE:  # a new state; what a graph knows of the others is as true as before
            return timeless and storage.make_room()
        if has_time and storage.release(keep) and settings.outcome_k:
            self._adapter.keep_states(storage.arrays["states"][: tree.node_count, 0])
        return storage.make_room() or storage.arrays["nodes"]["edge_count"][tree.root, 0] > 0

    def _values_carry_over(self, settings: Settings, moves: int | None) -> bool:
        old = self._search.settings
        if moves is not None and moves < 0:  # another episode
            return False
        if self._search.model.one_future:
            return False
        if moves != 0 and not old.deterministic and old.children != BY_STATE:
            return False  # they average over outcomes that did not happen
        # A best return cannot be compared with one that ends at another time.
        cut_short = old.backup == BEST and self._search.progress.bounded
        return not cut_short or (moves is not None and settings.horizon == old.horizon - moves)
