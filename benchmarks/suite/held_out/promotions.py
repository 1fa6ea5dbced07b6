"""Pricing with memory: customers get used to discounts."""

import gymnasium as gym
import numpy as np

from ..problem import OptimumOnGrid

WEEKS, COST = 30, 4.0


def mean_sales(price, expected, busy):
    return (1 + busy) * np.maximum(60 - 4 * price + 14 * (expected - price), 0)


class Promotions(gym.Env):
    """Set a price each week. Sales grow with the discount from the expected price, and in busy weeks."""

    def __init__(self):
        self.action_space = gym.spaces.Box(4.0, 14.0, (1,), np.float32)
        self.observation_space = gym.spaces.Box(0.0, 14.0, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.week, self.expected, self.busy = 0, 9.0, 0
        self.sales_history = []
        return np.array([self.expected, self.busy], dtype=np.float32), {}

    def step(self, action):
        price = float(np.clip(action, 4.0, 14.0)[0])
        sales = int(self.np_random.poisson(mean_sales(price, self.expected, self.busy)))
        self.sales_history.append(sales)
        self.expected += 0.3 * (price - self.expected)
        self.busy = 2 * int(self.np_random.random() < 0.25)
        self.week += 1
        observation = np.array([self.expected, self.busy], dtype=np.float32)
        return observation, (price - COST) * sales, False, self.week >= WEEKS, {}


def solve(env):
    prices = np.linspace(4, 14, 401)
    worth = np.zeros((WEEKS + 1, len(prices)))

    def values(week, expected, busy):
        later = np.interp(0.7 * expected + 0.3 * prices, prices, worth[week + 1])
        return (prices - COST) * mean_sales(prices, expected, busy) + later

    for week in reversed(range(WEEKS)):
        worth[week] = sum(
            p * values(week, prices[:, None], busy).max(axis=1) for busy, p in ((0, 0.75), (2, 0.25))
        )
    return OptimumOnGrid(lambda env: values(env.week, env.expected, env.busy), prices)
