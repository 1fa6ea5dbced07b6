"""Hidden state: a tool that wears unseen, and then spoils more parts."""

from typing import NamedTuple

import gymnasium as gym

from ..problem import Optimum
from ..tables import Table

RUN, INSPECT, REPLACE = range(3)
GOOD, BAD = range(2)
PARTS = 25
WEAR_CHANCE = 0.12
SPOILS = {False: 0.15, True: 0.65}


class Tool(gym.Env):
    """A good part earns 4 and a bad one costs 4. An inspection costs 1 and shows the truth; a new tool, 6."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.worn, self.t = False, 0
        return GOOD, {}

    def step(self, action):
        if action == RUN:
            self.worn = self.worn or self.np_random.random() < WEAR_CHANCE
            seen = int(self.np_random.random() < SPOILS[self.worn])
            reward = -4.0 if seen == BAD else 4.0
        elif action == INSPECT:
            seen, reward = int(self.worn), -1.0
        else:
            self.worn, seen, reward = False, GOOD, -6.0
        self.t += 1
        return seen, reward, False, self.t >= PARTS, {}


class Suspicion(NamedTuple):
    """The belief: the chance that the tool is worn, to three decimals so that beliefs are finitely many."""

    worn: float = 0.0

    def with_part(self, seen):
        """Return the chances of this part from a worn tool and from a sound one."""
        worn = self.worn + (1 - self.worn) * WEAR_CHANCE
        return [
            p * (SPOILS[w] if seen == BAD else 1 - SPOILS[w]) for w, p in ((True, worn), (False, 1 - worn))
        ]

    def after(self, action, observation):
        if action != RUN:
            return Suspicion(float(observation))
        worn, sound = self.with_part(observation)
        return Suspicion(round(worn / (worn + sound), 3))

    def impose(self, env, rng):
        env.worn = rng.random() < self.worn


def solve(env):
    def outcomes(belief, action):
        if action == RUN:
            return [(sum(belief.with_part(s)), 4.0 - 8 * s, belief.after(RUN, s)) for s in (GOOD, BAD)]
        if action == INSPECT:
            return [(belief.worn, -1.0, Suspicion(1.0)), (1 - belief.worn, -1.0, Suspicion(0.0))]
        return [(1, -6.0, Suspicion(0.0))]

    table = Table([Suspicion()], range(3), outcomes, PARTS)
    return Optimum(lambda env: table(env.unwrapped.t, env.belief))
