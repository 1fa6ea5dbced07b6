"""What a program changes in a replayed environment is replayed too, or refused at once."""

import threading
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import ahead, really, search, simulator_of, started

from mctsplan import Replayable, SnapshotError


class Till(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(2)

    def __init__(self):
        self.lock, self.prices, self.tax = threading.Lock(), np.ones(2), abs
        self.shop = SimpleNamespace(rent=0.0, stock={"nails": [3, 4]})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cash, self.shown = 0.0, self.prices
        return 0, {}

    def step(self, action):
        self.cash += self.shown[action] - self.shop.rent + sum(self.shop.stock["nails"])
        return 0, self.tax(self.cash), False, False, {}


@pytest.mark.parametrize("before_reset", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda till: till.prices.fill(7),
        lambda till: setattr(till.shop, "rent", 2.5),
        lambda till: till.shop.stock["nails"].append(9),
    ],
)
def test_changed_data_is_seen_by_the_next_decision(edit, before_reset):
    env = started(Replayable(Till()))
    simulator = simulator_of(env)
    env.step(0)
    edit(env.unwrapped)
    if before_reset:
        env.reset()
    for _ in range(2):
        search(simulator)
        assert ahead(simulator, [0, 1]) == really(env, [0, 1])


def test_a_replaced_function_is_refused():
    env = started(Replayable(Till()))
    simulator = simulator_of(env)
    env.unwrapped.tax = lambda cash: cash / 2
    with pytest.raises(SnapshotError, match="`tax` of Till was changed"):
        simulator.sync()


def test_a_moved_body_is_refused_and_drawing_is_not():
    pytest.importorskip("Box2D")
    env = started(Replayable(gym.make("LunarLander-v3", render_mode="rgb_array")))
    simulator = simulator_of(env, foresight=True)
    for _ in range(10):
        env.step(2)
        env.unwrapped.render()
    simulator.sync()
    assert ahead(simulator, [2]) == really(env, [2])
    env.unwrapped.lander.linearVelocity = (3, 0)
    with pytest.raises(SnapshotError, match="`world` of LunarLander-v3 was changed"):
        simulator.sync()
