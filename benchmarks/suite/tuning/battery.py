"""A battery that trades on an hourly price."""

import gymnasium as gym
import numpy as np

from ..grids import normal_steps
from ..problem import Optimum

SELL, HOLD, BUY = range(3)


def usual_price(hour):
    return 50 + 15 * np.sin(2 * np.pi * (hour - 9) / 24)


class Battery(gym.Env):
    """Four units of storage, which return 90% of a charge. The price is a daily cycle plus AR(1) noise."""

    def __init__(self, hours=48):
        self.hours = hours
        self.capacity = 4
        self.efficiency = 0.9
        self.persistence = 0.7
        self.volatility = 8.0
        self.action_space = gym.spaces.Discrete(3)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hour = 0
        self.charge = 0
        self.deviation = 0.0
        return self._observe(), {}

    def step(self, action):
        price = usual_price(self.hour) + self.deviation
        income = 0.0
        if action == SELL and self.charge > 0:
            self.charge -= 1
            income = self.efficiency * price
        elif action == BUY and self.charge < self.capacity:
            self.charge += 1
            income = -price
        self.hour += 1
        self.deviation = self.persistence * self.deviation + self.np_random.normal(0, self.volatility)
        return self._observe(), float(income), self.hour >= self.hours, False, {}

    def _observe(self):
        return np.array([self.charge, self.hour, usual_price(self.hour) + self.deviation], dtype=np.float32)


def solve(env):
    """Backward induction over the charge and a fine grid of the price's deviation."""
    battery = env.unwrapped
    grid = np.linspace(-72, 72, 577)
    moves = normal_steps(grid, battery.persistence * grid, battery.volatility)
    q = np.zeros((battery.hours + 1, battery.capacity + 1, 3, len(grid)))
    for hour in reversed(range(battery.hours)):
        later, price = q[hour + 1].max(axis=1) @ moves.T, usual_price(hour) + grid
        q[hour] = later[:, None]
        q[hour, 1:, SELL] = later[:-1] + battery.efficiency * price
        q[hour, :-1, BUY] = later[1:] - price
    return Optimum(
        lambda env: np.array([np.interp(env.deviation, grid, row) for row in q[env.hour, env.charge]])
    )
