"""The lake as text and as a picture, with north at the top."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas
from mctsplan_envs.sailing.compass import DIRECTIONS, EAST, NORTH, TACKS

_WATER, _WIND, _GOAL = (214, 234, 246), (140, 180, 208), (236, 160, 30)
_HULL, _SAIL = (30, 48, 80), (255, 255, 255)
_LIGHTS = [_HULL, (30, 140, 70), (205, 50, 45)]  # by tack: green for starboard, red for port
_LAKE_PIXELS = 480


def describe(size: int, state: State) -> str:
    lake = np.full((size, size), ".")
    lake[-1, -1] = "G"
    lake[state.y, state.x] = "B"
    status = f"wind towards {DIRECTIONS[state.wind]}, {TACKS[state.tack]} tack"
    return "\n".join([*(" ".join(row) for row in lake[::-1]), status])


def draw(size: int, state: State) -> NDArray[np.uint8]:
    # An even number of pixels: video encoders refuse an odd one.
    canvas = Canvas(size, size, 2 * max(_LAKE_PIXELS // (2 * size), 4), _WATER)
    for x, y in np.ndindex(size, size):
        _draw_wind(canvas, x + 0.5, y + 0.5, state.wind)
    canvas.disc((size - 0.5, 0.5), 0.42, _GOAL)
    canvas.disc((size - 0.5, 0.5), 0.2, _SAIL)
    _draw_boat(canvas, state.x + 0.5, size - state.y - 0.5, state.tack)
    return canvas.pixels


def _draw_wind(canvas: Canvas, x: float, y: float, wind: int) -> None:
    ahead = complex(EAST[wind], -NORTH[wind])
    ahead *= 0.2 / abs(ahead)
    tip = complex(x, y) + ahead
    for back in (2, 0.7 + 0.55j, 0.7 - 0.55j):
        tail = tip - back * ahead
        canvas.stroke((tip.real, tip.imag), (tail.real, tail.imag), 0.04, _WIND)


def _draw_boat(canvas: Canvas, x: float, y: float, tack: int) -> None:
    canvas.disc((x, y), 0.47, _LIGHTS[tack])
    canvas.stroke((x - 0.24, y + 0.22), (x + 0.24, y + 0.22), 0.11, _SAIL)
    for foot in np.linspace(-0.12, 0.2, 8):
        canvas.stroke((x - 0.12, y - 0.32), (x + foot, y + 0.08), 0.05, _SAIL)
