"""A game's moves and positions as text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mctsplan.errors import SettingError
from mctsplan.model.definition import copy_state, is_deterministic
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_MOST_LISTED = 60


class Game:
    """A base class that lets people read and type a game's moves. All of it runs as Python.

    A move is one action, or several that one player takes in a row. Overriding `move_name` is usually enough.
    """

    players = 2

    def move_name(self, state: Any, actions: Sequence[int]) -> str:
        """The move that these actions make from `state`, in the game's notation."""
        return "-".join(map(str, actions))

    def is_mid_move(self, state: Any) -> bool:
        """Whether the player has begun a move, and must take another action to finish it."""
        return False

    def split_moves(self, text: str) -> list[str]:
        """The text of each move in a record."""
        return re.findall(r"[^\s,]+", text)

    def legal_moves(self, state: Any) -> dict[str, tuple[int, ...]]:
        """The actions of each legal move, by its name."""
        endings = _ways_to_finish(self, state)
        return {self.move_name(state, actions): actions for actions in endings}

    def parse_move(self, state: Any, text: str) -> tuple[int, ...]:
        """The actions of a legal move. Case and marks such as - and x matter only to tell moves apart."""
        moves = self.legal_moves(state)
        for simplify in (str.strip, _folded, _without_marks):
            found = [actions for name, actions in moves.items() if simplify(name) == simplify(text)]
            if len(found) == 1 and simplify(text):
                return found[0]
        raise self.illegal_move(state, text)

    def illegal_move(self, state: Any, text: str) -> SettingError:
        """The error for a text that is no legal move. It lists those that are, the most alike first."""
        names = list(self.legal_moves(state))
        if len(names) > _MOST_LISTED:
            names.sort(key=lambda name: -_shared_start(_without_marks(name), _without_marks(text)))
        more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
        shown = text if len(text) <= 40 else f"{text[:40]}…"
        return SettingError(
            f"{shown!r} is not a legal move. Choose from: {', '.join(names[:_MOST_LISTED])}{more}."
        )

    def position(self, text: str = "") -> Any:
        """The state after these moves, which must be legal and leave the game unfinished."""
        rules, rng = Rules(self), Random(0)
        moves, state = self.split_moves(text), rules.model.initial_state(rng)
        if moves and not rules.deterministic:
            raise SettingError(
                f"{rules.name} has chance, so moves alone give no position. Override its position method."
            )
        for number, move in enumerate(moves, 1):
            try:
                actions = self.parse_move(state, move)
            except SettingError as error:
                raise SettingError(f"Move {number}: {error}") from None
            if any(rules.step(state, action, rng)[1] for action in actions):
                raise SettingError(f"Move {number}, {move!r}, ends the game. Stop before it.")
        return state


def _ways_to_finish(game: Any, state: Any) -> list[tuple[int, ...]]:
    """Each way to finish the present move."""
    actions = np.arange(game.action_space.n)
    count = game.legal_actions(state, actions) if hasattr(game, "legal_actions") else len(actions)
    legal = sorted(actions[:count].tolist())
    if type(game).is_mid_move is Game.is_mid_move:
        return [(action,) for action in legal]
    endings: list[tuple[int, ...]] = []
    rng = () if is_deterministic(game) else (Random(0),)
    for action in legal:
        after = copy_state(state)
        goes_on = not game.step(after, action, *rng)[1] and game.is_mid_move(after)
        endings += [(action, *rest) for rest in (_ways_to_finish(game, after) if goes_on else [()])]
    return endings


def _folded(text: str) -> str:
    return text.strip().casefold()


def _without_marks(text: str) -> str:
    return re.sub(r"(?<=\d)x(?=[a-z])|[\W_]", "", text.casefold())


def _shared_start(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return next((at for at, (one, other) in enumerate(pairs) if one != other), min(len(first), len(second)))
