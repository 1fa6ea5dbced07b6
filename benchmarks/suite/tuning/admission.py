"""Admission to a pool of servers, after example 10.2 of Sutton and Barto's Reinforcement Learning."""

import gymnasium as gym
import numpy as np
from scipy.stats import binom

from ..problem import Optimum

SERVERS = 10
FEES = (1.0, 2.0, 4.0, 8.0)
FINISH_CHANCE = 0.06


class Admission(gym.Env):
    """Turn away (0) or serve (1) each customer. One who is served pays at once and keeps a server busy."""

    def __init__(self, customers=60):
        self.customers = customers
        self.action_space = gym.spaces.Discrete(2)
        self.observation_space = gym.spaces.MultiDiscrete([SERVERS + 1, len(FEES)])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = 0
        self.idle = 5
        return self._next_customer(), {}

    def step(self, action):
        served = action == 1 and self.idle > 0
        fee = FEES[self.priority] if served else 0.0
        self.idle -= int(served)
        self.idle += int(self.np_random.binomial(SERVERS - self.idle, FINISH_CHANCE))
        self.seen += 1
        return self._next_customer(), fee, False, self.seen >= self.customers, {}

    def _next_customer(self):
        self.priority = int(self.np_random.integers(len(FEES)))
        return np.array([self.idle, self.priority])


def solve(env):
    """Backward induction over the idle servers and the customer's priority."""
    idle = np.arange(SERVERS + 1)
    moves = np.array([binom.pmf(idle - now, SERVERS - now, FINISH_CHANCE) for now in idle])
    q = np.zeros((env.customers + 1, len(idle), len(FEES), 2))
    for seen in reversed(range(env.customers)):
        later = moves @ q[seen + 1].max(axis=-1).mean(axis=-1)
        q[seen] = later[:, None, None]
        q[seen, 1:, :, 1] = np.add.outer(later[:-1], FEES)
    return Optimum(lambda env: q[env.seen, env.idle, env.priority])
