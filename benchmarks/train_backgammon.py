"""Train backgammon's network by self-play with TD(λ), and write the weights that the game loads."""

import argparse
import inspect
import math

import numba
import numpy as np
from numba.extending import register_jitable

import mctsplan.native.bit_instructions  # noqa: F401  (lets numba compile mctsplan.bits)
from mctsplan_envs.games.backgammon import moves, network
from mctsplan_envs.games.backgammon.moves import BAR, CHECKERS, LOW, OFF
from mctsplan_envs.games.backgammon.network import BIAS, OUTPUT, PLACE_BITS, SCALE, UNITS

LAMBDA = 0.6
RATES = np.geomspace(0.01, 0.0003, 20)
MOST_TURNS = 1_000

for module in (moves, network):
    for _, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__:
            register_jitable(fastmath=True, forceinline=True)(function)


@numba.njit
def play_game(weights, rng, start, positions):
    """Write the position after each turn into `positions`, and return their count."""
    checkers = start.copy()
    for turn in range(MOST_TURNS):
        mover, first, second = turn & 1, int(6 * rng.random()) + 1, int(6 * rng.random()) + 1
        high, low = max(first, second), min(first, second)
        options = moves.find_options(checkers, mover, high, low)
        play = network.best_play(weights, checkers, mover, options, high, low, 4 if high == low else 2)[1]
        while play:
            moves.move_checker(checkers, mover, play & LOW - 1, low if play & LOW else high)
            play >>= PLACE_BITS
        for point in range(BAR + 1):
            positions[turn, 0, point], positions[turn, 1, point] = checkers[0, point], checkers[1, point]
        if checkers[mover, OFF] == CHECKERS:
            return turn + 1
    return 0


@numba.njit(fastmath=True)
def learn(weights, checkers, mover, target, rate, sums):
    """One step down the cross-entropy's gradient. Return the chance of a win that was predicted."""
    network.sum_inputs(weights, checkers, mover, sums)
    chance = 1 / (1 + math.exp(-network.output(weights, sums, 0)))
    step = np.float32(rate * (target - chance))
    for unit in range(UNITS):
        change = step * weights[OUTPUT, unit] if sums[0, unit] > 0 else np.float32(0)
        weights[OUTPUT, unit] += step * max(sums[0, unit], np.float32(0))
        weights[BIAS, unit] += change
        sums[0, unit] = change
    for side in range(2):
        for point in range(BAR + 1):
            for below in range(checkers[mover ^ side, point]):
                row = network.input_of(side, point, below + 1)
                for unit in range(UNITS):
                    weights[row, unit] += sums[0, unit]
    return chance


@numba.njit
def train(weights, rng, start, games, rate):
    positions, sums = np.empty((MOST_TURNS, 2, BAR + 1), np.int8), np.empty((1, UNITS), np.float32)
    for _ in range(games):
        target = 1.0
        for turn in range(play_game(weights, rng, start, positions) - 1, -1, -1):
            chance = learn(weights, positions[turn], turn & 1, target, rate, sums)
            target = 1 - (LAMBDA * target + (1 - LAMBDA) * chance)


def largest_sum(weights):
    """A bound on a hidden unit's sum, wherever the checkers stand. A tall stack repeats its last input."""
    sides = np.abs(weights[:BIAS]).reshape(2, BAR + 1, -1, UNITS)
    inputs = np.concatenate([sides, np.repeat(sides[:, :, -1:], CHECKERS, axis=2)], axis=2)
    largest = np.sort(inputs.reshape(2, -1, UNITS), axis=1)[:, -CHECKERS:]
    return (largest.sum(axis=(0, 1)) + np.abs(weights[BIAS])).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=400_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", default=network.WEIGHTS_FILE)
    options = parser.parse_args()

    rng = np.random.default_rng(options.seed)
    weights = rng.normal(0, 0.05, (OUTPUT + 1, UNITS)).astype(np.float32)
    weights[OUTPUT] = np.resize([0.3, -0.3], UNITS)
    for rate in RATES:
        train(weights, rng, moves.starting_checkers(), options.games // len(RATES), rate)
    whole = np.rint(weights * SCALE)
    if largest_sum(whole) > np.iinfo(np.int16).max:
        raise SystemExit("The hidden sums could overflow 16 bits. Halve network.SCALE.")
    np.save(options.output, whole.astype(np.int16))


if __name__ == "__main__":
    main()
