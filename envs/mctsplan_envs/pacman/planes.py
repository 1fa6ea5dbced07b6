"""The board as an observation and as text."""

from functools import cache

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.pacman.ghosts import EDIBLE_STEPS, GHOSTS
from mctsplan_envs.pacman.mazes import COLUMNS, MAZES, ROWS
from mctsplan_envs.pacman.tables import as_flags, tables

WALLS, PILLS, POWER_PILLS, PAC_MAN, FIRST_GHOST = range(5)
EDIBLE = FIRST_GHOST + GHOSTS
_HIGHEST = np.array([1, 1, 1, 4, *[4] * GHOSTS, EDIBLE_STEPS], np.uint8)
_INITIALS = "CAFG"


def space() -> spaces.Box:
    return spaces.Box(0, np.tile(_HIGHEST, (ROWS, COLUMNS, 1)), dtype=np.uint8)


def observe(state: State) -> NDArray[np.uint8]:
    """The planes, as [row, column, plane]. Pac-Man and the ghosts show as 1 + their heading."""
    tiles, planes = tables().tiles[state.maze], _full_maze(state.maze).copy()
    rows, columns = tiles[~as_flags(state.pills)].T
    planes[rows, columns, PILLS : POWER_PILLS + 1] = 0
    planes[*tiles[state.cell], PAC_MAN] = 1 + state.heading
    for ghost in np.flatnonzero(state.waiting == 0):
        tile = planes[*tiles[state.ghost_cells[ghost]]]
        tile[FIRST_GHOST + ghost] = 1 + state.ghost_headings[ghost]
        tile[EDIBLE] = max(tile[EDIBLE], state.edible[ghost])
    return planes


def describe(state: State) -> str:
    tiles, planes = tables().tiles[state.maze], observe(state)
    board = np.select([planes[..., plane] > 0 for plane in (WALLS, PILLS, POWER_PILLS)], list("#.o"), " ")
    board[*tiles[state.cell]] = "@"
    for ghost in np.flatnonzero(state.waiting == 0):
        initial = _INITIALS[ghost]
        board[*tiles[state.ghost_cells[ghost]]] = initial.lower() if state.edible[ghost] else initial
    status = f"score {state.score}, level {state.level}, lives {state.lives}"
    return "\n".join([*(" ".join(row) for row in board), status])


@cache
def _full_maze(maze: int) -> NDArray[np.uint8]:
    marks = np.array([list(row) for row in MAZES[maze]])
    planes = np.zeros((ROWS, COLUMNS, len(_HIGHEST)), np.uint8)
    planes[..., WALLS] = np.isin(marks, list("#_="))
    planes[..., PILLS] = marks == "."
    planes[..., POWER_PILLS] = marks == "o"
    return planes
