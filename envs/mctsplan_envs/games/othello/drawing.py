"""An Othello board as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.games.common.boards import BLACK, WHITE, centre, describe_grid, draw_stone, grid_canvas

_BAIZE = (52, 140, 92), (46, 130, 85)
_HINT = (28, 92, 58)
_OPEN = 3


def describe(board: NDArray[np.int8], moves: NDArray[np.int8]) -> str:
    grid = describe_grid(np.where(moves, _OPEN, board), ".XO*", from_top=True)
    return f"{grid}\nX {np.sum(board == 1)}, O {np.sum(board == 2)}"


def draw(board: NDArray[np.int8], moves: NDArray[np.int8]) -> NDArray[np.uint8]:
    canvas = grid_canvas(8, 8, colours=_BAIZE, from_top=True)
    for (row, column), cell in np.ndenumerate(board):
        if cell:
            draw_stone(canvas, centre(row, column), BLACK if cell == 1 else WHITE)
        elif moves[row, column]:
            canvas.disc(centre(row, column), 0.1, _HINT)
    return canvas.pixels
