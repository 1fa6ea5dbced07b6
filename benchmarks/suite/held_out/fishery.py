"""A renewable stock: what share of the fish to catch each year."""

import math

import gymnasium as gym
import numpy as np

from ..grids import normal_steps
from ..problem import OptimumOnGrid, elapsed

YEARS, GROWTH, NOISE, CAPACITY = 30, 0.6, 0.2, 1e5


class Fishery(gym.Env):
    """The action, from −1 to 1, is the share that is caught, from none to 90%. The rest breeds."""

    def __init__(self):
        self.action_space = gym.spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.observation_space = gym.spaces.Box(0.0, np.inf, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tonnes = 0.3 * CAPACITY
        return np.array([self.tonnes], dtype=np.float32), {}

    def step(self, action):
        catch = 0.45 * (float(action[0]) + 1) * self.tonnes
        left = self.tonnes - catch
        self.tonnes = left * math.exp(GROWTH * (1 - left / CAPACITY) + self.np_random.normal(0, NOISE))
        return np.array([self.tonnes], dtype=np.float32), catch, False, False, {}


def make():
    return gym.wrappers.TimeLimit(Fishery(), YEARS)


def solve(env):
    logs, actions = np.linspace(-8, 13.5, 1501), np.linspace(-1, 1, 181)
    shares = 0.45 * (actions + 1)
    moves = normal_steps(logs, logs + GROWTH * (1 - np.exp(logs) / CAPACITY), NOISE)
    worth_of_left = np.zeros((YEARS, len(logs)))

    def values(year, tonnes):
        return shares * tonnes + np.interp(np.log((1 - shares) * tonnes), logs, worth_of_left[year])

    for year in reversed(range(YEARS - 1)):
        worth_of_left[year] = moves @ values(year + 1, np.exp(logs)[:, None]).max(axis=1)
    return OptimumOnGrid(lambda env: values(elapsed(env), env.unwrapped.tonnes), actions)
