"""How ghosts move, and what PocMan senses of them."""

import numpy as np

from mctsplan import Random, State
from mctsplan_envs.pocman.mazes import EAST, NORTH, SOUTH, WEST, Maze

ALL_DIRECTIONS = 0b1111
HEARD = 1 << 9
_CHASES, _STALLS, _HEARING_RANGE = 0.75, 0.25, 2

# [set of directions, n]: its members, repeated. Every set's size divides 12, so a random n is fair.
_MEMBERS = np.array(
    [
        np.resize([direction for direction in range(4) if directions >> direction & 1] or [0], 12)
        for directions in range(16)
    ],
    np.int8,
)


def random_direction(directions: int, rng: Random) -> int:
    """One of a set of directions, each as likely."""
    return int(_MEMBERS[directions, rng.integers(12)])


def all_but_back(direction: int) -> int:
    return ALL_DIRECTIONS ^ (1 << (direction ^ 2))


def move_ghost(model: Maze, state: State, ghost: int, rng: Random) -> None:
    """A ghost never turns back while it wanders. It forgets its heading when it chases, flees or stalls."""
    cell = int(state.ghosts[ghost])
    directions = int(model._exits[cell] & state.ghost_directions[ghost])
    east, south = (state.cell & 31) - (cell & 31), (state.cell >> 5) - (cell >> 5)
    notices = abs(east) + abs(south) < model._ghost_range
    state.ghost_directions[ghost] = ALL_DIRECTIONS
    if notices and state.power > 0:
        if rng.random() < _STALLS:
            return
        direction = _most_towards(directions, -east, -south)
    elif notices and rng.random() < _CHASES:
        direction = _most_towards(directions, east, south)
    else:
        direction = random_direction(directions, rng)
        state.ghost_directions[ghost] = all_but_back(direction)
    state.ghosts[ghost] = model._onward[cell, direction]


def _most_towards(directions: int, east: int, south: int) -> int:
    best, most = 0, -99
    for direction in range(4):
        gain = (east if direction & 1 else -south) * (1 - (direction & 2))
        if directions >> direction & 1 and gain >= most:
            best, most = direction, gain
    return best


def sense_ghosts(model: Maze, state: State) -> int:
    """The observation's bits for the ghosts in sight and within earshot."""
    sensed = 0
    for ghost in range(len(state.ghosts)):
        cell = int(state.ghosts[ghost])
        east, south = (cell & 31) - (state.cell & 31), (cell >> 5) - (state.cell >> 5)
        distance = abs(east) + abs(south)
        if distance <= _HEARING_RANGE:
            sensed |= HEARD
        if (east == 0) != (south == 0):
            direction = EAST if east > 0 else WEST if east < 0 else SOUTH if south > 0 else NORTH
            if distance <= model._sight[state.cell, direction]:
                sensed |= 1 << direction
    return sensed


def displace_ghost(model: Maze, state: State, rng: Random) -> None:
    """Move a ghost a few cells, or to any cell that it could have reached, unless PocMan would sense it."""
    ghost = rng.integers(len(state.ghosts))
    before = cell = int(state.ghosts[ghost])
    last_layer = len(model._reachable) - 1
    if state.steps < last_layer or rng.random() < 0.5:
        cell = int(model._cells[rng.integers(int(model._reachable[min(state.steps, last_layer)]))])
    else:
        for _ in range(1 + rng.integers(4)):
            cell = int(model._onward[cell, random_direction(int(model._exits[cell]), rng)])
    state.ghosts[ghost] = cell
    if cell != state.cell and sense_ghosts(model, state) == state.sensed & (HEARD | ALL_DIRECTIONS):
        state.ghost_directions[ghost] = ALL_DIRECTIONS
    else:
        state.ghosts[ghost] = before
