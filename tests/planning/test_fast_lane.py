"""Compiled twins: that they match their environments, and stand aside when they would not."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit, TransformReward

from mctsplan import Budget, Planner
from toy_problems import play, started

TWIN = "compiled twin"


def changed(env_id, **attributes):
    env = started(env_id)
    vars(env.unwrapped).update(attributes)
    return env


@pytest.mark.parametrize(
    "env",
    [
        changed("CartPole-v1"),
        changed("CartPole-v1", force_mag=-4.0, kinematics_integrator="semi", _sutton_barto_reward=True),
        changed("Pendulum-v1", g=3.0, m=2.0),
        changed("Acrobot-v1"),
        changed("Acrobot-v1", book_or_nips="nips", LINK_MASS_2=0.5),
        changed("MountainCar-v0", force=0.004),
        changed("MountainCarContinuous-v0", power=0.004),
        changed("CliffWalking-v1"),
        changed("Taxi-v4"),
        started(gym.make("FrozenLake8x8-v1", is_slippery=False)),
    ],
    ids=lambda env: env.spec.id,
)
def test_the_real_environment_pays_what_the_twin_promised(env):
    result = Planner(env, "open-loop:backup=best,depth=40,rollout.hold=9", seed=0).plan(Budget(steps=30_000))
    assert result.simulator == TWIN
    steps = [env.step(action) for action in result.principal_variation]
    assert sum(step[1] for step in steps) == pytest.approx(result.value, rel=1e-4)
    assert not any(step[2] for step in steps[:-1])
    assert steps[-1][2] or len(steps) == 40


@pytest.mark.parametrize("rules", [{"sab": True}, {"sab": False, "natural": True}])
@pytest.mark.parametrize("hand", [[10, 6], [1, 10], [1, 6]])
def test_blackjack_is_valued_as_the_real_game_pays_with_an_unknown_hole_card(rules, hand):
    env = started(gym.make("Blackjack-v1", **rules))
    game = env.unwrapped
    values = []
    for hole in (1, 6):
        game.player, game.dealer = list(hand), [10, hole]
        result = Planner(env, "flat", seed=0).plan(Budget(simulations=40_000))
        values.append(result.q_values[0])
    assert result.simulator == TWIN
    assert values[0] == values[1]

    paid = []
    for _ in range(3_000):
        game.player, game.dealer = list(hand), [10, min(int(game.np_random.integers(1, 14)), 10)]
        paid.append(game.step(0)[1])
    assert values[0] == pytest.approx(np.mean(paid), abs=0.05)


class Mirrored(CartPoleEnv):
    def step(self, action):
        return super().step(1 - action)


def patched():
    env = started("CartPole-v1")
    core = env.unwrapped
    core.step = lambda action: CartPoleEnv.step(core, 1 - action)
    return env


@pytest.mark.parametrize(
    ("make", "twinned"),
    [
        (lambda: started(TimeLimit(Mirrored(), 500)), False),
        (patched, False),
        (lambda: changed("CartPole-v1", force_mag=-10.0), True),
        (lambda: started(RecordEpisodeStatistics(gym.make("CartPole-v1"))), True),
    ],
)
def test_an_altered_cartpole_is_still_balanced(make, twinned):
    env = make()
    results, rewards = play(env, Planner(env, budget=Budget(steps=600), seed=0), limit=60)
    assert len(rewards) == 60
    assert (results[0].simulator == TWIN) is twinned


def test_a_reward_wrapper_keeps_its_meaning():
    env = started(TransformReward(gym.make("CartPole-v1"), lambda reward: -reward))
    assert len(play(env, Planner(env, budget=Budget(steps=500), seed=0))[1]) <= 10


def test_a_patched_class_has_no_twin(monkeypatch):
    real = CartPoleEnv.step
    monkeypatch.setattr(CartPoleEnv, "step", lambda self, action: real(self, action))
    assert Planner(started("CartPole-v1")).plan(Budget(steps=10)).simulator != TWIN


def test_a_twin_that_disagrees_is_not_used(monkeypatch):
    monkeypatch.setattr("gymnasium.envs.classic_control.pendulum.angle_normalize", lambda angle: angle)
    assert Planner(started("Pendulum-v1")).plan(Budget(steps=10)).simulator != TWIN


def test_a_fickle_passenger_is_delivered():
    env = started(gym.make("Taxi-v4", fickle_passenger=True))
    results, rewards = play(env, Planner(env, budget=Budget(steps=4_000), seed=0), limit=40)
    assert results[0].simulator != TWIN
    assert rewards[-1] == 20


def test_an_edit_to_the_table_between_decisions_is_followed():
    env = started("CliffWalking-v1")
    planner = Planner(env, budget=Budget(steps=5_000), seed=0)
    assert planner.plan().value == -13
    env.unwrapped.P[36][3][0] = (1.0, 47, 5, True)
    result = planner.plan()
    assert (result.action, result.value, result.simulator) == (3, 5, TWIN)


def test_the_lane_is_left_when_the_environment_outgrows_its_twin():
    env = started("Taxi-v4")
    planner = Planner(env, budget=Budget(steps=50))
    assert planner.plan().simulator == TWIN
    env.unwrapped.fickle_passenger = True
    assert planner.plan().simulator != TWIN


def test_the_lane_can_be_switched_off_and_gives_the_same_masks():
    env = started("Taxi-v4")
    on, off = (Planner(copy.deepcopy(env), fast_lane=lane).plan(Budget(steps=50)) for lane in (True, False))
    assert (on.simulator, on.actions) == (TWIN, off.actions)
    assert off.simulator != TWIN
