"""The searches over populations of plans, against answers that can be worked out."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from mctsplan import Budget, Planner, ProblemError, SettingError, State
from mctsplan.search.populations.noise import impulse_response
from toy_problems import Cart, play, started

EACH = ["cem", "mppi", "feedback"]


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
    ["cem:elites=2", "cem:depth=none", "mppi:temperature=0", "mppi:population=1", "feedback:depth=0"],
)
def test_bad_options_are_refused(text):
    with pytest.raises(SettingError, match="is not valid"):
        Planner(Lock(), text)


def test_unbounded_actions_are_refused_even_with_a_proposal():
    env = Cart()
    env.action_space = spaces.Box(-np.inf, np.inf, (1,))
    with pytest.raises(ProblemError, match="needs bounded actions"):
        Planner(started(env), "cem", propose_action=lambda at, rng: np.zeros(1))
