"""The line as text and as a picture. The viewer sees the true position, and the agent only the reading."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas

_NIGHT, _DAY, _PAPER = (24, 28, 48), (255, 240, 180), (248, 248, 246)
_INK, _GOAL, _AGENT, _READING = (48, 52, 59), (30, 150, 80), (217, 95, 2), (59, 117, 175)
_MARGIN, _GLOW = 4, 9.0


def describe(state: State, light: int, edge: int) -> str:
    marks = {0: "0", light: "*", state.position: "@"}
    return "".join(marks.get(x, "·") for x in range(-edge, edge + 1)) + f"  reading: {state.reading:.1f}"


def draw(state: State, light: int, edge: int) -> NDArray[np.uint8]:
    middle = edge + _MARGIN
    canvas = Canvas(2 * middle, 28, 6, _PAPER)
    for x in range(-edge, edge + 1):
        glow = 1 / (1 + abs(x - light) / _GLOW) ** 2
        red, green, blue = (round(dark + glow * (lit - dark)) for dark, lit in zip(_NIGHT, _DAY, strict=True))
        canvas.box((middle + x, 14), 1, 12, (red, green, blue))
    for x in range(-edge, edge + 1, 10):
        canvas.text((middle + x, 24.5), str(x), 2.4, _GOAL if x == 0 else _INK)
    canvas.stroke((middle, 8.3), (middle, 21.5), 0.6, _GOAL)
    canvas.disc((middle + state.position, 14), 1.9, _PAPER)
    canvas.disc((middle + state.position, 14), 1.5, _AGENT)

    x = middle + min(max(state.reading, -edge), edge)
    canvas.polygon([(x - 1.3, 5.2), (x + 1.3, 5.2), (x, 7.8)], _READING)
    canvas.text((min(max(x, 10), 2 * middle - 10), 2.8), f"reading {state.reading:.1f}", 2.4, _READING)
    return canvas.pixels
