"""Prices for a fixed number of seats, until the day of departure."""

import math

import gymnasium as gym
import numpy as np
from scipy.stats import poisson

from ..problem import Optimum


class Pricing(gym.Env):
    """Choose one of 12 fares a day. Late customers pay more, and a seat that is left is worth nothing."""

    def __init__(self, seats=25, days=30):
        self.seats, self.days = seats, days
        self.fares = [40 + 30 * level for level in range(12)]
        self.action_space = gym.spaces.Discrete(len(self.fares))
        self.observation_space = gym.spaces.Dict(
            {"seats_left": gym.spaces.Discrete(seats + 1), "days_left": gym.spaces.Discrete(days + 1)}
        )

    def mean_demand(self, fare, days_left):
        usual_fare = 220 - 4 * days_left
        return 3.0 / (1 + math.exp((fare - usual_fare) / 35))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = {"seats_left": self.seats, "days_left": self.days}
        return dict(self.state), {}

    def step(self, action):
        fare = self.fares[action]
        demand = self.np_random.poisson(self.mean_demand(fare, self.state["days_left"]))
        sold = min(int(demand), self.state["seats_left"])
        self.state["seats_left"] -= sold
        self.state["days_left"] -= 1
        over = self.state["seats_left"] == 0 or self.state["days_left"] == 0
        return dict(self.state), float(fare * sold), over, False, {"sold": sold}


def solve(env):
    """Backward induction over the seats that are left."""
    seats, demands = np.arange(env.seats + 1), np.arange(30)
    sold = np.minimum(seats[:, None], demands)
    q = np.zeros((env.days + 1, len(seats), len(env.fares)))
    for days_left in range(1, env.days + 1):
        later = q[days_left - 1].max(axis=-1)[seats[:, None] - sold]
        for action, fare in enumerate(env.fares):
            chances = poisson.pmf(demands, env.mean_demand(fare, days_left))
            q[days_left, :, action] = (fare * sold + later) @ chances
    return Optimum(lambda env: q[env.state["days_left"], env.state["seats_left"]])
