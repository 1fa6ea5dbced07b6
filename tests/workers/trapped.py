"""A user's problems, which come to a halt in a worker that has TRAP set, so that it dies holding work."""

import os
from itertools import count

import gymnasium as gym
from errands import stay

from mctsplan import compiled
from mctsplan_envs import JobShop, TicTacToe

_calls = count(1)


def _spring(at_call):
    if "TRAP" in os.environ and next(_calls) == at_call:
        stay(os.environ["TRAP"])


@compiled(checked=False)  # like their parents, whose compiled code they then share
class Game(TicTacToe):
    def move_name(self, state, actions):
        _spring(at_call=12)  # in a task's second game, so its first has been reported
        return super().move_name(state, actions)


@compiled(checked=False)
class Shop(JobShop):
    def initial_state(self, rng):
        _spring(at_call=1)
        return super().initial_state(rng)


class Lottery(gym.Env):
    action_space, observation_space = gym.spaces.Discrete(3), gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        _spring(at_call=1)
        self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        return self.time, self.np_random.normal(action / 4), self.time == 3, False, {}
