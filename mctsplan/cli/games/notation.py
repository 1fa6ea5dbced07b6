"""Whole moves, and their text, for any model with listed actions."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mctsplan.model.definition import copy_state, is_hidden, observation_of, players_of
from mctsplan.model.game import Game
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_LONGEST_MOVE = 100


class _Numbered(Game):
    """`Game`'s notation for a model that has none."""

    def __init__(self, model: Any) -> None:
        self._model, self.players = model, players_of(model)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


class Stepped(NamedTuple):
    rewards: Any
    ends_move: bool
    is_last: bool
    """The game is over, or chance had a say: either way, no known position follows."""


class Notation:
    def __init__(self, model: Any) -> None:
        self.rules, self.hides = Rules(model), is_hidden(model)
        # Messages name a game by its class.
        self.game: Game = model if isinstance(model, Game) else type(self.rules.name, (_Numbered,), {})(model)
        self._has_long_moves = type(self.game).is_mid_move is not Game.is_mid_move

    def board(self, state: Any, viewer: int | None = None) -> str:
        """Where something is hidden, the state itself is never shown."""
        if hasattr(self.game, "describe"):
            return self.game.describe(state)
        if not self.hides:
            return str(state)
        viewer = self.rules.player(state) if viewer is None else viewer
        return f"player {viewer + 1} sees {observation_of(self.rules.model, state, viewer)}"

    def try_action(self, state: Any, action: int) -> Stepped:
        """Change `state` by an action that is only being looked at."""
        rng = Random(0)
        rewards, done = self.rules.step(state, action, rng)
        is_last = done or rng._state != 0
        return Stepped(rewards, is_last or not self.game.is_mid_move(state), is_last)

    def whole_moves(self, state: Any, actions: Iterable[int]) -> Iterator[str]:
        """The moves that a line of play completes, up to the first that meets chance."""
        after, move = copy_state(state), []
        for action in actions:
            move.append(action)
            stepped = self.try_action(after, action)
            if stepped.ends_move:
                yield self.game.move_name(state, move)
                state, move = copy_state(after), []
            if stepped.is_last:
                return

    def move_length(self, state: Any) -> int:
        """How many actions the present move is likely to take: as many as a random one does."""
        if not self._has_long_moves:
            return 1
        state, rng = copy_state(state), Random(0)
        choose = getattr(self.rules.model, "rollout_policy", self.rules.any_action)
        for length in range(1, _LONGEST_MOVE):
            if self.try_action(state, int(choose(state, rng))).ends_move:
                return length
        return _LONGEST_MOVE

    def with_chance(self, move: str, before: Any, after: Any) -> str:
        """A move as a record has it. With no move and no state before, what chance did at the start."""
        return self.game.with_chance(move, before, after) if hasattr(self.game, "with_chance") else move

    def record(self, moves: list[str], before: str = "") -> str:
        """The moves, after the record `before`, as one text that the game splits into them again."""
        if self.rules.deterministic:
            every = self.game.split_moves(before) + moves
            joints = [""] * all(len(move) == 1 for move in every) + [" ", ", ", "; "]
            for text in (joint.join(every) for joint in joints):
                if self.game.split_moves(text) == every:
                    return text
        texts = (joint.join([before, *moves] if before else moves) for joint in (" ", ", "))
        return max(texts, key=lambda text: len(self.game.split_moves(text)))
