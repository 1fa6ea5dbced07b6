"""Carrying a tree from one decision to the next, as far as its values still hold and time allows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mctsplan.search.core import reroot
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.storage import Storage
from mctsplan.search.data.core import NONE, UNLIMITED
from mctsplan.search.data.search import Settings

_ROW_SECONDS = 30e-9
"""About what re-rooting costs an edge. It is not measured, so that counted results repeat."""
_KEPT_SHARE, _PASS_SHARE = 0.1, 0.5
"""Of a budget of seconds: what moving the kept rows may take, and a pass over all of them."""


def move_root(
    storage: Storage,
    extensions: Sequence[Extension],
    settings: Settings,
    moves: int | None,
    played: Sequence[Any],
    seconds: float | None,
) -> bool:
    """Re-root at the live state, `moves` steps on; return whether the tree serves these settings there."""
    search, adapter, buffers = extensions[0].search, extensions[0].adapter, extensions[0].buffers
    affordable = int(min((seconds or math.inf) / _ROW_SECONDS, UNLIMITED))
    keep, has_time = max(int(affordable * _KEPT_SHARE), 1), storage.rows <= affordable * _PASS_SHARE
    if not (has_time or settings.timeless) or not all(
        one.keeps_values(settings, moves) for one in extensions
    ):
        return False
    ends_alike = moves is not None and settings.horizon == search.settings.horizon - moves
    if settings.depends_on_horizon and search.progress.bounded and not ends_alike:
        return False  # kept returns would cover fewer steps than new ones, and lose to them
    for extension in extensions:
        if (moved := extension.move_root(storage, moves, played, keep)) is not None:
            return moved
    if settings.never_descends or not (settings.timeless or _values_carry_over(settings, moves)):
        return False

    tree, queue = search.tree, np.empty(search.tree.node_count, np.int32)
    search.reroot.point("queue", queue)
    search.reroot.key, search.reroot.nearest = search.model.root_key, 1 if moves is None else moves
    search.reroot.farthest = search.reroot.nearest * search.model.players
    root = reroot.find_root.call(search.address)
    if root == tree.root:
        return True
    buffers.clear_range()
    tree.root = root
    if root == NONE:  # a new state; what a graph knows of the others is as true as before
        return settings.timeless and storage.make_room()
    if has_time and storage.release(keep) and settings.stores_states:
        adapter.keep_states(storage.arrays["tree.states"][: tree.node_count, 0])
    return storage.make_room() or storage.arrays["tree.nodes"]["edge_count"][tree.root, 0] > 0


def _values_carry_over(settings: Settings, moves: int | None) -> bool:
    if moves is not None and moves < 0:  # another episode
        return False
    # Otherwise they average over outcomes that did not happen.
    return moves == 0 or settings.deterministic or (settings.has_outcomes and not settings.keys_by_player)
