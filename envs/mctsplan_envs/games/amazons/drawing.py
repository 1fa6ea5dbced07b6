"""An Amazons board as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Point
from mctsplan_envs.games.common.boards import BLACK, WHITE, centre, describe_grid, draw_stone, grid_canvas

_ARROW = 3
_RED, _ACTIVE = (176, 58, 46), (246, 200, 58)
_CROWN = [(-0.2, 0.17), (-0.26, -0.16), (-0.11, 0), (0, -0.23), (0.11, 0), (0.26, -0.16), (0.2, 0.17)]


def describe(board: NDArray[np.int8], mover: int) -> str:
    """An amazon in mid-move is in lower case."""
    return describe_grid(board, ".WB#" + 2 * "wb"[mover])


def draw(board: NDArray[np.int8], mover: int) -> NDArray[np.uint8]:
    canvas = grid_canvas(*board.shape)
    for (row, column), cell in np.ndenumerate(board):
        at = centre(row, column)
        if cell == _ARROW:
            canvas.box(at, 0.6, 0.6, _RED)
        elif cell > _ARROW:
            canvas.box(at, 1, 1, _ACTIVE)
            _draw_amazon(canvas, at, mover)
        elif cell:
            _draw_amazon(canvas, at, int(cell) - 1)
    return canvas.pixels


def _draw_amazon(canvas: Canvas, at: Point, player: int) -> None:
    draw_stone(canvas, at, BLACK if player else WHITE, 0.43)
    canvas.polygon([(at[0] + x, at[1] + y) for x, y in _CROWN], WHITE if player else BLACK)
