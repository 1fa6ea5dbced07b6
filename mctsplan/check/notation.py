"""Checks that a game can be shown to a person, and that its moves can be typed."""

import inspect
from typing import Any

from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.game import Game
from mctsplan.model.rules import Rules


def examine_notation(rules: Rules, state: Any) -> None:
    game, name = rules.model, rules.name
    if hasattr(game, "describe") and not isinstance(text := game.describe(state), str):
        raise ProblemError(f"{name}.describe returned {text!r}. It must return the text, not print it.")
    # Moves of several actions can be too many to list.
    if not isinstance(game, Game) or type(game).is_mid_move is not Game.is_mid_move:
        return
    if len(inspect.signature(game.legal_moves).parameters) != 1:
        raise ProblemError(
            f"{name}.legal_moves replaces the method by which mctsplan.Game names the moves. "
            "The rules belong in: def legal_actions(self, state, out)."
        )
    actions = rules.legal(state).tolist()
    _require_distinct_names(game, state, actions)
    _require_read_back(game, state, actions[-1])


def _require_distinct_names(game: Game, state: Any, actions: list[int]) -> None:
    named: dict[str, int] = {}
    for action in actions:
        text = game.move_name(state, (action,))
        if not isinstance(text, str):
            raise ProblemError(f"{type(game).__name__}.move_name returned {text!r}. It must return text.")
        if named.setdefault(text, action) != action:
            raise ProblemError(
                f"{type(game).__name__}.move_name calls both {named[text]} and {action} {text!r}, so one of "
                "them cannot be typed. Give each legal move a name of its own."
            )


def _require_read_back(game: Game, state: Any, action: int) -> None:
    text = game.move_name(state, (action,))
    try:
        read = tuple(game.parse_move(state, text))
    except SettingError:
        read = ()
    if read != (action,):
        raise ProblemError(
            f"{type(game).__name__}.parse_move does not read {text!r} as {action}, which move_name calls so. "
            "Make the two agree."
        )
