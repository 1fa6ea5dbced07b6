"""A Connect Four board as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas

_MARKS = ".XO"
_FRAME = (37, 84, 168)
_DISCS = [(245, 246, 250), (218, 62, 52), (246, 200, 58)]
_MARGIN = 0.125


def describe(board: NDArray[np.int8]) -> str:
    columns = board.shape[1]
    lines = [[_MARKS[cell] for cell in row] for row in board]
    lines.append([str(column + 1) for column in range(columns)])
    return "\n".join(" ".join(cell.rjust(len(str(columns))) for cell in line) for line in lines)


def draw(board: NDArray[np.int8]) -> NDArray[np.uint8]:
    rows, columns = board.shape
    canvas = Canvas(columns + 2 * _MARGIN, rows + 2 * _MARGIN, 64, _FRAME)
    for (row, column), cell in np.ndenumerate(board):
        canvas.disc((_MARGIN + column + 0.5, _MARGIN + row + 0.5), 0.4, _DISCS[cell])
    return canvas.pixels
