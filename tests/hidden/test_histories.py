"""POMCP, POMCPOW, PBVI and determinisation, against values found by dynamic programming or by integration."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from mctsplan import Belief, Budget, Planner, ProblemError, State, solve
from mctsplan_envs import TicTacToe, Tiger


class Chain:
    """A random POMDP with three states, two actions and two observations."""

    partially_observed, discount = True, 0.9
    action_space = observation_space = spaces.Discrete(2)

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.moves, self.signs = rng.dirichlet([0.3] * 3, (2, 3)), rng.dirichlet([0.3] * 2, 3)
        self.pays = rng.random((2, 3))

    def initial_state(self, rng):
        return State(place=rng.integers(3), sign=0)

    def step(self, state, action, rng):
        reward = self.pays[action, state.place]
        state.place = rng.outcome(self.moves[action, state.place].tolist())
        state.sign = rng.outcome(self.signs[state.place].tolist())
        return reward, False

    def observe(self, state):
        return state.sign

    def value(self, mass, steps):
        """Of an unnormalised belief."""
        return max(
            mass @ self.pays[action]
            + sum(
                0.9 * self.value(mass @ self.moves[action] * sign, steps - 1)
                for sign in self.signs.T
                if steps > 1
            )
            for action in (0, 1)
        )


@pytest.mark.parametrize("algorithm", ["pomcp:depth=3,rollout.habit=false", "pbvi:depth=3"])
@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_the_value_of_a_random_pomdp_is_found(algorithm, seed):
    model = Chain(seed)
    belief = Belief(model, [State(place=place, sign=0) for place in range(3)], size=300, seed=0)
    result = Planner(model, algorithm, belief=belief, seed=0).plan(Budget(simulations=3000))
    assert result.value == pytest.approx(model.value(np.full(3, 1 / 3), 3), abs=0.06)


@pytest.mark.parametrize(("lead", "action"), [(0, 2), (1, 2), (-1, 2), (2, 1), (-2, 0)])
@pytest.mark.parametrize("algorithm", ["auto", "pomcp"])
def test_the_tiger_is_left_alone_until_one_side_leads_by_two(lead, action, algorithm):
    states = [State(tiger=side, heard=2) for side in (0, 1)]
    belief = Belief(Tiger(), states, [0.85**lead, 0.15**lead], seed=0)
    planner = Planner(Tiger(), algorithm, belief=belief, seed=0)
    assert planner.plan(Budget(simulations=2_000 if algorithm == "auto" else 100_000)).action == action


def test_a_habit_keeps_rollouts_away_from_the_doors():
    habit, chance = (
        Planner(Tiger(), f"flat:rollout.habit={on}", seed=0).plan(Budget(simulations=900))
        for on in (True, False)
    )
    faded = (1 - 0.95**90) / 0.05
    assert habit.q_values[2] == pytest.approx(-faded)
    assert chance.q_values[2] == pytest.approx(-1 - 91 / 3 * (faded - 1), rel=0.05)


def test_the_subtree_of_the_action_and_its_observation_is_kept():
    planner = Planner(Tiger(), "pomcp", seed=0)
    listen = planner.plan(Budget(simulations=2000)).tree.branches[2]
    below = [sum(child.visits for child in listen.children if child.outcome == number) for number in (0, 1)]
    planner.advance(2, 1)
    kept = planner.plan(Budget(simulations=1))
    assert min(abs(kept.visits.sum() - visits) for visits in below) <= 8  # the outline leaves out rare edges
    assert kept.q_values[0] > kept.q_values[1]


class Guess:
    """Take 0.3 and go; or pay 0.1 to read a noisy dial, and then call a coin for ±1."""

    partially_observed = True
    action_space, observation_space = spaces.Discrete(2), spaces.Box(-50, 50, (1,), np.float64)

    def __init__(self, noise):
        self.noise = noise

    def initial_state(self, rng):
        return State(coin=rng.integers(2), dial=0.0, read=False)

    def step(self, state, action, rng):
        if state.read or action == 0:
            return (1.0 if action == state.coin else -1.0) if state.read else 0.3, True
        state.dial, state.read = rng.normal(2 * state.coin - 1, self.noise), True
        return -0.1, False

    def observe(self, state):
        return state.dial

    def likelihood(self, state, observation):
        return math.exp(-0.5 * ((observation[0] - 2 * state.coin + 1) / self.noise) ** 2)


def searched(model, algorithm, simulations=4000):
    return Planner(model, algorithm, seed=0).plan(Budget(simulations=simulations))


def test_pomcpow_values_a_continuous_reading_where_pomcp_cannot():
    exact = math.erf(1 / math.sqrt(2)) - 0.1
    weighted = searched(Guess(1.0), "pomcpow:exploration=1,observations.k=30")
    assert weighted.q_values[1] == pytest.approx(exact, abs=0.1)
    assert searched(Guess(1.0), "pomcp", 500).action == 0
    assert searched(Guess(1.0), "auto", 10).algorithm.startswith("pomcpow")


def test_only_determinisation_believes_that_it_will_know_the_coin():
    useless = Guess(8.0)
    assert searched(useless, "determinised:worlds=4,exploration=2", 1000).q_values[1] > 0.6  # it is worth 0
    assert searched(useless, "pomcpow").action == 0


def test_pomcpow_goes_on_at_the_memory_cap():
    env = gym.make("mctsplan/LightDark-v0")
    env.reset(seed=0)
    result = Planner(env, seed=0, memory=100_000).plan(Budget(simulations=20_000))
    assert result.simulations == 20_000
    assert result.tree.nbytes <= 100_000
    assert result.action != 2


def test_vector_actions_are_widened():
    class Aim(Guess):
        action_space = spaces.Box(-2, 2, (1,), np.float64)

        def step(self, state, action, rng):
            return -((action[0] - state.coin) ** 2), True

    assert searched(Aim(1.0), "pomcp").action[0] == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("algorithm", ["auto", "ismcts", "determinised", "open-loop", "flat", "random"])
def test_two_real_states_with_one_history_get_the_same_results(algorithm):
    results = []
    for others in (False, True):
        env = gym.make("mctsplan/RockSample-v0")
        env.reset(seed=int(others))
        env.unwrapped.state.good[:] = others
        env.unwrapped.state.good[1] = True
        planner = Planner(env, algorithm, budget=Budget(simulations=300), seed=0)
        for action in (2, 2, 6):  # to rock 1, where a check never lies
            result = planner.plan()
            results.append((result.action, result.visits.tolist(), np.nan_to_num(result.q_values).tolist()))
            planner.advance(action, env.step(action)[0])
        results.append(np.nan_to_num(planner.plan().q_values).tolist())
    assert results[:4] == results[4:]


def test_auto_collects_rocks():
    env, returns = gym.make("mctsplan/RockSample-v0"), []
    planner = Planner(env, budget=Budget(simulations=1000), seed=0)
    for seed in range(4):
        env.reset(seed=seed)
        good, rewards = env.unwrapped.state.good.sum(), 0.0
        while True:
            action = planner.plan().action
            observation, reward, done, cut, _ = env.step(action)
            planner.advance(action, observation)
            rewards += reward
            if done or cut:
                break
        returns.append(rewards / (10 * good + 10))
    assert np.mean(returns) > 0.75


@pytest.mark.parametrize(
    ("model", "algorithm", "words"),
    [
        (Tiger(), "uct", "needs a fully observed state"),
        (Tiger(), "open-loop:backup=best", "needs a fully observed state"),
        (Tiger(), "pomcpow", "needs a likelihood"),
        (TicTacToe(), "ismcts", "needs a hidden state"),
    ],
)
def test_an_algorithm_is_refused_with_the_trait_that_is_missing(model, algorithm, words):
    with pytest.raises(ProblemError, match=words):
        Planner(model, algorithm)


def test_solve_refuses_a_hidden_state():
    with pytest.raises(ProblemError, match="hidden"):
        solve(Tiger())


class Lock:
    """Take 0.7; or go on to two doors, of which the one that is not jammed pays 1. Few keys fit at all."""

    partially_observed = True
    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(1)

    def initial_state(self, rng):
        return State(jammed=rng.integers(2), fits=rng.random() < 0.9, inside=False)

    def legal_actions(self, state, out):
        legal = [1 - state.jammed] if state.inside else [0, 1] if state.fits else [0]
        out[: len(legal)] = legal
        return len(legal)

    def step(self, state, action):
        reward, done = (1.0, True) if state.inside else (0.7 * (action == 0), action == 0)
        state.inside = True
        return reward, done

    def observe(self, state):
        return 0

    def leaf_value(self, state):
        return 0.0


def test_legal_actions_may_depend_on_what_is_hidden():
    states = [State(jammed=place % 2, fits=place > 0, inside=False) for place in range(10)]
    planner = Planner(Lock(), "pomcp:backup=mean,exploration=2", belief=Belief(Lock(), states), seed=1)
    result = planner.plan(Budget(simulations=500))
    assert (result.action, result.value) == (1, pytest.approx(1, abs=0.02))


def test_a_tactic_is_never_shown_a_hidden_state():
    model = Lock()
    model.choose_tactic = lambda state, last, value: state.jammed
    with pytest.raises(ProblemError, match="choose_tactic needs a fully observed state"):
        Planner(model)


class Lottery(gym.Env):
    """Luck, partly drawn at the start and partly in the step, swamps the 0.1 that action 2 adds."""

    action_space, observation_space = spaces.Discrete(5), spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.luck = self.np_random.normal()
        return 0, {}

    def step(self, action):
        return 0, 100 * (self.luck + self.np_random.normal()) + 0.1 * (action == 2), True, False, {}


def test_halving_compares_an_environments_actions_on_the_same_luck():
    env = Lottery()
    env.reset(seed=0)
    planner = Planner(env, "pomcp:halving=true", belief=Belief(env, size=100), seed=0)
    for steps in range(30, 40):
        result = planner.plan(Budget(steps=steps))
        assert (result.action, result.steps) == (2, steps)
        planner.reset()
