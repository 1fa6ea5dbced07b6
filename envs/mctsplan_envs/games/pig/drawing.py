"""Pig's scores as text and as a picture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.canvas import Canvas
from mctsplan_envs.games.common.boards import INK, PAPER

_TRACK, _BANKED, _AT_RISK = (226, 222, 214), (37, 84, 168), (246, 176, 58)
_START, _LENGTH = 2.6, 7.0


def describe(scores: Sequence[int], mover: int, pot: int, goal: int) -> str:
    lines = [
        f"player {player + 1}: {score:>{len(str(goal))}} of {goal}" for player, score in enumerate(scores)
    ]
    lines[mover] += f", and {pot} this turn" * (max(scores) < goal)
    return "\n".join(lines)


def draw(scores: Sequence[int], mover: int, pot: int, goal: int) -> NDArray[np.uint8]:
    """A track for each player, with the points that are banked and those at risk."""
    canvas = Canvas(12, len(scores) + 1, 40, PAPER)
    canvas.text((_START + _LENGTH, 0.4), str(goal), 0.3, INK)
    for player, score in enumerate(scores):
        y, moves = player + 1.1, player == mover and max(scores) < goal
        for points, colour in ((goal, _TRACK), (score + pot * moves, _AT_RISK), (score, _BANKED)):
            length = _LENGTH * min(points / goal, 1)
            canvas.box((_START + length / 2, y), length, 0.6, colour)
        canvas.text((1.5, y), f"player {player + 1}", 0.4, INK)
        canvas.text((10.8, y), f"{score} + {pot}" if moves else str(score), 0.4, INK)
        if moves:
            canvas.disc((0.35, y), 0.13, _AT_RISK)
    return canvas.pixels
