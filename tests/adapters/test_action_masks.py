"""Masks are found wherever environments put them, and read in every form."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import search, simulator_of, started
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_envs import Nim

from mctsplan import Budget, Planner
from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of


class ByMethod(Nim):
    def action_masks(self):
        return [bool(flag) for flag in self.flags()]


class ByProperty(Nim):
    action_mask = property(Nim.flags)


class ByInfo(Nim):
    def shown(self):
        return self.sticks, {"action_mask": self.flags()}


class ByNamedHelper(Nim):
    def shown(self):
        return self.sticks, {"action_mask": self._legal_moves()}

    def _legal_moves(self):
        return self.flags()


class ByObservation(Nim):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Dict(sticks=spaces.Discrete(8), action_mask=spaces.MultiBinary(3))

    def shown(self):
        return {"sticks": self.sticks, "action_mask": self.flags()}, {}


@pytest.mark.parametrize(
    ("build", "mask"),
    [
        *(
            (build, lambda env: None)
            for build in (ByMethod, ByProperty, ByInfo, ByNamedHelper, ByObservation)
        ),
        (Nim, lambda env: env.flags),
        (Nim, lambda env: lambda: env.flags()),
        (Nim, lambda env: lambda env: env.unwrapped.flags()),
    ],
)
def test_the_mask_is_found_and_followed_without_being_passed(build, mask):
    env = started(build())
    simulator = simulator_of(env, mask=mask(env))
    for action, legal in ((3, [0, 1, 2]), (1, [0, 1]), (1, [0])):
        assert search(simulator, 5)
        with simulator.isolated():
            simulator.rewind()
            assert simulator.masked
            assert list(simulator.legal()) == legal
        env.step(action)


def test_a_mask_that_cannot_be_recovered_is_asked_for():
    env = started(ByInfo())
    observation, *_, info = env.step(3)
    with pytest.raises(ProblemError, match=r"plan\(observation=..., info=...\).*mask="):
        simulator_of(env)
    assert list(simulator_of(env, observation=observation, info=info).legal()) == [0, 1]


def test_a_helper_recovers_the_mask_in_mid_episode():
    env = started(ByNamedHelper())
    env.step(3)
    assert list(simulator_of(env).legal()) == [0, 1]


def test_taxi_has_the_mask_in_its_info():
    env = gym.make("Taxi-v4")
    _, info = env.reset(seed=3)
    assert list(simulator_of(env).legal()) == list(np.flatnonzero(info["action_mask"]))


@pytest.mark.parametrize("place", ["limit", "checker", "core", "observation"])
def test_a_mask_put_on_a_stock_environment_is_obeyed(place):
    env, only_left = gym.make("CartPole-v1"), np.array([1, 0], np.int8)
    if place == "observation":
        space = spaces.Dict(action_mask=spaces.MultiBinary(2))
        env = gym.wrappers.TransformObservation(env, lambda _: {"action_mask": only_left}, space)
    else:
        {"limit": env, "checker": env.env, "core": env.unwrapped}[place].action_mask = only_left
    assert list(Planner(started(env), "uct").plan(Budget(simulations=5)).actions) == [0]


def test_a_mask_inside_an_action_wrapper_is_not_misread():
    env = gym.wrappers.TransformAction(gym.make("Taxi-v4"), lambda action: 5 - action, None)
    assert not simulator_of(started(env)).masked


@pytest.mark.parametrize(
    ("mask", "message"),
    [([0, 0, 0], "is empty"), ([1, 1], "length is 2, not 3"), ([0, 1, 2], "0 or 1"), ("abc", "flags")],
)
def test_a_bad_mask_is_refused(mask, message):
    with pytest.raises(ProblemError, match=message):
        simulator_of(started(Nim()), mask=lambda: np.array(mask))


def allowed(space, mask):
    actions = actions_of(space)
    return [actions.decode(int(code)) for code in MaskReader(actions, "it").legal(mask)]


FLAGS = st.lists(st.lists(st.booleans(), min_size=2, max_size=4).filter(any), min_size=1, max_size=3)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(FLAGS)
def test_every_form_allows_the_product_of_its_parts(flags):
    parts = tuple(np.array(part, np.int8) for part in flags)
    expected = list(itertools.product(*(np.flatnonzero(part) - 1 for part in parts)))
    members = [spaces.Discrete(len(part), start=-1) for part in parts]
    multi = spaces.MultiDiscrete([len(part) for part in parts], start=[-1] * len(parts))
    for space, mask in itertools.product((multi, spaces.Tuple(members)), (parts, np.concatenate(parts))):
        assert [tuple(action) for action in allowed(space, mask)] == expected
    named = allowed(
        spaces.Dict(dict(zip("abc", members, strict=False))), dict(zip("abc", parts, strict=False))
    )
    assert [tuple(action.values()) for action in named] == expected


@pytest.mark.parametrize("mask", [np.array([0, 1, 2], np.int8), [True, False, False, True, True, True]])
def test_switches_may_be_held_off_held_on_or_free(mask):
    assert [list(action) for action in allowed(spaces.MultiBinary(3), mask)] == [[0, 1, 0], [0, 1, 1]]


def test_a_mask_may_list_whole_actions():
    assert [list(action) for action in allowed(spaces.MultiDiscrete([2, 3]), [0, 1, 0, 0, 0, 1])] == [
        [0, 1],
        [1, 2],
    ]


def test_a_vector_moves_to_the_nearest_allowed_choice():
    space = spaces.Dict(gear=spaces.Discrete(5, start=1), speed=spaces.Box(0, 1, (1,)))
    mask = {"gear": np.array([1, 0, 0, 0, 1], np.int8), "speed": None}
    action = MaskReader(actions_of(space), "it").nearest(mask, {"gear": 4, "speed": np.float32([0.25])})
    assert (action["gear"], list(action["speed"])) == (5, [0.25])


def test_a_mask_inside_a_wrapper_that_changes_actions_is_refused():
    class Masked(Nim):
        action_masks = Nim.flags

    class Reversed(gym.ActionWrapper):
        def action(self, action):
            return 4 - action

    env = started(Reversed(Masked()))
    with pytest.raises(ProblemError, match=r"speaks of other actions. Pass mask="):
        simulator_of(env)
    env.step(1)
    assert simulator_of(env, mask=lambda env: env.unwrapped.flags()[::-1]).legal().tolist() == [1, 2]
