"""Small problems with hidden state, as models and as a user's environments."""

import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from mctsplan import State

LEFT, RIGHT, LISTEN = 0, 1, 2
NOTHING = 2


def tiger_odds(heard, prior=0.5):
    """Bayes' probability that the tiger is on the left."""
    ratio = prior / (1 - prior) * (0.85 / 0.15) ** (heard.count(LEFT) - heard.count(RIGHT))
    return ratio / (1 + ratio)


class Doors:
    """A tiger problem that ends when a door is opened."""

    partially_observed = True
    discount = 0.95
    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(3)

    def initial_state(self, rng):
        return State(tiger=rng.integers(2), heard=NOTHING)

    def step(self, state, action, rng):
        if action == LISTEN:
            state.heard = state.tiger if rng.random() < 0.85 else 1 - state.tiger
            return -1.0, False
        state.heard = NOTHING
        return -100.0 if action == state.tiger else 10.0, True

    def observe(self, state):
        return state.heard


class Markov:
    """Row `i` of `moves[action]` and of `shows` holds the odds of the next state and of an observation."""

    partially_observed = True

    def __init__(self, moves, shows):
        self.moves, self.shows = moves.tolist(), shows.tolist()
        self.action_space, self.observation_space = (
            spaces.Discrete(len(moves)),
            spaces.Discrete(len(shows[0])),
        )

    def initial_state(self, rng):
        return State(at=0, shown=0)

    def step(self, state, action, rng):
        state.at = rng.outcome(self.moves[action][state.at])
        state.shown = rng.outcome(self.shows[state.at])
        return 0.0, False

    def observe(self, state):
        return state.shown


class Safe:
    """A code from 0 to 7, whose last bit shows at the start. Action 0 waits; 1 reads the code, once."""

    partially_observed = True
    discount = 0.5
    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(12)
    SILENCE = 10

    def initial_state(self, rng):
        code = rng.integers(8)
        return State(code=code, shown=8 + code % 2, read=False)

    def legal_actions(self, state, out):
        out[:] = 0, 1
        return 1 if state.read else 2

    def step(self, state, action):
        state.shown, state.read = state.code if action else self.SILENCE, state.read or action == 1
        return 0.0, False

    def observe(self, state):
        return state.shown


class Drift:
    """A point is pushed by a vector, and read with normal noise."""

    partially_observed = True
    discount = 0.5
    action_space = spaces.Box(-1.0, 1.0, (1,), np.float64)
    observation_space = spaces.Box(-50.0, 50.0, (1,), np.float64)

    def initial_state(self, rng):
        return State(x=rng.normal(), reading=0.0)

    def step(self, state, action, rng):
        state.x += float(action[0])
        state.reading = rng.normal(state.x)
        return -abs(state.x), False

    def observe(self, state):
        return state.reading

    def likelihood(self, state, observation):
        return np.exp(-0.5 * (observation[0] - state.x) ** 2)


class DoorsEnv(gym.Env):
    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tiger = self.place()
        return NOTHING, {}

    def place(self):
        return int(self.np_random.integers(2))

    def noise(self):
        return self.np_random.random()

    def step(self, action):
        if action == LISTEN:
            return self.tiger if self.noise() < 0.85 else 1 - self.tiger, -1.0, False, False, {}
        return NOTHING, -100.0 if action == self.tiger else 10.0, True, False, {}


class CountingDoorsEnv(DoorsEnv):
    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return super().reset(seed=seed)

    def step(self, action):
        self.steps += 1
        heard = self.tiger if self.noise() < 0.85 else 1 - self.tiger
        reward = -1.0 if action == LISTEN else -100.0 if action == self.tiger else 10.0
        return heard if action == LISTEN else NOTHING, reward, action != LISTEN, self.steps >= 20, {}


_PLACING = np.random.default_rng(0)


class SharingDoorsEnv(DoorsEnv):
    """It draws from generators that it does not own."""

    def place(self):
        return int(_PLACING.integers(2))

    def noise(self):
        return random.random()


class MapDoorsEnv(DoorsEnv):
    """Its secret lies in a large table, which only a reset changes."""

    def __init__(self):
        self.map = np.zeros(5000)

    def reset(self, *, seed=None, options=None):
        gym.Env.reset(self, seed=seed)
        self.map[0] = self.place()
        return NOTHING, {}

    @property
    def tiger(self):
        return int(self.map[0])


class CloningDoorsEnv(DoorsEnv):
    def clone_state(self):
        return self.tiger

    def restore_state(self, state):
        self.tiger = state


class RoomsEnv(gym.Env):
    """One of three rooms is locked, and only the mask tells which. The higher the room, the more it pays."""

    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.locked = int(self.np_random.integers(3))
        return 0, {"action_mask": np.arange(3) != self.locked}

    def step(self, action):
        assert action != self.locked
        return 0, float(action), True, False, {"action_mask": np.arange(3) != self.locked}


class AskedRoomsEnv(RoomsEnv):
    def action_masks(self):
        return np.arange(3) != self.locked


class DriftEnv(gym.Env):
    action_space = spaces.Box(-1.0, 1.0, (1,))
    observation_space = spaces.Box(-50.0, 50.0, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.normal()
        return self.read(), {}

    def read(self):
        return np.array([self.np_random.normal(self.x)], np.float32)

    def step(self, action):
        self.x += float(action[0])
        return self.read(), -abs(self.x), False, False, {}
