"""The game's art. Each picture is made once, and lengths are in tiles."""

import cmath
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Colour
from mctsplan_envs.pacman.mazes import COLUMNS, MAZES, ROWS
from mctsplan_envs.pacman.tables import STRIDES

TILE = 20
"""In pixels."""
NIGHT, CREAM, GOLD = (13, 15, 30), (250, 236, 208), (255, 200, 60)
GHOST_COLOURS = ((244, 78, 84), (206, 130, 250), (70, 222, 190), (160, 222, 70))
SCARED, RECOVERING = (72, 96, 220), (226, 230, 250)
_WALL_COLOURS = ((70, 150, 250), (250, 130, 90), (80, 200, 150), (210, 110, 220))
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


class Sprite(NamedTuple):
    """A picture with transparency, two tiles wide and high."""

    ink: NDArray[np.uint16]
    """How it looks on black."""
    transparency: NDArray[np.uint16]
    """How much of the background shows, in 255ths."""


@cache
def walls(maze: int) -> NDArray[np.uint8]:
    """The maze's walls. Blurring them and taking a contour makes them thinner, with round corners."""
    from PIL import Image, ImageFilter

    marks = np.array([list(row) for row in MAZES[maze]])
    solid = np.kron(np.where(marks == "#", 255, 0), np.ones((TILE, TILE))).astype(np.uint8)
    depth = np.asarray(Image.fromarray(solid).filter(ImageFilter.GaussianBlur(0.3 * TILE)))
    edge = np.array(_WALL_COLOURS[maze])
    body = 0.25 * edge + 0.75 * np.array(NIGHT)
    stops, colours = [183, 200, 212, 224], np.array([NIGHT, edge, edge, body])
    palette = np.stack([np.interp(np.arange(256), stops, channel) for channel in colours.T], axis=-1)
    canvas = Canvas(COLUMNS, ROWS, TILE, NIGHT)
    canvas.pixels[:] = palette[depth]
    row, column = np.argwhere(marks == "=").mean(axis=0) + 0.5
    canvas.stroke((column - 1.05, row), (column + 1.05, row), 0.12, CREAM)
    return canvas.pixels


@cache
def pill(radius: float) -> NDArray[np.uint8]:
    """A tile with a pill."""
    canvas = Canvas(1, 1, TILE, NIGHT)
    canvas.disc((0.5, 0.5), radius, CREAM)
    return canvas.pixels


@cache
def letter(character: str) -> NDArray[np.uint8]:
    canvas = Canvas(0.8, 1.6, TILE, NIGHT)
    canvas.text((0.4, 0.8), character, 1.05, CREAM)
    return canvas.pixels


@cache
def pac_man(heading: int, mouth: int) -> Sprite:
    """`mouth` is from 0, shut, to 4."""
    ahead = _as_complex(heading)
    crown = -1j if ahead.real else -1

    def paint(canvas: Canvas) -> None:
        jaw = 0.04 + 0.19 * mouth
        rim = [0.7 * ahead * cmath.exp(1j * angle) for angle in np.linspace(jaw, 2 * np.pi - jaw, 40)]
        canvas.polygon([_point(corner) for corner in (-0.12 * ahead, *rim)], GOLD)
        eye = 0.36 * crown - 0.1 * ahead
        canvas.disc(_point(eye), 0.18, _WHITE)
        canvas.disc(_point(eye + 0.05 * ahead), 0.1, NIGHT)

    return _sprite(paint)


@cache
def ghost(colour: Colour, heading: int, sway: int) -> Sprite:
    """A one-eyed jellyfish. `sway` is 1 or -1."""

    def paint(canvas: Canvas) -> None:
        for root in (-0.48, -0.16, 0.16, 0.48):
            knee = root + 0.07 * sway + 0.42j
            canvas.stroke(_point(root + 0.1j), _point(knee), 0.19, colour)
            canvas.stroke(_point(knee), _point(root - 0.05 * sway + 0.64j), 0.16, colour)
        dome = [0.68 * cmath.exp(-1j * angle) for angle in np.linspace(0, np.pi, 24)]
        canvas.polygon([_point(corner) for corner in dome], colour)
        canvas.stroke(_point(-0.52 + 0.04j), _point(0.52 + 0.04j), 0.34, colour)
        if colour in GHOST_COLOURS:
            canvas.disc(_point(-0.2j), 0.3, _WHITE)
            canvas.disc(_point(-0.2j + 0.14 * _as_complex(heading)), 0.15, NIGHT)
        else:
            for corner in (0.17 + 0.17j, 0.17 - 0.17j):
                cross = CREAM if colour == SCARED else SCARED
                canvas.stroke(_point(-0.2j - corner), _point(-0.2j + corner), 0.11, cross)

    return _sprite(paint)


def _sprite(paint: Callable[[Canvas], None]) -> Sprite:
    dark, light = Canvas(2, 2, TILE, _BLACK), Canvas(2, 2, TILE, _WHITE)
    paint(dark)
    paint(light)
    return Sprite(dark.pixels.astype(np.uint16), (light.pixels - dark.pixels).astype(np.uint16))


def _as_complex(direction: int) -> complex:
    rows, columns = STRIDES[direction]
    return complex(columns, rows)


def _point(from_centre: complex) -> tuple[float, float]:
    return 1 + from_centre.real, 1 + from_centre.imag
