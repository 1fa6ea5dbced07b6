"""A building job against a deadline: how many crews to keep on site, and when to pay for overtime."""

import itertools

import gymnasium as gym
import numpy as np
from scipy.stats import binom

from ..problem import Optimum

WORK, ROOFED = 44, 24  # work packages in all, and those after which the weather hardly matters
DUE, CANCELLED = 24, 36  # weeks
MAX_CREWS = 4
WAGE, OVERTIME, MOBILISE, OVERHEAD = 4_000, 3_200, 5_000, 2_500
ROOF_PAYMENT, FINAL_PAYMENT, DAMAGES = 150_000, 300_000, 14_000
RAIN_NEXT = {False: 0.2, True: 0.65}


def productivity(done, crews, raining):
    """Return the chance that a crew finishes a package in one shift. Crews get in each other's way."""
    if done < ROOFED:
        return (0.25 if raining else 0.9) - 0.03 * crews
    return (0.9 if raining else 0.95) - 0.11 * crews


class Site(gym.Env):
    """Each week, release a crew, keep them or add one, and choose whether they work a weekend shift."""

    def __init__(self):
        self.action_space = gym.spaces.MultiDiscrete([3, 2])
        self.observation_space = gym.spaces.Box(0, np.array([CANCELLED, WORK, MAX_CREWS, 1]), dtype=np.int64)

    def _get_obs(self):
        return np.array([self.week, self.done, self.crews, self.raining], dtype=np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.week, self.done, self.crews, self.raining = 0, 0, 1, False
        self.spent = 0.0
        return self._get_obs(), {}

    def step(self, action):
        change, weekend = int(action[0]) - 1, int(action[1])
        crews = min(max(self.crews + change, 0), MAX_CREWS)
        cost = OVERHEAD + crews * (WAGE + OVERTIME * weekend) + MOBILISE * (crews > self.crews)
        if self.week >= DUE:
            cost += DAMAGES

        chance = productivity(self.done, crews, self.raining)
        finished = self.np_random.binomial(crews, chance)
        if weekend:
            finished += self.np_random.binomial(crews, chance / 2)
        done = min(self.done + int(finished), WORK)
        income = ROOF_PAYMENT * (self.done < ROOFED <= done) + FINAL_PAYMENT * (done == WORK)

        self.done, self.crews = done, crews
        self.raining = bool(self.np_random.random() < RAIN_NEXT[self.raining])
        self.week += 1
        self.spent += cost
        over = done == WORK or self.week == CANCELLED
        return self._get_obs(), float(income - cost), over, False, {"spent": self.spent}


def solve(env):
    """Backward induction over the work done, the crews and the weather."""
    actions = list(itertools.product(range(3), range(2)))
    shape = (WORK + 1, MAX_CREWS + 1, 2)
    rewards, moves = np.zeros((*shape, len(actions))), np.zeros((*shape, len(actions), *shape))
    progress = {}
    for done, before, raining in np.ndindex(WORK, *shape[1:]):
        weather = np.array([1 - RAIN_NEXT[bool(raining)], RAIN_NEXT[bool(raining)]])
        for number, (change, weekend) in enumerate(actions):
            crews = min(max(before + change - 1, 0), MAX_CREWS)
            chance = productivity(done, crews, raining)
            if (key := (crews, chance, weekend)) not in progress:
                shifts = binom.pmf(np.arange(crews + 1), crews, [[chance], [weekend * chance / 2]])
                progress[key] = np.convolve(*shifts)
            here = done, before, raining, number
            rewards[here] = -OVERHEAD - crews * (WAGE + OVERTIME * weekend) - MOBILISE * (crews > before)
            for finished, p in enumerate(progress[key]):
                after = min(done + finished, WORK)
                payment = ROOF_PAYMENT * (done < ROOFED <= after) + FINAL_PAYMENT * (after == WORK)
                rewards[here] += p * payment
                if after < WORK:
                    moves[here][after, crews] += p * weather
    q = np.zeros((CANCELLED + 1, *rewards.shape))
    for week in reversed(range(CANCELLED)):
        q[week] = rewards - DAMAGES * (week >= DUE) + np.tensordot(moves, q[week + 1].max(axis=-1), 3)
    return Optimum(lambda env: q[env.week, env.done, env.crews, int(env.raining)], actions)
