"""A hand of poker as text and as a picture. Neither shows a card that a player may not see."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas, Point
from mctsplan_envs.games.common.boards import INK
from mctsplan_envs.games.poker.table import FOLDED, GOING, NO_CARD, RANKS, SHOWN

_FELT, _SPACE, _FACE = (38, 104, 76), (31, 86, 63), (250, 248, 243)
_BACK, _CHIP = (37, 84, 168), (246, 176, 58)
_FACE_DOWN = "?"


def describe(state: State) -> str:
    lines = [
        f"player {player + 1}: {_face(state, player)}, {state.bets[player]} in the pot"
        + ", folded" * _has_folded(state, player)
        for player in range(2)
    ]
    board = getattr(state, "board", NO_CARD)
    return "\n".join(lines if board == NO_CARD else [*lines, f"board: {RANKS[board]}"])


def draw(state: State) -> NDArray[np.uint8]:
    canvas = Canvas(9, 5, 48, _FELT)
    for player, x in enumerate((1.6, 7.4)):
        canvas.text((x, 0.5), f"player {player + 1}", 0.4, _FACE)
        if _has_folded(state, player):
            canvas.text((x, 2), "folded", 0.4, _FACE)
        else:
            _draw_card(canvas, (x, 2), _face(state, player))
        if state.ending == GOING and player == state.mover:
            canvas.disc((x - 1.1, 0.5), 0.12, _CHIP)
        for chip in range(state.bets[player]):
            canvas.disc((x - 0.9 + chip % 5 * 0.45, 3.5 + chip // 5 * 0.45), 0.19, _CHIP)
    if hasattr(state, "board"):
        canvas.box((4.5, 2), 1.4, 2, _SPACE)
        if state.board != NO_CARD:
            _draw_card(canvas, (4.5, 2), RANKS[state.board])
    return canvas.pixels


def _face(state: State, player: int) -> str:
    """Show a card at a showdown or to the mover. After a fold, the viewer is unknown, so none is shown."""
    is_up = state.ending == SHOWN or (state.ending == GOING and player == state.mover)
    return RANKS[state.cards[player]] if is_up else _FACE_DOWN


def _has_folded(state: State, player: int) -> bool:
    return bool(state.ending == FOLDED and player == state.mover)


def _draw_card(canvas: Canvas, centre: Point, face: str) -> None:
    canvas.box(centre, 1.4, 2, _FACE)
    if face == _FACE_DOWN:
        canvas.box(centre, 1.2, 1.8, _BACK)
    else:
        canvas.text(centre, face, 1, INK)
