"""Pricing as a buyer: second-price auctions on a budget, with the rivals' bids drawn in `reset`."""

import gymnasium as gym
import numpy as np
from scipy.stats import binom

from ..problem import Optimum
from ..tables import Table

AUCTIONS, BUDGET, TOP = 40, 50, 10
CLICK_RATES = (0.01, 0.02, 0.04, 0.09)


class Bidding(gym.Env):
    """Bid 0 to 10 for each slot. A bid above the rival's wins the slot's click rate, at the rival's price."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(TOP + 1)
        self.observation_space = gym.spaces.Box(0, 1, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        draw_rivals(self, self.np_random)
        self.round, self.budget = 0, BUDGET
        return self._next_slot(), {}

    def action_masks(self):
        return np.arange(TOP + 1) <= self.budget

    def step(self, action):
        price, clicks = int(self.rival_bids[self.round]), 0.0
        if action > price:
            self.budget -= price
            clicks = CLICK_RATES[self.slot]
        self.round += 1
        return self._next_slot(), clicks, self.round == AUCTIONS, False, {}

    def _next_slot(self):
        self.slot = int(self.np_random.integers(len(CLICK_RATES)))
        return np.array(
            [self.budget / BUDGET, self.round / AUCTIONS, CLICK_RATES[self.slot]], dtype=np.float32
        )


def draw_rivals(env, rng):
    env.rival_bids = 1 + rng.binomial(TOP - 1, 0.35, AUCTIONS)


def solve(env):
    prices = list(enumerate(binom.pmf(range(TOP), TOP - 1, 0.35).tolist(), start=1))
    slots = range(len(CLICK_RATES))

    def outcomes(state, bid):
        budget, slot = state
        for price, chance in prices if bid <= budget else ():
            won = bid > price
            yield from (
                (chance / len(slots), won * CLICK_RATES[slot], (budget - won * price, s)) for s in slots
            )

    table = Table([(BUDGET, slot) for slot in slots], range(TOP + 1), outcomes, AUCTIONS)
    return Optimum(lambda env: table(env.round, (env.budget, env.slot)))
