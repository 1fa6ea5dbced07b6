"""A lorry on the spot market: take the load on offer, wait for another, or drive empty to a better town."""

import gymnasium as gym
import numpy as np

from ..problem import Optimum
from ..tables import Table

TOWNS = ("depot", "port", "mill", "city", "coast")
KM = (
    (0, 180, 260, 340, 520),
    (180, 0, 390, 450, 610),
    (260, 390, 0, 210, 480),
    (340, 450, 210, 0, 290),
    (520, 610, 480, 290, 0),
)
# The chance that a day's offer in a town (rows) is for each town. The rest is the chance of no offer.
LANES = (
    (0.00, 0.15, 0.15, 0.20, 0.15),
    (0.15, 0.00, 0.20, 0.30, 0.30),
    (0.10, 0.35, 0.00, 0.20, 0.15),
    (0.10, 0.10, 0.10, 0.00, 0.15),
    (0.04, 0.04, 0.02, 0.05, 0.00),
)
RATES, RATE_ODDS = (0.9, 1.4, 2.2), (0.35, 0.45, 0.2)  # for a kilometre
LOADED, EMPTY = 0.75, 0.6
ALLOWANCE = (0, 40, 40, 80, 160, 320)  # the driver's, by nights away from the depot
DAYS = 40
ACCEPT = len(TOWNS)


class Lorry(gym.Env):
    """An action is a town to be in tomorrow without a load, or `ACCEPT`, which waits if there is no offer."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(TOWNS) + 1)
        self.observation_space = gym.spaces.Dict(
            {
                "town": gym.spaces.Discrete(len(TOWNS)),
                "nights_away": gym.spaces.Discrete(len(ALLOWANCE)),
                "offer_to": gym.spaces.Discrete(len(TOWNS)),
                "offer_pay": gym.spaces.Box(0, 1_500, (1,), np.float32),
            }
        )

    def _next_offer(self):
        draw = self.np_random.random()
        for town, chance in enumerate(LANES[self.town]):
            draw -= chance
            if draw < 0:
                return town, float(self.np_random.choice(RATES, p=RATE_ODDS))
        return None

    def _get_obs(self):
        to, rate = self.offer or (self.town, 0.0)
        pay = np.array([rate * KM[self.town][to]], dtype=np.float32)
        return {"town": self.town, "nights_away": self.nights_away, "offer_to": to, "offer_pay": pay}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = self.town = self.nights_away = 0
        self.offer = self._next_offer()
        return self._get_obs(), {}

    def step(self, action):
        if action != ACCEPT:
            to, margin = int(action), -EMPTY
        elif self.offer:
            to, margin = self.offer[0], self.offer[1] - LOADED
        else:
            to, margin = self.town, 0.0
        profit = margin * KM[self.town][to]
        self.town = to
        self.nights_away = 0 if to == 0 else min(self.nights_away + 1, len(ALLOWANCE) - 1)
        profit -= ALLOWANCE[self.nights_away]
        self.day += 1
        self.offer = self._next_offer()
        return self._get_obs(), profit, False, self.day >= DAYS, {"town": TOWNS[to]}


def solve(env):
    def offers(town):
        yield 1 - sum(LANES[town]), None
        for to, chance in enumerate(LANES[town]):
            if chance:
                for rate, odds in zip(RATES, RATE_ODDS, strict=True):
                    yield chance * odds, (to, rate)

    def outcomes(state, action):
        town, nights, offer = state
        to, rate = (offer or (town, 0.0)) if action == ACCEPT else (action, 0.0)
        nights = min(nights + 1, len(ALLOWANCE) - 1) if to else 0
        profit = KM[town][to] * (rate - (LOADED if action == ACCEPT else EMPTY)) - ALLOWANCE[nights]
        for chance, offer in offers(to):
            yield chance, profit, (to, nights, offer)

    table = Table([(0, 0, offer) for _, offer in offers(0)], range(ACCEPT + 1), outcomes, DAYS)
    return Optimum(lambda env: table(env.day, (env.town, env.nights_away, env.offer)))
