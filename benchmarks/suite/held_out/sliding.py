"""A sliding puzzle of two rows of four."""

import gymnasium as gym
import numpy as np

from ..problem import Optimum
from ..tables import Table

GOAL = (1, 2, 3, 4, 5, 6, 7, 0)
LIMIT = 50


def slide(tiles, action):
    """Move the gap left, right, or to the other row."""
    gap = tiles.index(0)
    other = (gap - (gap % 4 > 0), gap + (gap % 4 < 3), gap ^ 4)[action]
    tiles = list(tiles)
    tiles[gap], tiles[other] = tiles[other], 0
    return tuple(tiles)


class Sliding(gym.Env):
    """Each move costs 1 until the tiles are in order. A random walk from the goal scrambles them."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(0, 7, (2, 4), np.int8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        walk = [GOAL]
        while len(walk) <= 16:
            after = slide(walk[-1], self.np_random.integers(3))
            walk = walk if after in walk[-2:] else [*walk, after]
        self.board, self.n_moves = np.array(walk[-1], np.int8).reshape(2, 4), 0
        return self.board.copy(), {}

    def step(self, action):
        tiles = slide(self.board.ravel().tolist(), action)
        self.board.flat = tiles
        self.n_moves += 1
        return self.board.copy(), -1.0, tiles == GOAL, self.n_moves >= LIMIT, {}


def solve(env):
    def outcomes(tiles, action):
        after = slide(tiles, action)
        return [(1, -1.0, None if after == GOAL else after)]

    table = Table([GOAL], range(3), outcomes, LIMIT)
    return Optimum(lambda env: table(env.n_moves, tuple(env.board.ravel().tolist())))
