"""A board as text and as a picture. A grid is [row, column], top row first, with 0 for an empty cell."""

import colorsys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Colour
from mctsplan_envs.tiles.instance import Tile

_BACKGROUND = (245, 245, 242)
_NAMED = {
    "R": (214, 69, 65),
    "G": (62, 160, 96),
    "B": (58, 118, 200),
    "Y": (240, 200, 60),
    "V": (150, 100, 190),
    "O": (240, 140, 50),
    "C": (100, 205, 215),
    "P": (240, 160, 195),
    "K": (70, 74, 82),
    "T": (160, 120, 85),
}
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_BOARD_PIXELS = 480


def palette(colours: Sequence[Tile]) -> NDArray[np.uint8]:
    """[value in a grid, RGB]. A letter that names a colour, such as R, gets that colour."""
    unclaimed = [shade for letter, shade in _NAMED.items() if letter not in colours]
    spare = iter(unclaimed + [_further_shade(number) for number in range(len(colours))])
    return np.array([_BACKGROUND, *(_NAMED.get(str(tile)) or next(spare) for tile in colours)], np.uint8)


def _further_shade(number: int) -> Colour:
    red, green, blue = colorsys.hls_to_rgb(number * _GOLDEN_RATIO % 1, (0.26, 0.8)[number % 2], 0.6)
    return round(255 * red), round(255 * green), round(255 * blue)


def describe(grid: NDArray[np.int8], colours: Sequence[Tile]) -> str:
    names = [".", *map(str, colours)]
    width = max(map(len, names))
    return "\n".join(" ".join(names[cell].rjust(width) for cell in row) for row in grid)


def draw(grid: NDArray[np.int8], colours: Sequence[Tile]) -> NDArray[np.uint8]:
    # An even number of pixels: video encoders refuse an odd one.
    side = 2 * min(_BOARD_PIXELS // (2 * max(grid.shape)), 32)
    tile = np.pad(np.ones((side - 2, side - 2), np.int8), 1)
    return palette(colours)[np.kron(grid, tile)]
