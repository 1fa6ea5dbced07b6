"""Wrappers keep their meaning, and planning does not advance them."""

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import (
    ahead,
    episode,
    key_after,
    really,
    rewards_of,
    search,
    simulator_of,
    some_actions,
    started,
)
from gymnasium import wrappers
from sample_envs import Gridworld

from mctsplan.errors import SnapshotError


def counting(env):
    calls = []

    def shape(reward):
        calls.append(reward)
        return reward * len(calls) + env.unwrapped.state[0]

    return wrappers.TransformReward(env, shape)


def patched(env):
    step = env.unwrapped.step
    env.unwrapped.step = lambda action: step(-action)
    return env


WRAPPERS = {
    "statistics": wrappers.RecordEpisodeStatistics,
    "autoreset": wrappers.Autoreset,
    "normalised observation": wrappers.NormalizeObservation,
    "normalised reward": wrappers.NormalizeReward,
    "time aware": wrappers.TimeAwareObservation,
    "clipped": wrappers.ClipAction,
    "stacked": lambda env: wrappers.FrameStackObservation(env, 3),
    "delayed": lambda env: wrappers.DelayObservation(env, 2),
    "rescaled": lambda env: wrappers.RescaleAction(env, np.float32(0), np.float32(1)),
    "discretised": lambda env: wrappers.DiscretizeAction(env, 5),
    "sticky": lambda env: wrappers.StickyAction(env, 0.5),
    "repeated": lambda env: wrappers.RepeatAction(env, 3),
    "closure": counting,
    "patched": patched,
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_keeps_its_meaning(name):
    env = started(WRAPPERS[name](gym.make("Pendulum-v1")))
    actions = some_actions(env, 6)
    really(env, actions)
    simulator = simulator_of(env, foresight=True)
    search(simulator)
    predicted, rules = key_after(simulator, actions), simulator.rules
    assert ahead(simulator, actions) == really(env, actions)
    simulator.sync()
    assert (simulator.key(), simulator.rules) == (predicted, rules)


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_is_not_advanced(name):
    planned, plain = (WRAPPERS[name](gym.make("Pendulum-v1")) for _ in range(2))
    assert episode(planned, 4, planning=True) == episode(plain, 4, planning=False)


def test_a_patch_made_between_decisions_is_followed():
    env = started(gym.make("Pendulum-v1"))
    simulator, actions = simulator_of(env), some_actions(env, 2)
    before = simulator.key(), simulator.rules
    patched(env)
    simulator.sync()
    assert (simulator.key(), simulator.rules) != before
    assert ahead(simulator, actions) == really(env, actions)


def test_clipped_actions_are_planned_within_the_inner_bounds():
    env = started(wrappers.NormalizeReward(wrappers.ClipAction(gym.make("Pendulum-v1"))))
    actions = simulator_of(env).actions
    assert (list(actions.low), list(actions.high)) == ([-2], [2])


def lake(limit=5):
    return gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=limit)


class Shaped(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated and not reward:
            reward = -1.0
        return observation, reward, terminated, truncated, info


class FinesTimeouts(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward - 9 * truncated, terminated, truncated, info


class IgnoresTimeouts(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, _, info = self.env.step(action)
        return observation, reward, terminated, False, info


class Twice(gym.Wrapper):
    def step(self, action):
        for _ in range(2):
            observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: wrappers.TransformReward(env, lambda reward: reward - 1),
        lambda env: wrappers.FrameStackObservation(env, 3),
        lambda env: wrappers.TimeLimit(env, 50),
    ],
)
def test_a_limit_that_no_wrapper_sees_becomes_steps_left(wrap):
    env = started(wrap(lake()))
    env.step(0)
    simulator = simulator_of(env)
    assert (simulator.steps_left, simulator.deterministic) == (4, True)
    assert key_after(simulator, [2, 0]) == key_after(simulator, [])


def test_a_limit_under_a_users_step_is_known_and_stays_in_the_key():
    simulator = simulator_of(started(Shaped(lake())))
    assert simulator.steps_left == 5
    assert key_after(simulator, [2, 0]) != key_after(simulator, [])


@pytest.mark.parametrize("inner", [lake, lambda: Gridworld(limit=5)])
def test_a_reward_for_truncation_is_simulated(inner):
    simulator = simulator_of(started(FinesTimeouts(inner())))
    [rewards] = rewards_of(simulator, [3] * 5)
    assert rewards[4] == rewards[3] - 9
    assert key_after(simulator, [3]) != key_after(simulator, [3, 3])


def test_a_limit_that_is_swallowed_does_not_end_the_search():
    env = started(IgnoresTimeouts(lake()))
    really(env, [0] * 6)
    assert simulator_of(env).steps_left is None


@pytest.mark.parametrize(
    ("wrap", "steps_left"), [(lambda env: wrappers.RepeatAction(env, 2), 3), (Twice, None)]
)
def test_frame_skipping_outside_the_limit(wrap, steps_left):
    simulator = simulator_of(started(wrap(lake())))
    with simulator.isolated():
        simulator.rewind()
        assert [simulator.step(0)[2] for _ in range(3)] == [False, False, True]
    assert simulator.steps_left == steps_left


def test_a_wrapper_that_reads_the_info_keeps_the_counter_in_the_key():
    class PaysByTheStep(gym.Wrapper):
        def step(self, action):
            observation, _, terminated, truncated, info = self.env.step(action)
            return observation, info["steps"], terminated, truncated, info

    simulator = simulator_of(started(PaysByTheStep(Gridworld())))
    assert key_after(simulator, [0, 2]) != key_after(simulator, [])


def test_sticky_actions_make_firm_ground_random():
    assert not simulator_of(started(wrappers.StickyAction(lake(), 0.5))).deterministic


LIVE = None
VISITS = {}


def novelty(reward):
    VISITS[LIVE.unwrapped.s] = VISITS.get(LIVE.unwrapped.s, 0) + 1
    return 1 / VISITS[LIVE.unwrapped.s]


def test_a_reward_function_may_use_global_variables(monkeypatch):
    env = started(wrappers.TransformReward(lake(), novelty))
    monkeypatch.setitem(globals(), "LIVE", env)
    assert rewards_of(simulator_of(env), [2, 0, 2], times=2) == [(1, 1, 0.5)] * 2
    assert VISITS == {}


def test_a_method_that_reads_the_live_environment_is_refused(monkeypatch):
    def square():
        return LIVE.unwrapped.s

    class Peeks(gym.RewardWrapper):
        def reward(self, reward):
            return square()

    env = started(Peeks(lake()))
    monkeypatch.setitem(globals(), "LIVE", env)
    with pytest.raises(SnapshotError, match="`LIVE`, which is the live environment"):
        simulator_of(env)


def test_no_video_and_no_statistics_come_from_planning(tmp_path):
    pytest.importorskip("moviepy")
    video = wrappers.RecordVideo(gym.make("CartPole-v1", render_mode="rgb_array"), str(tmp_path / "videos"))
    env = started(Shaped(statistics := wrappers.RecordEpisodeStatistics(video)))
    search(simulator_of(env), 5, 100)
    assert (statistics.episode_count, statistics.episode_lengths) == (0, 0)
    assert len(video.recorded_frames) == 1
    assert not list((tmp_path / "videos").iterdir())
    video.recorded_frames.clear()


def test_pixels_are_still_observed(monkeypatch):
    pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = started(wrappers.AddRenderObservation(gym.make("CartPole-v1", render_mode="rgb_array")))
    assert ahead(simulator_of(env), [1, 1]) == really(env, [1, 1])
