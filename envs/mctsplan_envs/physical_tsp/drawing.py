"""The map and the ship, as text and as a picture."""

import math

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas
from mctsplan_envs.physical_tsp.physics import COSINES, HEADINGS, SINES
from mctsplan_envs.physical_tsp.tiles import COLLECTED, TILE, WALL, WAYPOINT, spot_at, spots_of

_FLOOR, _WALL, _TRAIL, _SHIP = (250, 247, 240), (52, 70, 104), (90, 150, 205), (205, 50, 45)
_DISCS = {WAYPOINT: (236, 160, 30), COLLECTED: (170, 200, 175)}
_HULL = (0.55, -0.35 + 0.33j, -0.17, -0.35 - 0.33j)
"""In tiles, with the bow along the real axis. It is larger than the disc that collides, to be seen."""
_ARROWS = "→↘↓↙←↖↑↗"
_SIDE_PIXELS = 512


def describe(state: State) -> str:
    marks = np.array(list(".#o."))[state.tiles]
    marks[spot_at(state.x, state.y)] = _ARROWS[round(8 * state.heading / HEADINGS) % 8]
    status = f"{_progress(state)}, speed {math.hypot(state.vx, state.vy):.2f}"
    return "\n".join([*(" ".join(row) for row in marks), status])


def draw(state: State) -> NDArray[np.uint8]:
    height, width = state.tiles.shape
    scale = 2 * math.ceil(_SIDE_PIXELS / (2 * max(height, width, 16)))  # even, for video encoders
    canvas = Canvas(width, height, scale, _FLOOR)
    canvas.pixels[(state.tiles == WALL).repeat(scale, 0).repeat(scale, 1)] = _WALL
    for kind, colour in _DISCS.items():
        for row, column in spots_of(state.tiles, kind):
            canvas.disc((column + 0.5, row + 0.5), 0.33, colour)
    for x, y in (state.trail[state.trail[:, 0] > 0] * (scale / TILE)).astype(int).tolist():
        canvas.pixels[y - 1 : y + 2, x - 1 : x + 2] = _TRAIL
    centre, ahead = complex(state.x, state.y) / TILE, complex(COSINES[state.heading], SINES[state.heading])
    canvas.polygon([((at := centre + ahead * corner).real, at.imag) for corner in _HULL], _SHIP)
    canvas.text((width / 2, 0.5), _progress(state), 0.7, _FLOOR)
    return canvas.pixels


def _progress(state: State) -> str:
    return f"tick {state.tick}, {state.left} to go"
