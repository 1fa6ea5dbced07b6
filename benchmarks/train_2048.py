"""Train 2048's n-tuple network by temporal differences, and write the weights that the game loads."""

import argparse
import inspect

import numba
import numpy as np
from numba.extending import register_jitable

import mctsplan.native.bit_instructions  # noqa: F401  (lets numba compile mctsplan.bits)
from mctsplan import bits
from mctsplan_envs.games.game_2048 import board as boards
from mctsplan_envs.games.game_2048 import network
from mctsplan_envs.games.game_2048.network import GROUPS, POINTS, SYMMETRIES

RATES = np.geomspace(0.15, 0.005, 10)
LAMBDA = 0.5
RETRIES = 12
"""A lost game is taken up again from its middle, to meet the large tiles that a search will make."""
LONGEST = 20_000

for module in (boards, network):
    for _, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__:
            register_jitable(fastmath=True, forceinline=True)(function)


@numba.njit
def with_new_tile(board, rng):
    empty = boards.empty_cells(board)
    return board | (1 if rng.random() < 0.9 else 2) << bits.nth(empty, int(bits.count(empty) * rng.random()))


@numba.njit
def play_on(weights, slides, rng, board, slid, points):
    """Play greedily to the end. Write each slide's board and points, and return their count."""
    for move in range(LONGEST):
        board = with_new_tile(board, rng)
        direction = network.best_slide(weights, slides, board)[0]
        if direction < 0:
            return move
        board, points[move] = boards.slide(slides, board, direction)
        slid[move] = board
    return LONGEST


@numba.njit
def learn(weights, board, target, rate):
    """Move the board's estimate towards the target, and return what it was."""
    estimate = network.estimate(weights, board)
    step = np.float32(rate * (target - estimate) / (POINTS * GROUPS * SYMMETRIES))
    for _ in range(SYMMETRIES // 2):
        turned = boards.transposed(board)
        for place in network.contents(board) + network.contents(turned):
            weights[place] += step
        board = boards.mirrored(turned)
    return estimate


@numba.njit
def train(weights, slides, rng, moves, rate):
    """Return the mean score of the games that were played from the start."""
    slid, points = np.zeros(LONGEST, np.int64), np.zeros(LONGEST, np.int64)
    games = score = 0
    while moves > 0:
        board = with_new_tile(np.int64(0), rng)
        for retry in range(RETRIES + 1):
            length, target = play_on(weights, slides, rng, board, slid, points), 0.0
            for move in range(length - 1, -1, -1):
                estimate = learn(weights, slid[move], target, rate)
                target = points[move] + LAMBDA * target + (1 - LAMBDA) * estimate
                score += 0 if retry else points[move]
            moves -= length
            board = slid[length // 2] if length > 200 else board
        games += 1
    return score / games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=200_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", default=network.WEIGHTS_FILE)
    options = parser.parse_args()

    rng, weights = np.random.default_rng(options.seed), np.zeros(GROUPS << 16, np.float32)
    for rate in RATES:
        score = train(weights, boards.build_slides(), rng, options.moves // len(RATES), rate)
        print(f"rate {rate:.3f}: mean score {score:,.0f} without search", flush=True)
    np.savez_compressed(options.output, weights=np.rint(weights).astype(np.int16))


if __name__ == "__main__":
    main()
