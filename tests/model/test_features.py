"""The numbers by which similar states are recognised."""

from collections import deque
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

import mctsplan
from mctsplan.model.features import numbers_in, write_features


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


def features_of(adapter):
    adapter._serve(adapter.interface.describe)
    return adapter.arrays["features"].copy()


@pytest.mark.parametrize("fast_lane", [True, False])
def test_a_models_features_are_its_fields_in_the_order_of_their_names(fast_lane):
    adapter = adapter_of(EveryKind(), fast_lane=fast_lane)
    with adapter.isolated():
        adapter.rewind()
        adapter.step(0)
        assert features_of(adapter).tolist() == [0.5, -1.5, 3, 200, 1, 2, 65_535, -1, 2, -3, -6, -2.5, 1]


def test_an_environments_features_are_its_observation():
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=0)
    adapter = adapter_of(env, fast_lane=False)
    with adapter.isolated():
        adapter.rewind()
        adapter.step(1)
        features = features_of(adapter)
    assert features.tolist() == env.step(1)[0].tolist()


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
