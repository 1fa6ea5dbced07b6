"""The buffers and the clock of minimax searches."""

from time import perf_counter

import numpy as np

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.core.extension import Chunk, Deadline, Extension
from mctsplan.search.data.core import UNLIMITED
from mctsplan.search.data.games import DEEPEST_MINIMAX, TableEntry
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.deepening import deepen

KEPT_WEIGHT = 0.25
"""The share of their weight that search-wide tables keep from one decision to the next."""
_TABLE_ENTRIES = 2**18


class MinimaxBuffers(Extension):
    """The base of the extensions that run minimax."""

    def load(self) -> None:
        super().load()
        self.adapter.load_for_games()

    def allocate(self) -> None:
        model, games, minimax = self.search.model, self.search.settings.games, self.search.minimax
        depths = games.rollout_depth, games.selection_depth, games.backup_depth, games.greedy_depth
        plies = 1 + max(*depths, games.cutoff_depth, games.prior_depth, games.deepening)
        provide, actions = self.buffers.provide, model.action_count
        entries = _TABLE_ENTRIES * (games.deepening > 0)
        provide(minimax, "states", plies * model.state_words, np.int64)
        provide(minimax, "actions", plies * actions, np.int32)
        provide(minimax, "scores", plies * actions, np.float32)
        provide(minimax, "lines", plies * DEEPEST_MINIMAX, np.int32)
        provide(minimax, "lengths", plies, np.int64)
        provide(minimax, "killers", plies, np.int32)
        provide(minimax, "table", entries, np.dtype(TableEntry))
        self._cutoffs = provide(minimax, "cutoffs", actions * model.players, np.float32)
        self._watcher = self._watch  # the id must stay that of a live object
        minimax.table_mask, minimax.watcher, minimax.scored = max(entries - 1, 0), id(self._watcher), False

    def prepare(self, moves: int) -> None:
        minimax = self.search.minimax
        self._cutoffs *= KEPT_WEIGHT
        minimax.next_look, minimax.late, minimax.leaf_limit = 0, False, UNLIMITED

    def start(self, started: float, deadline: Deadline) -> Deadline:
        self._deadline = deadline
        return deadline

    def after_chunk(self, chunk: Chunk) -> float:
        self.search.minimax.late = False
        return 0.0

    def forget(self) -> None:
        """The transposition table needs no clearing: a later search takes only the order of moves from it."""
        self._cutoffs[:] = 0.0

    def _watch(self) -> None:
        self.search.minimax.late = perf_counter() >= self._deadline()


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.finish = address_of(deepen, search)


class IterativeDeepening(MinimaxBuffers):
    """Alpha-beta alone. It grows no tree, and reports its line as the best sequence."""

    set_hooks = _set_hooks
