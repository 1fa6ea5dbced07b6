"""Moves and their notation, for any model with Discrete actions. A move may consist of several actions."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mctsplan.model.definition import copy_state, is_hidden, observation_of, players_of
from mctsplan.model.game import Game
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_LONGEST_MOVE = 100


class _Numbered(Game):
    """Gives a model that is not a `Game` the default notation, in which a move is its action's number."""

    def __init__(self, model: Any) -> None:
        self._model, self.players = model, players_of(model)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


class Stepped(NamedTuple):
    """The result of `Notation.try_action`."""

    rewards: Any
    ends_move: bool
    ends_line: bool
    """The game is over or the step drew a random number, so no known position follows."""


class Notation:
    """Names a game's moves, shows its board and writes its records."""

    def __init__(self, model: Any) -> None:
        self.rules, self.has_hidden_state = Rules(model), is_hidden(model)
        # Messages name a game by its class.
        self.game: Game = model if isinstance(model, Game) else type(self.rules.name, (_Numbered,), {})(model)
        self._has_long_moves = type(self.game).is_mid_move is not Game.is_mid_move

    def board(self, state: Any, viewer: int | None = None) -> str:
        """The position as text. In a game with hidden state, only what `viewer` observes is shown."""
        if hasattr(self.game, "describe"):
            return self.game.describe(state)
        if not self.has_hidden_state:
            return str(state)
        viewer = self.rules.player(state) if viewer is None else viewer
        return f"player {viewer + 1} sees {observation_of(self.rules.model, state, viewer)}"

    def try_action(self, state: Any, action: int) -> Stepped:
        """Apply an action to `state` with a throwaway generator, to see where it leads."""
        rng = Random(0)
        rewards, done = self.rules.step(state, action, rng)
        ends_line = done or rng._state != 0
        return Stepped(rewards, ends_line or not self.game.is_mid_move(state), ends_line)

    def whole_moves(self, state: Any, actions: Iterable[int]) -> Iterator[str]:
        """Name the moves in a sequence of actions, up to and including the first that involves chance."""
        after, move = copy_state(state), []
        for action in actions:
            move.append(action)
            stepped = self.try_action(after, action)
            if stepped.ends_move:
                yield self.game.move_name(state, move)
                state, move = copy_state(after), []
            if stepped.ends_line:
                return

    def move_length(self, state: Any) -> int:
        """Estimate how many actions the present move takes, by playing one at random."""
        if not self._has_long_moves:
            return 1
        state, rng = copy_state(state), Random(0)
        choose = getattr(self.rules.model, "rollout_policy", self.rules.any_action)
        for length in range(1, _LONGEST_MOVE):
            if self.try_action(state, int(choose(state, rng))).ends_move:
                return length
        return _LONGEST_MOVE

    def with_chance(self, move: str, before: Any, after: Any) -> str:
        """Add the outcome of chance to a move's name. With no move and no `before`, name the initial one."""
        return self.game.with_chance(move, before, after) if hasattr(self.game, "with_chance") else move

    def record(self, moves: list[str], before: str = "") -> str:
        """The moves, after the record `before`, as one text that the game splits into them again."""
        if self.rules.deterministic:
            every = self.game.split_moves(before) + moves
            separators = [""] * all(len(move) == 1 for move in every) + [" ", ", ", "; "]
            for text in (separator.join(every) for separator in separators):
                if self.game.split_moves(text) == every:
                    return text
        texts = (separator.join([before, *moves] if before else moves) for separator in (" ", ", "))
        return max(texts, key=lambda text: len(self.game.split_moves(text)))
