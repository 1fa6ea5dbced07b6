"""Control with noise: keep a ball near a mark on a shaking beam, with three motor commands."""

import math

import gymnasium as gym
import numpy as np


class BallAndBeam(gym.Env):
    """Tilt left, hold or tilt right. The mark is close to the end, and the episode ends if the ball falls."""

    action_space = gym.spaces.Discrete(3, start=-1)
    observation_space = gym.spaces.Box(-np.inf, np.inf, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.speed, self.tilt = self.np_random.uniform(-0.6, 0.0), 0.0, 0.0
        return np.float32([self.position, self.speed, self.tilt]), {}

    def step(self, action):
        self.tilt = min(max(self.tilt + 0.04 * action, -0.2), 0.2)
        self.speed += 0.7 * math.sin(self.tilt) + self.np_random.normal(0, 0.04)
        self.position += 0.1 * self.speed
        fell = abs(self.position) > 1
        reward = 0.0 if fell else 0.2 + math.exp(-(((self.position - 0.75) / 0.3) ** 2))
        return np.float32([self.position, self.speed, self.tilt]), reward, fell, False, {}


def make():
    return gym.wrappers.TimeLimit(BallAndBeam(), 80)
