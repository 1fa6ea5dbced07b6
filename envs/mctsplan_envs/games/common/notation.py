"""Reading moves and records."""

from collections.abc import Iterator
from contextlib import contextmanager

from mctsplan import Game, SettingError, State


def move_by_word(game: Game, state: State, text: str) -> tuple[int, ...]:
    """The legal move that has this name, or whose name has this first letter."""
    for name, actions in game.legal_moves(state).items():
        if text.strip().casefold() in (name, name[0]):
            return actions
    raise game.illegal_move(state, text)


@contextmanager
def at_move(number: int) -> Iterator[None]:
    """Make an error say which move of a record it is about."""
    try:
        yield
    except SettingError as error:
        raise SettingError(f"Move {number}: {error}") from None


def ends_the_game(number: int, move: str) -> SettingError:
    """The error for a record that leaves nothing to play."""
    return SettingError(f"Move {number}, {move!r}, ends the game. Stop before it.")
