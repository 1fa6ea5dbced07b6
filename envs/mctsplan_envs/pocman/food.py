"""The food, and what PocMan's observations imply about it.

Three sets of cells are in the state. `food` is the truth. `possible` holds the cells that he has neither
entered nor smelt to be empty. `smelt_at` holds the cells at which he smelt food that must still be there,
since he has entered no cell that could have held it.
"""

import numpy as np
from numpy.typing import NDArray

from mctsplan import Random, State, bits
from mctsplan_envs.pocman.mazes import STRIDE, Maze, has


def smell(state: State) -> bool:
    """Return whether there is food in the 3×3 cells around PocMan, and update what he knows."""
    if _any_around(state.food, state.cell):
        state.smelt_at[state.cell >> 5] |= 1 << (state.cell & 31)
        return True
    _clear_around(state.possible, state.cell)
    return False


def eat(state: State) -> bool:
    """Empty PocMan's cell, and say whether it held food."""
    found = has(state.food, state.cell)
    if not (found or has(state.possible, state.cell)):
        return False
    row, others = state.cell >> 5, ~(1 << (state.cell & 31))
    state.possible[row] &= others
    state.food[row] &= others
    _clear_around(state.smelt_at, state.cell)
    return found


def is_empty(cells: NDArray[np.int32]) -> bool:
    union = 0
    for row in range(len(cells)):
        union |= cells[row]
    return union == 0


def scatter_food(model: Maze, state: State, rng: Random) -> None:
    """Resample the food: fill each possible cell with probability ½, then make it fit the history.

    Each cell in `smelt_at` needs food around it, and an unfinished game needs some food left.
    """
    for row in range(len(state.food)):
        state.food[row] = state.possible[row] & (rng.integers(1 << 30) | model._pills[row])
    for row in range(len(state.food)):
        columns = int(state.smelt_at[row])
        while columns:
            cell = STRIDE * row + bits.lowest(columns)
            columns = bits.without_lowest(columns)
            while not _any_around(state.food, cell) and _any_around(state.possible, cell):
                _fill_if_possible(state, cell + STRIDE * rng.integers(-1, 2) + rng.integers(-1, 2))
    while is_empty(state.food) and not is_empty(state.possible):
        _fill_if_possible(state, int(model._cells[rng.integers(len(model._cells))]))


def _fill_if_possible(state: State, cell: int) -> None:
    state.food[cell >> 5] |= state.possible[cell >> 5] & (1 << (cell & 31))


def _any_around(cells: NDArray[np.int32], cell: int) -> bool:
    row = cell >> 5
    return (cells[row - 1] | cells[row] | cells[row + 1]) & (7 << ((cell & 31) - 1)) != 0


def _clear_around(cells: NDArray[np.int32], cell: int) -> None:
    row, others = cell >> 5, ~(7 << ((cell & 31) - 1))
    cells[row - 1] &= others
    cells[row] &= others
    cells[row + 1] &= others
