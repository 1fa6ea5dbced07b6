"""Upkeep with spare parts: replace a pump before it fails, and have a spare at hand."""

import itertools

import gymnasium as gym
import numpy as np

from ..problem import Optimum
from ..tables import Table

MONTHS, SHELF, FAILED = 60, 2, -1


def hazard(age):
    return min(0.006 * age**2, 1.0)


class Pump(gym.Env):
    """The action is (replace, order). A replacement needs a spare, and an order takes a random time."""

    def __init__(self):
        self.action_space = gym.spaces.MultiDiscrete([2, 2])
        self.observation_space = gym.spaces.Box(-1, 20, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pump = {"age": 3, "spares": 0, "ordered": False}
        self.month = 0
        return np.array(list(self.pump.values()), dtype=np.float32), {}

    def step(self, action):
        pump, (replace, order), cost = self.pump, action, 0.0
        if replace and pump["spares"]:
            pump["spares"] -= 1
            pump["age"] = 0
            cost += 3.0
        if order and not pump["ordered"] and pump["spares"] < SHELF:
            pump["ordered"] = True
            cost += 5.0
        if pump["age"] == FAILED:
            cost += 12.0
        elif self.np_random.random() < hazard(pump["age"]):
            pump["age"] = FAILED
            cost += 30.0
        else:
            pump["age"] += 1
        if pump["ordered"] and self.np_random.random() < 0.4:
            pump["ordered"] = False
            pump["spares"] += 1
        cost += 0.8 * pump["spares"]
        self.month += 1
        return np.array(list(pump.values()), dtype=np.float32), -cost, False, self.month >= MONTHS, {}


def solve(env):
    def outcomes(state, action):
        age, spares, ordered = state
        replaced = bool(action[0] and spares)
        age, spares = (0, spares - 1) if replaced else (age, spares)
        bought = bool(action[1] and not ordered and spares < SHELF)
        ages = (
            [(1, 12.0, FAILED)]
            if age == FAILED
            else [(hazard(age), 30.0, FAILED), (1 - hazard(age), 0, age + 1)]
        )
        stores = (
            [(0.4, spares + 1, False), (0.6, spares, True)] if ordered or bought else [(1, spares, False)]
        )
        for (p, loss, age), (q, spares, ordered) in itertools.product(ages, stores):
            if p > 0:
                yield p * q, -(3.0 * replaced + 5.0 * bought + loss + 0.8 * spares), (age, spares, ordered)

    actions = list(itertools.product(range(2), repeat=2))
    table = Table([(3, 0, False)], actions, outcomes, MONTHS)
    return Optimum(lambda env: table(env.month, tuple(env.pump.values())), actions)
