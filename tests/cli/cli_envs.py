"""A user's module, as the command line meets it."""

import atexit
import os
import random
import time

import gymnasium as gym
import numpy as np

import mctsplan


class Counter(gym.Env):
    """Action 1 earns `pay`, for `length` steps. `mishap` strikes at the reset with seed 2."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1_000)

    def __init__(self, length=3, pay=1.0, mishap=None, render_mode=None):
        self.length, self.pay, self.mishap, self.render_mode = length, pay, mishap, render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed == 2 and self.mishap:
            MISHAPS[self.mishap]()
        self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        return self.time % 1_000, self.pay * action, self.time == self.length, False, {}

    def render(self):
        return f"time {self.time}"


class Blind(Counter):
    metadata = {"render_modes": []}  # noqa: RUF012


class Pictured(Counter):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 50}  # noqa: RUF012

    def render(self):
        return np.full((33, 47, 3), 60 * self.time, np.uint8)


class Lottery(Counter):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward * (self.np_random.random() + random.random() + np.random.random()), *rest


class MaskedInInfo(Counter):
    """Only action 0 is allowed at first, which nothing but the `info` of `reset` says."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], {"action_mask": np.array([1, 0], np.int8)}

    def step(self, action):
        return *super().step(action)[:4], {"action_mask": np.array([1, 1], np.int8)}


class Coins:
    action_space, discount = gym.spaces.Discrete(2), 0.5

    def __init__(self, worth=1.0):
        self.worth = worth

    def initial_state(self, rng):
        return mctsplan.State(time=0)

    def step(self, state, action):
        state.time += 1
        return self.worth * action, state.time == 3


def _chatter():
    print("from Python")
    os.write(1, b"from native code\n")
    atexit.register(print, "at exit")


def _interrupt():
    raise KeyboardInterrupt


class Safe:
    """The first step shows its code, which by the prior is all but sure to be 0."""

    partially_observed = True
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

    def initial_state(self, rng):
        return mctsplan.State(code=int(rng.random() < 1e-9), time=0)

    def step(self, state, action):
        state.time += 1
        return float(action), state.time == 3

    def observe(self, state):
        return state.code * (state.time > 0)

    def perturb(self, state, rng):
        state.code = rng.integers(2)


class RareSafe(mctsplan.ModelEnv):
    follows_model = True

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed, options={"state": mctsplan.State(code=1, time=0)})


def _hang():
    time.sleep(0.5)  # the last episode's result may still be on its way
    print("hanging", flush=True)
    while True:
        pass


def _refuse():
    raise mctsplan.ProblemError("Refused.")


MISHAPS = {
    "bug": lambda: 1 / 0,
    "chatter": _chatter,
    "crash": lambda: os._exit(7),
    "hang": _hang,
    "interrupt": _interrupt,
    "refuse": _refuse,
}

for _env in (Counter, Blind, Pictured, Lottery, MaskedInInfo):
    gym.register(f"Cli{_env.__name__}-v0", _env)
gym.register("CliRareSafe-v0", lambda: RareSafe(Safe()))
gym.register("CliCoins-v0", lambda: mctsplan.ModelEnv(Coins()))
