"""Control without noise: park a car in a bay beside it."""

import math

import gymnasium as gym
import numpy as np


class Parking(gym.Env):
    """Accelerate and steer a kinematic bicycle. Each step costs the distance from the bay and its heading."""

    def __init__(self, max_steps=50):
        self.max_steps = max_steps
        self.action_space = gym.spaces.Box(np.float32([-2.0, -0.6]), np.float32([2.0, 0.6]))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (4,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y = self.np_random.uniform((-1, 2), (1, 3)).tolist()
        self.heading, self.speed, self.steps = 0.0, 0.0, 0
        return self._observe(), {}

    def step(self, action):
        throttle, steering = action.tolist()
        self.speed = min(max(self.speed + 0.3 * throttle, -2.5), 2.5)
        self.heading += 0.3 * self.speed * math.tan(steering) / 2.5
        self.x += 0.3 * self.speed * math.cos(self.heading)
        self.y += 0.3 * self.speed * math.sin(self.heading)
        self.steps += 1
        cost = math.hypot(0.5 * self.x, self.y) + abs(math.sin(self.heading / 2)) + 0.01 * throttle**2
        return self._observe(), -cost, False, self.steps >= self.max_steps, {}

    def _observe(self):
        return np.array([self.x, self.y, self.heading, self.speed], dtype=np.float32)
