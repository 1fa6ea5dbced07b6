"""The planner on environments as they are."""

import dataclasses
import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from mctsplan import Budget, Planner
from mctsplan_envs import ConnectFour
from toy_problems import Coin, Corridor, Walker, play, started


@pytest.mark.parametrize(
    ("env_id", "steps", "least"),
    [
        ("CartPole-v1", 5_000, 500),
        ("Acrobot-v1", 20_000, -110),
        ("MountainCar-v0", 20_000, -120),
        ("MountainCarContinuous-v0", 20_000, 90),
        ("CliffWalking-v1", 20_000, -13),
        ("Taxi-v4", 20_000, 6),
    ],
)
def test_auto_plays_well_untuned(env_id, steps, least):
    env = started(env_id)
    assert sum(play(env, Planner(env, budget=Budget(steps=steps), seed=0))[1]) >= least


def test_auto_swings_a_pendulum_up_untuned():
    """These starts cost about 135 at best. A needless swing adds about 110 to one of them."""
    env, returns = gym.make("Pendulum-v1"), []
    for seed in range(6):
        env.reset(seed=seed)
        returns.append(sum(play(env, Planner(env, budget=Budget(steps=1_000), seed=seed), limit=80)[1]))
    assert sum(returns) / 6 >= -175


@pytest.mark.parametrize(("fast_lane", "error"), [(True, 1e-6), (False, 0.08)])
def test_frozen_lake_is_valued_at_its_optimum_under_the_time_limit(fast_lane, error):
    result = Planner(started("FrozenLake-v1"), seed=0, fast_lane=fast_lane).plan(Budget(steps=40_000))
    assert result.value == pytest.approx(0.744190, abs=error)


@pytest.mark.parametrize(
    ("problem", "chosen"),
    [
        (lambda: started("CartPole-v1"), "open-loop:backup=best"),
        (lambda: started("FrozenLake-v1"), "uct:backup=bellman"),
        (lambda: started(Corridor()), "best-first"),
        (lambda: Walker(noise=1.0, length=20), "fitted-q"),
        (ConnectFour, "uct"),
    ],
)
def test_auto_says_what_it_chose_in_words_that_the_planner_accepts(problem, chosen):
    text = Planner(problem(), seed=0).plan(Budget(steps=500)).algorithm
    assert text.startswith(chosen)
    assert Planner(problem(), text).plan(Budget(steps=500)).algorithm == text


@pytest.mark.parametrize(
    "toss",
    [lambda env: env.np_random.integers(2), lambda _: np.random.randint(2), lambda _: random.randrange(2)],
)
@pytest.mark.parametrize(("foresight", "low", "high"), [(False, 0.3, 0.7), (True, 1, 1)])
def test_only_foresight_can_call_a_coin(toss, foresight, low, high):
    np.random.seed(0)
    random.seed(0)
    env = started(TimeLimit(Coin(toss), 100))
    planner = Planner(env, "uct:depth=1", budget=Budget(simulations=4), seed=0, foresight=foresight)
    results, rewards = play(env, planner)
    assert low <= np.mean(rewards) <= high
    assert results[0].foresight is foresight


@pytest.mark.parametrize(
    "env_id", ["CartPole-v1", "Pendulum-v1", "FrozenLake8x8-v1", "Taxi-v4", "Blackjack-v1"]
)
@pytest.mark.parametrize("fast_lane", [True, False])
def test_planning_leaves_no_trace(env_id, fast_lane):
    planned, plain = started(env_id, 3), started(env_id, 3)
    planner = Planner(planned, budget=Budget(steps=200), seed=3, fast_lane=fast_lane)
    for _ in range(25):
        action = planner.plan().action
        first, second = planned.step(action), plain.step(action)
        np.testing.assert_equal(first, second)
        if first[2]:
            np.testing.assert_equal(planned.reset(), plain.reset())
    assert planned.np_random.bit_generator.state == plain.np_random.bit_generator.state


class Target(gym.Env):
    """One step, which pays more the nearer the action is to a target."""

    observation_space = spaces.Discrete(1)

    def __init__(self, space, target):
        self.action_space, self.target = space, target

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return 0, -self.miss(action), True, False, {}

    def miss(self, action):
        flat = [spaces.flatten(self.action_space, one).astype(float) for one in (action, self.target)]
        return float(np.abs(flat[0] - flat[1]).sum())


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(5, start=-2),
        spaces.Box(-1, 3, (2,)),
        spaces.Box(0, 9, (2, 2), np.int32),
        spaces.MultiDiscrete([3, 4], start=[1, -1]),
        spaces.MultiDiscrete([6] * 4),
        spaces.MultiBinary(10),
        spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, (1,), np.float64)]),
        spaces.Dict(gear=spaces.Discrete(3, start=1), lights=spaces.MultiBinary(2)),
    ],
    ids=str,
)
def test_every_action_space_is_searched(space):
    space.seed(0)
    env = started(Target(space, space.sample()))
    result = Planner(env, seed=0).plan(Budget(steps=3_000))
    assert env.miss(result.action) < 0.05
    assert all(map(space.contains, (*result.actions, *result.principal_variation)))
    for algorithm in ("random", "flat", "dpw"):
        assert space.contains(Planner(env, algorithm).plan(Budget(steps=20)).action)


class Picks(gym.Env):
    """Take each of five items once. Only the observation, or only the info, shows which are left."""

    action_space = spaces.Discrete(5)
    observation_space = spaces.Dict(action_mask=spaces.MultiBinary(5))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.taken = {int(self.np_random.integers(5))}
        return {"action_mask": np.array([item not in self.taken for item in range(5)], np.int8)}, {}

    def step(self, action):
        assert action not in self.taken
        self.taken.add(action)
        left = np.array([item not in self.taken for item in range(5)], np.int8)
        return {"action_mask": left}, float(action * len(self.taken)), not left.any(), False, {}


@pytest.mark.parametrize("algorithm", ["auto", "uct", "random", "open-loop:backup=best"])
def test_a_mask_in_the_observation_holds_when_the_planner_is_not_told_of_a_reset(algorithm):
    env = started(Picks())
    planner = Planner(env, algorithm, budget=Budget(steps=100), seed=0)
    for seed in range(4):
        assert len(play(env, planner, limit=2)[1]) == 2  # the environment asserts legality
        env.reset(seed=seed)
        assert set(planner.plan().actions) == set(range(5)) - env.taken


def test_a_planner_can_be_made_before_the_reset():
    env = gym.make("CartPole-v1")
    planner = Planner(env)
    env.reset(seed=0)
    assert planner.plan(Budget(simulations=10)).simulations == 10


def test_random_searches_nothing_and_draws_evenly():
    planner = Planner(started("FrozenLake-v1"), "random", seed=0)
    results = [planner.plan() for _ in range(400)]
    assert {(result.simulations, result.steps) for result in results} == {(0, 0)}
    assert np.bincount([result.action for result in results]).min() > 70


def test_a_result_is_frozen_outlives_the_search_and_prints_as_a_table():
    planner = Planner(ConnectFour(), seed=0)
    result = planner.plan(Budget(simulations=500))
    planner.advance(result.action)
    planner.plan(Budget(simulations=5_000))
    assert [branch.visits for branch in result.tree.branches] == result.visits.tolist()
    assert result.history[-1] == (500, result.action, result.value)
    assert len(str(result).splitlines()) == 3 + 7
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.action = 0
    with pytest.raises(ValueError, match="read-only"):
        result.visits[0] = 0


class TestHooks:
    def test_a_rollout_policy_finds_what_random_play_cannot(self):
        def plan(**hooks):
            return Planner(started(Corridor(40)), "flat", seed=0, **hooks).plan(Budget(simulations=20))

        assert plan().q_values.tolist() == [1, 1]
        assert plan(rollout_policy=lambda observation, rng: 1).q_values.tolist() == [1, 10]

    @pytest.mark.parametrize("algorithm", ["auto", "uct", "open-loop:backup=best,depth=1"])
    def test_a_leaf_value_counts_at_truncation_and_never_at_termination(self, algorithm):
        env = started(TimeLimit(Corridor(), 1))
        planner = Planner(env, algorithm, seed=0, discount=0.5, leaf_value=lambda at: 100.0 + at)
        assert planner.plan(Budget(simulations=60)).q_values.tolist() == [1, 50.5]

    def test_a_proposal_opens_an_unbounded_space(self):
        env = started(Target(spaces.Box(-np.inf, np.inf, (1,)), np.float32([1000])))
        planner = Planner(env, seed=0, propose_action=lambda observation, rng: rng.normal(990, 10, 1))
        assert planner.plan(Budget(steps=2_000)).action == pytest.approx([1000], abs=0.5)

    def test_a_compiled_model_brings_its_own(self):
        class Guided(Walker):
            action_space = spaces.Box(-np.inf, np.inf, (1,))

            def propose_action(self, state, rng):
                return (rng.uniform(4, 6),)

            def rollout_policy(self, state, rng):
                return np.array([self.goal - state.x])

            def leaf_value(self, state):
                return 7.0

        for fast_lane in (True, False):
            planner = Planner(Guided(goal=5.0, length=99), "flat:depth=3", seed=0, fast_lane=fast_lane)
            result = planner.plan(Budget(simulations=500))
            assert result.q_values == pytest.approx(7 - (np.ravel(result.actions) - 5) ** 2, abs=1e-5)
            assert result.action == pytest.approx([5], abs=0.1)
