"""The mazes as tables, so that a step only looks things up.

A cell is the number of a tile that Pac-Man can enter. A junction is a cell with three exits or four.
A heading is the direction of the last move, and a set of directions is a bit for each.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.pacman.mazes import COLUMNS, DOOR, MAZES, ROWS, START

UP, RIGHT, DOWN, LEFT = range(4)
STRIDES = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""(rows, columns) by direction."""
NONE = -1
WORDS = 5
CELLS = 64 * WORDS
"""The most cells that a maze may have. A set of cells is `WORDS` words, with a bit for each cell."""

Tile = tuple[int, int]


class Tables(NamedTuple):
    """The tables of all the mazes. The first index of each is the maze."""

    tiles: NDArray[np.int16]  # [cell]: its row and column
    neighbour: NDArray[np.int16]  # [cell, direction]; the cell itself where there is a wall
    exits: NDArray[np.int8]  # [cell]: a set of directions
    onward: NDArray[np.int8]  # [cell, heading]: where a corridor leads on; NONE at a junction
    junction: NDArray[np.int16]  # [cell, direction]: the next one that way
    length: NDArray[np.int8]  # [cell, direction]: the steps to it
    distance: NDArray[np.int8]  # [cell, cell]
    corridor: NDArray[np.int8]  # [cell]; a junction is a corridor of its own
    corridor_cells: NDArray[np.int64]  # [corridor, word]
    pills: NDArray[np.int64]  # [word]; with the power pills
    power_pills: NDArray[np.int16]  # [4]: their cells
    start: NDArray[np.int16]
    door: NDArray[np.int16]


@cache
def tables() -> Tables:
    stacked = Tables(*map(np.stack, zip(*map(_tables_of, MAZES), strict=True)))
    for table in stacked:
        table.flags.writeable = False
    return stacked


class Mazes:
    """The `Tables` as attributes, which is how compiled code reads them from the model."""

    def __init__(self) -> None:
        maze = tables()
        self._neighbour, self._exits, self._onward = maze.neighbour, maze.exits, maze.onward
        self._junction, self._length, self._distance = maze.junction, maze.length, maze.distance
        self._corridor, self._corridor_cells = maze.corridor, maze.corridor_cells
        self._all_pills, self._power_pills = maze.pills, maze.power_pills
        self._start, self._door = maze.start, maze.door


def opposite(direction: int) -> int:
    return direction ^ 2


def contains(cells: NDArray[np.int64], cell: int) -> bool:
    return (cells[cell >> 6] >> (cell & 63)) & 1 != 0


def as_flags(cells: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.unpackbits(cells.astype("<i8").view(np.uint8), bitorder="little").astype(bool)


def _as_words(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.packbits(flags, axis=-1, bitorder="little").view("<i8").astype(np.int64)


def _tables_of(maze: tuple[str, ...]) -> tuple[Any, ...]:
    tiles = _walk(maze)
    cell_of = {tile: cell for cell, tile in enumerate(tiles)}
    neighbour = np.repeat(np.arange(CELLS, dtype=np.int16)[:, None], 4, axis=1)
    for cell, tile in enumerate(tiles):
        neighbour[cell] = [cell_of.get(beside, cell) for beside in _around(tile)]
    is_open = neighbour != np.arange(CELLS)[:, None]
    onward = _onward(is_open)
    corridor = _corridors(neighbour, is_open.sum(axis=1) == 2, len(tiles))
    marks = np.array([maze[row][column] for row, column in tiles] + ["#"] * (CELLS - len(tiles)))
    return Tables(
        np.array(tiles + [START] * (CELLS - len(tiles)), np.int16),
        neighbour,
        (is_open @ [1, 2, 4, 8]).astype(np.int8),
        onward,
        *_junctions_ahead(neighbour, is_open, onward),
        _distances(neighbour),
        corridor,
        _as_words(corridor == np.arange(128)[:, None]),
        _as_words(np.isin(marks, [".", "o"])),
        np.flatnonzero(marks == "o").astype(np.int16),
        np.array(cell_of[START], np.int16),
        np.array(cell_of[DOOR], np.int16),
    )


def _around(tile: Tile) -> list[Tile]:
    return [((tile[0] + rows) % ROWS, (tile[1] + columns) % COLUMNS) for rows, columns in STRIDES]


def _walk(maze: tuple[str, ...]) -> list[Tile]:
    """The open tiles, depth first, so that a row of pills is a run of bits."""
    found: dict[Tile, None] = {}
    waiting = [START]
    while waiting:
        tile = waiting.pop()
        if tile not in found and maze[tile[0]][tile[1]] in ".o-":
            found[tile] = None
            waiting += _around(tile)
    return list(found)


def _onward(is_open: NDArray[np.bool_]) -> NDArray[np.int8]:
    ahead = is_open[:, None, :] & (np.arange(4) != np.arange(4)[:, None] ^ 2)
    return np.where(ahead.sum(axis=2) == 1, ahead.argmax(axis=2), NONE).astype(np.int8)


def _junctions_ahead(
    neighbour: NDArray[np.int16], is_open: NDArray[np.bool_], onward: NDArray[np.int8]
) -> tuple[NDArray[np.int16], NDArray[np.int8]]:
    cells, length = neighbour, is_open.astype(np.int8)
    turns = np.where(is_open, onward[cells, np.arange(4)], NONE)
    while (going := turns != NONE).any():
        cells = np.where(going, neighbour[cells, turns], cells)
        turns = np.where(going, onward[cells, turns], NONE)
        length += going
    return cells, length


def _distances(neighbour: NDArray[np.int16]) -> NDArray[np.int8]:
    distance = np.zeros((CELLS, CELLS), np.int8)
    reached = np.eye(CELLS, dtype=bool)
    while ((further := reached | reached[neighbour].any(axis=1)) != reached).any():
        distance += ~reached
        reached = further
    return distance


def _corridors(neighbour: NDArray[np.int16], is_inner: NDArray[np.bool_], count: int) -> NDArray[np.int8]:
    joined = is_inner[:, None] & is_inner[neighbour]
    names = np.minimum(np.arange(CELLS), count)
    while ((least := np.where(joined, names[neighbour], names[:, None]).min(axis=1)) < names).any():
        names = np.minimum(names, least)
    return np.unique(names, return_inverse=True)[1].astype(np.int8)
