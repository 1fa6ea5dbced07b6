"""Optimal stopping: hire three people from a stream of applicants."""

import gymnasium as gym
import numpy as np

from ..problem import Optimum

APPLICANTS, POSTS, INTERVIEW = 35, 3, 0.02


class Hiring(gym.Env):
    """Pass (0) or hire (1), with no going back. The team's skill is paid at the end, less the interviews."""

    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Box(0, np.inf, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.team, self.interviews = [], 0
        return self._call_next(), {}

    def step(self, action):
        if action:
            self.team.append(self.skill)
        self.interviews += 1
        done = len(self.team) == POSTS or self.interviews == APPLICANTS
        reward = sum(self.team) - INTERVIEW * self.interviews if done else 0.0
        return self._call_next(), reward, done, False, {}

    def _call_next(self):
        self.skill = self.np_random.exponential()
        return np.array([self.skill, POSTS - len(self.team), APPLICANTS - self.interviews], dtype=np.float32)


def solve(env):
    """For exponential skills, E max(stay, skill + go) = stay + exp(go − stay) where stay ≥ go."""
    worth = np.zeros((APPLICANTS + 1, POSTS + 1))
    for seen in reversed(range(APPLICANTS)):
        stay, go = worth[seen + 1, 1:], worth[seen + 1, :-1]
        worth[seen, 1:] = stay + np.exp(go - stay) - INTERVIEW

    def values(env):
        later, posts = worth[env.interviews + 1], POSTS - len(env.team)
        so_far = sum(env.team) - INTERVIEW * (env.interviews + 1)
        return so_far + np.array([later[posts], env.skill + later[posts - 1]])

    return Optimum(values)
