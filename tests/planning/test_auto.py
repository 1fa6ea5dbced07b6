"""Problems that a careless choice of algorithm or depth would get wrong."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from mctsplan import Budget, Planner, SettingError
from toy_problems import Coin, play, started


class Drifting(gym.Env):
    """A base whose state never recurs."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(-np.inf, np.inf, ())

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.x = 0, 0.6
        return np.float32(self.x), {}

    def step(self, action):
        self.time += 1
        reward, terminated, truncated = self.move(action)
        return np.float32(self.x), reward, terminated, truncated, {}


class LateBet(Drifting):
    """From step 51, action 1 is a bet that loses 2 on average."""

    def move(self, action):
        self.x += self.np_random.normal()
        stake = self.np_random.choice([1.0, -5.0])
        return stake * action * (self.time > 50), self.time == 56, False


def test_a_losing_bet_is_declined_though_it_starts_after_all_probing():
    env = started(LateBet())
    results, rewards = play(env, Planner(env, budget=Budget(steps=1_500), seed=0))
    assert results[0].algorithm.startswith("open-loop:backup=best")
    assert rewards == [0] * 56


class Offers(Drifting):
    """Take this offer, or see the next of ten. Waiting is worth 0.85."""

    def move(self, action):
        offer, self.x = self.x, self.np_random.random()
        taken = bool(action) or self.time == 10
        return offer * taken, taken, False


def test_a_poor_offer_is_passed_over():
    assert Planner(started(Offers()), seed=0).plan(Budget(steps=20_000)).action == 0


class Investment(Drifting):
    """Paying 1 at once earns 100 at step 100."""

    def move(self, action):
        self.x = 100.0 * action if self.time == 1 else self.x
        self.trail = hash((getattr(self, "trail", 0), action))
        return -action * (self.time == 1) + self.x * (self.time == 100) + 0 * self.trail, False, False


def test_a_reward_at_the_time_limit_is_seen():
    result = Planner(started(TimeLimit(Investment(), 100)), seed=0).plan(Budget(steps=5_000))
    assert (result.action, result.value) == (1, 99)


class CutOff(Drifting):
    """Action 1 pays 1 and ends. Action 0 is truncated just before it would pay 10."""

    def move(self, action):
        self.x += self.np_random.normal()
        if self.time > 1:
            return 10.0, True, False
        return float(action), bool(action), not action


@pytest.mark.parametrize("algorithm", ["auto", "dpw", "uct", "open-loop"])
def test_nothing_is_played_after_the_environments_own_truncation(algorithm):
    result = Planner(started(CutOff()), algorithm, seed=0).plan(Budget(simulations=500))
    assert result.q_values.tolist() == [0, 1]


@pytest.mark.parametrize("algorithm", ["auto", "uct"])
def test_a_mask_that_changes_while_the_state_does_not_is_obeyed(algorithm):
    allowed = np.ones(2, bool)
    planner = Planner(started(TimeLimit(Coin(lambda _: 1), 3)), algorithm, mask=lambda: allowed.copy())
    assert planner.plan(Budget(steps=200)).actions == (0, 1)
    allowed[1] = False
    assert planner.plan(Budget(steps=200)).actions == (0,)


def test_an_environment_may_draw_from_its_class_level_space():
    env = started(TimeLimit(Coin(lambda env: env.action_space.sample()), 1))
    Coin.action_space.seed(0)
    before = Coin.action_space.np_random.bit_generator.state
    assert Planner(env, seed=0).plan(Budget(steps=2_000)).q_values == pytest.approx([0.5, 0.5], abs=0.1)
    assert Coin.action_space.np_random.bit_generator.state == before


def test_a_reward_that_only_stops_at_the_fall_does_not_shorten_the_horizon():
    pytest.importorskip("mujoco")
    env = started("InvertedPendulum-v5")
    results, rewards = play(env, Planner(env, budget=Budget(steps=2_000), seed=0), limit=3)
    assert (rewards, "depth=58" in results[0].algorithm) == ([1, 1, 1], True)


def mean_return(env, steps, seeds):
    planner = Planner(started(env), budget=Budget(steps=steps), seed=0)
    return np.mean([sum(play(started(env, seed), planner)[1]) for seed in seeds])


def test_neither_a_small_budget_nor_a_large_one_spoils_a_swing_up():
    env = gym.make("Pendulum-v1", max_episode_steps=70)
    small, middling, large = (mean_return(env, steps, range(1_000, 1_008)) for steps in (150, 1_000, 10_000))
    assert small > middling - 80
    assert large > middling - 20


class Carts(gym.Env):
    """Three carts, each to be pushed to 0 and held there."""

    action_space, observation_space = spaces.Box(-1, 1, (3,)), spaces.Box(-np.inf, np.inf, (6,))

    def reset(self, *, seed=None, options=None):
        self.x, self.v = np.array([1.0, -0.8, 0.6]), np.zeros(3)
        return np.float32([*self.x, *self.v]), {}

    def step(self, action):
        self.x, self.v = self.x + 0.2 * self.v, self.v + 0.2 * action
        return np.float32([*self.x, *self.v]), -float(self.x @ self.x), False, False, {}


def test_a_leaf_value_that_ignores_speed_still_parks_the_carts():
    env = started(TimeLimit(Carts(), 25))
    planner = Planner(env, budget=Budget(steps=400), seed=0, leaf_value=lambda at: -5 * at[:3] @ at[:3])
    _, rewards = play(env, planner)
    assert sum(rewards[15:]) > -0.1  # one cart that is 0.1 off would lose that much


class Tightrope(Drifting):
    """Five steps to the right in a row are a fall. So, at step 80, is a first step to the left."""

    def move(self, action):
        if self.time == 1:
            self.doomed, self.run = not action, 0
        self.run, self.x = (self.run + 1) * action, 0.9 * self.x + action
        return 1.0, bool(self.run == 5 or (self.doomed and self.time == 80)), False


def test_a_fall_is_seen_several_random_lives_ahead():
    result = Planner(started(Tightrope()), seed=0).plan(Budget(steps=3_000))
    assert result.action == 1
    assert result.value > 80


class Furnace(gym.Env):
    """Fuel costs at once, and its heat pays after a delay."""

    action_space, observation_space = spaces.Box(0, 1, (1,)), spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, delay):
        self.delay = delay

    def reset(self, *, seed=None, options=None):
        self.pipe, self.heat = [0.0] * self.delay, 1.0
        return np.float32([self.heat]), {}

    def step(self, action):
        *self.pipe, arrived = float(action[0]), *self.pipe
        self.heat += 0.5 * (arrived - self.heat)
        return np.float32([self.heat]), 4 * self.heat - float(action[0]), False, False, {}


@pytest.mark.parametrize(("delay", "deepens"), [(1, False), (22, True)])
def test_a_greater_depth_is_tried_and_stays_only_if_it_pays(delay, deepens):
    env = TimeLimit(Furnace(delay), 500)
    planner = Planner(started(env), budget=Budget(steps=700), seed=0)
    for _ in range(2):
        results, _ = play(started(env), planner, limit=40)
        depths = [len(result.principal_variation) for result in results]
        assert (depths[0], max(depths)) == (22, 43)
        assert (np.median(depths[-10:]) > 30) == deepens
        assert np.mean([result.action for result in results[-10:]]) > 0.8


@pytest.mark.parametrize(
    ("name", "text", "ran"),
    [
        ("CartPole-v1", "auto:depth=10", "open-loop:backup=best,depth=10,rollout.hold=2"),
        ("FrozenLake-v1", "auto:depth=10", "uct:backup=bellman,transpositions=true,depth=10"),
        (
            "FrozenLake-v1",
            "auto:exploration=2,reuse=false",
            "uct:exploration=2,backup=bellman,transpositions=true,reuse=false",
        ),
    ],
)
def test_options_change_what_auto_chose(name, text, ran):
    result = Planner(started(name), text, seed=0).plan(Budget(steps=2_000))
    assert result.algorithm == ran
    assert len(result.principal_variation) <= 10 or "transpositions" in ran


def test_an_option_that_does_not_fit_autos_choice_is_refused_with_that_choice():
    with pytest.raises(SettingError, match=r"chose uct:backup=bellman.*needs sampled returns"):
        Planner(started("FrozenLake-v1"), "auto:selection=ucb1-tuned")
