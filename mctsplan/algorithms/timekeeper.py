"""Sharing out a game's clock: what each move is allotted, and when its search is cut short or extended."""

import math
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.budget import Budget
from mctsplan.clock import GameClock, rules_of
from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import HALTED
from mctsplan.search.engine import Engine
from mctsplan.search.games.extension import GameEnhancements

_PLAYOUTS = 8
_LONGEST_GAME = 2_000
_SPARE_MOVES = 4
"""Random play ends a game sooner than careful play does."""
_MOST_MOVES = 60
"""Or far later, where pieces can wander."""
_LARGEST_SHARE = 0.4
"""Of the time left, the most for one move."""
_SAFETY_SECONDS = 0.01
"""Never allotted: the system may pause the process at any moment."""
_FIRST_OVERHEAD = 3e-4
_PLAYOUT_SHARE = 0.02
_SECONDS_PER_BYTE = 2e-9
"""What re-rooting a tree takes, at worst."""
_KAPPA_READ_AT = 0.2
"""The share of its time after which a search's own kappa is read."""


class Timekeeper:
    """Keeps one player's clock."""

    reads_visits = False
    """Whether the root's visits show how the search stands."""

    def __init__(self, clock: GameClock) -> None:
        self.set(clock)
        self._played, self._overhead = 0, _FIRST_OVERHEAD
        self._moves = self._playout_seconds = 0.0
        self._kappa: float | None = None
        self._started = self._end = math.inf

    def set(self, clock: GameClock) -> None:
        self._left, self._rules = clock.seconds, rules_of(clock.strategy)

    @property
    def counts_owners(self) -> bool:
        return "kappa" in self._rules

    def allot(self, adapter: Adapter, engine: Engine, started: float) -> Budget:
        """Plan a move's time, and return the most that it may take."""
        self._engine, self._started, self._loops = engine, started, 0
        moves = self._moves_to_come(adapter)
        self._set_up = perf_counter() - started
        # A game that has lasted long may well outlast what random play suggests.
        spare = self._left - _SAFETY_SECONDS - (2 * moves + self._played) * self._overhead
        if engine.storage and engine.storage.used_bytes * _SECONDS_PER_BYTE > _LARGEST_SHARE * spare / 2:
            engine.forget()
        if spare <= 0:
            self._end = self._limit = started
            return Budget(steps=1)
        expected = min(moves, _MOST_MOVES)
        self._limit = started + _LARGEST_SHARE * spare
        self._planned = spare / expected * self._factor(self._played / (self._played + expected))
        self._awaits_kappa = self.counts_owners and bool(self._rules["kappa"]["now"])
        self._end = min(
            started + self._planned * (1.0 if self._awaits_kappa else self._by_kappa()), self._limit
        )
        return Budget(seconds=self._limit - started)

    def deadline(self) -> float:
        """When the search should end, as it stands now."""
        now, progress = perf_counter(), self._engine.search.progress
        if progress.simulations == 0 or self._limit == self._started:
            return self._end
        edges = self._engine.at_root()
        if self._engine.search.model.action_count and len(edges) == 1:
            self._end = min(self._end, now)
        if self._engine.search.settings.has_closed:
            edges = edges[~self._engine.at_root("tree.closed")]
        if self._awaits_kappa and now >= self._started + _KAPPA_READ_AT * self._planned:
            self._awaits_kappa, self._kappa = False, self._present_kappa()
            self._end = min(self._started + self._planned * self._by_kappa(), self._limit)
        if self.reads_visits and len(edges):
            self._review(now, edges)
        return self._end

    def charge(self, seconds: float) -> None:
        if self._end < math.inf:
            beyond = min(max(self._started + seconds - self._end, 0.0) + self._set_up, seconds)
            self._overhead += 0.2 * (min(beyond, 10 * self._overhead) - self._overhead)
            self._overhead = max(self._overhead, _FIRST_OVERHEAD)
            self._kappa = self._present_kappa()
        self._left, self._played = self._left - seconds, self._played + 1

    def _moves_to_come(self, adapter: Adapter) -> float:
        """This player's, by the length of random games; or by counting down, where those take too long."""
        began, allowed = perf_counter(), _PLAYOUT_SHARE * (self._left - _SAFETY_SECONDS)
        self._moves = max(self._moves - 1, 0.0)
        if self._playout_seconds < allowed:
            most = min(adapter.steps_left or _LONGEST_GAME, _LONGEST_GAME)
            count = _PLAYOUTS if adapter.traits.compiled else 1
            with adapter.isolated(began + 2 * allowed):
                steps = sum(adapter.playout_length(most) for _ in range(count))
            self._moves = (
                _MOST_MOVES if adapter.interface.status == HALTED else steps / count / adapter.traits.players
            )
            self._playout_seconds = perf_counter() - began
        return self._moves + _SPARE_MOVES

    def _factor(self, share_played: float) -> float:
        factor = math.prod(self._rules[name]["factor"] for name in ("open", "stop") if name in self._rules)
        if mid := self._rules.get("mid"):
            distance = (share_played - mid["centre"]) / mid["width"]
            factor *= 1 + mid["factor"] * math.exp(-distance * distance / 2)
        return factor

    def _present_kappa(self) -> float | None:
        games = self._engine.active(GameEnhancements)
        return games.kappa() if games else None

    def _by_kappa(self) -> float:
        """More time where one point decides who wins."""
        if not self.counts_owners or self._kappa is None:
            return 1.0
        return min(max(self._rules["kappa"]["factor"] * self._kappa, 0.5), 3.0)

    def _review(self, now: float, edges: NDArray[Any]) -> None:
        second, first = np.sort(np.append(edges["visits"], 0.0))[-2:]
        if now >= self._end:
            if factor := self._extension(edges, first, second):
                self._loops += 1
                self._end = min(now + factor * self._planned, self._limit)
        elif stop := self._rules.get("stop"):
            rate = self._engine.search.progress.simulations / (now - self._started)
            if first - second > stop["share"] * rate * (self._end - now):
                self._end, self._loops = now, 10**9

    def _extension(self, edges: NDArray[Any], first: float, second: float) -> float:
        """By how many times the planned time to search on; 0 if the choice looks safe."""
        buffers, player = self._engine.buffers, self._engine.search.model.root_player
        value, low, high = edges["q"][edges["visits"].argmax()], buffers.low[player], buffers.high[player]
        doubts = {
            "behind": lambda rule: value - low < rule["value"] * (high - low),
            "unst": lambda rule: value < edges["q"][edges["visits"] > 0].max(initial=value),
            "close": lambda rule: first - second < rule["gap"] * first,
        }
        due = ((rule, doubts[name]) for name, rule in self._rules.items() if name in doubts)
        return max(
            (rule["factor"] for rule, doubt in due if self._loops < rule["loops"] and doubt(rule)), default=0
        )
