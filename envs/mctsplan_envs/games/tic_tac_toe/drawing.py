"""A tic-tac-toe board as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas

_MARKS = ".XO"
_PAPER, _GRID, _CROSS, _NOUGHT = (250, 249, 245), (70, 74, 82), (218, 62, 52), (37, 84, 168)


def describe(board: NDArray[np.int8]) -> str:
    rows = (f"{number} {' '.join(_MARKS[cell] for cell in row)}" for number, row in enumerate(board, 1))
    return "\n".join(["  a b c", *rows])


def draw(board: NDArray[np.int8]) -> NDArray[np.uint8]:
    canvas = Canvas(3, 3, 112, _PAPER)
    for at in (1, 2):
        canvas.stroke((at, 0.1), (at, 2.9), 0.04, _GRID)
        canvas.stroke((0.1, at), (2.9, at), 0.04, _GRID)
    for y, x in np.argwhere(board == 1) + 0.5:
        canvas.stroke((x - 0.25, y - 0.25), (x + 0.25, y + 0.25), 0.1, _CROSS)
        canvas.stroke((x - 0.25, y + 0.25), (x + 0.25, y - 0.25), 0.1, _CROSS)
    for y, x in np.argwhere(board == 2) + 0.5:
        canvas.disc((x, y), 0.33, _NOUGHT)
        canvas.disc((x, y), 0.23, _PAPER)
    return canvas.pixels
