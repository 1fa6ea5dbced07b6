"""The numbers by which similar states are recognised."""

import copy
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import gymnasium
import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.spaces import Discrete

import mctsplan
from mctsplan.model.features import numbers_in, write_features
from toy_problems import started


@mctsplan.compiled
class EveryKind:
    action_space = Discrete(2)

    def initial_state(self, rng):
        return mctsplan.State(
            e=-2.5,
            d=-7,
            f=True,
            c=np.array([-1, 2, -3], np.int8),
            b=np.array([[200, 1], [2, 65_535]], np.uint16),
            a=np.array([0.5, -1.5, 3.0], np.float32),
        )

    def step(self, state, action):
        state.d += 1
        return 0.0, state.d == 0


def adapter_of(problem, **options):
    adapter = mctsplan.Planner(problem, "uct", seed=0, **options)._adapter
    adapter.load_features()
    return adapter


@pytest.mark.parametrize("fast_lane", [True, False])
def test_a_models_features_are_its_fields_in_the_order_of_their_names(fast_lane):
    adapter = adapter_of(EveryKind(), fast_lane=fast_lane)
    with adapter.isolated():
        adapter.rewind()
        adapter.step(0)
        assert adapter.features().tolist() == [0.5, -1.5, 3, 200, 1, 2, 65_535, -1, 2, -3, -6, -2.5, 1]


def test_an_environments_features_are_its_observation():
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=0)
    adapter = adapter_of(env, fast_lane=False)
    with adapter.isolated():
        adapter.rewind()
        adapter.step(1)
        features = adapter.features()
    assert features.tolist() == env.step(1)[0].tolist()


class Shop(gymnasium.Env):
    """It shows its stock. Rewards also depend on `orders`, `plant.heat`, the day and the prices to come."""

    action_space, observation_space = Discrete(3), gymnasium.spaces.Box(0, 99, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stock, self.day, self.orders, self.plant = 5, 0, [], SimpleNamespace(heat=0.0, starts=0)
        self.prices, self.profit, self.log = self.np_random.random(20).tolist(), 0.0, []
        return np.array([self.stock / 10], np.float32), {}

    def step(self, action):
        self.stock, self.day = int(self.np_random.integers(9)), self.day + 1
        self.orders += [3.0 + action] * (action > 0)
        self.plant.heat, self.plant.starts = self.plant.heat / 2 + action, self.plant.starts + action
        reward = self.stock * self.prices.pop() - self.plant.heat + sum(self.orders) * (self.day == 20)
        self.profit += reward
        self.log.append({"action": action, "reward": reward})
        return np.array([self.stock / 10], np.float32), reward, self.day == 20, False, {}


def test_omitted_numbers_are_added_if_they_change_rewards_and_are_not_drawn_in_advance():
    env = Shop()
    env.reset(seed=0)
    before = copy.deepcopy([env.orders, env.plant, env.prices, env.profit, env.log])
    adapter = adapter_of(env)
    adapter.load_features(with_omitted=True)
    with adapter.isolated():
        adapter.rewind()
        for action in (2, 0, 2, 1):
            adapter.step(action)
        # The orders' count, sum, first and last; and the heat.
        assert adapter.features().tolist()[1:] == [3, 14, 5, 4, 2.25]
    assert [env.orders, env.plant, env.prices, env.profit, env.log] == before
    adapter.load_features()
    assert adapter.interface.feature_count == 1


def test_numbers_are_found_however_they_are_nested():
    @dataclass
    class Queue:
        waiting: deque
        name: str

    nested = {"b": (1, np.float32(2)), "a": Queue(deque([3, True]), "front"), "c": np.array(["text"])}
    assert numbers_in(nested) == [3, 1, 1, 2]


def test_an_observation_of_another_length_is_cut_or_padded():
    features = np.zeros(3)
    write_features(features, [1, 2, 3, 4])
    assert features.tolist() == [1, 2, 3]
    write_features(features, [5])
    np.testing.assert_array_equal(features, [5, np.nan, np.nan])


class Deck(gym.Env):
    """It draws until it finds an unused card, so it would never stop if too many were marked as used."""

    action_space, observation_space = spaces.Discrete(2), spaces.Box(0, 13, (2,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.used, self.time, self.total, self.card, self.history = np.zeros(12, bool), 0, 0.0, 0.0, 1
        return np.zeros(2), {}

    def step(self, action):
        self.total, self.history = (
            self.total + (self.card - 5.5) * action,
            self.history * 2**200 + int(action),
        )
        while self.used[card := self.np_random.integers(12)]:
            pass
        self.used[card], self.time, self.card = True, self.time + 1, card + self.np_random.random()
        return np.array([self.card, self.time]), self.total * (self.time == 12), self.time == 12, False, {}


def test_testing_what_is_omitted_survives_endless_loops_and_huge_numbers():
    adapter = adapter_of(started(Deck()))
    adapter.load_features(with_omitted=True)
    assert adapter.interface.feature_count == 2 + 12 + 1
