"""The ship's motion, as in Perez's framework for the physical travelling salesman competition."""

import numpy as np

from mctsplan import State
from mctsplan_envs.physical_tsp.tiles import TILE, WALL, Tiles

HEADINGS = 120
"""A turn is π/60. Heading 0 points along x, and headings run clockwise on the screen."""
COSINES = np.cos(2 * np.pi * np.arange(HEADINGS) / HEADINGS)
SINES = np.sin(2 * np.pi * np.arange(HEADINGS) / HEADINGS)
RADIUS, THRUST, FRICTION, BOUNCE = 3.0, 0.025, 0.99, 0.25
TOP_SPEED = THRUST * FRICTION / (1 - FRICTION)

# By action.
_TURNS = np.array([0, -1, 1, 0, -1, 1])
_THRUSTS = np.array([0, 0, 0, THRUST, THRUST, THRUST])


def fly(state: State, action: int) -> None:
    heading = state.heading + int(_TURNS[action])
    state.heading = 0 if heading == HEADINGS else HEADINGS - 1 if heading < 0 else heading
    vx = FRICTION * (state.vx + float(_THRUSTS[action] * COSINES[state.heading]))
    vy = FRICTION * (state.vy + float(_THRUSTS[action] * SINES[state.heading]))
    x, y = state.x + vx, state.y + vy
    if not _touches_wall(state.tiles, x, y):
        state.x, state.y, state.vx, state.vy = x, y, vx, vy
    elif _touches_wall(state.tiles, x, state.y):
        state.vx, state.vy = -BOUNCE * vx, BOUNCE * vy
    else:
        state.vx, state.vy = BOUNCE * vx, -BOUNCE * vy


def _touches_wall(tiles: Tiles, x: float, y: float) -> bool:
    """The ship is smaller than a tile, so it can reach only the four tiles around the nearest corner."""
    row, column = int(y / TILE), int(x / TILE)
    dx, dy = x - TILE * int(x / TILE + 0.5), y - TILE * int(y / TILE + 0.5)
    other_row, other_column = row + (1 if dy < 0 else -1), column + (1 if dx < 0 else -1)
    return bool(
        ((abs(dx) < RADIUS) & (tiles[row, other_column] == WALL))
        | ((abs(dy) < RADIUS) & (tiles[other_row, column] == WALL))
        | ((dx * dx + dy * dy < RADIUS * RADIUS) & (tiles[other_row, other_column] == WALL))
    )
