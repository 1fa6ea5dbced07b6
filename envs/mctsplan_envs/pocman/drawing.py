"""The maze as text and as a picture. Both show what is hidden from PocMan too."""

import cmath
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.common.canvas import Canvas, Colour, Point
from mctsplan_envs.pocman.ghosts import ALL_DIRECTIONS, all_but_back
from mctsplan_envs.pocman.mazes import STRIDE, has

Rows = tuple[str, ...]

_FLOOR, _WALL, _UNKNOWN = (250, 247, 240), (52, 70, 104), (226, 220, 204)
_FOOD, _POCMAN, _FLEEING, _EYES = (150, 100, 40), (240, 170, 20), (150, 170, 200), (255, 255, 255)
_GHOSTS = [(205, 60, 50), (40, 150, 120), (150, 80, 180), (50, 130, 210)]
_SIDE_PIXELS = 480
_COMPASS = ("north", "east", "south", "west")


def describe(rows: Rows, state: State) -> str:
    grid = [["#" if mark == "#" else " " for mark in row] for row in rows]
    for x, y in _members(rows, state.food):
        grid[y][x] = rows[y][x]
    figures = [(state.cell, "P"), *((cell, "g" if state.power else "G") for cell in state.ghosts)]
    for cell, letter in figures:
        grid[cell // STRIDE - 1][cell % STRIDE - 1] = letter
    senses = [
        f"sees a ghost to the {name}"
        for direction, name in enumerate(_COMPASS)
        if state.sensed >> direction & 1
    ]
    senses += [sense for bit, sense in [(8, "smells food"), (9, "hears a ghost")] if state.sensed >> bit & 1]
    status = ", ".join(senses or ["senses nothing"]) + (f"; power {state.power}" if state.power else "")
    return "\n".join([*(" ".join(row) for row in grid), status])


def draw(rows: Rows, state: State) -> NDArray[np.uint8]:
    canvas = _blank(rows)
    canvas.pixels[:] = _walls(rows)
    for x, y in _members(rows, state.possible):
        canvas.box((x + 1, y + 1), 1, 1, _UNKNOWN)
    for x, y in _members(rows, state.food):
        canvas.disc((x + 1, y + 1), 0.3 if rows[y][x] == "o" else 0.12, _FOOD)
    _draw_pocman(canvas, state)
    for cell, colour in zip(state.ghosts.tolist(), _GHOSTS, strict=False):
        _draw_ghost(canvas, (cell % STRIDE, cell // STRIDE), _FLEEING if state.power else colour)
    return canvas.pixels


def _members(rows: Rows, cells: NDArray[np.int32]) -> Iterator[tuple[int, int]]:
    return ((x, y) for y, x in np.ndindex(len(rows), len(rows[0])) if has(cells, STRIDE * (y + 1) + x + 1))


def _blank(rows: Rows) -> Canvas:
    """Half a cell of wall frames the maze, so that a cell's column and row are its centre."""
    return Canvas(len(rows[0]) + 1, len(rows) + 1, 2 * (_SIDE_PIXELS // (2 * len(rows) + 2)), _WALL)


@cache
def _walls(rows: Rows) -> NDArray[np.uint8]:
    canvas, width = _blank(rows), len(rows[0])
    for y, x in np.ndindex(len(rows), width):
        if rows[y][x] != "#":
            is_tunnel = rows[y][x] == " " and x in (0, width - 1)
            canvas.box((x + 1, y + 1), 2 if is_tunnel else 1, 1, _FLOOR)
    return canvas.pixels


def _draw_pocman(canvas: Canvas, state: State) -> None:
    direction = (
        1
        if state.directions == ALL_DIRECTIONS
        else [all_but_back(direction) for direction in range(4)].index(state.directions)
    )
    centre, ahead = complex(state.cell % STRIDE, state.cell // STRIDE), 1j ** (direction - 1)
    rim = [centre + ahead * cmath.rect(0.44, angle) for angle in np.linspace(0.6, 2 * np.pi - 0.6, 24)]
    canvas.polygon([(point.real, point.imag) for point in (centre, *rim)], _POCMAN)


def _draw_ghost(canvas: Canvas, centre: Point, colour: Colour) -> None:
    x, y = centre
    canvas.disc((x, y - 0.04), 0.38, colour)
    canvas.polygon([(x - 0.38, y), (x + 0.38, y), (x + 0.44, y + 0.42), (x - 0.44, y + 0.42)], colour)
    for side in (-0.15, 0.15):
        canvas.stroke((x + side, y - 0.12), (x + side, y + 0.02), 0.14, _EYES)
