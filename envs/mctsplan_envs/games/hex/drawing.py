"""A Hex board as text and as a picture."""

import math
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Point
from mctsplan_envs.games.common.boards import BLACK, INK, WHITE, draw_stone

_MARKS = ".XO"
_PAPER, _CELL, _LINE, _LAST = (214, 221, 228), (232, 200, 144), (150, 118, 74), (218, 62, 52)
_MARGIN = 1.3
_RISE = math.sqrt(3) / 2


def describe(board: NDArray[np.int8]) -> str:
    lines = [f"   {' '.join(ascii_lowercase[: len(board)])}"]
    for row, cells in enumerate(board):
        lines.append(f"{row + 1:>{row + 2}}  {' '.join(_MARKS[cell] for cell in cells)}")
    return "\n".join([*lines, "X joins top and bottom, O left and right."])


def draw(board: NDArray[np.int8], last: tuple[int, int] | None) -> NDArray[np.uint8]:
    size = len(board)
    right, bottom = _centre(size - 1, size - 1)
    canvas = Canvas(right + 1.5, bottom + 1.0, 400 // (size + 1), _PAPER)
    near, far, middle = -0.8, size - 0.2, _centre((size - 1) / 2, (size - 1) / 2)
    corners = [_centre(near, near), _centre(near, far), _centre(far, far), _centre(far, near)]
    for side in range(4):
        canvas.polygon([middle, corners[side], corners[(side + 1) % 4]], WHITE if side % 2 else BLACK)
    for line in range(size):
        canvas.text(_centre(-1.15, line), ascii_lowercase[line], 0.4, INK)
        canvas.text(_centre(line, -1.2), str(line + 1), 0.4, INK)
    for (row, column), cell in np.ndenumerate(board):
        at = _centre(row, column)
        canvas.polygon(_hexagon(at, 1.03), _LINE)
        canvas.polygon(_hexagon(at, 0.95), _CELL)
        if cell:
            draw_stone(canvas, at, BLACK if cell == 1 else WHITE)
    if last is not None:
        canvas.disc(_centre(*last), 0.11, _LAST)
    return canvas.pixels


def _centre(row: float, column: float) -> Point:
    return _MARGIN + 0.4 + column + row / 2, _MARGIN + 0.1 + row * _RISE


def _hexagon(at: Point, width: float) -> list[Point]:
    radius, angles = width / math.sqrt(3), [corner * math.pi / 3 for corner in range(6)]
    return [(at[0] + radius * math.sin(angle), at[1] + radius * math.cos(angle)) for angle in angles]
