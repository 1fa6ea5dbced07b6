"""A Catch the Lion observation as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Point
from mctsplan_envs.games.common.boards import BLACK, INK, PAPER, WHITE, centre, describe_grid, grid_canvas

LETTERS = "GECHL"
_MARKS = "." + "".join(letter + letter.lower() for letter in LETTERS)
_STRAIGHT, _DIAGONAL = [(0, 1), (1, 0), (0, -1), (-1, 0)], [(1, 1), (-1, 1), (1, -1), (-1, -1)]
_STEPS = [_STRAIGHT, _DIAGONAL, _STRAIGHT[:1], _STRAIGHT + _DIAGONAL[:2], _STRAIGHT + _DIAGONAL]
"""Each kind's steps, as (sideways, forward)."""
_OUTLINE = [(-0.38, -0.4), (0.38, -0.4), (0.36, 0.33), (0.0, 0.45), (-0.36, 0.33)]
_HAND_SCALE = 0.6


def describe(observation: NDArray[np.int8]) -> str:
    first, second = (" ".join(LETTERS[kind] for kind in _held(hand)) or "-" for hand in observation[4:])
    return f"in hand: {second.lower()}\n{describe_grid(observation[:4], _MARKS)}\nin hand: {first}"


def draw(observation: NDArray[np.int8]) -> NDArray[np.uint8]:
    canvas = grid_canvas(4, 3)
    for (row, column), code in np.ndenumerate(observation[:4]):
        if code:
            _draw_piece(canvas, centre(row, column), *divmod(int(code) - 1, 2), 1.0)
    beside = Canvas(1, 5, len(canvas.pixels) // 5, PAPER)
    for player, hand in enumerate(observation[4:]):
        for place, kind in enumerate(_held(hand)):
            along = 0.5 + (place + 0.5) * _HAND_SCALE
            _draw_piece(beside, (0.3, along if player else 5 - along), kind, player, _HAND_SCALE)
    return np.hstack([canvas.pixels, beside.pixels])


def _held(hand: NDArray[np.int8]) -> list[int]:
    return [kind for kind, count in enumerate(hand) for _ in range(count)]


def _draw_piece(canvas: Canvas, at: Point, kind: int, player: int, scale: float) -> None:
    """A tile that points at the opponent, with a dot for each of its steps."""

    def point(sideways: float, forward: float) -> Point:
        return at[0] + scale * sideways, at[1] + scale * (forward if player else -forward)

    face, ink = (BLACK, WHITE) if player else (WHITE, INK)
    canvas.polygon([point(1.06 * x, 1.06 * y) for x, y in _OUTLINE], BLACK)
    canvas.polygon([point(x, y) for x, y in _OUTLINE], face)
    canvas.text(at, LETTERS[kind], 0.4 * scale, ink)
    for sideways, forward in _STEPS[kind]:
        canvas.disc(point(0.27 * sideways, 0.27 * forward), 0.04 * scale, (218, 62, 52))
