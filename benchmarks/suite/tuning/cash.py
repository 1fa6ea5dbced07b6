"""A cash machine over a quarter of a year, with the withdrawals drawn in `reset`."""

import gymnasium as gym
import numpy as np
from scipy.stats import poisson

from ..problem import Optimum
from ..tables import Table

DAYS = 91
CAPACITY = 40
LOADS = (0, 10, 20, 30, 40)
WEEK = (3.0, 2.0, 2.0, 3.0, 7.0, 8.0, 1.0)
VISIT, INTEREST, REFUSAL = 0.05, 0.0006, 0.015


class CashMachine(gym.Env):
    """Each morning a van may bring cash, at a fixed cost. Cash costs interest, and so does running out."""

    action_space = gym.spaces.Discrete(len(LOADS))
    observation_space = gym.spaces.Box(0, 1, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.cash = 0, 15
        draw_withdrawals(self, self.np_random)
        return self.observation(), {}

    def step(self, action):
        self.cash, cost = serve(self.cash, LOADS[action], self.withdrawals[self.day])
        self.day += 1
        return self.observation(), -cost, self.day == DAYS, False, {}

    def observation(self):
        return np.array([self.cash / CAPACITY, self.day % 7 / 7], dtype=np.float32)


def draw_withdrawals(env, rng):
    env.withdrawals = rng.poisson(WEEK, (DAYS // 7, 7)).ravel().tolist()


def serve(cash, load, wanted):
    """Return the cash that is left after a day, and the day's cost."""
    cash = min(cash + load, CAPACITY)
    left = max(cash - wanted, 0)
    return left, VISIT * (load > 0) + INTEREST * left + REFUSAL * max(wanted - cash, 0)


def solve(env):
    chances = poisson.pmf(np.arange(30), np.array(WEEK)[:, None]).tolist()

    def outcomes(state, load):
        weekday, cash = state
        for wanted, chance in enumerate(chances[weekday]):
            left, cost = serve(cash, load, wanted)
            yield chance, -cost, ((weekday + 1) % 7, left)

    table = Table([(0, 15)], LOADS, outcomes, DAYS)
    return Optimum(lambda env: table(env.day, (env.day % 7, env.cash)))
