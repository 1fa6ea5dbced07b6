"""Hidden state: find one of five faults with an unreliable test."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np

from ..problem import Optimum, elapsed
from ..tables import Table

FAULTS = TEST = NOTHING = 5
ACCURACY = 0.7
ERROR = (1 - ACCURACY) / (FAULTS - 1)
LIMIT = 10


class Diagnosis(gym.Env):
    """Test, for −1, or name a fault and end: +20 if that is right, and −50 if not."""

    action_space = gym.spaces.Discrete(FAULTS + 1)
    observation_space = gym.spaces.Discrete(FAULTS + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.fault = int(self.np_random.integers(FAULTS))
        return NOTHING, {}

    def step(self, action):
        if action != TEST:
            return NOTHING, 20.0 if action == self.fault else -50.0, True, False, {}
        offset = 0 if self.np_random.random() < ACCURACY else int(self.np_random.integers(1, FAULTS))
        return (self.fault + offset) % FAULTS, -1.0, False, False, {}


class Readings(NamedTuple):
    """The belief: how often the test has shown each fault."""

    counts: tuple = (0,) * FAULTS

    def chances(self):
        weights = [(ACCURACY / ERROR) ** count for count in self.counts]
        total = sum(weights)
        return [weight / total for weight in weights]

    def after(self, action, observation):
        return Readings(tuple(count + (fault == observation) for fault, count in enumerate(self.counts)))

    def impose(self, env, rng):
        env.fault = int(np.searchsorted(np.cumsum(self.chances())[:-1], rng.random()))


def make():
    return gym.wrappers.TimeLimit(Diagnosis(), LIMIT)


def solve(env):
    def outcomes(belief, action):
        chances = belief.chances()
        if action != TEST:
            return [(chances[action], 20.0, None), (1 - chances[action], -50.0, None)]
        return [
            (p * ACCURACY + (1 - p) * ERROR, -1.0, belief.after(TEST, shown))
            for shown, p in enumerate(chances)
        ]

    table = Table([Readings()], range(FAULTS + 1), outcomes, LIMIT)
    return Optimum(lambda env: table(elapsed(env), env.belief))
