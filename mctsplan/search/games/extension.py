"""The hooks, columns and tables of the enhancements for games."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry
from mctsplan.search.core.storage import Column
from mctsplan.search.data.core import NONE
from mctsplan.search.data.games import Bounds, MoveMean, SideStatistics
from mctsplan.search.data.search import Search
from mctsplan.search.games.choose import best_edge, choose
from mctsplan.search.games.learn import learn
from mctsplan.search.leaves.rollouts import roll_out
from mctsplan.search.minimax.extension import KEPT_WEIGHT, MinimaxBuffers
from mctsplan.search.minimax.hybrids import examine, value_leaf

_REPLIES = 2**16
_BOUNDS, _MOVE_MEAN, _SIDE_STATISTICS = map(np.dtype, (Bounds, MoveMean, SideStatistics))


@entry
def _set_hooks(search: Search) -> None:
    hooks, games = search.hooks, search.settings.games
    hooks.choose, hooks.before_backup = address_of(choose, search), address_of(learn, search)
    hooks.best_edge = address_of(best_edge, search)
    if games.selection_depth or games.prior_weight or (games.solver and search.settings.transpositions):
        hooks.after_step = address_of(examine, search)
    if games.recording or games.decisive or games.greedy or games.rollout_depth or games.cutoff_depth:
        hooks.roll_out = address_of(roll_out, search)
    if games.cutoff_depth:
        hooks.value_leaf = address_of(value_leaf, search)


class GameEnhancements(MinimaxBuffers):
    """The solver, side statistics, informed rollouts and minimax hybrids."""

    set_hooks = _set_hooks

    def allocate(self) -> None:
        super().allocate()
        model, settings, games = self.search.model, self.search.settings.games, self.search.games
        provide, actions = self.buffers.provide, model.action_count
        provide(games, "returns", model.players)
        provide(games, "firsts", actions, np.int64)
        provide(games, "places", actions, np.int32)
        self._move_means = provide(games, "move_means", actions * model.players, _MOVE_MEAN)
        self._replies = provide(games, "replies", _REPLIES * (settings.replies > 0), np.int32)
        self._owned = provide(games, "owned", (actions * settings.counts_owners, 2))
        self._replies.fill(NONE)
        games.reply_mask = _REPLIES - 1

    def columns(self) -> Iterable[Column]:
        settings, stake = self.search.settings.games, self.search.model.stake
        return [
            Column("edge", "games.side_statistics", _SIDE_STATISTICS, settings.informed, 0),
            Column("edge", "games.bounds", _BOUNDS, settings.solver, (-stake, stake, 0)),
            Column("node", "games.node_bounds", _BOUNDS, settings.solver, (-stake, stake, 0)),
        ]

    def fit(self) -> None:
        self.buffers.lengthen(self.search.games, "moves", (self.buffers.script_room,), np.int32)

    def prepare(self, moves: int) -> None:
        super().prepare(moves)
        games = self.search.games
        self._move_means["visits"] *= KEPT_WEIGHT
        self._owned[:] = games.endings = games.wins = 0.0
        games.secured, games.distance = False, 0

    def forget(self) -> None:
        super().forget()
        self._move_means["visits"] = 0.0
        self._replies.fill(NONE)

    def kappa(self) -> float | None:
        """The highest Cohen's kappa between owning a point and winning (Baier and Winands 2016)."""
        games = self.search.games
        if not games.endings:
            return None
        owned: NDArray[np.float64]
        (owned, both), won = self._owned.T / games.endings, games.wins / games.endings
        by_chance = owned * won + (1 - owned) * (1 - won)
        return float(np.max(2 * (both - owned * won) / np.maximum(1 - by_chance, 1e-9)))
