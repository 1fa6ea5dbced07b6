"""What is told about a live environment from the outside."""

import gymnasium as gym
import pytest
from adapter_checks import started
from gymnasium import wrappers
from gymnasium.envs.classic_control import CartPoleEnv
from sample_envs import Gridworld, Walk

from mctsplan.adapters.gymnasium.inspection import (
    bare_env,
    env_name,
    refuse_unsupported,
    require_running,
    steps_left,
    was_reset,
)
from mctsplan.adapters.gymnasium.registry import make_env
from mctsplan.adapters.gymnasium.wrappers import changes_observations
from mctsplan.errors import ProblemError

OLD_ENV = type("Mine", (type("Env", (), {"__module__": "gym.core"}),), {})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: gym.make_vec("CartPole-v1", 2), "vector environment"),
        (OLD_ENV, "old Gym"),
        (lambda: "CartPole-v1", "gymnasium.make"),
        (lambda: Walk, "is a class"),
        (lambda: None, "not an environment"),
        (type("Listy", (Walk,), {"action_space": [0, 1]}), "not a Gymnasium space"),
    ],
)
def test_what_is_no_single_environment_is_refused(build, message):
    with pytest.raises(ProblemError, match=message):
        refuse_unsupported(build())


LIBRARIES = {
    "Hopper": "mujoco",
    "Inverted": "mujoco",
    "Lunar": "Box2D",
    "MiniGrid": "minigrid",
    "highway": "highway_env",
}


def make(env_id):
    for prefix, library in LIBRARIES.items():
        if env_id.startswith(prefix):
            pytest.importorskip(library)
    return make_env(env_id)


@pytest.mark.parametrize(
    "env_id", ["CartPole-v1", "Taxi-v4", "Hopper-v5", "LunarLander-v3", "MiniGrid-Empty-5x5-v0"]
)
def test_a_missing_reset_is_seen_with_or_without_wrappers(env_id):
    env = make(env_id)
    assert (was_reset(env), was_reset(env.unwrapped)) == (False, False)
    with pytest.raises(ProblemError, match=f"{env_id} has not been reset"):
        require_running(env)
    env.reset()
    assert (was_reset(env), was_reset(env.unwrapped)) == (True, True)


def test_a_users_missing_reset_is_seen():
    assert (was_reset(Gridworld()), was_reset(started(Gridworld()))) == (False, True)


def is_running(env):
    try:
        require_running(env)
    except ProblemError:
        return False
    return True


@pytest.mark.parametrize(
    "env_id",
    [
        *("CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Taxi-v4", "LunarLander-v3", "highway-fast-v0"),
        *("Hopper-v5", "InvertedPendulum-v5", "InvertedDoublePendulum-v5", "MiniGrid-LavaGapS5-v0"),
    ],
)
def test_an_episode_runs_until_a_step_says_otherwise(env_id):
    env = started(make(env_id))
    env.action_space.seed(0)
    ended = False
    while not ended:
        assert is_running(env)
        ended = any(env.step(env.action_space.sample())[2:4])
    with pytest.raises(ProblemError, match="already finished"):
        require_running(env)


class Flagging(Walk):
    def __init__(self):
        self.x = None

    def reset(self, **kwargs):
        self.x, self.done = 0, False
        return self.x, {}

    def step(self, action):
        self.x += 1
        self.done = self.finished = self.x == 2
        return self.x, 0.0, self.done, False, {}


def test_a_users_end_flag_is_believed_if_reset_clears_it():
    env = Flagging()
    assert not was_reset(env)
    for _ in range(2):
        env.reset()
        for _ in range(2):
            assert is_running(env)
            env.step(0)
        assert not is_running(env)


def test_an_end_is_seen_through_a_wrapper_that_passes_it_on():
    class Doubles(gym.Wrapper):
        def step(self, action):
            observation, reward, terminated, truncated, info = self.env.step(action)
            return observation, 2 * reward, terminated, truncated, info

    class PlaysOn(gym.Wrapper):
        def step(self, action):
            observation, reward, _, truncated, info = self.env.step(action)
            return observation, reward, False, truncated, info

    env = started(gym.make("CartPole-v1"))
    while not env.step(1)[2]:
        pass
    assert (is_running(Doubles(env)), is_running(PlaysOn(env))) == (False, True)


def test_only_transparent_wrappers_are_seen_through():
    env = wrappers.FrameStackObservation(wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1")), 2)
    assert bare_env(env) is env.unwrapped
    assert bare_env(wrappers.ClipReward(env, 0, 0.5)) is None
    assert bare_env(type("Mine", (wrappers.TimeLimit,), {})(env, 5)) is None
    for layer in (env, env.unwrapped):
        layer.step = lambda action: None
        assert bare_env(env) is None
        del layer.step


def test_a_wrapper_changes_observations_unless_it_is_seen_not_to():
    class Doubling(gym.Wrapper):
        def step(self, action):
            observation, reward, terminated, truncated, info = self.env.step(action)
            return 2 * observation, reward, terminated, truncated, info

    class Paying(gym.Wrapper):
        def step(self, action):
            observation, reward, terminated, truncated, info = self.env.step(action)
            return observation, 2 * reward, terminated, truncated, info

    kinds = (Doubling, gym.wrappers.NormalizeObservation, Paying, gym.wrappers.NormalizeReward)
    assert [changes_observations(kind(gym.make("CartPole-v1"))) for kind in kinds] == [
        True,
        True,
        False,
        False,
    ]


def test_the_tightest_limit_counts():
    env = started(
        wrappers.TimeLimit(wrappers.RepeatAction(gym.make("CartPole-v1", max_episode_steps=9), 2), 7)
    )
    env.step(0)
    assert steps_left(env) == 4
    assert steps_left(started(CartPoleEnv())) is None


def test_names():
    assert (env_name(gym.make("Taxi-v4")), env_name(wrappers.TimeLimit(Walk(), 3))) == ("Taxi-v4", "Walk")
