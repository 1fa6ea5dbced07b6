"""The arrays and the slots of the enhancements."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.native.structs import set_apart
from mctsplan.search.data import NONE, UNLIMITED, Search
from mctsplan.search.games.choose import choose
from mctsplan.search.games.data import DEEPEST_MINIMAX, Memo, Tally
from mctsplan.search.games.deepen import deepen
from mctsplan.search.games.hybrids import examine, value_leaf
from mctsplan.search.games.learn import learn
from mctsplan.search.games.rollout import roll_out

_REPLIES = 2**16
_MEMOS = 2**18
_MEMORY = 0.25
"""The share of their weight that the search-wide tables keep from one decision to the next."""


@entry
def fill_slots(search: Search) -> None:
    slots, games = search.slots, search.settings.games
    if games.deepening:
        slots.conclude = address_of(deepen, search)
        return
    slots.choose, slots.learn = address_of(choose, search), address_of(learn, search)
    if games.selection_depth or games.prior_weight or (games.solver and search.settings.transpositions):
        slots.examine = address_of(examine, search)
    if games.recording or games.decisive or games.greedy or games.rollout_depth or games.cutoff_depth:
        slots.roll_out = address_of(roll_out, search)
    if games.cutoff_depth:
        slots.value_leaf = address_of(value_leaf, search)


class GamesEquipment:
    """It lasts from decision to decision, while the rules and the settings do."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._arrays: dict[str, NDArray[Any]] = {}
        self._deadline: Callable[[], float] = perf_counter
        self._watcher = self._watch  # the id must stay that of a live object
        model, games, tables, minimax = search.model, search.settings.games, search.tables, search.minimax
        actions, moves = model.action_count, model.action_count * model.players
        self._provide(tables, "returns", model.players, np.float64)
        self._provide(tables, "tallies", moves, np.dtype(Tally))
        self._provide(tables, "replies", _REPLIES * (games.replies > 0), np.int32).fill(NONE)
        self._provide(tables, "firsts", actions, np.int64)
        self._provide(tables, "places", actions, np.int32)
        self._provide(tables, "owned", 2 * actions * games.counts_owners, np.float64)
        tables.reply_mask = _REPLIES - 1

        depths = games.rollout_depth, games.selection_depth, games.backup_depth, games.greedy_depth
        plies = 1 + max(*depths, games.cutoff_depth, games.prior_depth, games.deepening)
        self._provide(minimax, "states", plies * model.state_words, np.int64)
        self._provide(minimax, "actions", plies * actions, np.int32)
        self._provide(minimax, "scores", plies * actions, np.float32)
        self._provide(minimax, "lines", plies * DEEPEST_MINIMAX, np.int32)
        self._provide(minimax, "lengths", plies, np.int64)
        self._provide(minimax, "killers", plies, np.int32)
        self._provide(minimax, "cutoffs", moves, np.float32)
        self._provide(minimax, "memos", _MEMOS * (games.deepening > 0), np.dtype(Memo))
        minimax.memo_mask = _MEMOS - 1 if games.deepening else 0
        minimax.watcher, minimax.scored = id(self._watcher), False

    def prepare(self) -> None:
        """Get ready for a decision."""
        tables, minimax = self._search.tables, self._search.minimax
        self._arrays["tallies"]["visits"] *= _MEMORY
        self._arrays["cutoffs"] *= _MEMORY
        self._arrays["owned"][:] = tables.endings = tables.wins = 0.0
        tables.secured, tables.distance = False, 0
        minimax.next_look, minimax.late, minimax.leaf_limit = 0, False, UNLIMITED

    def forget(self) -> None:
        """The transposition table needs no clearing: a later search takes only hints from it."""
        self._arrays["tallies"]["visits"] = self._arrays["cutoffs"][:] = 0.0
        self._arrays["replies"].fill(NONE)

    def keep_to(self, deadline: Callable[[], float]) -> None:
        self._deadline = deadline

    def kappa(self) -> float | None:
        """The highest Cohen's kappa between owning a point and winning (Baier and Winands 2016)."""
        tables = self._search.tables
        if not tables.endings:
            return None
        (owned, both), won = (
            self._arrays["owned"].reshape(-1, 2).T / tables.endings,
            tables.wins / tables.endings,
        )
        by_chance = owned * won + (1 - owned) * (1 - won)
        return float(np.max(2 * (both - owned * won) / np.maximum(1 - by_chance, 1e-9)))

    def _watch(self) -> None:
        self._search.minimax.late = perf_counter() >= self._deadline()

    def _provide(self, owner: Any, field: str, size: int, kind: Any) -> NDArray[Any]:
        self._arrays[field] = set_apart(np.zeros(size, kind))
        owner.point(field, self._arrays[field])
        return self._arrays[field]
