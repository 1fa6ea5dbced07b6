"""Optimal stopping: when to exercise a put option."""

import math

import gymnasium as gym
import numpy as np

from ..grids import normal_steps
from ..problem import Optimum

WAIT, EXERCISE = range(2)


class PutOption(gym.Env):
    """The only reward comes on exercise, discounted to the first day. An option that expires is worthless."""

    def __init__(self, dates=40):
        self.dates = dates
        self.strike = 1.0
        self.interest = 0.002
        self.volatility = 0.05
        self.action_space = gym.spaces.Discrete(2)
        self.observation_space = gym.spaces.Box(0, np.inf, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.date, self.spot = 0, 0.95
        return np.array([self.spot, 1.0]), {}

    def step(self, action):
        payoff = 0.0
        if action == EXERCISE:
            payoff = math.exp(-self.interest * self.date) * max(self.strike - self.spot, 0.0)
        else:
            drift = self.interest - self.volatility**2 / 2
            self.spot *= math.exp(drift + self.volatility * self.np_random.standard_normal())
        self.date += 1
        over = bool(action == EXERCISE) or self.date == self.dates
        return np.array([self.spot, 1 - self.date / self.dates]), payoff, over, False, {}


def solve(env):
    """Backward induction over a fine grid of the logarithm of the price."""
    grid = np.linspace(-2, 2, 1601)
    moves = normal_steps(grid, grid + env.interest - env.volatility**2 / 2, env.volatility)
    q = np.zeros((env.dates + 1, 2, len(grid)))
    for date in reversed(range(env.dates)):
        q[date, WAIT] = moves @ q[date + 1].max(axis=0)
        q[date, EXERCISE] = math.exp(-env.interest * date) * np.maximum(env.strike - np.exp(grid), 0)
    return Optimum(lambda env: np.array([np.interp(math.log(env.spot), grid, row) for row in q[env.date]]))
