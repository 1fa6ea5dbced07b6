"""Learning while planning, against dynamic programming and problems whose answers are plain."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.suite.tuning import PROBLEMS
from mctsplan import Budget, ModelEnv, Planner, ProblemError, State, fitted_q
from mctsplan.search.learning.comparison import Comparison
from toy_problems import play, started


def regret_of(name, wrap=lambda env: env, seed=0, **options):
    problem = PROBLEMS[name]
    env = wrap(problem.make())
    regret, total = problem.reference(env.unwrapped), 0.0
    env.reset(seed=seed)
    planner = Planner(env, budget=Budget(steps=1_000), seed=seed, **options)
    while True:
        result = planner.plan()
        assert (result.algorithm, result.steps) == ("fitted-q", 1_000)
        total += regret(env.unwrapped, result.action)
        observation, _, terminated, truncated, _ = env.step(result.action)
        planner.advance(result.action, observation)
        if terminated or truncated:
            return total


@pytest.mark.parametrize(("name", "most"), [("inventory", 15), ("battery", 20), ("reservoir", 20)])
def test_auto_comes_close_to_the_optimum(name, most):
    """Random play loses about 400 in each, and a tree 80 to 220."""
    assert regret_of(name) < most


def test_a_budget_is_made_to_last():
    """Random play loses 0.45, and a fit that shrinks the budget's worth at each step about 0.1."""
    assert np.mean([regret_of("bidding", seed=seed) for seed in range(2)]) < 0.05


def test_a_reward_for_what_the_observation_omits_is_foreseen():
    """Random play loses 5.7, and a fit of the observation alone about 2.5."""
    assert np.mean([regret_of("hiring", seed=seed) for seed in range(3)]) < 0.8


def test_rollouts_make_up_for_an_observation_that_shows_nothing(monkeypatch):
    """A tree loses about 60."""

    def blind(env):
        return gym.wrappers.TransformObservation(env, lambda _: np.zeros(1), spaces.Box(0, 1, (1,)))

    monkeypatch.setattr("mctsplan.model.python_adapter.find_omitted", lambda *_: [])
    assert np.mean([regret_of("inventory", wrap=blind, seed=seed) for seed in range(3)]) < 50


def test_a_users_rule_of_thumb_is_improved_on():
    """A tree that has it for its rollouts loses about 100."""

    def thresholds(observation, rng):
        return 2 if observation[2] < 40 else 0 if observation[2] > 60 else 1

    assert regret_of("battery", rollout_policy=thresholds) < 30


def test_auto_fits_nothing_where_poor_play_diverges():
    class Cart:
        action_space = spaces.Discrete(3)

        def initial_state(self, rng):
            return State(place=2.0, speed=0.0)

        def step(self, state, action, rng):
            state.place += 0.2 * state.speed
            state.speed += 0.3 * (action - 1) + rng.normal(0, 0.3)
            return -(state.place**2), False

    result = Planner(Cart(), seed=0).plan(Budget(steps=1_000))
    assert result.algorithm.startswith("cem")
    assert result.action == 0


class Slight(gym.Env):
    """Action 2 earns a ten-thousandth of the noise more. Each action draws another count of numbers."""

    action_space, observation_space = spaces.Discrete(4), spaces.Box(0, 9, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = 0
        return np.zeros(1, np.float32), {}

    def draw(self):
        return self.np_random.random()

    def step(self, action):
        draws = [self.draw() for _ in range(action + 1)]
        self.day += 1
        return (
            np.array([self.day], np.float32),
            100 * draws[0] + 0.01 * (action == 2),
            self.day == 5,
            False,
            {},
        )


class SlightGlobal(Slight):
    def draw(self):
        return random.random()


class SlightInAdvance(Slight):
    def reset(self, *, seed=None, options=None):
        answer = super().reset(seed=seed)
        self.noise = self.np_random.random(5)
        return answer

    def draw(self):
        return self.noise[self.day]


@pytest.mark.parametrize("kind", [Slight, SlightGlobal, SlightInAdvance])
def test_actions_meet_the_same_random_numbers_and_never_the_real_ones(kind):
    env = kind()
    planner, values = None, []
    for seed in range(6):
        env.reset(seed=seed)
        planner = planner or Planner(env, "fitted-q", budget=Budget(steps=1_500), seed=0)
        planner.reset()
        result = planner.plan()
        assert result.action == 2
        values.append(result.value)
    # With foresight they would vary by 65.
    assert np.mean(values) == pytest.approx(250, abs=12)
    assert np.std(values) < 25


class Tolls:
    """One lane is closed at random, and the next one is the cheapest."""

    action_space = spaces.Discrete(6)

    def __init__(self, discount=1.0, days=6):
        self.discount, self.days = discount, days

    def initial_state(self, rng):
        return State(closed=0, day=0)

    def legal_actions(self, state, out):
        out[:5] = [lane for lane in range(6) if lane != state.closed]
        return 5

    def step(self, state, action, rng):
        assert action != state.closed
        toll = (action - state.closed) % 6
        state.closed, state.day = int(rng.integers(6)), state.day + 1
        return -float(toll), state.day == self.days


@pytest.mark.parametrize(("discount", "value"), [(1.0, -6), (0.5, -63 / 32)])
def test_it_keeps_to_the_mask_and_finds_the_discounted_value(discount, value):
    result = Planner(Tolls(discount), "fitted-q", seed=0).plan(Budget(steps=4_000))
    assert (result.action, result.actions) == (1, (1, 2, 3, 4, 5))
    assert result.value == pytest.approx(value, rel=0.15)
    assert result.visits.sum() == result.simulations


def test_values_stay_bounded_where_nothing_ends():
    env = PROBLEMS["upkeep"].make().unwrapped
    env.reset(seed=0)
    planner = Planner(env, "fitted-q", budget=Budget(steps=1_000), seed=0)
    for _ in range(5):
        result = planner.plan()
        planner.advance(result.action, env.step(result.action)[0])
    assert -3_000 < result.value / 128 < -700  # good play costs about 1,100 a week


class Dials(gym.Env):
    """Too many combinations to list. Each dial has its best setting."""

    action_space, observation_space = spaces.MultiDiscrete([9, 9, 9, 2]), spaces.Discrete(9)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day = 0
        return 0, {}

    def step(self, action):
        self.day += 1
        reward = 20 * self.np_random.normal() - np.abs(action - [7, 0, 3, 1]).sum()
        return self.day, float(reward), self.day == 8, False, {}


def test_the_parts_of_a_vector_are_learned_together():
    env = Dials()
    env.reset(seed=0)
    assert Planner(env, seed=0).plan(Budget(steps=3_000)).action.tolist() == [7, 0, 3, 1]


class Machines:
    """A machine costs 10, arrives after eight days, and then earns about 1 a day."""

    action_space = spaces.Discrete(2)

    def initial_state(self, rng):
        return State(count=0, ordered=np.zeros(8, np.int64), day=0)

    def step(self, state, action, rng):
        state.count, state.day = state.count + state.ordered[0], state.day + 1
        state.ordered[:] = [*state.ordered[1:], action]
        return state.count * rng.uniform(0.5, 1.5) - 10.0 * action, state.day == 30


class Exams:
    """Five days of study pass a subject, and only passes count, at the end. Most days change no pass."""

    action_space = spaces.Discrete(3)

    def initial_state(self, rng):
        return State(known=np.zeros(3, np.int64), day=0)

    def step(self, state, action, rng):
        state.known[action] += rng.random() < 0.95
        state.day += 1
        return float((state.known >= 5).sum() * (state.day == 21)), state.day == 21


class Gamble:
    """Action 1 earns 1 more, and loses 1,000 once in 200 times. So may action 0."""

    action_space = spaces.Discrete(2)

    def __init__(self, is_avoidable=True):
        self.is_avoidable = is_avoidable

    def initial_state(self, rng):
        return State(price=1.0, day=0)

    def step(self, state, action, rng):
        is_ruined = rng.random() < 0.005 and (action or not self.is_avoidable)
        state.price, state.day = rng.uniform(0.5, 1.5), state.day + 1
        return state.price + action - 1_000.0 * is_ruined, state.day == 30


class Wear:
    """A service costs 8. The chance of a breakdown, which costs 1,000, grows with the square of the wear."""

    action_space = spaces.Discrete(2)

    def initial_state(self, rng):
        return State(wear=0, day=0)

    def step(self, state, action, rng):
        reward = rng.random() - 8.0 * action - 1_000.0 * (rng.random() < 0.0002 * state.wear**2)
        state.wear, state.day = 0 if action else state.wear + 1, state.day + 1
        return reward, state.day == 30


def episode_of(model, seed):
    env = started(ModelEnv(model))
    results, rewards = play(env, Planner(env, "fitted-q", budget=Budget(steps=1_000), seed=seed))
    return [result.action for result in results], sum(rewards)


def test_a_payback_that_comes_late_is_seen():
    """A machine bought on day d gains 12 − d."""
    actions, _ = episode_of(Machines(), 0)
    assert np.dot(actions, 12 - np.arange(30)) > 0.8 * sum(range(13))


def test_it_leaves_a_plateau():
    assert sum(episode_of(Exams(), seed)[1] for seed in range(3)) >= 8


def test_a_rare_disaster_is_avoided_once_it_has_been_met():
    assert sum(sum(episode_of(Gamble(), seed)[0][3:]) for seed in range(2)) == 0


def test_a_disaster_that_nothing_avoids_changes_no_choice():
    assert sum(episode_of(Gamble(is_avoidable=False), 0)[0]) >= 27


def test_a_risk_that_grows_with_the_state_is_priced_by_it():
    """A service every four or five days costs about 86 in expectation, and one every ten days 190."""
    wear, cost = 0, 0.0
    for action in episode_of(Wear(), 0)[0]:
        wear, cost = 0 if action else wear + 1, cost + 8 * action + 0.2 * wear**2
    assert cost < 105


def first_values(algorithm, tell):
    """The error of the first value in an episode on a small budget, after another on a large one."""
    planner = Planner(Tolls(days=3), algorithm, seed=0)
    for day in range(3):
        planner.plan(Budget(steps=2_000), state=State(closed=day, day=day))
    if tell:
        planner.reset()
    return abs(planner.plan(Budget(steps=1), state=State(closed=0, day=0)).value + 3)


@pytest.mark.parametrize("tell", [True, False])
def test_learning_stays_within_an_episode_unless_it_is_asked_for(tell):
    assert first_values(fitted_q(), tell) > 2
    assert first_values(fitted_q(across_episodes=True), tell) < 0.5


@settings(max_examples=15, deadline=None, derandomize=True)
@given(steps=st.integers(1, 400), simulations=st.integers(1, 60), seed=st.integers(0, 9))
def test_any_budget_is_kept_and_repeats(steps, simulations, seed):
    budget = Budget(steps=steps, simulations=simulations)
    first, second = (Planner(Tolls(), "fitted-q", seed=seed).plan(budget) for _ in range(2))
    assert first.steps <= steps
    assert first.simulations <= simulations
    assert first.steps == steps or first.simulations == simulations
    assert first.action in range(1, 6)
    np.testing.assert_array_equal(first.q_values, second.q_values)


def test_the_default_budget_stops_once_the_choice_is_plain():
    result = Planner(Tolls(), "fitted-q", seed=0).plan()
    assert (result.action, result.stop_reason) == (1, "settled")


def test_too_many_actions_are_refused():
    model = Tolls()
    model.action_space = spaces.Discrete(3_000)
    with pytest.raises(ProblemError, match="at most 2,048 listed actions, and Tolls has 3,000"):
        Planner(model, "fitted-q")


@pytest.mark.parametrize(("error", "most"), [(0.0, 0.08), (5.0, 0.35)])
def test_a_fit_is_trusted_as_far_as_it_is_right(error, most):
    """Forty plain rollouts alone would err by about 0.25, and the wrong fit by 5."""
    rng, comparison, misses = np.random.default_rng(0), None, []
    for _ in range(30):
        truth = rng.normal(size=4)
        comparison = Comparison(truth + error * rng.normal(size=4), np.eye(4), 0.0, comparison)
        compared = np.array([rng.permutation(4)[:3] for _ in range(40)])
        returns = truth[compared] + rng.normal(size=(40, 3)) + 50 * rng.normal(size=(40, 1))
        comparison.add(compared, np.stack([returns] * 3, axis=-1), np.zeros(40, bool))
        misses.append(np.diff(comparison.values - truth))
    assert np.sqrt(np.mean(np.square(misses))) < most
