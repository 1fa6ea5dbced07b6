"""Settings of the emulator and kinds of observation reach the private copy, or are refused."""

import os
from collections import Counter

import gymnasium as gym
import pytest
from adapter_checks import ahead, frozen, really, search, simulator_of, some_actions, started

from mctsplan import SnapshotError
from mctsplan.model.simulator import UNKNOWN

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="changed settings are tested in a fork")


def atari(game, **keywords):
    pytest.importorskip("ale_py")
    return started(gym.make(f"ALE/{game}-v5", **keywords))


@needs_fork
def test_settings_that_were_loaded_reach_the_private_emulator():
    env = atari("MsPacman", frameskip=2)
    simulator, ale = simulator_of(env), env.unwrapped.ale
    ale.setFloat("repeat_action_probability", 0.0)
    ale.setInt("frame_skip", 5)
    ale.setInt("reward_max", 1)
    ale.setBool("color_averaging", True)
    env.reset(seed=1)
    search(simulator)
    foreseen = ahead(simulator, [3] * 60)
    assert foreseen == really(env, [3] * 60)
    assert frozen(1) in [reward for _, reward, _ in foreseen]
    assert simulator.deterministic


@needs_fork
def test_a_setting_that_was_not_loaded_is_refused_without_a_trace():
    env, control = atari("Breakout"), atari("Breakout")
    env.unwrapped.ale.setFloat("repeat_action_probability", 0.0)
    with pytest.raises(SnapshotError, match=r"repeat_action_probability=0\.0.*reset\(seed"):
        simulator_of(env)
    assert really(env, [2, 3] * 9) == really(control, [2, 3] * 9)


def test_mode_difficulty_and_frame_skip_are_followed():
    env = atari("Breakout", repeat_action_probability=0.0)
    simulator, actions = simulator_of(env), some_actions(env, 40)
    rules = simulator.rules
    env.unwrapped.ale.setMode(8)
    env.unwrapped.ale.setDifficulty(1)
    env.unwrapped._frameskip = 3
    env.reset()
    search(simulator)
    assert simulator.rules != rules
    assert ahead(simulator, actions) == really(env, actions)


def test_an_unknown_held_action_may_be_any():
    env = atari("Pong", repeat_action_probability=0.6, frameskip=1, obs_type="ram")
    really(env, [0] * 80 + [2] * 12)
    simulator = simulator_of(env)
    assert len(Counter(repr(ahead(simulator, [0, 0])) for _ in range(80))) >= 3


def highway(observation):
    pytest.importorskip("highway_env")
    return gym.make("highway-fast-v0", config={"observation": observation, "vehicles_count": 4})


def test_an_observation_of_pixels_is_drawn_from_the_simulated_road(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "offscreen")  # under "dummy" highway-env draws nothing
    pixels = {"observation_shape": (64, 32), "stack_size": 3, "weights": [0.3, 0.6, 0.1], "scaling": 1.75}
    env = started(highway({"type": "GrayscaleObservation", **pixels}))
    observation = env.step(0)[0]
    assert observation[-1].std() > 0
    simulator = simulator_of(env)
    assert frozen(simulator.observation) == frozen(observation)
    assert ahead(simulator, [2, 3]) == really(env, [2, 3])
    assert simulator.steps_left == 29


def test_a_shuffled_observation_is_not_made_up():
    env = started(highway({"type": "Kinematics", "order": "shuffled"}))
    env.step(0)
    assert simulator_of(env).observation is UNKNOWN
    assert ahead(simulator_of(env, foresight=True), [2, 3]) == really(env, [2, 3])
