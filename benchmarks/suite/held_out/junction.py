"""Queues: a traffic light that loses a step whenever it changes. Episodes are long."""

import itertools

import gymnasium as gym
import numpy as np

from ..problem import Optimum, elapsed
from ..tables import Table

STEPS, ROOM = 120, 12
ARRIVALS = (0.42, 0.25)
WEIGHTS = (1.0, 2.0)


class Junction(gym.Env):
    """Choose the green road. One car leaves it in a step, unless the light has just changed."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(2)
        self.observation_space = gym.spaces.Dict(
            {"queues": gym.spaces.Box(0, ROOM, (2,), np.int64), "green": gym.spaces.Discrete(2)}
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.queues, self.green = [3, 2], 0
        return {"queues": np.array(self.queues), "green": self.green}, {}

    def step(self, action):
        if action == self.green and self.queues[action]:
            self.queues[action] -= 1
        self.green = int(action)
        waiting = 0.0
        for road, chance in enumerate(ARRIVALS):
            if self.np_random.random() < chance and self.queues[road] < ROOM:
                self.queues[road] += 1
            waiting += WEIGHTS[road] * self.queues[road]
        return {"queues": np.array(self.queues), "green": self.green}, -waiting / 100, False, False, {}


def make():
    return gym.wrappers.TimeLimit(Junction(), STEPS)


def solve(env):
    def outcomes(state, action):
        *queues, green = state
        queues[action] = max(queues[action] - (action == green), 0)
        for (first, p), (second, q) in itertools.product(*[((1, p), (0, 1 - p)) for p in ARRIVALS]):
            a, b = min(queues[0] + first, ROOM), min(queues[1] + second, ROOM)
            yield p * q, -(WEIGHTS[0] * a + WEIGHTS[1] * b) / 100, (a, b, action)

    table = Table([(3, 2, 0)], range(2), outcomes, STEPS)
    return Optimum(lambda env: table(elapsed(env), (*env.unwrapped.queues, env.unwrapped.green)))
