"""The two doors as text and as a picture. The viewer sees the tiger, and the agent does not."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas

_WALL, _FRAME, _ROOM = (238, 232, 220), (120, 84, 52), (58, 50, 48)
_FUR, _INK, _WHITE, _GOLD = (238, 140, 40), (40, 34, 32), (255, 250, 240), (240, 196, 60)
_SOUNDS = ("left", "right", "nothing")


def describe(state: State) -> str:
    doors = ("[tiger] [     ]", "[     ] [tiger]")[state.tiger]
    return f"{doors}  heard: {_SOUNDS[state.heard]}"


def draw(state: State) -> NDArray[np.uint8]:
    canvas = Canvas(6, 4, 80, _WALL)
    for door, x in enumerate((1.6, 4.4)):
        canvas.box((x, 1.8), 2.2, 3.0, _FRAME)
        canvas.box((x, 1.87), 1.92, 2.86, _ROOM)
        (_draw_tiger if door == state.tiger else _draw_prize)(canvas, x, 2.0)
    x = (1.6, 4.4, 3.0)[state.heard]
    canvas.text((x, 3.65), f"heard: {_SOUNDS[state.heard]}", 0.3, _INK)
    return canvas.pixels


def _draw_tiger(canvas: Canvas, x: float, y: float) -> None:
    for side in (-1, 1):
        canvas.disc((x + 0.5 * side, y - 0.55), 0.23, _FUR)
        canvas.disc((x + 0.52 * side, y - 0.58), 0.11, _INK)
    canvas.disc((x, y), 0.72, _FUR)
    for side in (-1, 1):
        canvas.disc((x + 0.16 * side, y + 0.33), 0.21, _WHITE)
        canvas.disc((x + 0.27 * side, y - 0.12), 0.12, _WHITE)
        canvas.disc((x + 0.27 * side, y - 0.12), 0.06, _INK)
        for height in (0.02, 0.22):
            canvas.stroke((x + 0.66 * side, y + height), (x + 0.47 * side, y + height + 0.04), 0.06, _INK)
    for height, reach in ((0.56, 0.18), (0.41, 0.11)):
        canvas.stroke((x - reach, y - height), (x + reach, y - height), 0.06, _INK)
    canvas.polygon([(x - 0.13, y + 0.12), (x + 0.13, y + 0.12), (x, y + 0.29)], _INK)


def _draw_prize(canvas: Canvas, x: float, y: float) -> None:
    canvas.disc((x, y), 0.5, _GOLD)
    canvas.text((x, y), "10", 0.5, _INK)
