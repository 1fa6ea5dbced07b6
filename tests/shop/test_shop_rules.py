import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from shop_samples import any_schedule, brute_force, legal, random_shop

import mctsplan
from mctsplan_envs import JobShop
from mctsplan_envs.shop.active import make_active

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10**6)


def best_return(model, state):
    """Over all legal actions, checking the bound in each state on the way."""
    returns = []
    for action in legal(model, state):
        after = state.copy()
        reward, done = model.step(after, action)
        returns.append(reward + (0 if done else best_return(model, after)))
    assert model.bound(state) >= max(returns) - 1e-9
    return max(returns)


@quick
@given(seeds)
def test_legal_actions_reach_the_optimum_and_the_bound_allows_it(seed):
    shop = random_shop(seed)
    model = JobShop(**shop)
    assert -best_return(model, model.initial_state(None)) == pytest.approx(brute_force(**shop))


@quick
@given(seeds)
def test_any_schedule_can_be_played_with_no_operation_later(seed):
    model = JobShop(**random_shop(seed, jobs=6, length=5))
    actions = any_schedule(model, np.random.default_rng(seed))
    before = model.solution(actions)
    make_active(model, model.initial_state(None), actions)

    state, total = model.initial_state(None), 0
    for action in actions:
        assert action in legal(model, state)
        total += model.step(state, action)[0]
    after = model.solution(actions)
    assert legal(model, state) == []
    assert after.objective == pytest.approx(-total)
    assert all(
        new.end <= old.end + 1e-9 for new, old in zip(after.operations, before.operations, strict=True)
    )


def test_the_bound_counts_the_wait_before_and_after_the_busiest_machine():
    model = JobShop([[(0, 2), (1, 10), (2, 4)], [(3, 3), (1, 10), (4, 1)]])
    assert model.bound(model.initial_state(None)) == -(2 + 20 + 1)


def test_the_bound_shares_work_between_a_fast_and_a_slow_machine():
    model = JobShop(8 * [[{"fast": 1, "slow": 3}]])
    assert model.bound(model.initial_state(None)) == -6


@pytest.mark.parametrize("actions", [[], [0, 1], [1, 0, 2], [0, 0, 2], [0, 1, 3], [0, 1, -1]])
def test_actions_that_are_no_schedule_are_refused(actions):
    with pytest.raises(mctsplan.ProblemError, match="do not schedule the 3 operations"):
        JobShop([[(0, 1), (1, 1)], [(0, 1)]]).solution(actions)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["mctsplan/JobShop-v0", "mctsplan/FlexibleJobShop-v0"])
@pytest.mark.parametrize("arguments", [{}, random_shop(3), {"jobs": [[(0, 0)]]}, {"jobs": 2, "machines": 1}])
def test_an_episode_of_the_environment(name, arguments):
    env = gym.make(name, render_mode="rgb_array", **arguments).unwrapped
    check_env(env, skip_render_check=True)
    _, info = env.reset(seed=0)
    blank, actions, rewards, done = env.render(), [], [], False
    while not done:
        actions.append(np.flatnonzero(info["action_mask"])[0])
        observation, reward, done, _, info = env.step(actions[-1])
        rewards.append(reward)
        assert observation in env.observation_space
    assert -sum(rewards) == pytest.approx(env.model.solution(actions).objective)
    assert env.render().shape == blank.shape
    assert (env.render() != blank).any()


def test_text_shows_the_schedule_so_far():
    env = gym.make("mctsplan/JobShop-v0", jobs={"a": [("saw", 1.5), ("drill", 2)]}, render_mode="ansi")
    env.reset()
    env.step(0)
    assert (
        env.render()
        == "1 of 2 operations, makespan 1.5\nmachine: job (start-end), ...\nsaw: a (0-1.5)\ndrill: idle"
    )


def test_a_random_shop_follows_its_sizes_and_seed():
    def jobs(seed):
        sizes = {"jobs": 4, "machines": 5, "alternatives": 2, "instance_seed": seed}
        return gym.make("mctsplan/FlexibleJobShop-v0", **sizes).unwrapped.model.instance.jobs

    assert [[len(operation) for operation in job] for job in jobs(0).values()] == 4 * [5 * [2]]
    assert jobs(0) == jobs(0) != jobs(1)
    with pytest.raises(mctsplan.SettingError, match="machines=3 describes a random instance"):
        gym.make("mctsplan/JobShop-v0", jobs=[[(0, 1)]], machines=3)
