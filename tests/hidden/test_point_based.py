"""Planning in learned tables, against values found by dynamic programming."""

import random
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from mctsplan import Belief, Budget, ModelEnv, Planner, ProblemError, SettingError, State
from mctsplan.adapters.gymnasium import wrappers
from mctsplan.algorithms.auto import hidden
from mctsplan_envs import RockSample, Tiger

TARGETS = 12


class Targets:
    """Listen (−1; right 80% of the time), or name the target and end (+10 or −100). There are seven steps."""

    partially_observed = True
    action_space = observation_space = spaces.Discrete(TARGETS + 1)

    def initial_state(self, rng):
        return State(target=rng.integers(TARGETS), heard=TARGETS, time=0)

    def step(self, state, action, rng):
        state.time += 1
        if action < TARGETS:
            return (10.0 if action == state.target else -100.0), True
        state.heard = (state.target + (rng.random() > 0.8) * rng.integers(1, TARGETS)) % TARGETS
        return -1.0, state.time == 7

    def observe(self, state):
        return state.heard


@cache
def value_of_listening(counts):
    wrong, value = 0.2 / (TARGETS - 1), -1.0
    belief = (0.8 / wrong) ** np.array(counts)
    for target, share in enumerate(belief / belief.sum() if sum(counts) < 6 else ()):
        after = tuple(sorted(count + (other == target) for other, count in enumerate(counts)))
        odds = (0.8 / wrong) ** np.array(after)
        best = max(110 * odds.max() / odds.sum() - 100, value_of_listening(after))
        value += (share * 0.8 + (1 - share) * wrong) * best
    return value


@pytest.mark.parametrize(("algorithm", "seeds"), [("auto", 2), ("pomcp", 4)])
def test_unlucky_samples_do_not_bury_listening(algorithm, seeds):
    for seed in range(seeds):
        planner = Planner(Targets(), algorithm, seed=seed)
        planner.advance(TARGETS, 7)
        result = planner.plan(Budget(steps=3_000))
        assert (result.action, result.steps) == (TARGETS, 3_000)
        if algorithm == "auto":
            assert result.value == pytest.approx(value_of_listening((0,) * (TARGETS - 1) + (1,)), abs=1.2)


def test_listening_is_not_feared_in_the_states_that_lack_samples():
    planner = Planner(Targets(), seed=0)
    for _ in range(8):
        planner.reset()
        planner.advance(TARGETS, 7)
        assert planner.plan(Budget(steps=80)).q_values[TARGETS] >= -12


def test_a_first_decision_whose_time_is_up_still_samples():
    planner, simulations = Planner(Tiger(), seed=0), []
    for _ in range(5):
        planner.reset()
        simulations.append(planner.plan(Budget(seconds=1e-6)).simulations)
    assert max(simulations) > 3


class Envelope:
    """Its one action pays the hidden amount."""

    partially_observed = True
    action_space = observation_space = spaces.Discrete(1)

    def initial_state(self, rng):
        return State(amount=rng.integers(2))

    def step(self, state, action, rng):
        return float(state.amount), True

    def observe(self, state):
        return 0


def test_a_decision_whose_time_is_up_does_not_take_one_particle_for_the_truth():
    planner, values = Planner(Envelope(), "pbvi", seed=0), []
    for _ in range(10):
        planner.reset()
        values.append(planner.plan(Budget(seconds=1e-6)).value)
    assert any(0 < value < 1 for value in values)


def test_no_source_is_read_in_the_first_decision():
    env = gym.wrappers.TimeLimit(ModelEnv(Targets()), 5)
    env.reset(seed=0)
    wrappers._code_passes_on.cache_clear()
    planner = Planner(env, "random", seed=0)
    read = wrappers._code_passes_on.cache_info().misses
    planner.plan()
    assert wrappers._code_passes_on.cache_info().misses == read > 0


@pytest.mark.parametrize("workers", [1, 2])
def test_the_tigers_value_is_the_published_one(workers):
    result = Planner(Tiger(), seed=0, workers=workers).plan(Budget(steps=400_000))
    assert result.algorithm == "pbvi"
    assert result.value == pytest.approx(19.37 * (1 - 0.95**90), abs=1.5)


class Machine(gym.Env):
    """It wears out unseen. Run it (0) or repair it (1). Wear is fined after the sixth step."""

    action_space, observation_space = spaces.Discrete(2), spaces.MultiDiscrete([2, 7])

    def __init__(self, prices=(1.0,) * 6):
        self.prices, self.fine = prices, 3.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.worn, self.day, self.earned, self.log = bool(self.np_random.random() < 0.3), 0, 0.0, []
        return np.array([0, 0]), {}

    def step(self, action):
        self.worn = action == 0 and (self.np_random.random() < 0.2 or self.worn)
        faulty = action == 0 and self.np_random.random() < (0.8 if self.worn else 0.1)
        reward = -0.5 if action else self.prices[self.day] * (not faulty)
        self.day, self.earned = self.day + 1, self.earned + reward
        self.log.append(faulty)
        return (
            np.array([faulty, self.day]),
            reward - self.fine * self.worn * (self.day == 6),
            False,
            self.day == 6,
            {},
        )

    def values(self, worn, day):
        """Of running and of repairing, given the probability that it is worn."""
        if day == 6:
            return [-self.fine * worn]
        worn += 0.2 * (1 - worn)
        fault = 0.1 + 0.7 * worn
        run = (1 - fault) * (self.prices[day] + max(self.values(0.2 * worn / (1 - fault), day + 1)))
        run += fault * max(self.values(0.8 * worn / fault, day + 1))
        return [run, max(self.values(0.0, day + 1)) - 0.5]


def planner_in(env):
    env.reset(seed=0)
    return Planner(env, belief=Belief(env, size=400), budget=Budget(steps=4_000), seed=0)


@pytest.mark.parametrize(("prices", "states"), [((1.0,) * 6, 2), ((0.0, 0.0, 3.0, 3.0, 1.0, 1.0), 12)])
def test_records_are_left_out_of_a_state_and_the_day_only_if_it_has_no_effect(prices, states):
    env = Machine(prices)
    planner = planner_in(env)
    result = planner.plan()
    assert planner._adapter.abstraction.states == states
    assert result.q_values == pytest.approx(env.values(0.3, 0), rel=0.15)


def test_the_tables_last_for_an_episode_and_until_the_rules_change():
    env = Machine()
    planner = planner_in(env)
    first, second = planner.plan().visits.sum(), planner.plan(Budget(steps=10)).visits.sum()
    assert 3_300 < first <= second <= first + 10  # one simulation in eight is a check
    planner.reset()
    assert planner.plan(Budget(steps=10)).visits.sum() <= 10
    env.prices = (0.0, 0.0, 3.0, 3.0, 1.0, 1.0)
    assert planner.plan().q_values == pytest.approx(env.values(0.3, 0), rel=0.15)


class MachineWithDice(Machine):
    """It also draws from a generator of its own."""

    def reset(self, *, seed=None, options=None):
        self.dice = random.Random(seed)
        return super().reset(seed=seed)

    def step(self, action):
        seen, reward, *rest = super().step(action)
        return seen, reward + self.dice.random(), *rest


def test_a_second_generator_is_not_taken_for_the_effect_of_a_field():
    assert planner_in(MachineWithDice()).plan(Budget(steps=1_000)).algorithm == "pbvi"


class Insurance:
    """It costs 1, at the first of five steps. Without it, each later step loses 1,000 once in a hundred."""

    partially_observed = True
    action_space = observation_space = spaces.Discrete(2)

    def __init__(self, kinds):
        self.kinds = kinds

    def initial_state(self, rng):
        return State(kind=rng.integers(self.kinds), insured=0, is_first=True, time=0)

    def step(self, state, action, rng):
        if state.is_first:
            state.insured, reward = action, -1.0 * action
        else:
            reward = -1000.0 * (rng.random() < 0.01 and not state.insured)
        state.is_first, state.time = False, state.time + 1
        return reward, state.time == 5

    def observe(self, state):
        return 0


class DailyInsurance(Insurance):
    """It covers only the next step, so each step overwrites the field."""

    def step(self, state, action, rng):
        loss = 1000.0 * (rng.random() < 0.01 and not state.insured)
        state.insured, state.time = action, state.time + 1
        return -loss - action, state.time == 5


def left_out(model, seed):
    return {name for _, name in Planner(model, "pbvi", seed=seed)._adapter.abstraction.fields}


@pytest.mark.parametrize(("kind", "kinds"), [(Insurance, 2), (Insurance, 40), (DailyInsurance, 40)])
def test_a_field_that_seldom_matters_is_kept(kind, kinds):
    for seed in range(2):
        assert left_out(kind(kinds), seed) == {"time"}


def test_insurance_against_a_rare_loss_is_bought():
    result = Planner(Insurance(1), seed=0).plan(Budget(steps=10_000))
    assert (result.algorithm, result.action) == ("pbvi", 1)
    assert result.q_values == pytest.approx([-40, -1], rel=0.5)


class RareLoss(Insurance):
    """Cover costs 1 and lasts for one step. Without it, a step loses 20,000 once in 2,000."""

    def step(self, state, action, rng):
        loss = 20_000.0 * (rng.random() < 0.0005 and not state.insured)
        state.insured, state.time = action * rng.integers(1, 30), state.time + 1  # the policy's number
        return -loss - action, state.time == 5


@pytest.mark.parametrize("budget", [Budget(steps=20_000), Budget(simulations=4_000)])
def test_a_tree_takes_over_as_soon_as_a_field_that_was_left_out_shows_a_rare_effect(budget):
    for seed in range(5):  # under some seeds the loss is never sampled
        planner = Planner(RareLoss(1), seed=seed)
        result = planner.plan(budget)
        if result.algorithm != "pbvi":
            break
    assert (0, "insured") in planner._adapter.abstraction.fields
    assert result.algorithm.startswith("pomcp")
    assert result.steps == budget.steps or result.simulations == budget.simulations
    planner.reset()
    assert planner.plan(Budget(steps=100)).algorithm.startswith("pomcp")


class Quota:
    """Action 0 scores a point and action 1 pays 1. Eleven points in twelve steps earn a bonus."""

    partially_observed = True
    action_space, observation_space = spaces.Discrete(4), spaces.Discrete(1)

    def initial_state(self, rng):
        return State(score=0, time=0)

    def step(self, state, action, rng):
        state.score, state.time = state.score + (action == 0), state.time + 1
        is_over = state.time == 12
        return (0.0, 1.0, 0.0, 0.0)[action] + 50.0 * (is_over and state.score >= 11), is_over

    def observe(self, state):
        return 0


def test_a_total_that_matters_only_beyond_the_reach_of_random_play_is_noticed():
    planner = Planner(Quota(), budget=Budget(steps=1_000), seed=0)
    assert (0, "score") in planner._adapter.abstraction.fields
    for action in [1] + [0] * 8:
        planner.advance(action, 0)
    assert planner.plan().action == 0


@pytest.fixture
def studies(monkeypatch):
    made, find = [], hidden.find_abstraction
    monkeypatch.setattr(
        hidden, "find_abstraction", lambda adapter: made.append(adapter.rules) or find(adapter)
    )
    return made


class Corridor:
    """Random play seldom finds its end, which opens on a large field."""

    partially_observed, discount = True, 0.95

    def __init__(self):
        self.action_space, self.observation_space, self.pay = spaces.Discrete(4), spaces.Discrete(1), 1.0

    def initial_state(self, rng):
        return State(place=0, x=0)

    def step(self, state, action, rng):
        if state.place < 9:
            state.place = state.place + 1 if action == state.place % 4 else 0
        else:
            state.x = rng.integers(10**5) + state.x // 2
        return self.pay * (state.place + state.x % 2), False

    def observe(self, state):
        return 0


@pytest.mark.parametrize("algorithm", ["auto", "pbvi"])
def test_a_tree_stands_in_for_tables_while_a_clock_runs(algorithm, studies):
    model, budget = Corridor(), Budget(steps=500, seconds=5)
    planner = Planner(model, algorithm, budget=budget, seed=0)
    for place in range(9):
        planner.advance(place % 4, 0)
    assert [planner.plan().algorithm[:5] for _ in range(3)] == ["pbvi", "pomcp", "pomcp"]
    planner.reset()
    assert planner.plan().algorithm == "pbvi"
    model.pay = 2.0
    assert (planner.plan().algorithm[:5], len(studies)) == ("pomcp", 1)
    assert (planner.plan(Budget(steps=100)).algorithm, len(studies)) == ("pbvi", 2)


def test_rules_that_keep_changing_are_studied_once_they_settle(studies):
    model, chosen = Corridor(), []
    planner = Planner(model, budget=Budget(steps=100), seed=0)
    for model.pay in (2.0, 3.0, 4.0, 5.0, 6.0, 6.0, 6.0):
        chosen.append(planner.plan().algorithm[:5])
    assert (chosen, len(studies)) == (["pbvi", *["pomcp"] * 4, "pbvi", "pbvi"], 3)


class Coin:
    """A coin of any bias. Toss it for nothing (0), once only; or call heads (1) or tails (2) for ±1."""

    partially_observed = True
    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(2)

    def initial_state(self, rng):
        return State(bias=rng.random(), heads=False, tossed=False)

    def legal_actions(self, state, out):
        out[:3] = 1, 2, 0
        return 3 - state.tossed

    def step(self, state, action, rng):
        state.heads, state.tossed = rng.random() < state.bias, True
        return (0.0, False) if action == 0 else (1.0 if state.heads == (action == 1) else -1.0, True)

    def observe(self, state):
        return int(state.heads)


def test_a_real_number_is_put_into_ranges_and_a_field_that_only_masks_is_kept():
    result = Planner(Coin(), "pbvi", seed=0).plan(Budget(steps=10_000))
    assert result.q_values == pytest.approx([1 / 3, 0, 0], abs=0.08)  # by Laplace's rule of succession


class Code(Targets):
    def initial_state(self, rng):
        return State(target=rng.integers(10**6), heard=TARGETS, time=0)


def test_too_many_states_are_left_to_a_tree():
    assert Planner(Code(), seed=0).plan(Budget(steps=100)).algorithm.startswith("pomcp")
    with pytest.raises(ProblemError, match="pbvi needs few states"):
        Planner(Code(), "pbvi")


def test_what_only_a_tree_can_use_is_not_ignored():
    assert (
        Planner(Tiger(), "auto:exploration=1").plan(Budget(simulations=300)).algorithm
        == "pomcp:exploration=1"
    )
    with pytest.raises(SettingError, match="no use for a rollout policy"):
        Planner(RockSample(), "pbvi")
