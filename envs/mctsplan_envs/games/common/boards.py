"""What games on a grid share: the names of squares, and a board as text and as a picture."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Colour, Point

BLACK, WHITE, INK = (38, 40, 46), (246, 244, 238), (20, 35, 60)
_SQUARES = (236, 214, 176), (186, 142, 102)
PAPER = (250, 248, 243)
_MARGIN = 0.5


def square_name(file: int, rank: int) -> str:
    """Both count from 0: (0, 0) is a1."""
    return f"{ascii_lowercase[file]}{rank + 1}"


def describe_grid(
    board: NDArray[np.int8], marks: Sequence[str], *, from_top: bool = False, files: str = ascii_lowercase
) -> str:
    """A mark for each cell, top row first, with ranks and files. Rank 1 is at the bottom or `from_top`."""
    rows, columns = board.shape
    width = len(str(rows))
    lines = [
        f"{rank:>{width}} {' '.join(marks[cell] for cell in row)}"
        for rank, row in zip(_ranks(rows, from_top), board, strict=True)
    ]
    return "\n".join([*lines, f"{'':>{width}} {' '.join(files[:columns])}"])


def grid_canvas(
    rows: int, columns: int, *, colours: tuple[Colour, Colour] = _SQUARES, from_top: bool = False
) -> Canvas:
    """An empty chequered board with its ranks and files. `centre` gives the middle of a cell."""
    canvas = Canvas(columns + 2 * _MARGIN, rows + 2 * _MARGIN, 480 // (max(rows, columns) + 1), PAPER)
    for row, rank in enumerate(_ranks(rows, from_top)):
        canvas.text(centre(row, -0.75), str(rank), 0.3, INK)
        for column in range(columns):
            canvas.box(centre(row, column), 1, 1, colours[(rows - row + column) % 2])
    for column in range(columns):
        canvas.text(centre(rows - 0.25, column), ascii_lowercase[column], 0.3, INK)
    return canvas


def centre(row: float, column: float) -> Point:
    return _MARGIN + column + 0.5, _MARGIN + row + 0.5


def draw_stone(canvas: Canvas, at: Point, colour: Colour, radius: float = 0.4) -> None:
    canvas.disc(at, radius, BLACK)
    canvas.disc(at, radius * 0.92, colour)


def draw_stones(board: NDArray[np.int8], first: Colour, second: Colour) -> NDArray[np.uint8]:
    """A chequered board on which each player has one kind of piece."""
    canvas = grid_canvas(*board.shape)
    for (row, column), cell in np.ndenumerate(board):
        if cell:
            draw_stone(canvas, centre(row, column), first if cell == 1 else second)
    return canvas.pixels


def _ranks(rows: int, from_top: bool) -> range:
    return range(1, rows + 1) if from_top else range(rows, 0, -1)
