"""Upkeep of four machines that share the cost of calling the crew."""

import itertools
from dataclasses import dataclass
from functools import reduce

import gymnasium as gym
import numpy as np

from ..problem import Optimum, elapsed

BROKEN = 4
WEEKS = 40
CALL_OUT = 2500.0
LOST_OUTPUT = (0.0, 50.0, 150.0, 400.0, 4000.0)
OVERHAUL = (600.0, 600.0, 600.0, 600.0, 3000.0)


@dataclass
class Machine:
    wear_chance: float
    wear: int = 0


class Upkeep(gym.Env):
    """Each week, say which machines to overhaul. The others may wear by one grade, until they break."""

    def __init__(self):
        self.action_space = gym.spaces.MultiBinary(4)
        self.observation_space = gym.spaces.MultiDiscrete([BROKEN + 1] * 4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.machines = [Machine(0.2, 2), Machine(0.3, 0), Machine(0.35, 1), Machine(0.5, 0)]
        return np.array([machine.wear for machine in self.machines]), {}

    def step(self, action):
        cost = CALL_OUT if any(action) else 0.0
        for machine, overhaul in zip(self.machines, action, strict=True):
            if overhaul:
                cost += OVERHAUL[machine.wear]
                machine.wear = 0
            elif machine.wear < BROKEN and self.np_random.random() < machine.wear_chance:
                machine.wear += 1
            cost += LOST_OUTPUT[machine.wear]
        return np.array([machine.wear for machine in self.machines]), -cost, False, False, {}


def make():
    return gym.wrappers.TimeLimit(Upkeep(), WEEKS)


def solve(env):
    """Backward induction over the 625 joint grades of wear."""
    plant = Upkeep()
    plant.reset(seed=0)
    grades = BROKEN + 1
    actions = list(itertools.product((0, 1), repeat=len(plant.machines)))
    moves, costs = [], []
    for action in actions:
        each = [
            _one_machine(machine, overhaul) for machine, overhaul in zip(plant.machines, action, strict=True)
        ]
        moves.append(reduce(np.kron, [move for move, _ in each]))
        costs.append(reduce(np.add.outer, [cost for _, cost in each]).ravel() + CALL_OUT * any(action))
    moves, costs = np.array(moves), np.array(costs)
    q = np.zeros((WEEKS + 1, *costs.shape))
    for week in reversed(range(WEEKS)):
        q[week] = moves @ q[week + 1].max(axis=0) - costs
    q = np.moveaxis(q, 1, -1).reshape(WEEKS + 1, *[grades] * len(plant.machines), len(actions))
    return Optimum(
        lambda env: q[elapsed(env), *[machine.wear for machine in env.unwrapped.machines]], actions
    )


def _one_machine(machine, overhaul):
    """Return a machine's transition matrix, and its expected cost in each grade."""
    move = np.zeros((BROKEN + 1, BROKEN + 1))
    for wear in range(BROKEN + 1):
        move[wear, 0 if overhaul else wear] += 1 - machine.wear_chance
        move[wear, 0 if overhaul else min(wear + 1, BROKEN)] += machine.wear_chance
    return move, move @ LOST_OUTPUT + overhaul * np.array(OVERHAUL)
