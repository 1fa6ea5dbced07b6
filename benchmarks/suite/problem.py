"""The record that describes one problem of the suite."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

Regret = Callable[[gym.Env, Any], float]
"""V*(s) − Q*(s, action) in the present state of an environment. Call it before the step."""


@dataclass(frozen=True)
class Problem:
    """An environment and, where one can be had, its exact answer.

    The sum of `Regret` over an episode's decisions is an unbiased estimate of the loss against the optimal
    policy, with far less noise than the return.
    """

    name: str
    kind: str
    """operations, control, puzzle or hidden."""
    make: Callable[[], gym.Env]
    reference: Callable[[gym.Env], Regret] | None = None
    """Solves the problem. The result serves every environment that `make` gives."""


class Optimum:
    """A `Regret` from optimal action values.

    `values(env)` gives Q* in the present state, one for each of `actions` (by default 0, 1, 2, …).
    """

    def __init__(self, values, actions=None):
        self.values, self.actions = values, actions

    def __call__(self, env, action):
        values = self.values(env)
        return float(values.max() - self.value(values, action))

    def value(self, values, action):
        """Pick the value of an action from those of a state."""
        return values[int(action) if self.actions is None else self.actions.index(tuple(action))]

    def best(self, env):
        """Return an optimal action."""
        index = int(self.values(env).argmax())
        return index if self.actions is None else np.array(self.actions[index], env.action_space.dtype)


class OptimumOnGrid(Optimum):
    """An `Optimum` for one continuous action, with `actions` a fine grid between which Q* is interpolated."""

    def value(self, values, action):
        return np.interp(action[0], self.actions, values)

    def best(self, env):
        return np.array([self.actions[self.values(env).argmax()]], env.action_space.dtype)


def elapsed(env):
    """Return the steps that a `TimeLimit` wrapper has counted."""
    return env.get_wrapper_attr("_elapsed_steps")


def by_name(*problems):
    """Index problems by their names."""
    return {problem.name: problem for problem in problems}
