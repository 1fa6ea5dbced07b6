"""The interface of a player in a match, and the player that searches."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.budget import Budget
from mctsplan.clock import GameClock
from mctsplan.planner import Planner


class Choice(NamedTuple):
    """An action, and the cost of choosing it."""

    action: int
    simulations: int = 0
    steps: int = 0


class Player(ABC):
    """One seat's player, for several games in a row. Only `act` is timed. States are read-only."""

    @abstractmethod
    def start(self, state: Any) -> None:
        """A game begins."""

    @abstractmethod
    def act(self, state: Any, budget: Budget | GameClock) -> Choice:
        """Choose an action. It must be legal: the match does not check."""

    @abstractmethod
    def see(self, action: int, state: Any) -> None:
        """An action led to `state`. This follows every action but a game's last, whoever took it."""


class SearchPlayer(Player):
    """A planner as a player. It keeps its tree from move to move."""

    def __init__(
        self, algorithm: Algorithm | str, game: Any, budget: Budget | GameClock, seed: int, **options: Any
    ) -> None:
        self._planner = Planner(game, algorithm, budget=budget, seed=seed, **options)
        # Compile and load now, so that this does not count against the first move.
        self._planner.plan(Budget(simulations=1, steps=1))

    def start(self, state: Any) -> None:
        self._planner.reset()

    def act(self, state: Any, budget: Budget | GameClock) -> Choice:
        result = self._planner.plan(budget, state=state)
        return Choice(result.action, result.simulations, result.steps)

    def see(self, action: int, state: Any) -> None:
        self._planner.advance(action, state)
