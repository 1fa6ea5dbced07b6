"""Plan in your own Gymnasium environment, with chance and an action mask. It needs nothing from mctsplan."""

from typing import Any

import gymnasium as gym
import numpy as np

import mctsplan

SHELF = 6
PRICE, COST, DELIVERY, STORAGE = 4.0, 1.0, 3.0, 0.3


class Shop(gym.Env[int, int]):
    """Each morning, order as much as fits on the shelf. Then from 0 to 3 customers come."""

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Discrete(SHELF + 1)
        self.action_space = gym.spaces.Discrete(SHELF + 1)
        self.stock = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.stock = 0
        return self.stock, {}

    def action_masks(self) -> np.ndarray:
        return np.arange(SHELF + 1) <= SHELF - self.stock

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        order = int(action)
        sold = min(self.stock + order, int(self.np_random.integers(4)))
        self.stock += order - sold
        profit = PRICE * sold - COST * order - DELIVERY * (order > 0) - STORAGE * self.stock
        return self.stock, profit, False, False, {}


env = gym.wrappers.TimeLimit(Shop(), max_episode_steps=14)
stock, _ = env.reset(seed=0)
planner = mctsplan.Planner(env, budget=mctsplan.Budget(steps=3_000), seed=0)

total, closed = 0.0, False
while not closed:
    order = planner.plan().action
    print(f"stock {stock}, order {order}")
    stock, profit, _, closed, _ = env.step(order)
    planner.advance(order, stock)
    total += float(profit)

print(f"profit: {total:.1f}")
