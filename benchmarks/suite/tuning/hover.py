"""Control with noise: bring a drone to a spot in gusts. Being linear-quadratic, it has an exact answer."""

import gymnasium as gym
import numpy as np

STEPS, DT, EFFORT = 40, 0.25, 0.5
DRIFT = np.array([[1, 0, DT, 0], [0, 1, 0, DT], [0, 0, 0.98, 0.05], [0, 0, -0.05, 0.98]])
THRUST = np.array([[0, 0], [0, 0], [DT, 0], [0, DT]])
GUSTS = np.array([0, 0, 0.12, 0.12])
WEIGHTS = np.array([1.0, 1.0, 0.1, 0.1])


class Hover(gym.Env):
    """The state is a position and a velocity in the plane. Distance, speed and thrust cost their squares."""

    def __init__(self):
        self.action_space = gym.spaces.Box(-4.0, 4.0, (2,), np.float64)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (4,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = np.concatenate([self.np_random.uniform(-2, 2, 2), np.zeros(2)])
        self.steps = 0
        return self.x.copy(), {}

    def step(self, action):
        cost = WEIGHTS @ self.x**2 + EFFORT * (action @ action)
        self.x = DRIFT @ self.x + THRUST @ action + GUSTS * self.np_random.standard_normal(4)
        self.steps += 1
        return self.x.copy(), -float(cost), False, self.steps >= STEPS, {}


class Regulator:
    """The Riccati recursion. It ignores the bounds on thrust, which optimal play does not reach."""

    def __init__(self, env):
        self.gains, self.curvatures, self.costs = [], [], []
        cost, constant = np.zeros((4, 4)), 0.0
        for _ in range(STEPS):
            curvature = EFFORT * np.eye(2) + THRUST.T @ cost @ THRUST
            gain = np.linalg.solve(curvature, THRUST.T @ cost @ DRIFT)
            constant += np.diag(cost) @ GUSTS**2
            cost = np.diag(WEIGHTS) + DRIFT.T @ cost @ (DRIFT - THRUST @ gain)
            self.gains.insert(0, gain)
            self.curvatures.insert(0, curvature)
            self.costs.insert(0, (cost, constant))

    def __call__(self, env, action):
        error = action - self.best(env)
        return float(error @ self.curvatures[env.steps] @ error)

    def best(self, env):
        return -self.gains[env.steps] @ env.x

    def values(self, env):
        """Return V*, as the only action value."""
        cost, constant = self.costs[env.steps]
        return np.array([-env.x @ cost @ env.x - constant])
