"""Peg solitaire on a triangle of 15 holes, where no move can be undone."""

import gymnasium as gym
import numpy as np

from ..problem import Optimum
from ..tables import Table

HOLES = [(row, column) for row in range(5) for column in range(row + 1)]
JUMPS = [
    tuple(HOLES.index((row + k * down, column + k * right)) for k in range(3))
    for row, column in HOLES
    for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1))
    if (row + 2 * down, column + 2 * right) in HOLES
]
FROM, OVER, TO = np.array(JUMPS).T
GAPS = (0, 1, 4)


class Pegs(gym.Env):
    """The only reward is 100, for leaving a single peg."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(JUMPS))
        self.observation_space = gym.spaces.MultiBinary(len(HOLES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pegs = np.ones(len(HOLES), np.int8)
        self.pegs[self.np_random.choice(GAPS)] = 0
        return self.pegs.copy(), {}

    def action_masks(self):
        return (self.pegs[FROM] & self.pegs[OVER]) > self.pegs[TO]

    def step(self, action):
        for hole in JUMPS[action]:
            self.pegs[hole] ^= 1
        stuck = not self.action_masks().any()
        return self.pegs.copy(), 100.0 if stuck and self.pegs.sum() == 1 else 0.0, stuck, False, {}


def solve(env):
    """A state has a bit for each peg."""
    jumps = [(1 << source | 1 << over, 1 << source | 1 << over | 1 << to) for source, over, to in JUMPS]

    def outcomes(pegs, jump):
        if pegs & jump[1] != jump[0]:
            return ()
        after = pegs ^ jump[1]
        goes_on = any(after & holes == needed for needed, holes in jumps)
        return [(1, 100.0 * (after.bit_count() == 1), after if goes_on else None)]

    table = Table([2 ** len(HOLES) - 1 - 2**gap for gap in GAPS], jumps, outcomes, len(HOLES))
    return Optimum(lambda env: table(0, int(env.pegs @ 2 ** np.arange(len(HOLES)))))
