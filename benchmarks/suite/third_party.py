"""Constructors for environments of other packages, which are imported only when a problem is made."""

import contextlib
import importlib
import io
import warnings

import gymnasium as gym

RDDL = ("pyRDDLGym", "rddlrepository")
RDDL_STATE = ("sampler.subs", "sampler.state", "sampler.rng", "state", "timestep", "done")


class OneFluent(gym.ActionWrapper):
    """For RDDL instances that allow one Boolean action at a time: action 0 does nothing."""

    def __init__(self, env):
        super().__init__(env)
        self.fluents = list(env.action_space)
        self.action_space = gym.spaces.Discrete(len(self.fluents) + 1)

    def action(self, action):
        return {self.fluents[action - 1]: True} if action else {}


class Scalars(gym.ActionWrapper):
    """pyRDDLGym declares each real action as an array of one number, but steps with plain numbers."""

    def action(self, action):
        return {name: float(value[0]) for name, value in action.items()}


def rddl(domain, wrapper, steps=20):
    """Return the first instance of a competition's domain, cut short because its steps are slow."""
    import pyRDDLGym

    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
        return gym.wrappers.TimeLimit(wrapper(pyRDDLGym.make(domain, "1")), steps)


def minatar(game, steps=100):
    """Return the first steps of a MinAtar game."""
    from minatar.gym import BaseEnv

    return gym.wrappers.TimeLimit(BaseEnv(game, use_minimal_action_set=True), steps)


def or_gym(module, name):
    """Return an environment of or-gym-inventory with its default parameters."""
    with contextlib.redirect_stderr(io.StringIO()):  # it prints when it is imported
        return getattr(importlib.import_module(f"or_gym_inventory.{module}"), name)()
