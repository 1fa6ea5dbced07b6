"""A frame of the game, at a state or on the way to it."""

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.pacman import sprites
from mctsplan_envs.pacman.ghosts import GHOSTS
from mctsplan_envs.pacman.mazes import COLUMNS, DOOR, ROWS
from mctsplan_envs.pacman.sprites import TILE, Sprite
from mctsplan_envs.pacman.tables import RIGHT, STRIDES, as_flags, contains, opposite, tables

Place = NDArray[np.float64]
"""(row, column), in tiles."""

_STATUS_ROWS = 2
_WARNING_STEPS = 12


def draw(before: State, state: State, fraction: float) -> NDArray[np.uint8]:
    """The game `fraction` of the way through the step from `before` to `state`."""
    if fraction < 1 and (state.level != before.level or state.lives < before.lives):
        state, fraction = before, 1.0  # all figures jump back to their starts
    time, shown = state.steps - 1 + fraction, state if fraction > 0.5 else before
    frame = np.empty(((ROWS + _STATUS_ROWS) * TILE, COLUMNS * TILE, 3), np.uint8)
    frame[: ROWS * TILE] = sprites.walls(state.maze)
    _draw_pills(frame, shown, time)
    _draw_status(frame, shown)

    tiles = tables().tiles[state.maze]
    mouth = 1 + round(3 * abs(time % 2 - 1))
    _blit(
        frame,
        sprites.pac_man(state.heading, mouth),
        _between(tiles[before.cell], tiles[state.cell], fraction),
    )
    for ghost in range(GHOSTS):
        place = _between(_place_of(before, ghost), _place_of(state, ghost), fraction)
        _blit(frame, _sprite_of(state, ghost, time), place)
    return frame


def _draw_pills(frame: NDArray[np.uint8], state: State, time: float) -> None:
    tiles, grid = tables().tiles[state.maze], frame.reshape(-1, TILE, COLUMNS, TILE, 3)
    rows, columns = tiles[as_flags(state.pills)].T
    grid[rows, :, columns] = sprites.pill(0.13)
    for cell in tables().power_pills[state.maze].tolist():
        if contains(state.pills, cell):
            row, column = tiles[cell]
            grid[row, :, column] = sprites.pill(0.42 if time % 6 < 3 else 0.34)


def _draw_status(frame: NDArray[np.uint8], state: State) -> None:
    frame[ROWS * TILE :] = np.tile(np.array(sprites.NIGHT, np.uint8), (COLUMNS * TILE, 1))
    text = np.hstack([sprites.letter(character) for character in f"{state.score:<7}LEVEL {state.level}"])
    top = ROWS * TILE + TILE // 5
    frame[top : top + text.shape[0], TILE // 2 : TILE // 2 + text.shape[1]] = text
    for life in range(state.lives):
        _blit(frame, sprites.pac_man(RIGHT, 3), np.array([ROWS + 0.5, COLUMNS - 1.7 - 1.5 * life]))


def _place_of(state: State, ghost: int) -> Place:
    if state.waiting[ghost]:
        seat = np.array([DOOR[0] + 3, DOOR[1] - 1.75 + 1.5 * ghost])
        return seat + (DOOR - seat) * max(1 - state.waiting[ghost] / 3, 0)
    place = tables().tiles[state.maze, state.ghost_cells[ghost]].astype(float)
    if state.edible[ghost] and state.edible[ghost] % 2 == 0:  # at half speed, so draw it between tiles
        place += 0.5 * np.array(STRIDES[opposite(state.ghost_headings[ghost])])
    return place


def _sprite_of(state: State, ghost: int, time: float) -> Sprite:
    colour, edible = sprites.GHOST_COLOURS[ghost], state.edible[ghost]
    if edible:
        colour = sprites.RECOVERING if edible <= _WARNING_STEPS and edible % 4 >= 2 else sprites.SCARED
    return sprites.ghost(colour, int(state.ghost_headings[ghost]), 1 if (time + ghost) % 4 < 2 else -1)


def _between(start: NDArray[np.number], end: NDArray[np.number], fraction: float) -> Place:
    way = np.subtract(end, start, dtype=float)
    way[1] = (way[1] + COLUMNS / 2) % COLUMNS - COLUMNS / 2  # through the tunnel
    return end - (1 - fraction) * way


def _blit(frame: NDArray[np.uint8], sprite: Sprite, place: Place) -> None:
    """Draw a sprite. A part beyond one side of the frame appears on the other side."""
    top, left = np.rint((place - 0.5) * TILE).astype(int)
    patch = slice(top, top + 2 * TILE), np.arange(left, left + 2 * TILE) % frame.shape[1]
    frame[patch] = sprite.ink + frame[patch] * sprite.transparency // 255
