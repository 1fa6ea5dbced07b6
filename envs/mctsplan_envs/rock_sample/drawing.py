"""The field as text and as a picture, with north at the top. The viewer sees which rocks are good."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas, Colour

_GROUNDS, _EXIT = ((240, 226, 204), (233, 217, 192)), (206, 228, 240)
_GOOD, _BAD, _TAKEN = (30, 140, 80), (150, 70, 60), (205, 190, 168)
_ROVER, _WHITE = (40, 70, 130), (255, 255, 255)
_FIELD_PIXELS = 448
_READINGS = ("nothing", "good", "bad")


def describe(size: int, places: NDArray[np.int64], state: State) -> str:
    field = np.full((size, size), ".")
    for rock, (x, y) in enumerate(places):
        field[y, x] = "_" if state.taken >> rock & 1 else "G" if state.good[rock] else "b"
    field[state.y, state.x] = "R"
    odds = " ".join(f"{odds:.2f}" for odds in state.odds)
    rows = [" ".join(row) + " >" for row in field[::-1]]
    return "\n".join([*rows, f"reading: {_READINGS[state.seen]}", f"odds: {odds}"])


def draw(size: int, places: NDArray[np.int64], state: State) -> NDArray[np.uint8]:
    # An even number of pixels: video encoders refuse an odd one.
    canvas = Canvas(size + 1, size, 2 * max(_FIELD_PIXELS // (2 * size), 12), _EXIT)
    for x, y in np.ndindex(size, size):
        canvas.box((x + 0.5, y + 0.5), 1, 1, _GROUNDS[(x + y) % 2])
    for y in range(size):
        canvas.polygon([(size + 0.38, y + 0.32), (size + 0.68, y + 0.5), (size + 0.38, y + 0.68)], _WHITE)
    _draw_rover(canvas, state.x + 0.5, size - state.y - 0.5)
    for rock, (x, y) in enumerate(places.tolist()):
        taken, is_under_rover = state.taken >> rock & 1, (x, y) == (state.x, state.y)
        colour = _TAKEN if taken else _GOOD if state.good[rock] else _BAD
        _draw_rock(canvas, x + 0.5, size - y - 0.58, 0.19 if is_under_rover else 0.3, rock, colour)
        if not taken:
            _draw_gauge(canvas, x + 0.5, size - y - 0.11, state.odds[rock])
    return canvas.pixels


def _draw_rover(canvas: Canvas, x: float, y: float) -> None:
    canvas.stroke((x - 0.17, y - 0.08), (x + 0.17, y - 0.08), 0.48, _ROVER)
    canvas.stroke((x + 0.26, y - 0.2), (x + 0.34, y - 0.42), 0.05, _ROVER)
    for wheel in (-0.28, 0, 0.28):
        canvas.disc((x + wheel, y + 0.21), 0.11, _ROVER)
        canvas.disc((x + wheel, y + 0.21), 0.05, _WHITE)


def _draw_rock(canvas: Canvas, x: float, y: float, radius: float, number: int, colour: Colour) -> None:
    canvas.disc((x, y), radius, colour)
    canvas.text((x, y), str(number), 1.2 * radius, _WHITE)


def _draw_gauge(canvas: Canvas, x: float, y: float, odds: float) -> None:
    width = 0.76
    canvas.box((x, y), width, 0.1, _WHITE)
    canvas.box((x - width * (1 - odds) / 2, y), width * odds, 0.1, _GOOD)
