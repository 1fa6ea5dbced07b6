"""Playing the games of a match.

In a round, the first side plays one game in each seat. A round's games share their random numbers and their
opening.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from mctsplan.budget import Budget
from mctsplan.cli.games.move_budget import INSTANT, MoveBudget
from mctsplan.cli.games.notation import Notation
from mctsplan.cli.games.positions import position_after
from mctsplan.cli.match.players import Player
from mctsplan.clock import GameClock
from mctsplan.errors import SettingError
from mctsplan.model.definition import copy_state, players_of
from mctsplan.native.random import Random
from mctsplan.workers import blocks_of, run_tasks

_DICE, _OPENING, _PLAYER = range(3)
"""The streams of random numbers."""
_OPENING_TRIES = 30


class Side(NamedTuple):
    """One of the two contestants of a match."""

    make: Callable[[Any, Budget | GameClock, int], Player]
    """Takes the game, the budget and a seed, as `partial(SearchPlayer, "uct")` does."""
    budget: Budget | GameClock
    """For each whole move, or for each game."""


@dataclass
class Cost:
    """What one side spent in one game."""

    moves: int = 0
    simulations: int = 0
    steps: int = 0
    seconds: float = 0.0
    overran: bool = False


class GameResult(NamedTuple):
    """One finished game."""

    number: int
    seat: int
    """The seat that the first side took."""
    result: str
    """For the first side: "win", "draw" or "loss", by its return against the best of the others."""
    record: str
    costs: tuple[Cost, Cost]
    payoff: float = 0.0
    """The first side's return."""


class Observer:
    """Is told of each game's start, moves and end. This base class ignores them."""

    def game_began(self, number: int, seat: int) -> None:
        pass

    def move_made(self, seat: int, name: str) -> None:
        pass

    def game_ended(self, state: Any, returns: list[float]) -> None:
        pass


@dataclass(frozen=True)
class Match:
    """Games between two sides. With more than two players, the second side takes all seats but one."""

    game: Any
    first: Side
    second: Side
    seed: int = 0
    opening: int = 0
    """How many moves are played at random."""
    start: str = ""
    """The position before them, in the game's notation."""
    observer: Observer = field(default_factory=Observer)

    def play(self, games: int, workers: int = 1, scheduler: Any = None) -> Generator[GameResult, None, None]:
        """Yield the games as they end.

        With budgets of steps or simulations, the workers do not affect them.
        """
        if players_of(self.game) < 2:
            raise SettingError(
                f"{type(self.game).__name__} has one player, and a match needs two or more. "
                "Use `mctsplan play` with its environment (see `mctsplan list`), or `mctsplan analyse`."
            )
        if not _GameRunner(self).has_playable_opening():
            raise SettingError(
                f"An opening of {self.opening:,} random moves nearly always ends the game. Give fewer."
            )
        return run_tasks(self.play_block, blocks_of(games), workers, lambda: self._players(0), scheduler)

    def play_block(self, block: range) -> Iterator[GameResult]:
        """Play these games with one set of players."""
        runner, players = _GameRunner(self), self._players(block.start)
        for number in block:
            yield runner.play(number, players)

    def _players(self, number: int) -> list[Player]:
        sides = [self.first] + [self.second] * (players_of(self.game) - 1)
        return [
            side.make(self.game, side.budget, _seed(self.seed, _PLAYER, number, place))
            for place, side in enumerate(sides)
        ]


class _GameInProgress:
    """The state, the returns and the record of one game."""

    def __init__(self, notation: Notation, start: Any, dice: int) -> None:
        self._notation, self._dice = notation, Random(dice)
        rules = notation.rules
        self.state = rules.model.initial_state(self._dice) if start is None else copy_state(start)
        # A position gives only what its mover knows, so draw the rest.
        if start is not None and notation.has_hidden_state:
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


class _TimedPlayer:
    """Gives a player its budget, and times it."""

    def __init__(self, player: Player, budget: Budget | GameClock, cost: Cost) -> None:
        self.player, self._budget, self._cost, self._used = player, budget, cost, 0.0
        self._move_budget: MoveBudget | None = None

    def begin_move(self, notation: Notation, state: Any) -> None:
        self._cost.moves += 1
        if isinstance(self._budget, Budget):
            self._move_budget = MoveBudget(self._budget, notation.move_length(state))

    def act(self, state: Any) -> int:
        budget = self._next_budget()
        started = perf_counter()
        choice = self.player.act(state, budget)
        seconds = perf_counter() - started

        self._used += seconds
        self._cost.seconds += seconds
        self._cost.simulations += choice.simulations
        self._cost.steps += choice.steps
        if self._move_budget:
            self._move_budget.charge(choice.simulations, choice.steps, seconds)
        elif isinstance(self._budget, GameClock) and self._used > self._budget.seconds:
            self._cost.overran = True
        return int(choice.action)

    def _next_budget(self) -> Budget | GameClock:
        if isinstance(self._budget, GameClock):
            return GameClock(max(self._budget.seconds - self._used, INSTANT), self._budget.strategy)
        assert self._move_budget
        return self._move_budget.next_share()


class _GameRunner:
    """Sets up each game from the match's seed, and plays it to its end."""

    def __init__(self, match: Match) -> None:
        self._match, self._notation = match, Notation(match.game)
        self._start = position_after(self._notation, match.start).state if match.start.strip() else None

    def has_playable_opening(self) -> bool:
        return any(self._survives_opening(0, attempt) for attempt in range(_OPENING_TRIES))

    def play(self, number: int, players: list[Player]) -> GameResult:
        match, notation, costs = self._match, self._notation, (Cost(), Cost())
        round_, own = divmod(number, len(players))
        seats = [_TimedPlayer(player, match.second.budget, costs[1]) for player in players[1:]]
        seats.insert(own, _TimedPlayer(players[0], match.first.budget, costs[0]))

        attempt = next(attempt for attempt in count() if self._survives_opening(round_, attempt))
        game, at_random = self._set_up(round_, attempt)
        game.players = [seat.player for seat in seats]
        for player in game.players:
            player.start(game.state)
        match.observer.game_began(number, own)
        while not game.is_over:
            mover = notation.rules.player(game.state)
            if len(game.moves) < match.opening:
                game.make_move(at_random)
            else:
                seats[mover].begin_move(notation, game.state)
                game.make_move(seats[mover].act)
            match.observer.move_made(mover, game.moves[-1])
        match.observer.game_ended(game.state, game.returns)

        lead = game.returns[own] - max(game.returns[:own] + game.returns[own + 1 :])
        result = "win" if lead > 0 else "loss" if lead < 0 else "draw"
        record = notation.record(game.moves, match.start.strip() or game.first_chance)
        return GameResult(number, own, result, record, costs, game.returns[own])

    def _set_up(self, round_: int, attempt: int) -> tuple[_GameInProgress, Callable[[Any], int]]:
        """Start a game, and return it with the function that chooses the opening's random actions."""
        seed, rules = self._match.seed, self._notation.rules
        rng = Random(_seed(seed, _OPENING, round_, attempt))
        game = _GameInProgress(self._notation, self._start, _seed(seed, _DICE, round_, attempt))
        return game, lambda state: rules.any_action(state, rng)

    def _survives_opening(self, round_: int, attempt: int) -> bool:
        """Whether the game goes on after this random opening."""
        game, at_random = self._set_up(round_, attempt)
        while len(game.moves) < self._match.opening and not game.is_over:
            game.make_move(at_random)
        return not game.is_over


def _seed(seed: int, *stream: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=stream).generate_state(1, np.uint64)[0]) >> 1
