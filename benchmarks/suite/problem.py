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
    belief: Any = None
    """For hidden state, the initial belief, with methods `after(action, observation)` and `impose(env, rng)`.
    The `Regret` of such a problem takes the environment inside a `Tracked`."""

    # The rest is for the baselines and the runner. No planner under test is told any of it.
    noisy: bool = True
    lookahead: int = 8
    redraw: Callable[[gym.Env, np.random.Generator], None] | None = None
    """Replaces what a reset has drawn in advance, in an unwrapped environment."""
    state: tuple[str, ...] = ()
    """Dotted paths to all that a step changes, where the environment is too large to copy whole."""
    needs: tuple[str, ...] = ()
    """The third-party modules that `make` imports."""


class Tracked(gym.Wrapper):
    """Keeps the exact `belief` that follows from the actions and observations so far."""

    def __init__(self, env, initial):
        super().__init__(env)
        self.initial = self.belief = initial

    def reset(self, *, seed=None, options=None):
        self.belief = self.initial
        return super().reset(seed=seed, options=options)

    def step(self, action):
        observation, *rest = super().step(action)
        self.belief = self.belief.after(int(action), int(observation))
        return observation, *rest


def track(problem, env):
    """Return the environment to step, and to show to the reference and the baselines."""
    return env if problem.belief is None else Tracked(env, problem.belief)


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
