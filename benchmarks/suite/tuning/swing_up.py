"""Control without noise: swing a pole up on a short rail, and hold it there."""

import math

import gymnasium as gym
import numpy as np


class SwingUp(gym.Env):
    """The reward is the pole's height, less a little for straying. Leaving the rail ends the episode."""

    cart_mass, pole_mass, length, rail, dt = 1.0, 0.2, 0.6, 2.0, 0.05

    def __init__(self):
        self.action_space = gym.spaces.Box(-10.0, 10.0, (1,), np.float32)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (5,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = (
            self.np_random.uniform(-0.5, 0.5),
            0.0,
            math.pi + self.np_random.uniform(-0.3, 0.3),
            0.0,
        )
        return self._observe(), {}

    def step(self, action):
        force = min(max(float(action[0]), -10.0), 10.0)
        x, speed, angle, spin = self.state
        sin, cos = math.sin(angle), math.cos(angle)
        push = force + self.pole_mass * sin * (self.length * spin**2 - 9.81 * cos)
        acceleration = push / (self.cart_mass + self.pole_mass * sin**2)
        speed += self.dt * acceleration
        spin += self.dt * (9.81 * sin - acceleration * cos) / self.length
        self.state = (x + self.dt * speed, speed, angle + self.dt * spin, spin)
        reward = (1 + math.cos(self.state[2])) / 2 * (1 - 0.1 * x**2)
        return self._observe(), reward, abs(self.state[0]) > self.rail, False, {}

    def _observe(self):
        x, speed, angle, spin = self.state
        return np.array([x, speed, math.cos(angle), math.sin(angle), spin], dtype=np.float32)


def make():
    return gym.wrappers.TimeLimit(SwingUp(), 80)
