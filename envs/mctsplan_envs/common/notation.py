"""Reading moves whose names are words."""

from mctsplan import Game, State


def move_by_word(game: Game, state: State, text: str) -> tuple[int, ...]:
    """The legal move that has this name, or whose name has this first letter."""
    for name, actions in game.legal_moves(state).items():
        if text.strip().casefold() in (name, name[0]):
            return actions
    raise game.illegal_move(state, text)
