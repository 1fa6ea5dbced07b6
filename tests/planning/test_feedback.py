"""The search with feedback around its plan, against least squares and the theory of linear systems."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from mctsplan import Budget, ModelEnv, Planner, State, compiled
from toy_problems import Cart, play, started


class Chain(gym.Env):
    """Six coupled tanks, each with its own inflow, for twelve steps. The reward is quadratic."""

    action_space, observation_space = spaces.Box(-1, 1, (6,), float), spaces.Box(-np.inf, np.inf, (6,), float)
    drift = 0.9 * np.eye(6) + 0.2 * np.eye(6, k=1)

    def reset(self, *, seed=None, options=None):
        self.x, self.time = np.cos(np.arange(6.0)), 0
        return self.x, {}

    def step(self, action):
        self.x, self.time = self.drift @ self.x + 0.3 * action, self.time + 1
        return self.x, -float(self.x @ self.x + action @ action), False, self.time == 12, {}


def test_the_fitted_gradient_solves_in_many_dimensions_what_sampling_alone_does_not():
    effects = np.block(
        [
            [0.3 * np.linalg.matrix_power(Chain.drift, max(t - s, 0)) * (s <= t) for s in range(12)]
            for t in range(12)
        ]
    )
    env = started(Chain())
    free = np.concatenate([np.linalg.matrix_power(Chain.drift, t + 1) @ env.x for t in range(12)])
    least = np.linalg.lstsq(np.vstack([effects, np.eye(72)]), np.r_[-free, np.zeros(72)])[1].item()
    fitted, sampled = (
        -Planner(env, f"{name}:depth=12", seed=0).plan(Budget(steps=4_000)).value
        for name in ("feedback", "cem")
    )
    assert least <= fitted < 1.1 * least
    assert sampled > 1.3 * least


class Unstable(gym.Env):
    """A ball on a ridge, whose offset grows by half at each step. Rolling off pays well until it falls.

    Beyond an offset of ½ no action can stop the fall, which then takes many steps.
    """

    action_space, observation_space = spaces.Box(-1, 1, (1,), float), spaces.Box(-np.inf, np.inf, (1,), float)

    def __init__(self, shown=lambda x: x, gust=0.0):
        self.shown, self.gust = shown, gust

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0.1
        return np.array([self.shown(self.x)]), {}

    def step(self, action):
        self.x = 1.5 * self.x + 0.25 * action[0] + (self.gust and self.gust * self.np_random.normal())
        return np.array([self.shown(self.x)]), 1 + self.x, abs(self.x) > 5, False, {}


def survivals(env, algorithm, steps, seeds=4):
    planners = (
        Planner(started(env), algorithm, budget=Budget(steps=steps), seed=seed) for seed in range(seeds)
    )
    return sum(len(play(env, planner, limit=40)[0]) == 40 for planner in planners)


@pytest.mark.parametrize("gust", [0.0, 0.02])
def test_it_keeps_from_the_brink_over_which_a_shallow_plan_lunges(gust):
    assert survivals(Unstable(gust=gust), "cem:depth=5", 600) == 0
    assert survivals(Unstable(gust=gust), "auto", 1_000) >= 4 - (gust > 0)


class Ridges(gym.Env):
    """One force must balance three balls, which roll off at different rates."""

    action_space, observation_space = spaces.Box(-1, 1, (1,), float), spaces.Box(-np.inf, np.inf, (3,), float)

    def reset(self, *, seed=None, options=None):
        self.x = np.array([0.01, 0.0, -0.01])
        return self.x, {}

    def step(self, action):
        self.x = np.array([1.2, 1.45, 1.7]) * self.x + action[0]
        return self.x, 1.0, bool(np.abs(self.x).max() > 2), False, {}


def test_a_regulator_balances_what_sampling_cannot():
    assert survivals(Ridges(), "cem", 600) == 0
    assert survivals(Ridges(), "feedback:learn=false", 600) == 4


@compiled
class Levitation:
    """It is linear and unstable, with quadratic costs, gusts, and far more force than it needs."""

    action_space = spaces.Box(-300, 300, (1,), float)

    def initial_state(self, rng):
        return State(height=0.3, speed=0.0)

    def step(self, state, action, rng):
        cost = state.height**2 + 0.1 * state.speed**2 + 0.01 * action[0] ** 2
        pull = 0.9 * state.height + 0.1 * action[0] + 0.1 * rng.normal()
        state.height, state.speed = state.height + 0.1 * state.speed, state.speed + pull
        return -cost, False


def test_a_linear_quadratic_problem_gets_nearly_the_riccati_gains_in_each_episode():
    drift, push, cost = np.array([[1, 0.1], [0.9, 1]]), np.array([0, 0.1]), np.zeros((2, 2))
    for _ in range(200):
        gain = push @ cost @ drift / (0.01 + push @ cost @ push)
        cost = np.diag([1, 0.1]) + drift.T @ cost @ (drift - np.outer(push, gain))
    env = ModelEnv(Levitation())
    planner = Planner(started(env), "feedback", budget=Budget(steps=1_000), seed=0)
    for _ in range(2):
        env.reset()
        planner.reset()
        play(env, planner, limit=20)
        best = -gain @ [env.state.height, env.state.speed]
        assert planner.plan().action[0] == pytest.approx(best, abs=0.3)


class Savings(gym.Env):
    """With logarithmic utility, the best share of wealth to consume is 1 / the periods left."""

    action_space, observation_space = spaces.Box(0.001, 1, (1,), float), spaces.Box(0, np.inf, (1,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wealth, self.time = 100.0, 0
        return np.array([self.wealth]), {}

    def step(self, action):
        utility, self.time = math.log(max(self.wealth * action[0], 1e-6)), self.time + 1
        self.wealth *= (1 - action[0]) * math.exp(self.np_random.normal(0.04, 0.1))
        return np.array([self.wealth]), utility, False, self.time == 20, {}


@pytest.mark.parametrize("seed", range(3))
def test_the_first_decisions_find_an_action_far_from_the_middle_of_its_bounds(seed):
    env = started(Savings())
    results, _ = play(env, Planner(env, budget=Budget(steps=1_000), seed=seed), limit=4)
    assert max(result.action[0] for result in results) < 0.2


class Orchard(gym.Env):
    """Effort costs its square at once, and is repaid once over in the next seven steps or so.

    So the best effort is ½. Four steps show 39% of the repayment.
    """

    action_space, observation_space = spaces.Box(-1, 1, (1,), float), spaces.Box(-1, 1, (1,), float)

    def reset(self, *, seed=None, options=None):
        self.growth = 0.0
        return np.zeros(1), {}

    def step(self, action):
        reward = self.growth - action[0] ** 2
        self.growth += 0.15 * (action[0] - self.growth)
        return np.array([self.growth]), reward, False, False, {}


@pytest.mark.parametrize(("learn", "least", "most"), [("false", 0.16, 0.21), ("true", 0.3, 0.5)])
def test_learned_values_can_see_a_repayment_beyond_the_depth(learn, least, most):
    """In about half of the seeds; in the others the rollouts show too narrow a range of growth."""
    efforts = []
    for seed in range(4):
        env = started(Orchard())
        planner = Planner(env, f"feedback:depth=4,learn={learn}", budget=Budget(steps=2_000), seed=seed)
        efforts.append(play(env, planner, limit=24)[0][-1].action)
    assert least < max(efforts) < most


class Errand(gym.Env):
    """Progress is paid, time costs a little, and arriving ends the episode with a small bonus."""

    action_space, observation_space = spaces.Box(-1, 1, (1,), float), spaces.Box(-np.inf, 20, (1,), float)

    def reset(self, *, seed=None, options=None):
        self.x = 0.0
        return np.zeros(1), {}

    def step(self, action):
        progress = min(action[0], 20 - self.x)
        self.x += progress
        arrives = self.x >= 20
        return np.array([self.x]), progress - 0.1 + 2 * arrives, arrives, False, {}


@pytest.mark.parametrize("slowest", [-1, 0])
def test_a_goal_that_ends_the_episode_is_not_shunned_as_a_failure(slowest):
    env = started(Errand())
    env.action_space = spaces.Box(slowest, 1, (1,), float)
    results, _ = play(env, Planner(env, "feedback:depth=8", budget=Budget(steps=600), seed=0), limit=60)
    assert len(results) <= 30


def test_feedback_leaves_a_root_alone_whose_observation_was_not_given():
    """Taken for 0, the missing position would look far from the plan's."""
    env = gym.wrappers.TransformObservation(Cart(gust=0.01), lambda x: x + 100, Cart.observation_space)
    planner, errors = Planner(started(env), "feedback:depth=8", budget=Budget(steps=2_000), seed=0), []
    for _ in range(4):
        action = planner.plan(Budget(steps=8) if errors else None).action
        errors.append(action[0] - env.unwrapped.optimum()[0])
        env.step(action)
    assert np.abs(errors).max() < 0.2


class Cash(gym.Env):
    """Each step pays about 1, and passing x = 3 ends the episode with a bonus. It counts 20 steps itself."""

    action_space, observation_space = spaces.Box(-1, 1, (1,), float), spaces.Box(-20, 20, (2,), float)

    def __init__(self, bonus, terminates):
        self.bonus, self.terminates = bonus, terminates

    def reset(self, *, seed=None, options=None):
        self.x, self.time = 0.0, 0
        return np.zeros(2), {}

    def step(self, action):
        self.x, self.time = self.x + action[0], self.time + 1
        arrives, is_late = self.x > 3, self.time == 20
        reward = 1 - 0.02 * abs(self.x) + self.bonus * arrives
        return np.array([self.x, self.time]), reward, arrives or (is_late and self.terminates), is_late, {}


@pytest.mark.parametrize("terminates", [False, True])
@pytest.mark.parametrize("bonus", [5, 20])
def test_a_bonus_is_collected_just_before_the_environments_own_clock_runs_out(bonus, terminates):
    env = started(Cash(bonus, terminates))
    assert sum(play(env, Planner(env, budget=Budget(steps=1_000), seed=0))[1]) > 18.5 + bonus


def test_under_chance_three_rollouts_a_decision_still_improve_the_plan():
    env = started(Cart(gust=0.01))
    results, _ = play(env, Planner(env, "feedback:depth=8", budget=Budget(steps=26), seed=0), limit=2)
    assert results[-1].action[0] != 0


@pytest.mark.parametrize("shown", [lambda x: 0.0, lambda x: math.nan, lambda x: 1e200 * math.sin(1e6 * x)])
def test_useless_features_leave_the_plan_a_real_one(shown):
    env = started(Unstable(shown=shown))
    result = Planner(env, "feedback:depth=4", seed=0).plan(Budget(steps=1_000))
    rewards = [env.step(action)[1] for action in result.principal_variation]
    assert sum(rewards) == pytest.approx(result.value)
    assert result.action[0] > 0


def test_workers_share_the_plan_with_feedback():
    env = started(Cart())
    best = env.optimum()[1]
    planner = Planner(env, "feedback:depth=8", budget=Budget(steps=1_000), seed=0, workers=2)
    assert sum(play(env, planner)[1]) > 1.02 * best


def test_auto_steers_through_gusts_as_the_riccati_gains_do():
    env, errors = started(Cart(gust=0.1)), []
    planner = Planner(env, budget=Budget(steps=2_000), seed=0)
    for _ in range(6):
        result = planner.plan()
        errors.append(result.action[0] - env.optimum()[0])
        planner.advance(result.action, env.step(result.action)[0])
    assert result.algorithm.startswith("feedback")
    assert np.abs(errors).mean() < 0.1
