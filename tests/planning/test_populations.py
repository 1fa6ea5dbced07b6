"""The searches over populations of plans, against answers that can be worked out."""

import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from mctsplan import Budget, Planner, ProblemError, SettingError, State
from mctsplan.search.populations.noise import impulse_response
from toy_problems import play, started

EACH = ["cem", "mppi", "feedback"]


class Cart(gym.Env):
    """Linear dynamics and quadratic costs, for eight steps. Gusts add to the reward and to the speed."""

    action_space, observation_space = spaces.Box(-2, 2, (1,), float), spaces.Box(-np.inf, np.inf, (2,), float)
    drift, push, length = np.array([[1, 0.5], [0, 1]]), np.array([0, 0.5]), 8

    def __init__(self, gust=0.0, lottery=0.0):
        self.gust, self.lottery = gust, lottery

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.time = np.array([1.5, 0.0]), 0
        return self.x, {}

    def step(self, action):
        reward = -float(self.x @ self.x + action[0] ** 2)
        self.x, self.time = self.drift @ self.x + self.push * action[0], self.time + 1
        if self.gust or self.lottery:
            self.x[1] += self.gust * self.np_random.normal()
            reward += self.lottery * self.np_random.normal()
        return self.x, reward, False, self.time == self.length, {}

    def optimum(self):
        """The best action now, and the return without gusts, by the Riccati recursion."""
        cost = np.zeros((2, 2))
        for _ in range(self.length - self.time):
            gain = self.push @ cost @ self.drift / (1 + self.push @ cost @ self.push)
            cost = np.eye(2) + self.drift.T @ cost @ (self.drift - np.outer(self.push, gain))
        return -gain @ self.x, -self.x @ cost @ self.x


@pytest.mark.parametrize("name", EACH)
def test_an_episode_comes_near_the_riccati_optimum(name):
    env = started(Cart())
    best = env.optimum()[1]
    results, rewards = play(env, Planner(env, f"{name}:depth=8", budget=Budget(steps=1_500), seed=0))
    assert 1.04 * best < sum(rewards) <= best
    assert {result.steps for result in results} == {1_500}


@pytest.mark.parametrize("name", EACH)
def test_a_rounds_plans_share_their_random_numbers(name):
    env = started(Cart(lottery=1_000))
    options = "" if name == "feedback" else ",population=60"
    result = Planner(env, f"{name}:depth=8{options}", seed=0).plan(Budget(steps=5_000))
    assert result.action[0] == pytest.approx(env.optimum()[0], abs=0.2)


def test_each_round_meets_a_new_future():
    class Lottery(gym.Env):
        action_space, observation_space = spaces.Box(0, 1, (1,)), spaces.Discrete(1)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return 0, {}

        def step(self, action):
            return 0, self.np_random.random(), True, False, {}

    planner = Planner(started(Lottery()), "mppi:population=10", seed=0)
    draws = {round(leader.value, 9) for leader in planner.plan(Budget(simulations=200)).history}
    assert 5 < len(draws) <= 20


class Lock:
    """Each of five digits pays if it is right, and the last digit played may not be repeated."""

    action_space, prizes = spaces.Discrete(4), np.random.default_rng(0).random((5, 4))

    def initial_state(self, rng):
        return State(time=0, last=int(self.prizes[0].argmax()))

    def legal_actions(self, state, out):
        out[:3] = [action for action in range(4) if action != state.last]
        return 3

    def step(self, state, action):
        state.time, state.last = state.time + 1, action
        return self.prizes[state.time - 1, action], state.time == 5


@pytest.mark.parametrize(("name", "workers"), [("cem", 1), ("mppi", 1), ("cem", 2)])
def test_listed_actions_under_a_mask_match_brute_force(name, workers):
    first = Lock().initial_state(None).last
    legal = [way for way in itertools.product(range(4), repeat=5) if np.diff([first, *way]).all()]
    best = max(legal, key=lambda way: Lock.prizes[range(5), way].sum())
    planner = Planner(Lock(), f"{name}:depth=5,population=50", seed=0, workers=workers)
    result = planner.plan(Budget(steps=3_000))
    assert (result.action, result.principal_variation) == (best[0], best)
    assert first not in result.actions


def test_a_rollout_policy_is_among_the_candidates():
    env = started(Cart())
    planner = Planner(
        env, "cem:depth=8", seed=0, rollout_policy=lambda at, rng: np.array([-0.62, -1.25] @ at)[None]
    )
    assert planner.plan(Budget(simulations=2)).value > 1.03 * env.optimum()[1]


@pytest.mark.parametrize("name", EACH)
def test_a_budget_below_one_plan_still_gives_an_action_and_a_seed_repeats(name):
    env = started("Pendulum-v1")
    for steps in (1, 500):
        first, second = (Planner(env, name, seed=1).plan(Budget(steps=steps)) for _ in range(2))
        assert (first.steps, first.action) == (steps, second.action)
        assert env.action_space.contains(first.action)


@pytest.mark.parametrize("beta", [0, 1, 2.5])
def test_the_noise_has_unit_variance_and_a_power_law_spectrum(beta):
    response = impulse_response(64, beta)
    power = np.abs(np.fft.rfft(response))[1:] ** 2
    assert response @ response == pytest.approx(1)
    assert np.polyfit(np.log(np.arange(1, 33)), np.log(power), 1)[0] == pytest.approx(-beta, abs=1e-9)


@pytest.mark.parametrize(
    "text",
    ["cem:elites=2", "cem:depth=none", "mppi:temperature=0", "mppi:population=1", "feedback:margin=-1"],
)
def test_bad_options_are_refused(text):
    with pytest.raises(SettingError, match="is not valid"):
        Planner(Lock(), text)


def test_unbounded_actions_are_refused_even_with_a_proposal():
    env = Cart()
    env.action_space = spaces.Box(-np.inf, np.inf, (1,))
    with pytest.raises(ProblemError, match="needs bounded actions"):
        Planner(started(env), "cem", propose_action=lambda at, rng: np.zeros(1))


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
    """A ball on a ridge, whose offset grows by half at each step. Rolling off pays well until it falls."""

    action_space, observation_space = spaces.Box(-1, 1, (1,), float), spaces.Box(-np.inf, np.inf, (1,), float)

    def __init__(self, shown=lambda x: x):
        self.shown = shown

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0.1
        return np.array([self.shown(self.x)]), {}

    def step(self, action):
        self.x = 1.5 * self.x + 0.25 * action[0]
        return np.array([self.shown(self.x)]), 1 + self.x, abs(self.x) > 5, False, {}


def test_a_margin_mostly_keeps_auto_from_the_lunge_that_a_shallow_plan_takes():
    """Beyond an offset of ½ no action can stop the fall, which then takes many steps."""

    def survivals(algorithm):
        count = 0
        for seed in range(6):
            env = started(Unstable())
            planner = Planner(env, algorithm, budget=Budget(steps=600), seed=seed)
            count += len(play(env, planner, limit=40)[0]) == 40
        return count

    assert survivals("feedback:depth=5") == 0
    assert survivals("auto") >= 3


@pytest.mark.parametrize("shown", [lambda x: 0.0, lambda x: math.nan, lambda x: 1e200 * math.sin(1e6 * x)])
def test_useless_features_leave_the_plan_a_real_one(shown):
    env = started(Unstable(shown=shown))
    result = Planner(env, "feedback:depth=4,margin=2", seed=0).plan(Budget(steps=1_000))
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
    assert np.abs(errors).max() < 0.15
