"""The mazes, and the tables that the rules read.

A cell is `32 * row + column`, both counted from 1, so that a frame of walls surrounds the maze. A set of
cells is an array with a word a row and a bit a column.
"""

import numpy as np
from numpy.typing import NDArray

from mctsplan import SettingError

STRIDE = 32
NORTH, EAST, SOUTH, WEST = range(4)
OFFSETS = (-STRIDE, 1, STRIDE, -1)

# . may hold food, o is a power pill, P and G are where PocMan and the ghosts start.
# A space at the edge leads round to the other side. No maze has a dead end, as a ghost would stick in it.
_MICRO = (
    "...G...",
    ".#...#.",
    "...#...",
    ".#...#.",
    ".......",
    "..###..",
    ".. P ..",
)
_MINI = (
    "..........",
    ".##.##.##.",
    "..........",
    ".#.#  #.#.",
    " ..#GG#.. ",
    ".#.#G #.#.",
    ".#.####.#.",
    "..........",
    ".#.####.#.",
    "... P ....",
)
_FULL = (
    ".....#.....#.....",
    "o###.#.###.#.###o",
    ".................",
    "##.#.###.###.#.##",
    "...#.........#...",
    ".###.#######.###.",
    ".....       .....",
    "##.## ## ## ##.##",
    "##.## #GG # ##.##",
    "  .## # GG# ##.  ",
    "##.## ##### ##.##",
    "##.##       ##.##",
    "......#####......",
    ".##.#.. P ..#.##.",
    ".##.##.###.##.##.",
    "o...............o",
    ".#.###.#.#.###.#.",
    ".#.....#.#.....#.",
    "...###.....###...",
)
MAZES = {"full": (_FULL, 6), "mini": (_MINI, 4), "micro": (_MICRO, 3)}
"""Each with the distance below which a ghost notices PocMan."""


class Maze:
    """One maze, as the tables that compiled code reads."""

    def __init__(self, maze: str) -> None:
        if not isinstance(maze, str) or maze not in MAZES:
            raise SettingError(f"maze={maze!r} is not known. Choose one of {', '.join(MAZES)}.")
        self._rows, self._ghost_range = MAZES[maze]
        width = len(self._rows[0])
        grid = np.full((len(self._rows) + 2, STRIDE), "#")
        grid[1:-1, 1 : width + 1] = [list(row) for row in self._rows]
        marks = grid.ravel()

        self._start = int(np.flatnonzero(marks == "P")[0])
        self._homes = np.flatnonzero(marks == "G").astype(np.int16)
        """[ghost]: its first cell."""
        self._onward = _onward(marks, width)
        """[cell, direction]: where a move leads. Into a wall, it is the cell itself."""
        self._exits = ((self._onward != np.arange(len(marks))[:, None]) @ [1, 2, 4, 8]).astype(np.uint8)
        """[cell]: a bit for each open direction."""
        self._sight = _sight(marks)
        """[cell, direction]: the open cells in a line, up to a wall or the edge."""
        cells, reachable = _breadth_first(self._onward, self._homes.tolist())
        self._cells = np.array(cells, np.int16)
        """The cells that are not walls, by their distance from the ghosts' homes."""
        self._reachable = np.array(reachable, np.int16)
        """[steps]: how many of `_cells` a ghost can have reached."""
        self._food_cells = _as_set((grid == ".") | (grid == "o"))
        """The set of cells that may hold food or a pill."""
        self._pills = _as_set(grid == "o")


def has(cells: NDArray[np.int32], cell: int) -> bool:
    return (cells[cell >> 5] >> (cell & 31)) & 1 != 0


def _as_set(chosen: NDArray[np.bool_]) -> NDArray[np.int32]:
    return (chosen @ (1 << np.arange(STRIDE))).astype(np.int32)


def _onward(marks: NDArray[np.str_], width: int) -> NDArray[np.int16]:
    onward = np.arange(len(marks), dtype=np.int16).repeat(4).reshape(-1, 4)
    for cell in np.flatnonzero(marks != "#").tolist():
        for direction, offset in enumerate(OFFSETS):
            if marks[cell + offset] != "#":
                onward[cell, direction] = cell + offset
        if cell % STRIDE == 1 and marks[cell] == " ":
            onward[cell, WEST], onward[cell + width - 1, EAST] = cell + width - 1, cell
    return onward


def _sight(marks: NDArray[np.str_]) -> NDArray[np.uint8]:
    sight = np.zeros((len(marks), 4), np.uint8)
    for cell in np.flatnonzero(marks != "#").tolist():
        for direction, offset in enumerate(OFFSETS):
            while marks[cell + offset * (int(sight[cell, direction]) + 1)] != "#":
                sight[cell, direction] += 1
    return sight


def _breadth_first(onward: NDArray[np.int16], homes: list[int]) -> tuple[list[int], list[int]]:
    """All cells, breadth first, and their count after each layer."""
    cells: list[int] = []
    reachable, layer = [], homes
    while layer:
        cells += layer
        reachable.append(len(cells))
        layer = sorted(set(onward[layer].ravel().tolist()) - set(cells))
    return cells, reachable
