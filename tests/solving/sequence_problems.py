"""Small deterministic problems whose optimum brute force finds."""

import itertools

import numpy as np
from gymnasium import spaces

from mctsplan import State, compiled


class Assignment:
    """Give each worker in turn a task that is still free. No hints at all."""

    def __init__(self, size, seed=0):
        self.size, self.pay = size, np.random.default_rng(seed).integers(1, 100, (size, size)).astype(float)
        self.action_space = spaces.Discrete(size)

    def initial_state(self, rng):
        return State(worker=0, taken=np.zeros(self.size, bool))

    def legal_actions(self, state, out):
        count = 0
        for task in range(self.size):
            if not state.taken[task]:
                out[count] = task
                count += 1
        return count

    def step(self, state, action):
        state.taken[action] = True
        state.worker += 1
        return self.pay[state.worker - 1, action], state.worker == self.size

    def value_of(self, tasks):
        assert sorted(tasks) == list(range(self.size))
        return sum(self.pay[worker, task] for worker, task in enumerate(tasks))

    def optimum(self):
        return max(map(self.value_of, itertools.permutations(range(self.size))))


class Informed(Assignment):
    """The same with a prior, codes, a bound and a local search."""

    def prior(self, state, action):
        return self.pay[state.worker, action] / 30

    def action_code(self, state, action):
        return state.worker * self.size + action

    def bound(self, state):
        total = 0.0
        for worker in range(state.worker, self.size):
            most = 0.0
            for task in range(self.size):
                if not state.taken[task]:
                    most = max(most, self.pay[worker, task])
            total += most
        return total

    def improve(self, state, actions, rng, effort):
        while effort.spend():
            one, other = rng.integers(len(actions)), rng.integers(len(actions))
            first, second = state.worker + one, state.worker + other
            now = self.pay[first, actions[one]] + self.pay[second, actions[other]]
            if self.pay[first, actions[other]] + self.pay[second, actions[one]] > now:
                actions[one], actions[other] = actions[other], actions[one]
        return actions


@compiled
class FastAssignment(Assignment):
    pass


@compiled
class FastInformed(Informed):
    pass


@compiled
class Lock:
    """Each of `length` digits pays 1 if it is right. One wrong digit ends the episode if it is `strict`."""

    def __init__(self, length, base=4, strict=False, discount=1.0):
        self.secret = np.random.default_rng(length).integers(base, size=length)
        self.strict, self.discount, self.action_space = strict, discount, spaces.Discrete(base)

    def initial_state(self, rng):
        return State(place=0, trail=0)

    def step(self, state, action):
        right = action == self.secret[state.place]
        state.place += 1
        state.trail = (state.trail * 31 + action) % 1_000_000_007
        return 1.0 * right, state.place == len(self.secret) or (self.strict and not right)
