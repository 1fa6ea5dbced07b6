"""Playing the games of a match.

A round has a game for each seat that the first side can take. Its games share their dice and their opening.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from mctsplan.budget import Budget
from mctsplan.cli.games.allowance import INSTANT, Allowance
from mctsplan.cli.games.notation import Notation
from mctsplan.cli.games.positions import position_after
from mctsplan.cli.match.players import Player
from mctsplan.clock import GameClock
from mctsplan.errors import SettingError
from mctsplan.model.definition import copy_state, players_of
from mctsplan.native.random import Random
from mctsplan.workers import blocks_of, share

_DICE, _OPENING, _PLAYER = range(3)
"""The streams of random numbers."""
_OPENING_TRIES = 30


class Side(NamedTuple):
    make: Callable[[Any, Budget | GameClock, int], Player]
    """Takes the game, the budget and a seed, as `partial(Searcher, "uct")` does."""
    budget: Budget | GameClock
    """For each whole move, or for each game."""


@dataclass
class Spending:
    """What one side spent in one game."""

    moves: int = 0
    simulations: int = 0
    steps: int = 0
    seconds: float = 0.0
    overran: bool = False


class Played(NamedTuple):
    number: int
    seat: int
    """The first side's."""
    result: str
    """For the first side: "win", "draw" or "loss", by its return against the best of the others."""
    record: str
    spendings: tuple[Spending, Spending]
    payoff: float = 0.0
    """The first side's return."""


class Spectator:
    """Whoever follows the games. This one does not look."""

    def game_began(self, number: int, seat: int) -> None:
        pass

    def move_made(self, seat: int, name: str) -> None:
        pass

    def game_ended(self, state: Any, returns: list[float]) -> None:
        pass


@dataclass(frozen=True)
class Match:
    """With more than two players, the second side takes all seats but one."""

    game: Any
    first: Side
    second: Side
    seed: int = 0
    opening: int = 0
    """How many moves are played at random."""
    start: str = ""
    """The position before them, in the game's notation."""
    spectator: Spectator = field(default_factory=Spectator)

    def play(self, games: int, workers: int = 1, scheduler: Any = None) -> Generator[Played, None, None]:
        """The games as they end. Under counted budgets they do not depend on where they are played."""
        if players_of(self.game) < 2:
            raise SettingError(
                f"{type(self.game).__name__} has one player, and a match needs two or more. "
                "Use `mctsplan play` with its environment (see `mctsplan list`), or `mctsplan analyse`."
            )
        if not _Referee(self).can_open():
            raise SettingError(
                f"An opening of {self.opening:,} random moves nearly always ends the game. Give fewer."
            )
        return share(self.play_block, blocks_of(games), workers, lambda: self._players(0), scheduler)

    def play_block(self, block: range) -> Iterator[Played]:
        """These games, by one set of players."""
        referee, players = _Referee(self), self._players(block.start)
        for number in block:
            yield referee.play(number, players)

    def _players(self, number: int) -> list[Player]:
        sides = [self.first] + [self.second] * (players_of(self.game) - 1)
        return [
            side.make(self.game, side.budget, _seed(self.seed, _PLAYER, number, place))
            for place, side in enumerate(sides)
        ]


class _Table:
    """A game in progress."""

    def __init__(self, notation: Notation, start: Any, dice: int) -> None:
        self._notation, self._dice = notation, Random(dice)
        rules = notation.rules
        self.state = rules.model.initial_state(self._dice) if start is None else copy_state(start)
        if start is not None and notation.hides:  # a position is only what its mover knows
            rules.model.resample(self.state, self._dice)
        self.returns, self.is_over = [0.0] * rules.players, False
        self.first_chance = notation.with_chance("", None, self.state)
        self.moves: list[str] = []
        self.players: list[Player] = []
        """By seat."""

    def make_move(self, choose: Callable[[Any], int]) -> None:
        game, rules = self._notation.game, self._notation.rules
        before, actions = copy_state(self.state), []
        while True:
            actions.append(choose(self.state))
            rewards, self.is_over = rules.step(self.state, actions[-1], self._dice)
            self.returns = [total + float(more) for total, more in zip(self.returns, rewards, strict=True)]
            if self.is_over:
                break
            for player in self.players:
                player.see(actions[-1], self.state)
            if not game.is_mid_move(self.state):
                break
        self.moves.append(self._notation.with_chance(game.move_name(before, actions), before, self.state))


class _Seat:
    """Gives a player its budget, and times it."""

    def __init__(self, player: Player, budget: Budget | GameClock, spending: Spending) -> None:
        self.player, self._budget, self._spending, self._used = player, budget, spending, 0.0
        self._allowance: Allowance | None = None

    def begin_move(self, notation: Notation, state: Any) -> None:
        self._spending.moves += 1
        if isinstance(self._budget, Budget):
            self._allowance = Allowance(self._budget, notation.move_length(state))

    def act(self, state: Any) -> int:
        budget = self._next_budget()
        started = perf_counter()
        choice = self.player.act(state, budget)
        seconds = perf_counter() - started

        self._used += seconds
        self._spending.seconds += seconds
        self._spending.simulations += choice.simulations
        self._spending.steps += choice.steps
        if self._allowance:
            self._allowance.charge(choice.simulations, choice.steps, seconds)
        elif isinstance(self._budget, GameClock) and self._used > self._budget.seconds:
            self._spending.overran = True
        return int(choice.action)

    def _next_budget(self) -> Budget | GameClock:
        if isinstance(self._budget, GameClock):
            return GameClock(max(self._budget.seconds - self._used, INSTANT), self._budget.strategy)
        assert self._allowance
        return self._allowance.next_share()


class _Referee:
    def __init__(self, match: Match) -> None:
        self._match, self._notation = match, Notation(match.game)
        self._start = position_after(self._notation, match.start).state if match.start.strip() else None

    def can_open(self) -> bool:
        return any(self._stays_open(0, attempt) for attempt in range(_OPENING_TRIES))

    def play(self, number: int, players: list[Player]) -> Played:
        match, notation, spendings = self._match, self._notation, (Spending(), Spending())
        round_, own = divmod(number, len(players))
        seats = [_Seat(player, match.second.budget, spendings[1]) for player in players[1:]]
        seats.insert(own, _Seat(players[0], match.first.budget, spendings[0]))

        attempt = next(attempt for attempt in count() if self._stays_open(round_, attempt))
        table, at_random = self._set_up(round_, attempt)
        table.players = [seat.player for seat in seats]
        for player in table.players:
            player.start(table.state)
        match.spectator.game_began(number, own)
        while not table.is_over:
            mover = notation.rules.player(table.state)
            if len(table.moves) < match.opening:
                table.make_move(at_random)
            else:
                seats[mover].begin_move(notation, table.state)
                table.make_move(seats[mover].act)
            match.spectator.move_made(mover, table.moves[-1])
        match.spectator.game_ended(table.state, table.returns)

        lead = table.returns[own] - max(table.returns[:own] + table.returns[own + 1 :])
        result = "win" if lead > 0 else "loss" if lead < 0 else "draw"
        record = notation.record(table.moves, match.start.strip() or table.first_chance)
        return Played(number, own, result, record, spendings, table.returns[own])

    def _set_up(self, round_: int, attempt: int) -> tuple[_Table, Callable[[Any], int]]:
        """A table, and who chooses the opening's actions."""
        seed, rules = self._match.seed, self._notation.rules
        rng = Random(_seed(seed, _OPENING, round_, attempt))
        table = _Table(self._notation, self._start, _seed(seed, _DICE, round_, attempt))
        return table, lambda state: rules.any_action(state, rng)

    def _stays_open(self, round_: int, attempt: int) -> bool:
        """Whether the game goes on after this random opening."""
        table, at_random = self._set_up(round_, attempt)
        while len(table.moves) < self._match.opening and not table.is_over:
            table.make_move(at_random)
        return not table.is_over


def _seed(seed: int, *stream: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=stream).generate_state(1, np.uint64)[0]) >> 1
