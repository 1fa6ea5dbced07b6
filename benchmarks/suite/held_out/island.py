"""Energy: commit an island's generators an hour before the wind is known."""

import math
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from ..problem import Optimum
from ..tables import Table

HOURS, UNITS, WINDS = 48, 5, 6
START, IDLE, FUEL, BLACKOUT = 90e3, 22e3, 6e3, 45e3


@dataclass
class Grid:
    hour: int = 0
    running: int = 2
    wind: int = 2


def shortfall(hour, wind):
    return max(11 - 5 * math.cos(2 * math.pi * (hour - 3) / 24) - 2.0 * wind, 0.0)


class Island(gym.Env):
    """Say how many 4 MW units shall run. A unit that is started gives no power in its first hour."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(UNITS + 1)
        self.observation_space = gym.spaces.Box(-1, UNITS + WINDS, (4,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.grid = Grid()
        return self._get_obs(), {}

    def step(self, action):
        grid, units = self.grid, int(action)
        draw = self.np_random.random()
        grid.wind = min(max(grid.wind + (draw > 0.7) - (draw < 0.3), 0), WINDS - 1)
        cost = hourly_cost(grid.hour, grid.wind, grid.running, units)
        grid.running = units
        grid.hour += 1
        return self._get_obs(), -cost, False, grid.hour >= HOURS, {}

    def _get_obs(self):
        angle = 2 * math.pi * self.grid.hour / 24
        return np.array(
            [math.sin(angle), math.cos(angle), self.grid.running, self.grid.wind], dtype=np.float32
        )


def hourly_cost(hour, wind, running, units):
    needed = shortfall(hour, wind)
    made = min(needed, 4.0 * min(running, units))
    return START * max(units - running, 0) + IDLE * units + FUEL * made + BLACKOUT * (needed - made)


def solve(env):
    def outcomes(state, units):
        hour, running, wind = state
        for chance, after in ((0.3, max(wind - 1, 0)), (0.4, wind), (0.3, min(wind + 1, WINDS - 1))):
            yield chance, -hourly_cost(hour, after, running, units), ((hour + 1) % 24, units, after)

    table = Table([(0, 2, 2)], range(UNITS + 1), outcomes, HOURS)
    return Optimum(lambda env: table(env.grid.hour, (env.grid.hour % 24, env.grid.running, env.grid.wind)))
