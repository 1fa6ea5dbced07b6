"""Hidden state: the way to the goal is told by a faded sign, which lies in the other direction."""

from typing import NamedTuple

import gymnasium as gym

from ..problem import Optimum, elapsed
from ..tables import Table

WEST, EAST, NORTH, SOUTH = range(4)
START, FORK, LEGIBLE, LIMIT = 2, 3, 0.85, 20


def walk(place, action):
    return min(max(place + (action == EAST) - (action == WEST), 0), FORK)


class Signpost(gym.Env):
    """A corridor with a sign at its west end and a fork at its east. One branch pays 30, the other −40.

    An observation is the place, or at the sign 4 for north and 5 for south. Every other step costs 1.
    """

    action_space = gym.spaces.Discrete(4)
    observation_space = gym.spaces.Discrete(6)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.way = START, NORTH + int(self.np_random.integers(2))
        return self.place, {}

    def step(self, action):
        if self.place == FORK and action in (NORTH, SOUTH):
            return FORK, 30.0 if action == self.way else -40.0, True, False, {}
        self.place = walk(self.place, int(action))
        if self.place > 0:
            return self.place, -1.0, False, False, {}
        read = self.way if self.np_random.random() < LEGIBLE else NORTH + SOUTH - self.way
        return read + 2, -1.0, False, False, {}


class Bearings(NamedTuple):
    """The belief: the place, and how much more often the sign has read north than south."""

    place: int = START
    lead: int = 0

    def north(self):
        return 1 / (1 + ((1 - LEGIBLE) / LEGIBLE) ** self.lead)

    def after(self, action, observation):
        return Bearings(walk(self.place, action), self.lead + (observation == 4) - (observation == 5))

    def impose(self, env, rng):
        env.way = NORTH if rng.random() < self.north() else SOUTH


def make():
    return gym.wrappers.TimeLimit(Signpost(), LIMIT)


def solve(env):
    def outcomes(belief, action):
        north, place = belief.north(), walk(belief.place, action)
        if belief.place == FORK and action in (NORTH, SOUTH):
            right = north if action == NORTH else 1 - north
            return [(right, 30.0, None), (1 - right, -40.0, None)]
        if place > 0:
            return [(1, -1.0, belief.after(action, place))]
        reads_north = north * LEGIBLE + (1 - north) * (1 - LEGIBLE)
        return [
            (reads_north, -1.0, belief.after(action, 4)),
            (1 - reads_north, -1.0, belief.after(action, 5)),
        ]

    table = Table([Bearings()], range(4), outcomes, LIMIT)
    return Optimum(lambda env: table(elapsed(env), env.belief))
