"""Small problems whose priors and values are tables."""

import numpy as np
from gymnasium import spaces

import mctsplan


class Maze:
    """A deterministic graph with random rewards, in which a few actions are masked and some steps end it."""

    discount = 0.9

    def __init__(self, seed, cells=40, actions=5, ends=0.0, masks=False):
        rng = np.random.default_rng(seed)
        self.targets = rng.integers(cells, size=(cells, actions))
        self.rewards = rng.normal(size=(cells, actions))
        self.ends = rng.random((cells, actions)) < ends
        self.allowed = (rng.random((cells, actions)) < 0.7) | (np.arange(actions) == 0) | (not masks)
        self.priors = rng.dirichlet(np.ones(actions), cells)
        self.values = rng.normal(size=cells)
        self.action_space, self.observation_space = spaces.Discrete(actions), spaces.Discrete(cells)

    def initial_state(self, rng):
        return mctsplan.State(cell=0)

    def legal_actions(self, state, out):
        legal = np.flatnonzero(self.allowed[state.cell])
        out[: len(legal)] = legal
        return len(legal)

    def step(self, state, action):
        move = state.cell, action
        state.cell = int(self.targets[move])
        return float(self.rewards[move]), bool(self.ends[move])

    def observe(self, state):
        return state.cell

    def evaluate(self, cells):
        return self.priors[cells], self.values[cells]

    def optimal_q(self):
        q = np.zeros_like(self.rewards)
        for _ in range(400):
            best = np.where(self.allowed, q, -np.inf).max(axis=1)
            q = self.rewards + self.discount * best[self.targets] * ~self.ends
        return np.where(self.allowed, q, -np.inf)


class Spy:
    """An evaluator that notes what it is given."""

    def __init__(self, function):
        self.function, self.batches = function, []

    def __call__(self, observations):
        self.batches.append(observations)
        return self.function(observations)

    @property
    def sizes(self):
        return [len(batch) for batch in self.batches]


def even(actions):
    return lambda seen: (np.ones((len(seen), actions)), np.zeros(len(seen)))
