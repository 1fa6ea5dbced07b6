"""A reservoir with a wet and a dry season, which the observation does not show."""

import gymnasium as gym
import numpy as np
from scipy.stats import gamma

from ..problem import OptimumOnGrid


class Reservoir(gym.Env):
    """Release water each month. A shortfall from the demand costs its square, and a spill is a flood."""

    def __init__(self, months=36):
        self.months = months
        self.capacity = 100.0
        self.demand = 22.0
        self.flood_cost = 1.5
        self.action_space = gym.spaces.Box(0.0, 50.0, (1,), np.float32)
        self.observation_space = gym.spaces.Box(0.0, 1.0, (1,), np.float32)

    def mean_inflow(self, month):
        return 20 + 17 * np.cos(2 * np.pi * (month - 2) / 12)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.month = 0
        self.volume = 40.0
        return np.array([self.volume / self.capacity], dtype=np.float32), {}

    def step(self, action):
        release = float(np.clip(action[0], 0.0, self.volume))
        inflow = self.np_random.gamma(6.0, self.mean_inflow(self.month) / 6.0)
        volume = self.volume - release + inflow
        spill = max(volume - self.capacity, 0.0)
        self.volume = volume - spill
        self.month += 1
        cost = 0.1 * max(self.demand - release, 0.0) ** 2 + self.flood_cost * spill
        observation = np.array([self.volume / self.capacity], dtype=np.float32)
        return observation, -float(cost), False, self.month >= self.months, {"spill": spill}


def solve(env):
    """Backward induction over a grid of volumes, with the inflow in 400 equally likely parts."""
    volumes, releases = np.linspace(0, env.capacity, 401), np.linspace(0, 50, 201)
    # The mean of each part, from the identity x·gamma(x; k) = k·gamma(x; k + 1).
    shares = 400 * np.diff(gamma.cdf(gamma.ppf(np.linspace(0, 1, 401), 6.0), 7.0))
    after_release = np.zeros((env.months, len(volumes)))

    def values(month, volume):
        released = np.minimum(releases, volume)
        shortfall = np.maximum(env.demand - released, 0)
        return np.interp(volume - released, volumes, after_release[month]) - 0.1 * shortfall**2

    later = np.zeros(len(volumes))
    for month in reversed(range(env.months)):
        filled = volumes[:, None] + env.mean_inflow(month) * shares
        floods = env.flood_cost * np.maximum(filled - env.capacity, 0)
        after_release[month] = (np.interp(filled, volumes, later) - floods).mean(axis=1)
        later = values(month, volumes[:, None]).max(axis=1)
    return OptimumOnGrid(lambda env: values(env.month, env.volume), releases)
