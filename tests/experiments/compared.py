"""Small problems and policies for the tests of `compare`."""

import os
import signal

import gymnasium as gym


class Dice(gym.Env):
    """Three rolls, each of which pays its number times the action. It can go wrong at one seed."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(4)

    def __init__(self, trouble=None, at=3):
        self.trouble, self.at, self.resets = trouble, at, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.rolls, self.troubled = 0, seed == self.at
        self.resets += 1
        return 0, {}

    def step(self, action):
        self.rolls += 1
        reward = float(action * self.np_random.integers(1, 7) * self.resets)
        if self.troubled and self.trouble == "raise":
            raise ValueError("a cocked die")
        if self.troubled and self.trouble == "crash":
            os._exit(7)
        if self.troubled and self.trouble == "nan":
            reward = float("nan")
        if self.troubled and (name := os.environ.get("DICE_SIGNAL")):
            signal.raise_signal(getattr(signal, name))
        return self.rolls, reward, self.rolls == 3, False, {}


def bold(observation):
    return 1


def timid(observation):
    return 0


def outcomes(comparison):
    """The episodes without their times."""
    return [{key: item for key, item in one.items() if "seconds" not in key} for one in comparison.episodes]


def total_of_dice(seed):
    rng = gym.utils.seeding.np_random(seed)[0]
    return sum(rng.integers(1, 7) for _ in range(3))
