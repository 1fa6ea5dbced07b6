"""A backgammon board as text and as a picture. Points have the mover's numbers, as the notation has."""

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas, Point
from mctsplan_envs.games.backgammon.moves import BAR, OFF, Checkers
from mctsplan_envs.games.common.boards import BLACK, INK, PAPER, WHITE, draw_stone

_MARKS, _COLOURS = "XO", (BLACK, WHITE)
_FRAME, _FELT = (110, 76, 50), (236, 214, 176)
_TRIANGLES = (186, 142, 102), (172, 74, 60)
_HALVES = range(13, 25), range(12, 0, -1)
"""The first player's points from left to right, along the top and along the bottom."""
_TALLEST = 5
_MIDDLE, _BAR_X, _OFF_X = 6.5, 7.0, 14.5
_PIPS = (
    [(0, 0)],
    [(-1, 1), (1, -1)],
    [(-1, 1), (0, 0), (1, -1)],
    [(-1, -1), (-1, 1), (1, -1), (1, 1)],
    [(-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1)],
    [(x, y) for x in (-1, 1) for y in (-1, 0, 1)],
)


def describe(checkers: Checkers, mover: int, dice: list[int]) -> str:
    def line(cells: list[str], bar: str = "|") -> str:
        left, right = ("".join(f"{cell:>3}" for cell in part) for part in (cells[:6], cells[6:]))
        return f"{left} {bar}{right}".rstrip()

    def half(points: range) -> list[str]:
        stacks = [_stack(checkers, point) for point in points]
        rows = [line([_cell(*stack, height) for stack in stacks]) for height in range(_TALLEST)]
        return [line([str(_number(point, mover)) for point in points], " "), *rows]

    sides = [
        f"{mark}: {own[BAR]} on the bar, {own[OFF]} off, {own @ np.arange(BAR + 1)} pips"
        for mark, own in zip(_MARKS, checkers, strict=True)
    ]
    turn = [f"{_MARKS[mover]} to play {' '.join(map(str, dice))}"] if dice else []
    return "\n".join([*half(_HALVES[0]), line([""] * 12), *reversed(half(_HALVES[1])), *sides, *turn])


def draw(checkers: Checkers, mover: int, dice: list[int]) -> NDArray[np.uint8]:
    canvas = Canvas(15.5, 2 * _MIDDLE, 32, PAPER)
    canvas.box((7.7, _MIDDLE), 15, 11.6, _FRAME)
    for x, width in ((3.5, 6), (10.5, 6), (_OFF_X - 0.1, 1.1)):
        canvas.box((x, _MIDDLE), width, 11, _FELT)
    for outwards, points in zip((-1, 1), _HALVES, strict=True):
        edge = _MIDDLE + 5.5 * outwards
        for column, point in enumerate(points):
            x = 1 + column + (column >= 6)
            corners = [(x - 0.5, edge), (x + 0.5, edge), (x, edge - 4.6 * outwards)]
            canvas.polygon(corners, _TRIANGLES[point % 2])
            canvas.text((x, edge + 0.65 * outwards), str(_number(point, mover)), 0.42, INK)
            _draw_stack(canvas, (x, edge), -outwards, *_stack(checkers, point))
    for player, outwards in enumerate((1, -1)):
        _draw_stack(canvas, (_BAR_X, _MIDDLE - 0.5 * outwards), -outwards, player, checkers[player, BAR])
        edge = _MIDDLE + 5.5 * outwards
        _draw_stack(canvas, (_OFF_X - 0.1, edge), -outwards, player, checkers[player, OFF])
    for place, die in enumerate(dice):
        x = 11 + place - len(dice) / 2
        canvas.box((x, _MIDDLE), 0.8, 0.8, _COLOURS[mover])
        for across, down in _PIPS[die - 1]:
            canvas.disc((x + 0.22 * across, _MIDDLE + 0.22 * down), 0.08, _COLOURS[1 - mover])
    return canvas.pixels


def _number(point: int, mover: int) -> int:
    return BAR - point if mover else point


def _stack(checkers: Checkers, point: int) -> tuple[int, int]:
    """Whose checkers are on the first player's point, and how many."""
    return (0, checkers[0, point]) if checkers[0, point] else (1, checkers[1, BAR - point])


def _cell(player: int, count: int, height: int) -> str:
    if height >= count:
        return "" if height else "."
    return str(count) if height + 1 == _TALLEST < count else _MARKS[player]


def _draw_stack(canvas: Canvas, foot: Point, direction: int, player: int, count: int) -> None:
    for height in range(min(count, _TALLEST)):
        centre = foot[0], foot[1] + direction * 0.94 * (height + 0.5)
        draw_stone(canvas, centre, _COLOURS[player], 0.46)
        if height + 1 == _TALLEST < count:
            canvas.text(centre, str(count), 0.5, _COLOURS[1 - player])
