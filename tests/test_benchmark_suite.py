"""The suite of benchmarks/suite: its references are right, and its baselines are fair."""

import copy
import itertools
import json
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from benchmarks.suite import episodes
from benchmarks.suite.__main__ import main
from benchmarks.suite.baselines import BASELINES, RANDOM
from benchmarks.suite.episodes import PROBLEMS, Episode, Job, play, reference
from benchmarks.suite.problem import track
from benchmarks.suite.report import Estimate, Row
from benchmarks.suite.simulator import Simulator
from benchmarks.suite.tables import Table

OWN = [name for name, problem in PROBLEMS.items() if not problem.needs]
PLANNING = [name for name in BASELINES if name != RANDOM]


def started(name, seed=0):
    env = track(PROBLEMS[name], PROBLEMS[name].make())
    env.reset(seed=seed)
    return env


@pytest.mark.parametrize("name", [name for name in OWN if PROBLEMS[name].reference])
def test_optimal_values_satisfy_the_bellman_equation_of_the_environment(name):
    """Q*(s, a) − reward − V*(next) has the mean 0 in the real steps, and is always 0 without noise."""
    problem, optimum, env = PROBLEMS[name], reference(name), started(name)
    random, errors, seeds = BASELINES[RANDOM](problem, 0), [], itertools.count()
    while len(errors) < (1000 if problem.noisy else 200):
        env.reset(seed=next(seeds))
        value, done = optimum.values(env).max(), False
        while not done:
            action = random.decide(env, 0) if random.rng.random() < 0.2 else optimum.best(env)
            expected = value - optimum(env, action)
            observation, reward, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
            value = 0 if done else optimum.values(env).max()
            errors.append(expected - reward - value)
        assert observation in env.observation_space
    assert abs(np.mean(errors)) <= 3.5 * np.std(errors) / len(errors) ** 0.5 + 1e-9
    assert problem.noisy or np.allclose(errors, 0)


def test_a_table_agrees_with_brute_force():
    def outcomes(purse, stake):
        if stake > purse:
            return []
        return [(0.4, 1.0, None if purse + stake > 6 else purse + stake), (0.6, -0.3 * stake, purse - stake)]

    def value(purse, stake, left):
        if stake > purse:
            return -np.inf
        return sum(
            p
            * (
                reward
                + (max(value(after, s, left - 1) for s in range(3)) if left > 1 and after is not None else 0)
            )
            for p, reward, after in outcomes(purse, stake)
        )

    table = Table([1], range(3), outcomes, 4)
    for time, purse in ((0, 1), (1, 2), (2, 4), (3, 6)):
        assert table(time, purse) == pytest.approx([value(purse, stake, 4 - time) for stake in range(3)])


@pytest.mark.parametrize("name", OWN)
def test_baselines_use_their_steps_and_no_more(name):
    class Counted(gym.Wrapper):
        def step(self, action):
            assert action in self.action_space
            taken.append(action)
            return super().step(action)

    problem = replace(PROBLEMS[name], make=lambda: Counted(PROBLEMS[name].make()))
    env = track(problem, problem.make())
    env.reset(seed=0)
    for baseline, steps in itertools.product(PLANNING, (1, 7, 16 * problem.lookahead)):
        taken = []
        assert BASELINES[baseline](problem, 0).decide(env, steps) in env.action_space
        assert len(taken) <= steps
        assert steps <= 7 or len(taken) > steps / 3


@pytest.mark.parametrize("name", OWN)
def test_simulations_do_not_depend_on_the_real_future_or_the_hidden_state(name):
    problem, env = PROBLEMS[name], started(name)
    twin = copy.deepcopy(env)
    untouched = env.np_random.bit_generator.state

    def returns(real):
        simulator = Simulator(problem, np.random.default_rng(1))
        simulator.start(real, 100)
        return [simulator.play(plan) for plan in simulator.encoding.sample(np.random.default_rng(2), 5, 10)]

    expected = returns(env)
    assert env.np_random.bit_generator.state == untouched
    for seed in range(1, 5):
        # Another reset that looks the same differs only in what an agent cannot know.
        if data_equivalence(twin.reset(seed=seed), env.reset(seed=0), exact=True):
            assert returns(twin) == expected
    env.unwrapped.np_random = np.random.default_rng(3)
    assert returns(env) == expected


@pytest.mark.parametrize("name", [name for name in PROBLEMS if not PROBLEMS[name].noisy])
def test_a_simulation_earns_what_the_environment_does(name):
    env, simulator = started(name, seed=3), Simulator(PROBLEMS[name], np.random.default_rng(0))
    plan = simulator.encoding.sample(simulator.rng, 300)
    simulator.start(env, 600)
    simulated, total = simulator.returns([plan, plan]), 0.0
    for action in simulator.encoding.decode(plan, env):
        _, reward, terminated, truncated, _ = env.step(action)
        total += reward
        if terminated or truncated:
            break
    assert list(simulated) == [total, total]


@pytest.mark.parametrize(
    ("name", "baseline"), [("upkeep", "crn-rollouts"), ("hover", "plain-cem"), ("hover", "plain-mppi")]
)
def test_baselines_are_far_better_than_random_play(name, baseline):
    assert play(Job(name, baseline, 200, None, 0)).regret < play(Job(name, RANDOM, None, None, 0)).regret / 3


def test_a_verdict_pairs_episodes_by_seed_and_takes_the_best_baseline():
    def played(*regrets):
        return [Episode(0.0, regret, 1, 0.0) for regret in regrets]

    def verdict(*regrets):
        baselines = {"poor": played(900, 900, 900), "good": played(10, 200, 500)}
        return Row(PROBLEMS["inventory"], "auto", played(*regrets), baselines, played(1000, 1000)).verdict

    assert [verdict(8, 198, 497), verdict(12, 202, 503), verdict(5, 210, 490)] == ["ahead", "behind", "level"]
    assert Estimate.of([1, 2, 3]) == pytest.approx((2, 4.303 / 3**0.5), abs=1e-3)


def test_the_command_plays_only_what_its_file_lacks(tmp_path, capsys, monkeypatch):
    path = tmp_path / "suite.results.jsonl"
    arguments = ["--problems", "option", "--steps", "40", "--episodes", "2", "--results", str(path)]
    main(arguments)
    assert "| option | operations | regret | auto |" in capsys.readouterr().out
    before = len(path.read_text().splitlines())
    monkeypatch.setattr(episodes, "version", lambda: "edited")
    main(arguments)
    added = [json.loads(line)["job"]["contender"] for line in path.read_text().splitlines()[before:]]
    assert added == ["auto#edited"] * 2


def test_a_problem_whose_package_is_missing_is_skipped(capsys, monkeypatch):
    monkeypatch.setattr("benchmarks.suite.__main__.find_spec", lambda module: None)
    main(["--problems", "minatar-breakout"])
    assert "Skipped minatar-breakout: it needs minatar" in capsys.readouterr().out
