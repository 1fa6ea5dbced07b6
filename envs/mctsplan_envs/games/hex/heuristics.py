"""Patterns for priors and rollouts. A ring is the colours of a cell's six neighbours, two bits each."""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mctsplan import State
from mctsplan_envs.games.hex.grid import BLACK, EMPTY, RING, WHITE, as_index

_DEAD = ("XXXX??", "XXX?O?", "XX?OO?")
"""Rings whose centre is of no use to either player, whichever is X (Hayward and van Rijswijck 2006)."""


def ring_at(state: State, cell: int) -> int:
    cell, ring = as_index(cell), 0
    for side in range(6):
        ring |= int(state.board[cell + RING[side]]) << 2 * side
    return ring


@cache
def ring_tables() -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """By player and ring: a bit for each side that saves a bridge through the centre; the centre's prior.

    O has intruded into X's bridge, and * saves it:     X *
                                                         O X
    """
    saves, priors = np.zeros((2, 4**6), np.uint8), np.zeros((2, 4**6))
    for colours in product((EMPTY, BLACK, WHITE), repeat=6):
        ring = sum(colour << 2 * side for side, colour in enumerate(colours))
        for player, marks in enumerate((".XO", ".OX")):
            text = "".join(marks[colour] for colour in colours)
            saves[player, ring] = sum(1 << (side + 1) % 6 for side in _starts(text, "X.X"))
            priors[player, ring] = _prior(text)
    return saves, priors


def _prior(ring: str) -> float:
    """X is to move."""
    reversed_colours = ring.translate(str.maketrans("XO", "OX"))
    if any(_starts(ring, shape) or _starts(reversed_colours, shape) for shape in _DEAD):
        return -4.0
    if _starts(ring, "XOX") or _starts(ring, "OXO"):
        return 0.8
    return 0.3 if "X" in ring and "O" in ring else 0.0


def _starts(ring: str, shape: str) -> list[int]:
    """The sides from which the ring reads as the shape."""
    twice, marks = ring * 2, [(at, mark) for at, mark in enumerate(shape) if mark != "?"]
    return [side for side in range(6) if all(twice[side + at] == mark for at, mark in marks)]


def centrality(size: int) -> NDArray[np.float64]:
    """A prior by action: 0 in the middle, and lowest in the acute corners."""
    rows, columns = np.indices((size, size)).reshape(2, -1) / (size - 1) - 0.5
    return -(rows**2 + rows * columns + columns**2)
