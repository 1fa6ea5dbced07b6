"""Stock that perishes: a blood bank's platelets."""

import gymnasium as gym
import numpy as np
from scipy.stats import nbinom

from ..problem import Optimum

DAYS, MOST = 28, 9
PRICE, WASTE, SHORTAGE = 150, 300, 1300


class BloodBank(gym.Env):
    """An order arrives the next morning and keeps for three days. The oldest units are issued first."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(MOST + 1)
        self.observation_space = gym.spaces.Box(0, MOST, (3,), np.int32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shelves = [0, 2, 4]
        self.current_step = 0
        return np.array(self.shelves, dtype=np.int32), {}

    def step(self, action):
        wanted = int(self.np_random.negative_binomial(8, 2 / 3))
        for age, units in enumerate(self.shelves):
            issued = min(units, wanted)
            self.shelves[age] -= issued
            wanted -= issued
        expired = self.shelves.pop(0)
        self.shelves.append(int(action))
        self.current_step += 1
        cost = PRICE * int(action) + WASTE * expired + SHORTAGE * wanted
        info = {"expired": expired, "short": wanted}
        return np.array(self.shelves, dtype=np.int32), -cost, self.current_step == DAYS, False, info


def solve(env):
    chances = nbinom.pmf(np.arange(40), 8, 2 / 3)
    old, middle, new = np.indices((MOST + 1,) * 3)
    q = np.zeros((DAYS + 1, *old.shape, MOST + 1))
    for day in reversed(range(DAYS)):
        later = q[day + 1].max(axis=-1)
        q[day] = -PRICE * np.arange(MOST + 1)
        for wanted, chance in enumerate(chances):
            cost = WASTE * np.maximum(old - wanted, 0) + SHORTAGE * np.maximum(wanted - old - middle - new, 0)
            left = np.clip(old + middle - wanted, 0, middle), np.clip(old + middle + new - wanted, 0, new)
            q[day] += chance * (later[left] - cost[..., None])
    return Optimum(lambda env: q[env.current_step, *env.shelves])
