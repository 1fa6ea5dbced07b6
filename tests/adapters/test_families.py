"""Every family is simulated exactly, fairly and without trace."""

import logging
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import (
    ahead,
    episode,
    frozen,
    key_after,
    really,
    search,
    simulator_of,
    some_actions,
    started,
)
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.envs.toy_text import FrozenLakeEnv

from mctsplan.adapters.gymnasium.registry import make_env
from mctsplan.notices import notify

FAMILIES = {
    "CartPole-v1": None,
    "MountainCar-v0": None,
    "MountainCarContinuous-v0": None,
    "Pendulum-v1": None,
    "Acrobot-v1": None,
    "FrozenLake8x8-v1": None,
    "CliffWalkingSlippery-v1": None,
    "Taxi-v4": None,
    "Blackjack-v1": None,
    "Ant-v5": "mujoco",
    "Hopper-v5": "mujoco",
    "Reacher-v5": "mujoco",
    "ALE/Pong-v5": "ale_py",
    "MiniGrid-DoorKey-5x5-v0": "minigrid",
    "MiniGrid-Dynamic-Obstacles-6x6-v0": "minigrid",
    "highway-fast-v0": "highway_env",
    "LunarLander-v3": "Box2D",
    "BipedalWalker-v3": "Box2D",
}


def make(env_id, **kwargs):
    if FAMILIES.get(env_id):
        pytest.importorskip(FAMILIES[env_id])
    return make_env(env_id, **kwargs)


def steps_for(env_id):
    return 2 if "highway" in env_id else 10


@pytest.fixture(autouse=True)
def _no_window(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("env_id", FAMILIES)
def test_planning_leaves_no_trace(env_id):
    steps = steps_for(env_id)
    planned = episode(make(env_id), steps, planning=True, depth=steps // 2)
    assert planned == episode(make(env_id), steps, planning=False)


@pytest.mark.parametrize("env_id", FAMILIES)
def test_foresight_predicts_the_real_steps_and_their_keys(env_id):
    env = started(make(env_id))
    simulator = simulator_of(env, foresight=True)
    assert simulator.deterministic
    for action in some_actions(env, steps_for(env_id)):
        search(simulator, 1, 2)
        rules, foreseen, key = simulator.rules, ahead(simulator, [action]), key_after(simulator, [action])
        assert foreseen == really(env, [action])
        if foreseen[0][2] == frozen(True):
            break
        simulator.sync()
        assert (simulator.key(), simulator.rules) == (key, rules)
        assert frozen(simulator.observation) == foreseen[0][0]


@pytest.mark.parametrize("env_id", FAMILIES)
def test_searches_depend_on_their_seed_and_not_on_the_real_generator(env_id):
    def searched(scramble):
        env = started(make(env_id))
        if scramble:
            env.np_random.random(5)
        return search(simulator_of(env), 2, steps_for(env_id) // 2)

    assert searched(scramble=False) == searched(scramble=True)


@pytest.mark.parametrize("env_id", ["Pendulum-v1", "Ant-v5", "MiniGrid-DoorKey-5x5-v0", "BipedalWalker-v3"])
def test_a_snapshot_outlives_later_decisions(env_id):
    env = started(make(env_id))
    simulator, actions = simulator_of(env), some_actions(env, 8)
    with simulator.isolated():
        simulator.rewind()
        for action in actions[:4]:
            simulator.step(action)
        saved = simulator.save()
    really(env, actions[:1])
    search(simulator)
    really(env, actions[1:4])
    with simulator.isolated():
        simulator.load(saved)
        rewards = [simulator.step(action)[0] for action in actions[4:]]
    assert simulator.deterministic
    assert rewards == [env.step(action)[1] for action in actions[4:]]


@pytest.mark.parametrize(
    ("env_id", "kwargs", "deterministic", "repeats"),
    [
        ("CartPole-v1", {}, True, False),
        ("FrozenLake-v1", {}, False, True),
        ("FrozenLake-v1", {"is_slippery": False}, True, True),
        ("Taxi-v4", {}, True, True),
        ("Taxi-v4", {"fickle_passenger": True}, False, True),
        ("ALE/Pong-v5", {}, False, False),
        ("ALE/Pong-v5", {"repeat_action_probability": 0.0}, True, False),
        ("MiniGrid-Dynamic-Obstacles-6x6-v0", {}, False, True),
        ("LunarLander-v3", {}, False, False),
    ],
)
def test_traits(env_id, kwargs, deterministic, repeats):
    simulator = simulator_of(started(make(env_id, **kwargs)))
    assert (simulator.deterministic, simulator.repeats) == (deterministic, repeats)


def outcomes(simulator, actions, times):
    return Counter(repr(ahead(simulator, actions)) for _ in range(times))


def test_the_ice_slips_as_its_table_says():
    simulator = simulator_of(started(gym.make("FrozenLake-v1")))
    counts = outcomes(simulator, [2], 600)
    assert len(counts) == 3
    assert all(160 < count < 240 for count in counts.values())


def test_equal_seeds_do_not_foretell_the_ice():
    hits = 0
    env = gym.make("FrozenLake-v1")
    for seed in range(90):
        simulator = simulator_of(started(env, seed), seed)
        hits += ahead(simulator, [2]) == really(env, [2])
    assert 15 < hits < 45


@pytest.mark.parametrize(
    ("env_id", "actions"),
    [
        ("ALE/Pong-v5", [2, 3] * 6),
        ("LunarLander-v3", [2] * 3),
        ("MiniGrid-Dynamic-Obstacles-6x6-v0", [0] * 8),
    ],
)
def test_each_simulation_has_its_own_future(env_id, actions):
    env = started(make(env_id))
    really(env, [0] * 20)
    futures = outcomes(simulator_of(env), actions, 5)
    assert len(futures) >= 4
    assert repr(really(env, actions)) not in futures


def test_the_hole_card_is_redrawn():
    env = started(gym.make("Blackjack-v1"))
    searches = []
    for hole in (6, 10):
        env.unwrapped.player, env.unwrapped.dealer = [10, 9], [10, hole]
        simulator = simulator_of(env)
        with simulator.isolated():
            rewards = [simulator.rewind() or simulator.step(0)[0] for _ in range(3000)]
        simulator.sync()
        searches.append((simulator.key(), rewards))
    assert searches[0] == searches[1]

    def value(total, ace):
        best = total + 10 if ace and total <= 11 else total
        if best >= 17:
            return 1 if best > 21 else np.sign(19 - best)
        return np.mean([value(total + min(card, 10), ace or card == 1) for card in range(1, 14)])

    assert np.mean(rewards) == pytest.approx(value(10, False), abs=0.05)


@pytest.mark.parametrize("fickle", [False, True])
def test_the_passenger_is_as_fickle_as_advertised_whatever_was_drawn(fickle):
    env = started(gym.make("Taxi-v4", fickle_passenger=True))
    taxi = env.unwrapped
    taxi.s, taxi.fickle_step = taxi.encode(0, 0, 0, 1), fickle
    simulator = simulator_of(env)
    stays = ahead(simulator_of(started(taxi_at(taxi.s))), [4, 0])
    assert 0.62 < outcomes(simulator, [4, 0], 400)[repr(stays)] / 400 < 0.78
    really(env, [4, 0])
    simulator.sync()
    assert len(outcomes(simulator, [0], 40)) == 1


def taxi_at(state):
    env = gym.make("Taxi-v4")
    env.unwrapped.initial_state_distrib = np.eye(500)[state]
    return env


def test_an_action_held_in_the_live_game_may_stick():
    env = started(make("ALE/Pong-v5", repeat_action_probability=0.6, frameskip=1, obs_type="ram"))
    really(env, [0] * 80)
    simulator = simulator_of(env)
    for _ in range(12):
        outcomes(simulator, [2], 12)
        really(env, [2])
        simulator.sync()
    assert len(outcomes(simulator, [2], 20)) == 1
    assert len(outcomes(simulator, [0], 20)) == 2


def test_paths_meet_in_toy_text_and_minigrid():
    lake = simulator_of(started(gym.make("FrozenLake-v1", is_slippery=False)))
    assert key_after(lake, [2, 0]) == key_after(lake, []) != key_after(lake, [2])
    grid = simulator_of(started(make("MiniGrid-DoorKey-5x5-v0")))
    assert key_after(grid, [0, 1]) == key_after(grid, [0] * 4) == key_after(grid, []) != key_after(grid, [0])
    assert grid.steps_left == 250


@pytest.mark.parametrize(
    ("env_id", "edit"),
    [
        ("CartPole-v1", lambda env: setattr(env, "force_mag", -10.0)),
        ("Acrobot-v1", lambda env: setattr(env, "LINK_MASS_2", 3.0)),
        (
            "CliffWalking-v1",
            lambda env: [row.__setitem__(0, (1.0, 5, 7, False)) for row in env.P[36].values()],
        ),
        ("Hopper-v5", lambda env: env.model.opt.gravity.__setitem__(2, -3.0)),
        ("BipedalWalker-v3", lambda env: setattr(env, "prev_shaping", 50.0)),
    ],
)
def test_edits_to_the_live_environment_are_noticed(env_id, edit):
    env = started(make(env_id))
    simulator, actions = simulator_of(env), some_actions(env, 3)
    rules, before = simulator.rules, ahead(simulator, actions)
    edit(env.unwrapped)
    simulator.sync()
    assert simulator.rules != rules
    assert before != ahead(simulator, actions) == really(env, actions)


class TiringPole(CartPoleEnv):
    def reset(self, **kwargs):
        self.pushes = [0, 0]
        return super().reset(**kwargs)

    def step(self, action):
        self.pushes[action] += 1
        self.force_mag = 10 / self.pushes[action]
        return super().step(action)


class MeltingLake(FrozenLakeEnv):
    def step(self, action):
        for outcomes in self.P[self.s].values():
            outcomes[:] = [(chance, state, reward - 1, ends) for chance, state, reward, ends in outcomes]
        return super().step(action)


@pytest.mark.parametrize(
    ("build", "actions"), [(TiringPole, [0, 1, 1, 0]), (lambda: MeltingLake(is_slippery=False), [2, 0, 2, 0])]
)
def test_a_subclass_keeps_its_extra_state(build, actions):
    env = started(build())
    simulator = simulator_of(env)
    search(simulator)
    assert key_after(simulator, actions) != key_after(simulator, actions[:2])
    assert ahead(simulator, actions) == really(env, actions)


def test_a_mujoco_subclass_may_change_its_model_and_read_stale_data():
    pytest.importorskip("mujoco")
    from gymnasium.envs.mujoco.hopper_v5 import HopperEnv

    class Windy(HopperEnv):
        def step(self, action):
            self.model.opt.gravity[0] += 0.5
            speed = self.data.cvel.sum()
            observation, reward, *rest = super().step(action)
            return observation, reward + speed, *rest

    env = started(Windy())
    actions = some_actions(env, 6)
    really(env, actions)
    simulator = simulator_of(env)
    search(simulator)
    assert ahead(simulator, actions) == really(env, actions)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Taxi-v4", "MiniGrid-DoorKey-5x5-v0", "LunarLander-v3"])
def test_a_watched_environment_draws_no_frame_for_planning(env_id, monkeypatch):
    pygame = pytest.importorskip("pygame")
    env = started(make(env_id, render_mode="human"))
    frames = []
    for name in ("flip", "update"):
        monkeypatch.setattr(pygame.display, name, lambda: frames.append(1))
    search(simulator_of(env))
    assert not frames
    env.step(0)
    assert len(frames) == 1
    env.close()


def test_an_unstable_simulation_writes_no_log(tmp_path, capfd):
    simulator = simulator_of(started(make("Hopper-v5")))
    assert ahead(simulator, [np.full(3, np.nan)])
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_hidden_state_is_mentioned_once(caplog):
    notify.cache_clear()
    with caplog.at_level(logging.WARNING, "mctsplan"):
        for _ in range(2):
            search(simulator_of(started(make("MiniGrid-DoorKey-5x5-v0"))))
        simulator_of(started(make("CartPole-v1")))
    assert ["the whole grid" in message for message in caplog.messages] == [True]
