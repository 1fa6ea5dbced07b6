"""The present state of the world stays visible, and a result says when observations omit some of it."""

from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import ahead, really, simulator_of, started
from future_envs import Timed, holding
from gymnasium import spaces, wrappers
from sample_envs import MOVES, Dice, Gridworld

import mctsplan


class Field(gym.Env):
    """A walk among random mines, towards a random goal."""

    action_space = spaces.Discrete(4)
    observation_space = spaces.Box(0, 9, (2,))

    def __init__(self, shows, keeps="array"):
        self.shows, self.keeps = shows, keeps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.goal = (0, 0), tuple(self.np_random.integers(6, size=2).tolist())
        mines = self.np_random.random((6, 6)) < 0.3
        self.mines = mines if self.keeps == "array" else set(map(tuple, np.argwhere(mines).tolist()))
        return self.show(), {}

    def is_mine(self, place):
        return bool(self.mines[place]) if self.keeps == "array" else place in self.mines

    def show(self):
        grid = np.array([self.is_mine(place) for place in np.ndindex(6, 6)]).reshape(6, 6)
        view = np.pad(grid, 1)[self.place[0] :, self.place[1] :][:3, :3]
        parts = {"goal": np.subtract(self.goal, self.place), "mines": grid, "view": view}
        return np.concatenate([self.place, *(parts[name].ravel() for name in self.shows)])

    def step(self, action):
        self.place = tuple(np.clip(np.add(self.place, MOVES[action]), 0, 5).tolist())
        return self.show(), (self.place == self.goal) - self.is_mine(self.place), False, False, {}


class Corridor(Timed):
    def prepare(self, rng):
        self.traps, self.x = rng.random(12), 0

    def use(self):
        self.x = min(max(self.x + 2 * self.action - 1, 0), 11)
        return self.traps[self.x]


class Doors(Timed):
    def prepare(self, rng):
        self.prize = int(rng.integers(2))

    def use(self):
        return self.action == self.prize


class Word(Doors):
    """The secret is one of many numbers, but it is no seed."""

    def prepare(self, rng):
        self.prize = int(rng.integers(2_000))

    def use(self):
        return (self.prize * 7_919 + self.action) % 5


class History(Timed):
    """It starts anywhere in fixed data."""

    def __init__(self):
        self.prices = np.random.default_rng(0).normal(size=500)

    def prepare(self, rng):
        self.start = int(rng.integers(450))

    def use(self):
        return self.prices[self.start + self.t]


class Painted(Field):
    """It shows its place and its goal as pictures, and pays minus their distance."""

    def __init__(self, is_flat):
        self.is_flat = is_flat

    def reset(self, *, seed=None, options=None):
        gym.Env.reset(self, seed=seed)
        self.place, goal = np.zeros(2, int), self.np_random.integers(9, size=2)
        self.goal = int(goal @ [9, 1]) if self.is_flat else goal
        return self.show(), {}

    def target(self):
        return np.array(divmod(self.goal, 9)) if self.is_flat else self.goal

    def show(self):
        return np.array([np.outer(*np.eye(9)[point]) for point in (self.place, self.target())])

    def step(self, action):
        self.place = np.clip(self.place + MOVES[action], 0, 8)
        return self.show(), -abs(self.place - self.target()).sum(), False, False, {}


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_random_goal_is_no_seed(is_flat):
    simulator = simulator_of(started(Painted(is_flat)))
    assert (simulator.deterministic, simulator.sees_hidden_state) == (True, False)


def drift(held, t):
    held.x += held.drift
    return held.x


def wear(held, t):
    held.x += held.rng.random()
    return held.x > 3


def turn(held, t):
    held.angle += 0.3
    held.point = np.cos(held.angle), np.sin(held.angle)
    return held.point[0]


def noise_of(rng):
    return SimpleNamespace(rng=rng, x=0.0)


def cycle(held, t):
    held.x = 0.7 * held.x + held.rng.normal()
    held.price = 15 * np.sin(t) + held.x
    return held.price


def customers(held, t):
    paid, held.x = held.x, int(held.rng.integers(4))
    return paid


HIDDEN = {
    "mines": lambda: Field(["goal"]),
    "set of mines": lambda: Field(["goal"], "set"),
    "beyond the view": lambda: Field(["goal", "view"]),
    "goal": lambda: Field(["mines"]),
    "corridor": Corridor,
    "doors": Doors,
    "word": Word,
    "place in fixed data": History,
    "drift": holding(
        lambda rng: SimpleNamespace(x=rng.normal(), drift=rng.normal()), drift, lambda held, t: held.x
    ),
}
RANDOMLY_HIDDEN = {
    "wear": holding(noise_of, wear),
    "noisy sensor": holding(noise_of, wear, lambda held, t: held.x + held.rng.normal()),
}
SHOWN = {
    "no chance": Gridworld,
    "dice": lambda: Dice("own"),
    "mines and goal": lambda: Field(["goal", "mines"]),
    "set of mines and goal": lambda: Field(["goal", "mines"], "set"),
    "stacked": lambda: wrappers.NormalizeReward(Field(["goal", "mines"])),
    "angle": holding(
        lambda rng: SimpleNamespace(angle=rng.uniform(0, 3), point=(0, 0)),
        turn,
        lambda held, t: (np.cos(held.angle), np.sin(held.angle)),
    ),
    "price": holding(noise_of, cycle, lambda held, t: getattr(held, "price", 0)),
    "coded": holding(noise_of, customers, lambda held, t: held.x**2 % 7 + t % 2),
    "unused": holding(lambda rng: rng.random(), lambda held, t: t),
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_the_present_world_stays_visible_and_is_marked(kind):
    env = started(HIDDEN[kind]())
    simulator = simulator_of(env)
    assert (simulator.sees_hidden_state, simulator.deterministic) == (True, True)
    assert ahead(simulator, [1, 0, 1, 1, 0, 0]) == really(env, [1, 0, 1, 1, 0, 0])


@pytest.mark.parametrize("kind", RANDOMLY_HIDDEN | SHOWN)
def test_only_what_observations_omit_is_marked(kind):
    env = started((RANDOMLY_HIDDEN | SHOWN)[kind]())
    assert simulator_of(env).sees_hidden_state == (kind in RANDOMLY_HIDDEN)


def test_the_result_records_it():
    env, budget = started(Doors()), mctsplan.Budget(steps=50)
    result = mctsplan.Planner(env, budget=budget).plan()
    assert result.saw_hidden_state
    assert "hidden state" in str(result)
    assert (
        not mctsplan.Planner(env, budget=budget, belief=mctsplan.Belief(env, size=20)).plan().saw_hidden_state
    )
