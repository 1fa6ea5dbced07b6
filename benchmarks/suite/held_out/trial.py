"""Hidden state: which of three treatments works? Learning and earning compete."""

from typing import NamedTuple

import gymnasium as gym

from ..problem import Optimum
from ..tables import Table

PATIENTS, GOOD, POOR = 15, 0.75, 0.25


class Trial(gym.Env):
    """Each treatment cures either 75% or 25% of patients. Choose one for each patient, and see the result."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cure_rates = [GOOD if self.np_random.random() < 0.5 else POOR for _ in range(3)]
        self.treated = 0
        return 0, {}

    def step(self, action):
        cured = int(self.np_random.random() < self.cure_rates[action])
        self.treated += 1
        return cured, float(cured), self.treated == PATIENTS, False, {}


class Evidence(NamedTuple):
    """The belief: each treatment's cures less its failures."""

    leads: tuple = (0, 0, 0)

    def good(self, treatment):
        return 1 / (1 + (POOR / GOOD) ** self.leads[treatment])

    def after(self, action, observation):
        leads = list(self.leads)
        leads[action] += 2 * observation - 1
        return Evidence(tuple(leads))

    def impose(self, env, rng):
        env.cure_rates = [GOOD if rng.random() < self.good(treatment) else POOR for treatment in range(3)]


def solve(env):
    def outcomes(belief, action):
        cure = POOR + (GOOD - POOR) * belief.good(action)
        return [(cure, 1.0, belief.after(action, 1)), (1 - cure, 0.0, belief.after(action, 0))]

    table = Table([Evidence()], range(3), outcomes, PATIENTS)
    return Optimum(lambda env: table(env.unwrapped.treated, env.belief))
