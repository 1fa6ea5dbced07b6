"""What `compare` plays, against loops written out here."""

import copy
import random
from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from compared import Dice, bold, outcomes, timid, total_of_dice

import mctsplan
from mctsplan import Budget, SettingError, compare
from mctsplan.experiments.fingerprints import describe
from mctsplan.experiments.running.runner import EpisodeRunner
from mctsplan.experiments.study import configure
from mctsplan.workers.pickling import dumps


def returns(comparison):
    return [episode["return"] for episode in comparison.episodes]


def test_contenders_meet_the_same_seeds_in_fresh_environments():
    comparison = compare(
        Dice, [bold, timid, "random"], budgets=[{"steps": 5}, {"steps": 9}], episodes=4, seed=2
    )
    assert returns(comparison)[:8] == [*map(total_of_dice, range(2, 6)), 0, 0, 0, 0]
    assert [row["budget"] for row in comparison.summary()] == [None] * 3


@pytest.mark.parametrize(("env_id", "algorithm"), [("CartPole-v1", "uct"), ("FrozenLake-v1", "auto")])
def test_a_shared_planner_plays_as_a_new_one_would(env_id, algorithm):
    budget, expected = Budget(simulations=2), []
    for seed in range(3, 7):
        env = gym.make(env_id)
        env.reset(seed=seed)
        planner, steps, done = mctsplan.Planner(env, algorithm, budget=budget, seed=seed), [], False
        while not done and len(steps) < 60:
            result = planner.plan()
            observation, _, done, *_ = env.step(result.action)
            planner.advance(result.action, observation)
            steps.append(result.steps)
        expected.append((len(steps), sum(steps)))
    episodes = compare(env_id, algorithm, budgets=budget, episodes=4, seed=3, max_steps=60).episodes
    assert [(episode["length"], episode["steps"]) for episode in episodes] == expected
    assert len(set(expected)) > 2


@pytest.mark.parametrize("fast_lane", [True, False])
def test_an_episode_does_not_depend_on_those_before_it(fast_lane):
    play = partial(compare, "CartPole-v1", {"algorithm": "auto", "fast_lane": fast_lane}, max_steps=40)
    late = play(budgets=Budget(steps=12), episodes=2, seed=2)
    after_others = play(budgets=[Budget(steps=5), Budget(steps=12)], episodes=4)
    assert outcomes(after_others)[-2:] == outcomes(late)


@pytest.mark.parametrize("max_steps", [1, 2, 3, None])
def test_a_policys_account_is_a_planners(max_steps):
    comparison = compare(
        Dice, [bold, "uct"], budgets={"steps": 300}, episodes=1, max_steps=max_steps, discount=0.9
    )
    ours, theirs = (
        [one[key] for key in ("return", "discounted_return", "length")] for one in comparison.episodes
    )
    assert ours == theirs
    assert ours[2] == (max_steps or 3)


def test_a_policy_may_draw_from_the_global_generators_which_are_put_back():
    np.random.seed(1)
    before = random.getstate(), np.random.get_state()[1].tolist()
    play = partial(compare, Dice, lambda observation: np.random.randint(2) * random.randrange(2))
    assert returns(play(episodes=12))[6:] == returns(play(episodes=6, seed=6)) != [0] * 6
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_predict_gets_its_state_back_within_an_episode():
    class Recurrent:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            assert (state, episode_start[0], deterministic) == (observation or None, observation == 0, True)
            return np.array(1), observation + 1

    assert returns(compare(Dice, Recurrent(), episodes=2)) == [total_of_dice(0), total_of_dice(1)]


def test_a_planners_further_arguments_reach_it():
    contenders = {
        "plain": "uct",
        "misled": {"algorithm": "uct", "leaf_value": lambda cell: -100.0 * (cell != 0)},
    }
    lake = {"id": "FrozenLake-v1", "args": {"desc": ["SFG"], "is_slippery": False}}
    comparison = compare(
        lake, contenders, budgets=Budget(simulations=40), episodes=1, max_steps=5, discount=0.5
    )
    assert [episode["discounted_return"] for episode in comparison.episodes] == [0.5, 0]


@pytest.mark.parametrize(
    ("trouble", "error"), [("raise", "ValueError: a cocked die"), ("nan", "return is nan")]
)
def test_a_failing_episode_is_recorded_and_the_rest_go_on(trouble, error, tmp_path):
    comparison = compare(partial(Dice, trouble), bold, episodes=5, output=tmp_path / "r.jsonl")
    assert returns(comparison) == [None if seed == 3 else total_of_dice(seed) for seed in range(5)]
    assert error in str(comparison)
    assert "NaN" not in (tmp_path / "r.jsonl").read_text()
    assert mctsplan.Comparison.load(tmp_path / "r.jsonl").episodes == comparison.episodes


def test_a_crashed_worker_costs_one_episode_of_its_task():
    comparison = compare(partial(Dice, "crash", at=97), bold, episodes=99, workers=2)
    assert returns(comparison) == [None if seed == 97 else total_of_dice(seed) for seed in range(99)]
    assert "exit code 7" in comparison.episodes[97]["error"]


def test_an_environment_that_ignores_its_seed_is_pointed_out(caplog):
    class Unseeded(Dice):
        def reset(self, **keywords):
            return np.random.default_rng().random(), super().reset(**keywords)[1]

    compare(Unseeded, bold, episodes=1)
    assert "Unseeded starts differently" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"envs": "CartPol-v1"}, "Did you mean 'CartPole-v1'"),
        ({"envs": Dice()}, "give a function that makes one"),
        ({"envs": [Dice, Dice]}, "Two environments are labelled 'Dice'"),
        ({"envs": {"make": Dice, "args": {"sides": 8}}}, "sides"),
        ({"envs": []}, "envs is empty"),
        ({"contenders": "utc"}, "Unknown algorithm 'utc'"),
        ({"contenders": [bold, bold]}, "Two contenders in Dice"),
        ({"contenders": "absent.zip"}, "absent.zip cannot be read"),
        ({"contenders": [{"algorithm": "uct", "discont": 0.9}]}, "Did you mean 'discount'"),
        ({"contenders": {"policy": bold, "discount": 0.9}}, "A policy does not search"),
        ({"contenders": {"algorithm": "uct", "envs": ["Dise"]}}, "Did you mean 'Dice'"),
        ({"contenders": {"algorithm": "uct", "memory": -1}}, "uct cannot play Dice. memory=-1"),
        ({"contenders": lambda observation, rng: 0}, "with an observation alone"),
        ({"budgets": [100]}, "does not say what it counts"),
        ({"episodes": 0}, "episodes=0"),
        ({"output": "table.CSV"}, "is for the episodes"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingError, match=message):
        compare(**{"envs": Dice, "contenders": bold, "output": "r.jsonl"} | arguments)
    assert not list(tmp_path.iterdir())


def test_a_function_is_known_by_its_code_its_arguments_and_its_weights():
    def policy_with(weights, gain, calls):
        return lambda observation: calls.append(1) or gain * weights @ observation

    first = describe(policy_with(np.ones(3), 2, []))
    assert describe(policy_with(np.ones(3), 2, [1, 1])) == first
    assert describe(policy_with(np.zeros(3), 2, [])) != first != describe(policy_with(np.ones(3), 3, []))
    assert describe(lambda x: x > 0) != describe(lambda x: x < 0)
    assert describe(partial(Dice, "nan")) != describe(partial(Dice, "raise"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({1, 2}, {3, 4}),
        (b"left", b"right"),
        (partial(Dice, 1, 23), partial(Dice, 12, 3)),
        (np.zeros((2, 3)), np.zeros((3, 2))),
        (gym.spaces.Discrete(2), gym.spaces.Discrete(3)),
    ],
)
def test_arguments_that_differ_cannot_share_a_file(one, other):
    assert describe(copy.deepcopy(one)) == describe(one) != describe(other)


def test_a_time_limit_is_not_lost_among_further_keywords():
    env = {"make": lambda **ignored: Dice(), "args": {"max_episode_steps": 2}}
    assert compare(env, bold, episodes=1).episodes[0]["length"] == 2


def test_a_predict_method_stands_for_its_agent():
    class Agent:
        def predict(self, observation, deterministic=False):
            return int(deterministic), None

    assert returns(compare(Dice, {"agent": Agent().predict}, episodes=2)) == [*map(total_of_dice, range(2))]


def test_a_model_is_played_as_its_environment():
    class Toll:
        action_space = gym.spaces.Discrete(2)

        def initial_state(self, rng):
            return mctsplan.State(paid=0)

        def step(self, state, action):
            return -3.0, True

    assert returns(compare(Toll, "random", episodes=2)) == [-3, -3]


def test_workers_are_not_sent_the_planners_that_were_set_up_here():
    with closing(EpisodeRunner(configure({"envs": "FrozenLake-v1", "contenders": "uct"}))) as runner:
        runner.check()
        assert b"SeriesPlanner" not in dumps(runner)
