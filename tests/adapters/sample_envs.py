"""Environments as users write them."""

import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces

MOVES = {0: (0, 1), 1: (1, 0), 2: (0, -1), 3: (-1, 0)}
MODULE_GENERATOR = np.random.default_rng(0)
SHARED = random.Random()


class Gridworld(gym.Env):
    """Keeps the usual books: a step counter, a total, the last action and a trail."""

    def __init__(self, limit=30, render_mode=None):
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Box(0, 4, (2,), np.int64)
        self.limit, self.render_mode = limit, render_mode
        self.goal = (4, 4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = np.zeros(2, np.int64)
        self.steps, self.total, self.last_action, self.trail = 0, 0.0, None, []
        return self._get_obs(), {}

    def _get_obs(self):
        return self.position.copy()

    def step(self, action):
        self.steps += 1
        self.position += MOVES[action]
        np.clip(self.position, 0, 4, out=self.position)
        terminated = tuple(self.position) == self.goal
        reward = 10.0 if terminated else -1.0
        self.total += reward
        self.last_action = action
        self.trail.append(tuple(self.position))
        truncated = self.steps >= self.limit
        if self.render_mode == "human":
            self.render()
        return self._get_obs(), reward, terminated, truncated, {"steps": self.steps, "total": self.total}

    def render(self):
        raise AssertionError("planning drew a frame")


class Walk(gym.Env):
    """A base for small environments that differ only in `step`."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(-np.inf, np.inf, (), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.t = 0, 0
        return self.x, {}

    def step(self, action):
        self.x += 2 * action - 1
        return self.x, float(self.x), False, False, {}


class Dice(Walk):
    """Pays a random number, drawn in the way that `source` names."""

    SOURCES = ("own", "alias", "legacy", "python", "space", "method", "numpy", "random", "module")

    def __init__(self, source):
        self.source = source

    def reset(self, *, seed=None, options=None):
        result = super().reset(seed=seed)
        seed = seed or 0
        self.parts = {"alias": [self.np_random]}
        self.legacy, self.python = np.random.RandomState(seed), random.Random(seed)
        self.method = self.python.random
        self.noise = spaces.Box(0, 1, (), np.float64, seed=seed)
        np.random.seed(seed)
        random.seed(seed)
        MODULE_GENERATOR.bit_generator.state = np.random.PCG64(seed).state
        return result

    def step(self, action):
        draw = {
            "own": self.np_random.random,
            "alias": self.parts["alias"][0].random,
            "legacy": self.legacy.rand,
            "python": self.python.random,
            "space": self.noise.sample,
            "method": self.method,
            "numpy": np.random.rand,
            "random": random.random,
            "module": MODULE_GENERATOR.random,
        }[self.source]
        return self.x, float(draw()), False, False, {}


class Nim(gym.Env):
    """Take one to three sticks. Taking more than there are is an error, so masks must be obeyed."""

    def __init__(self):
        self.action_space = spaces.Discrete(3, start=1)
        self.observation_space = spaces.Discrete(8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sticks = 5
        return self.shown()

    def step(self, action):
        assert action <= self.sticks, "an action outside the mask was played"
        self.sticks -= action
        observation, info = self.shown()
        return observation, 1.0, self.sticks == 0, False, info

    def shown(self):
        return self.sticks, {}

    def flags(self):
        return (np.arange(1, 4) <= self.sticks).astype(np.int8)
