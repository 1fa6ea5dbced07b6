"""A Go board as text and as a picture."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Point
from mctsplan_envs.games.common.boards import BLACK, INK, WHITE, describe_grid, draw_stone

FILES = "ABCDEFGHJKLMNOPQRST"
_MARKS = ".XO*"
_WOOD, _LINE, _LAST = (226, 188, 120), (84, 62, 34), (218, 62, 52)
_KO = 3


def describe(board: NDArray[np.int8], komi: float, passes: int, lead: float, over: bool) -> str:
    notes = [f"Komi {komi:g}."]
    if (board == _KO).any():
        notes.append("* is a ko.")
    if passes or over:
        result = f"{'X' if lead > 0 else 'O'} wins by {abs(lead):g}" if lead else "it is a draw"
        notes.append(f"By area, {result}." if over else f"After another pass, {result}.")
    return f"{describe_grid(board, _MARKS, files=FILES)}\n{' '.join(notes)}"


def draw(board: NDArray[np.int8], last: tuple[int, int] | None) -> NDArray[np.uint8]:
    size = len(board)
    pixels = 480 // (size + 1)
    canvas, middle, thin = Canvas(size + 1, size + 1, pixels, _WOOD), (size - 1) / 2, 1 / pixels
    for line in range(size):
        canvas.box(_centre(line, middle), size - 1, thin, _LINE)
        canvas.box(_centre(middle, line), thin, size - 1, _LINE)
        canvas.text(_centre(line, -0.83), str(size - line), 0.4, INK)
        canvas.text(_centre(size - 0.2, line), FILES[line], 0.4, INK)
    for star in _star_points(size):
        canvas.disc(_centre(*star), 0.09, _LINE)
    for (row, column), content in np.ndenumerate(board):
        if content == _KO:
            canvas.box(_centre(row, column), 0.3, 0.3, _LINE)
        elif content:
            draw_stone(canvas, _centre(row, column), BLACK if content == 1 else WHITE, 0.48)
    if last is not None:
        canvas.disc(_centre(*last), 0.13, _LAST)
    return canvas.pixels


def _centre(row: float, column: float) -> Point:
    return column + 1.21, row + 0.79


def _star_points(size: int) -> list[tuple[int, int]]:
    inset, middle = 3 if size > 11 else 2, [size // 2] * (size % 2)
    lines = [inset, size - 1 - inset, *middle * (size > 13)] if size > 7 else []
    return [*product(lines, lines), *product(middle, middle)]
