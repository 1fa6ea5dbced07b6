"""The uncertain shop, against an expectimax that reasons over whole tables of durations."""

import itertools
import math
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan_envs import DISPATCHING_RULES, InstanceError, UncertainShop
from mctsplan_envs.uncertain_shop import tuning

ID = "mctsplan/UncertainShop-v0"
TINY = [[(0, 8), (1, 2)], [(1, 2), (0, 2), (1, 10)], [(0, 4), (1, 4)]]
FACTORS, CHANCES = (0.5, 1.5), (0.75, 0.25)


def shops(shortest):
    job = st.lists(st.tuples(st.integers(0, 2), st.integers(shortest, 9)), min_size=1, max_size=4)
    dated = st.lists(st.tuples(job, st.integers(0, 6)), min_size=1, max_size=5)
    return dated.map(
        lambda jobs: UncertainShop(
            [job for job, _ in jobs], release=[date for _, date in jobs], factors=(0.5, 1, 2), rehearse=False
        )
    )


def legal(shop, state):
    out = np.empty(shop.action_space.n, np.int64)
    return out[: shop.legal_actions(state, out)].tolist()


def least_expected_makespan(jobs):
    """Over every dispatcher that sees only when operations end, and that may idle at any event."""
    names = [(job, number) for job, operations in enumerate(jobs) for number in range(len(operations))]
    worlds = [
        (
            math.prod(CHANCES[k] for k in ks),
            {(j, n): jobs[j][n][1] * FACTORS[k] for (j, n), k in zip(names, ks, strict=True)},
        )
        for ks in itertools.product(range(len(FACTORS)), repeat=len(names))
    ]

    def cost(now, running, done, worlds, first):
        if len(done) == len(names):
            return now * sum(chance for chance, _ in worlds)
        busy, costs = {jobs[j][n][0] for j, n in running}, [math.inf]
        for place, (j, n) in enumerate(names[first:], first):
            if (j, n) not in done and (n == 0 or (j, n - 1) in done) and jobs[j][n][0] not in busy:
                costs.append(cost(now, {**running, (j, n): now}, done, worlds, place + 1))
        if running:
            seen = defaultdict(list)
            for world in worlds:
                ends = {name: start + world[1][name] for name, start in running.items()}
                time = min(ends.values())
                seen[time, frozenset(name for name in ends if ends[name] == time)].append(world)
            costs.append(
                sum(
                    cost(time, {k: v for k, v in running.items() if k not in ended}, done | ended, alike, 0)
                    for (time, ended), alike in seen.items()
                )
            )
        return min(costs)

    return cost(0, {}, frozenset(), worlds, 0)


class Scripted:
    """An `rng` that gives these outcomes, and then raises."""

    def __init__(self, outcomes):
        self.outcomes, self.chance = list(outcomes), 1.0

    def outcome(self, probabilities):
        index = self.outcomes.pop(0)
        self.chance *= probabilities[index]
        return index


def q_value(shop, state, action, outcomes=()):
    after, rng = state.copy(), Scripted(outcomes)
    try:
        reward, done = shop.step(after, action, rng)
    except IndexError:
        return sum(q_value(shop, state, action, (*outcomes, outcome)) for outcome in (0, 1))
    return rng.chance * (reward + (0 if done else max(q_value(shop, after, a) for a in legal(shop, after))))


@pytest.fixture(scope="module")
def tiny():
    shop = UncertainShop(TINY, factors=FACTORS, probabilities=CHANCES, rehearse=False)
    state = shop.initial_state()
    return shop, {action: q_value(shop, state, action) for action in legal(shop, state)}


def test_best_play_is_worth_what_the_best_fair_dispatcher_achieves(tiny):
    assert -max(tiny[1].values()) == pytest.approx(least_expected_makespan(TINY))


def test_the_search_finds_the_exact_values(tiny):
    shop, exact = tiny
    result = mctsplan.Planner(shop, "uct:backup=bellman", seed=0).plan(mctsplan.Budget(steps=300_000))
    assert dict(zip(result.actions, result.q_values, strict=True)) == pytest.approx(exact, abs=0.02)
    assert result.value == pytest.approx(max(exact.values()), abs=1e-4)
    assert mctsplan.Planner(shop, seed=0).plan().action == max(exact, key=exact.get)


def test_a_state_tells_nothing_of_durations_that_have_not_shown_themselves():
    shop = UncertainShop(TINY, rehearse=False)
    states_by_observation, futures_by_observation = defaultdict(list), defaultdict(set)
    for seed in range(200):
        states = []
        schedule = shop.play(lambda state: states.append(state) or legal(shop, state)[0], seed=seed)  # noqa: B023
        for step, state in enumerate(states):
            ended = tuple(entry for entry in schedule.operations if entry.end <= state.time + 1e-9)
            running = tuple(e for e in schedule.operations if e.start < state.time < e.end - 1e-9)
            states_by_observation[step, ended].append(state)
            futures_by_observation[step, ended].add(running)
    assert max(map(len, futures_by_observation.values())) > 1
    assert all(state == alike[0] for alike in states_by_observation.values() for state in alike)


def test_durations_have_the_stated_distribution():
    shop = UncertainShop([[(0, 10)]], factors=(2, 0.5, 1, 9, 1), probabilities=(0.5, 0.2, 0.1, 0, 0.2))
    rng = mctsplan.Random(0)
    stepped = [-shop.step(shop.initial_state(), 0, rng)[0] for _ in range(3_000)]
    played = [shop.play(lambda state: 0, seed=seed).objective for seed in range(1_500)]
    for times in (stepped, played):
        values, counts = np.unique(times, return_counts=True)
        assert values.tolist() == [5, 10, 20]
        assert counts / len(times) == pytest.approx([0.2, 0.3, 0.5], abs=0.04)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(shops(shortest=0), st.integers(0, 99))
def test_any_play_is_feasible_and_meets_the_same_durations(shop, seed):
    generator = np.random.default_rng(seed)
    policies = lambda state: generator.choice(legal(shop, state)), shop.rollout_policy
    first, second = ([e.end - e.start for e in shop.play(p, seed=seed).operations] for p in policies)
    assert first == second

    state, rng, total, done = shop.initial_state(), mctsplan.Random(seed), 0.0, False
    while not done:
        assert shop.observation_space.contains(shop.observe(state))
        assert shop.leaf_value(state) <= 0
        reward, done = shop.step(state, policies[0](state), rng)
        total += reward
    assert -total == pytest.approx((state.start + shop.duration * shop.factors[state.stage]).max())


@settings(max_examples=60, deadline=None, derandomize=True)
@given(shops(shortest=1), st.integers(0, 99))
@example(UncertainShop([[(1, 2)], [(0, 1), (1, 1)]], factors=(0.5, 1, 2), rehearse=False), 4)
def test_the_tuning_plays_as_the_model_does(shop, seed):
    shop.priority = np.random.default_rng(seed).normal(0, 5, shop.operations)
    stages = shop.distribution.draw(np.random.default_rng(seed), 1, shop.operations)
    [makespan] = tuning.makespans(shop, shop.priority[None], stages)
    assert makespan == shop.play(shop.rollout_policy, seed=seed).objective


def test_the_rehearsed_policy_beats_every_rule():
    shop = gym.make(ID, jobs=8, machines=6).unwrapped.model

    def mean(policy):
        return np.mean([shop.play(policy, seed=seed).objective for seed in range(40)])

    assert mean(shop.rollout_policy) < 0.98 * min(mean(shop.rule_policy(rule)) for rule in DISPATCHING_RULES)


def test_auto_trusts_the_rollouts_below_the_root():
    env = gym.make("mctsplan/UncertainShop-v0", rehearse=False)
    env.reset(seed=0)
    assert mctsplan.Planner(env, seed=0).plan(mctsplan.Budget(steps=5_000)).algorithm.startswith("flat:")


def test_a_machine_may_wait_only_for_a_job_that_is_expected_in_time():
    def actions(release):
        shop = UncertainShop([[(0, 10)], [(0, 1), (1, 50)]], release=[0, release])
        return legal(shop, shop.initial_state())

    assert (actions(0), actions(9), actions(11)) == ([0, 1], [0, 2], [0])


@pytest.mark.filterwarnings("error")
def test_gymnasium_and_the_model_checker_accept_it():
    check_env(gym.make(ID).unwrapped)
    mctsplan.check_model(
        gym.make(ID, jobs=4, machines=3, release=[0, 0, 30, 60], rehearse=False).unwrapped.model
    )


def test_the_size_of_a_random_shop_is_refused_beside_jobs():
    with pytest.raises(mctsplan.SettingError, match="machines=3 describes a random instance"):
        gym.make(ID, jobs=TINY, machines=3)


def test_rendering_shows_the_choice():
    text, picture = (gym.make(ID, jobs=TINY, render_mode=mode) for mode in ("ansi", "rgb_array"))
    text.reset(seed=0), picture.reset(seed=0)
    assert "machine 0: to choose; queue 0, 2" in text.render()
    before = picture.render()
    picture.step(0)
    assert picture.render().shape == before.shape
    assert (picture.render() != before).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"factors": []}, "factors="),
        ({"factors": [0, 1]}, "above 0"),
        ({"factors": [1, math.nan]}, "factors="),
        ({"factors": "1"}, "factors="),
        ({"factors": [[1], [1, 2]]}, "factors="),
        ({"probabilities": [0.5, 0.5]}, "one for each factor"),
        ({"probabilities": [1, 1, 1]}, "sum to 1"),
        ({"probabilities": [1, 1, -1]}, "none negative"),
        ({"jobs": [[(0, 1), {0: 1, 1: 2}]]}, "Operation 1 of job 0 has a choice"),
    ],
)
def test_a_bad_shop_is_refused(arguments, message):
    with pytest.raises(InstanceError, match=message):
        UncertainShop(**{"jobs": TINY, **arguments})


def test_an_illegal_choice_is_refused():
    with pytest.raises(mctsplan.SettingError, match=r"returned 1 at time 0. Return one of \[0, 2\]"):
        UncertainShop(TINY).play(lambda state: 1)
