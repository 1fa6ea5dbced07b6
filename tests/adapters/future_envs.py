"""Environments that draw their chance ahead of its time, in the ways that people write them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

LENGTH = 24


class Timed(gym.Env):
    """Pays `use()`, whatever the action, and shows `show()`."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(-np.inf, np.inf, (1,))
    length = LENGTH

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        self.prepare(self.np_random)
        return self.show(), {}

    def show(self):
        return np.array([self.t])

    def step(self, action):
        self.action = action
        reward = float(self.use())
        self.t += 1
        return self.show(), reward, self.t == self.length, False, {}


def holding(prepare, use, show=None, length=LENGTH):
    """The environment that keeps `prepare(rng)` as `held`, and pays `use(held, t)`."""

    class Holding(Timed):
        def prepare(self, rng):
            self.held = prepare(rng)

        def use(self):
            return use(self.held, self.t)

        def show(self):
            return np.array([self.t, *(np.ravel(show(self.held, self.t)) if show else ())], float)

    Holding.length = length
    return Holding
