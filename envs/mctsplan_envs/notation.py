"""Reading a game's moves from text."""

from collections.abc import Iterable, Sequence

from mctsplan import SettingError


def actions_named(moves: Iterable[str], names: Sequence[str], game: str) -> list[int]:
    """The place of each move in `names`, whatever its case."""
    actions = []
    for number, move in enumerate(moves, 1):
        if move.lower() not in names:
            raise SettingError(
                f"Move {number}, {move!r}, is not a move in {game}. Choose from: {', '.join(names)}."
            )
        actions.append(names.index(move.lower()))
    return actions
