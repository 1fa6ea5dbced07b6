"""Stock with lost sales and a lead time of two days."""

from collections import deque

import gymnasium as gym
import numpy as np
from scipy.stats import poisson

from ..problem import Optimum


class Inventory(gym.Env):
    """Order 0 to 12 units a day. A unit costs 1 for each night on the shelf, and a lost sale costs 9."""

    def __init__(self, days=30):
        self.days = days
        self.mean_demand = 5.0
        self.holding_cost = 1.0
        self.lost_sale_cost = 9.0
        self.shelf = 40
        self.action_space = gym.spaces.Discrete(13)
        self.observation_space = gym.spaces.Box(0, 100, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = 0
        self.on_hand = 10
        self.on_order = deque([5])
        return self._observe(), {}

    def step(self, action):
        demand = int(self.np_random.poisson(self.mean_demand))
        sold = min(demand, self.on_hand)
        left = self.on_hand - sold
        cost = self.holding_cost * left + self.lost_sale_cost * (demand - sold)
        self.on_hand = min(left + self.on_order.popleft(), self.shelf)
        self.on_order.append(int(action))
        self.day += 1
        return self._observe(), -cost, False, self.day >= self.days, {"demand": demand}

    def _observe(self):
        return np.array([self.on_hand, *self.on_order], dtype=np.float32)


def solve(env):
    """Backward induction over the stock on hand and the order that arrives next."""
    shop = env.unwrapped
    on_hand, orders = np.arange(shop.shelf + 1), np.arange(shop.action_space.n)
    q = np.zeros((shop.days + 1, len(on_hand), len(orders), len(orders)))
    chances = poisson.pmf(np.arange(40), shop.mean_demand)
    for day in reversed(range(shop.days)):
        later = q[day + 1].max(axis=-1)
        for demand, chance in enumerate(chances):
            left = np.maximum(on_hand - demand, 0)
            cost = shop.holding_cost * left + shop.lost_sale_cost * np.maximum(demand - on_hand, 0)
            q[day] += chance * (later[np.minimum(left[:, None] + orders, shop.shelf)] - cost[:, None, None])
    return Optimum(lambda env: q[env.day, env.on_hand, env.on_order[0]])
