"""How ghosts move, and what PocMan senses of them."""

import numpy as np

from mctsplan import Random, State
from mctsplan_envs.pocman.mazes import EAST, NORTH, SOUTH, WEST, Maze

ANY_WAY = 0b1111
HEARD = 1 << 9
_CHASES, _STALLS, _EARSHOT = 0.75, 0.25, 2

# [set of directions, n]: its members in turn. Twelve is a multiple of every set's size.
_MEMBERS = np.array(
    [np.resize([way for way in range(4) if ways >> way & 1] or [0], 12) for ways in range(16)], np.int8
)


def any_way(ways: int, rng: Random) -> int:
    """One of a set of directions, each as likely."""
    return int(_MEMBERS[ways, rng.integers(12)])


def all_but_back(way: int) -> int:
    return ANY_WAY ^ (1 << (way ^ 2))


def move_ghost(model: Maze, state: State, ghost: int, rng: Random) -> None:
    """A ghost never turns back while it wanders. It forgets its heading when it chases, flees or stalls."""
    cell = int(state.ghosts[ghost])
    ways = int(model._exits[cell] & state.ghost_ways[ghost])
    east, south = (state.cell & 31) - (cell & 31), (state.cell >> 5) - (cell >> 5)
    notices = abs(east) + abs(south) < model._ghost_range
    state.ghost_ways[ghost] = ANY_WAY
    if notices and state.power > 0:
        if rng.random() < _STALLS:
            return
        way = _most_towards(ways, -east, -south)
    elif notices and rng.random() < _CHASES:
        way = _most_towards(ways, east, south)
    else:
        way = any_way(ways, rng)
        state.ghost_ways[ghost] = all_but_back(way)
    state.ghosts[ghost] = model._onward[cell, way]


def _most_towards(ways: int, east: int, south: int) -> int:
    best, most = 0, -99
    for way in range(4):
        gain = (east if way & 1 else -south) * (1 - (way & 2))
        if ways >> way & 1 and gain >= most:
            best, most = way, gain
    return best


def sense_ghosts(model: Maze, state: State) -> int:
    """The observation's bits for the ghosts in sight and within earshot."""
    sensed = 0
    for ghost in range(len(state.ghosts)):
        cell = int(state.ghosts[ghost])
        east, south = (cell & 31) - (state.cell & 31), (cell >> 5) - (state.cell >> 5)
        distance = abs(east) + abs(south)
        if distance <= _EARSHOT:
            sensed |= HEARD
        if (east == 0) != (south == 0):
            way = EAST if east > 0 else WEST if east < 0 else SOUTH if south > 0 else NORTH
            if distance <= model._sight[state.cell, way]:
                sensed |= 1 << way
    return sensed


def displace_ghost(model: Maze, state: State, rng: Random) -> None:
    """Move a ghost a few cells, or to any that it has had time to reach, unless PocMan could tell."""
    ghost = rng.integers(len(state.ghosts))
    before = cell = int(state.ghosts[ghost])
    last_layer = len(model._spread) - 1
    if state.steps < last_layer or rng.random() < 0.5:
        cell = int(model._cells[rng.integers(int(model._spread[min(state.steps, last_layer)]))])
    else:
        for _ in range(1 + rng.integers(4)):
            cell = int(model._onward[cell, any_way(int(model._exits[cell]), rng)])
    state.ghosts[ghost] = cell
    if cell != state.cell and sense_ghosts(model, state) == state.sensed & (HEARD | ANY_WAY):
        state.ghost_ways[ghost] = ANY_WAY
    else:
        state.ghosts[ghost] = before
