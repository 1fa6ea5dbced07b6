"""An n-tuple network: the points still to come after a slide, before the new tile.

It adds a weight for what each of these groups of cells holds, in all eight symmetries of the board:

    a a a a     . . . .     c c . .     . d d .
    . . . .     b b b b     c c . .     . d d .

It learned by temporal differences (Szubert and Jaśkowski 2014): see benchmarks/train_2048.py.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.games.game_2048.board import ROW, Slides, mirrored, slide, transposed

Weights = NDArray[Any]

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
GROUPS, SYMMETRIES = 4, 8
POINTS = 8
"""What one unit of a weight is worth."""


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as file:
        return file["weights"]


def contents(board: int) -> tuple[int, int, int, int]:
    """The index of the weight for each of the four tuples."""
    corner, edge = board & 0xFF | board >> 8 & 0xFF00, board >> 4 & 0xFF | board >> 12 & 0xFF00
    return board & ROW, 1 << 16 | board >> 16 & ROW, 2 << 16 | corner, 3 << 16 | edge


def estimate(weights: Weights, board: int) -> float:
    total = 0
    for _ in range(SYMMETRIES // 2):
        turned = transposed(board)
        for place in contents(board) + contents(turned):
            total += weights[place].item()
        board = mirrored(turned)
    return float(POINTS * total)


def best_slide(weights: Weights, slides: Slides, board: int) -> tuple[int, float]:
    """The direction that promises most, or −1 if none is open, and the points that it promises."""
    best, top = -1, 0.0
    for direction in range(4):
        slid, points = slide(slides, board, direction)
        if slid != board:
            value = points + estimate(weights, slid)
            if best < 0 or value > top:
                best, top = direction, value
    return best, top
