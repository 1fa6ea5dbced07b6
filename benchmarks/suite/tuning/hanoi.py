"""The Tower of Hanoi from a random position, with an action mask."""

import itertools

import gymnasium as gym
import numpy as np

from ..problem import Optimum, elapsed
from ..tables import Table

DISCS = 6
MOVES = list(itertools.permutations(range(3), 2))
LIMIT = 100


class Hanoi(gym.Env):
    """The only reward is 1, for stacking all discs on the last peg."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(MOVES))
        self.observation_space = gym.spaces.MultiDiscrete([3] * DISCS)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pegs = [[DISCS - 1], [], []]
        for disc in reversed(range(DISCS - 1)):
            self.pegs[self.np_random.integers(3)].append(disc)
        return self.places(), {}

    def action_masks(self):
        tops = [peg[-1] if peg else DISCS for peg in self.pegs]
        return np.array([tops[source] < tops[target] for source, target in MOVES])

    def step(self, action):
        source, target = MOVES[action]
        self.pegs[target].append(self.pegs[source].pop())
        solved = len(self.pegs[2]) == DISCS
        return self.places(), float(solved), solved, False, {}

    def places(self):
        places = [0] * DISCS
        for number, peg in enumerate(self.pegs):
            for disc in peg:
                places[disc] = number
        return np.array(places)


def make():
    return gym.wrappers.TimeLimit(Hanoi(), LIMIT)


def solve(env):
    def outcomes(places, move):
        disc, below = (places.index(peg) if peg in places else DISCS for peg in move)
        if disc < below:
            after = (*places[:disc], move[1], *places[disc + 1 :])
            yield (1, 1.0, None) if set(after) == {2} else (1, 0.0, after)

    table = Table(itertools.product(range(3), repeat=DISCS), MOVES, outcomes, LIMIT)
    return Optimum(lambda env: table(elapsed(env), tuple(env.unwrapped.places().tolist())))
