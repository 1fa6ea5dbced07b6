"""A 2048 board as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.games.common.boards import INK, WHITE, centre, describe_grid, grid_canvas

_FRAME, _EMPTY = (160, 150, 140), (196, 188, 178)
_SHADES = {1: (240, 232, 218), 3: (244, 184, 120), 6: (224, 86, 56), 11: (112, 52, 140), 15: (24, 36, 84)}
"""The colours of some powers of two. Those between are blended."""
_LAST_PALE = 4


def describe(powers: NDArray[np.int8]) -> str:
    width = max(len(str(1 << int(powers.max()))), 4)
    marks = [f"{1 << power if power else '.':>{width}}" for power in range(16)]
    *ranks, _ = describe_grid(powers, marks).splitlines()
    return "\n".join([*ranks, " ".join([" ", *(f"{file:>{width}}" for file in "abcd")])])


def draw(powers: NDArray[np.int8]) -> NDArray[np.uint8]:
    canvas = grid_canvas(*powers.shape, colours=(_FRAME, _FRAME))
    channels = np.transpose(list(_SHADES.values()))
    for (row, column), power in np.ndenumerate(powers):
        red, green, blue = (round(np.interp(power, list(_SHADES), channel)) for channel in channels)
        canvas.box(centre(row, column), 0.92, 0.92, (red, green, blue) if power else _EMPTY)
        if power:
            text = str(1 << int(power))
            size = min(0.45, 1.3 / len(text))
            canvas.text(centre(row, column), text, size, INK if power <= _LAST_PALE else WHITE)
    return canvas.pixels
