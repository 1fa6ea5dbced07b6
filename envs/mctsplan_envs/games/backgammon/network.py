"""A small neural network that values positions, and the best play by it.

As in TD-Gammon (Tesauro 1995), it learned by playing itself: see benchmarks/train_backgammon.py. An input
is a side's first, second, third or any further checker on a point. A move changes only two inputs, so the
hidden layer's sums are updated and not made anew. Weights are whole numbers, which add up alike in any order.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan import bits
from mctsplan_envs.games.backgammon.moves import (
    BAR,
    LOW,
    OFF,
    Checkers,
    held_after,
    held_and_free,
    move_checker,
    sources,
    take_back,
)

Weights = NDArray[Any]

WEIGHTS_FILE = Path(__file__).with_name("weights.npy")
UNITS = 64
SCALE = 1024
"""A stored weight is this many times the true one."""
MOVER, OPPONENT = range(2)
_STACK = 4
BIAS = 2 * (BAR + 1) * _STACK
OUTPUT = BIAS + 1
"""The weights have a column for each hidden unit. Their rows are the inputs, then BIAS, then OUTPUT."""
WIN = 1e12
PLACE_BITS = 6

_POINT, _DIE, _HIT, _HELD, _UNTRIED = range(5)


@cache
def load_weights() -> Weights:
    return np.load(WEIGHTS_FILE)


def input_of(side: int, point: int, height: int) -> int:
    """The row for the checker at this height, from 1, in the stack on a point."""
    return (side * (BAR + 1) + point) * _STACK + min(int(height), _STACK) - 1


def sum_inputs(weights: Weights, checkers: Checkers, mover: int, sums: Weights) -> None:
    """Write the hidden layer's sums into the first row of `sums`."""
    for unit in range(UNITS):
        sums[0, unit] = weights[BIAS, unit]
    for side in range(2):
        for point in range(BAR + 1):
            for below in range(checkers[mover ^ side, point]):
                row = input_of(side, point, below + 1)
                for unit in range(UNITS):
                    sums[0, unit] += weights[row, unit]


def output(weights: Weights, sums: Weights, depth: int) -> float:
    """SCALE² times the log-odds that the mover wins, with the opponent to roll."""
    total = 0
    for unit in range(UNITS):
        total += max(sums[depth, unit].item(), 0) * weights[OUTPUT, unit].item()
    return float(total)


def score_of(weights: Weights, checkers: Checkers, mover: int) -> float:
    sums = np.empty((1, UNITS), weights.dtype)
    sum_inputs(weights, checkers, mover, sums)
    return output(weights, sums, 0)


def _update_sums(weights: Weights, sums: Weights, source: int, target: int, removed: int, added: int) -> None:
    for unit in range(UNITS):
        sums[target, unit] = sums[source, unit] + (weights[added, unit] - weights[removed, unit])


def best_play(
    weights: Weights, checkers: Checkers, mover: int, options: int, high: int, low: int, left: int
) -> tuple[float, int]:
    """The highest `output` of a play that starts with one of the options, and that play.

    The play lists its moves from the lowest bits up, each as its place among options. Any play can be made
    farthest checker first, so the depth-first search tries no other order. It gives −WIN if it finds none.
    It moves the checkers, and takes every move back.
    """
    sums, path = np.empty((left + 1, UNITS), weights.dtype), np.empty((left + 1, 5), np.int64)
    sum_inputs(weights, checkers, mover, sums)
    if not options:
        return output(weights, sums, 0), 0
    held, free = held_and_free(checkers, mover)
    path[0, _HELD], path[0, _UNTRIED] = held, options
    top, best, play, depth = -WIN, 0, 0, 0
    while depth or path[0, _UNTRIED]:
        untried = int(path[depth, _UNTRIED])
        if not untried:
            depth -= 1
            take_back(checkers, mover, path[depth, _POINT], path[depth, _DIE], path[depth, _HIT] > 0)
            continue
        place, path[depth, _UNTRIED] = bits.lowest(untried), untried & untried - 1
        point, die = place & LOW - 1, high if place < LOW else low
        play = play & (1 << PLACE_BITS * depth) - 1 | place << PLACE_BITS * depth
        held = held_after(int(path[depth, _HELD]), point, die, checkers[mover, point] == 1)
        hit = _move_and_update(weights, sums, depth, checkers, mover, point, die)
        path[depth, _POINT], path[depth, _DIE], path[depth, _HIT] = point, die, hit
        depth += 1
        following = sources(held, free, high + low - die) if depth < left else 0
        path[depth, _HELD] = held
        path[depth, _UNTRIED] = (following & (2 << point) - 1) << (LOW if die != low else 0)
        if not following:
            score = output(weights, sums, depth) if held else WIN
            if score > top:
                top, best = score, play
    return top, best


def _move_and_update(
    weights: Weights, sums: Weights, depth: int, checkers: Checkers, mover: int, point: int, die: int
) -> bool:
    """Move a checker, and write the new sums in the row after `depth`. Return whether it hit a blot."""
    target, lifted = max(point - die, OFF), input_of(MOVER, point, checkers[mover, point])
    hit = move_checker(checkers, mover, point, die)
    _update_sums(weights, sums, depth, depth + 1, lifted, input_of(MOVER, target, checkers[mover, target]))
    if hit:
        blot, barred = input_of(OPPONENT, BAR - target, 1), input_of(OPPONENT, BAR, checkers[1 - mover, BAR])
        _update_sums(weights, sums, depth + 1, depth + 1, blot, barred)
    return hit
