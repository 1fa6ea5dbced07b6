"""One decision on several workers."""

import dataclasses
import os
import threading

import gymnasium as gym
import numpy as np
import pytest

import mctsplan
from mctsplan import Budget, GameClock, Planner, ProblemError, Rollout, SettingError, open_loop, uct
from mctsplan_envs import GAMES

ConnectFour, TicTacToe = GAMES["connect-four"], GAMES["tic-tac-toe"]
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


class Bandit(gym.Env):
    """One step, whose reward is the arm's mean and some noise."""

    action_space, observation_space = gym.spaces.Discrete(3), gym.spaces.Discrete(1)

    def __init__(self, on_step=lambda: None):
        self.on_step = on_step

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        self.on_step()
        return 0, [0.0, 1.0, 0.5][action] + self.np_random.normal(), True, False, {}


def started(env):
    env.reset(seed=0)
    return env


def summary(result):
    return (
        np.ravel(result.action).tolist(),
        result.visits.tolist(),
        np.nan_to_num(result.q_values).tolist(),
        result.steps,
    )


def play(problem, algorithm, budget, moves=4, **options):
    planner, results = Planner(problem, algorithm, budget=budget, seed=1, **options), []
    for _ in range(moves):
        results.append(planner.plan())
        seen = [problem.step(results[-1].action)[0]] if isinstance(problem, gym.Env) else []
        planner.advance(results[-1].action, *seen)
    return results


@pytest.mark.parametrize("algorithm", ["auto", "uct", "uct:rave=true", "flat", "gumbel:noise=1"])
def test_root_threads_repeat(algorithm):
    runs = [
        play(ConnectFour(), algorithm, Budget(simulations=1_000), workers=workers) for workers in (3, 3, 1)
    ]
    assert list(map(summary, runs[0])) == list(map(summary, runs[1])) != list(map(summary, runs[2]))
    assert {result.simulations for result in runs[0]} == {1_000}
    assert runs[0][0].visits.sum() == 1_000
    assert runs[0][0].policy.sum() == pytest.approx(1)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "mctsplan/Tiger-v0"])
@pytest.mark.parametrize("fast_lane", [True, pytest.param(False, marks=forks)])
def test_root_search_repeats_in_environments(env_id, fast_lane):
    def run():
        return play(started(gym.make(env_id)), "auto", Budget(steps=300), 2, workers=2, fast_lane=fast_lane)

    first, second = run(), run()
    assert list(map(summary, first)) == list(map(summary, second))
    assert {result.steps for result in first} == {300}


@forks
def test_each_process_has_luck_of_its_own_and_the_environment_keeps_its():
    env = started(Bandit())
    future = env.np_random.bit_generator.state
    planner, errors = Planner(env, "flat", seed=0, workers=3), []
    for _ in range(12):
        errors += [*(planner.plan(Budget(simulations=9)).q_values - [0.0, 1.0, 0.5])]
    assert np.var(errors) < 0.55  # 1/3 for independent draws, and 1 for equal ones
    assert env.np_random.bit_generator.state == future


@forks
def test_the_kept_tree_is_counted_once():
    planner = Planner(started(Bandit()), "uct", budget=Budget(simulations=30), seed=0, workers=3)
    assert [planner.plan().visits.sum() for _ in range(3)] == [30, 40, 50]


@forks
@pytest.mark.parametrize(
    ("fault", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: os._exit(3), ProblemError)]
)
def test_a_failure_in_a_process_is_raised(fault, error):
    parent = os.getpid()
    planner = Planner(started(Bandit(lambda: os.getpid() == parent or fault())), "uct", workers=2)
    with pytest.raises(error):
        planner.plan(Budget(simulations=10))


@pytest.mark.parametrize("fast_lane", [True, pytest.param(False, marks=forks)])
def test_the_best_sequence_of_any_worker_is_played_and_kept(fast_lane):
    env = started(gym.make("Pendulum-v1", max_episode_steps=6))
    results = play(env, open_loop(backup="best"), Budget(steps=120), 6, workers=3, fast_lane=fast_lane)
    replay, earned = started(gym.make("Pendulum-v1")), [0.0]
    for result in results:
        earned.append(earned[-1] + replay.step(result.action)[1])
    promised = np.add(earned[:-1], [result.value for result in results])
    assert (np.diff(promised) > -1e-5).all()
    assert earned[-1] == pytest.approx(promised[-1], abs=1e-5)


@pytest.mark.parametrize("fast_lane", [True, pytest.param(False, marks=forks)])
def test_workers_begin_at_different_particles(fast_lane):
    env, values = started(gym.make("mctsplan/Tiger-v0")), []
    for workers in (1, 6):
        planner = Planner(env, "pomcp:depth=1,exploration=1000", seed=0, workers=workers, fast_lane=fast_lane)
        values.append(planner.plan(Budget(simulations=30 * workers)).q_values)
    assert values[0] != pytest.approx(values[1])


def test_auto_does_not_trade_a_graph_for_a_shared_tree():
    with pytest.raises(SettingError, match="name uct or dpw"):
        Planner(started(gym.make("FrozenLake-v1")), workers=2, parallel="tree")


def test_one_workers_proof_decides():
    game = ConnectFour()
    result = Planner(game, seed=0, workers=2).plan(Budget(simulations=20_000), state=game.position("4455"))
    assert (result.proven, result.stop_reason) == ("win", "optimal")
    assert result.action in (2, 5)


@pytest.mark.parametrize("parallel", ["root", "tree"])
@pytest.mark.parametrize("budget", [Budget(steps=1), Budget(simulations=2), Budget(steps=1_001)], ids=str)
def test_counts_are_shared_out_exactly(parallel, budget):
    result = Planner(ConnectFour(), "uct", seed=0, workers=3, parallel=parallel).plan(budget)
    assert result.steps == budget.steps or result.simulations == budget.simulations
    assert result.visits.sum() == result.simulations == result.history[-1].simulations
    assert np.nanmax(np.abs(result.q_values)) <= 1 + 1e-9


@pytest.mark.parametrize(
    "options", [{}, {"parallel": "tree"}, pytest.param({"fast_lane": False}, marks=forks)], ids=str
)
@pytest.mark.parametrize("budget", [Budget(seconds=0.02), GameClock(0.3, "stop")], ids=str)
def test_time_ends_every_worker(options, budget):
    before = threading.active_count()
    results = play(ConnectFour(), "uct", budget, 2, workers=2, **options)
    assert {result.stop_reason for result in results} <= {"seconds", "steps"}
    assert threading.active_count() == before


def assert_visits_add_up(branch):
    """A lost update or a virtual loss that stays would show here."""
    below = sum(child.visits for child in branch.children)
    assert below < branch.visits
    assert abs(branch.value) <= 1 + 1e-9
    for child in branch.children:
        assert_visits_add_up(child)


@pytest.mark.parametrize("algorithm", ["uct", "uct:rave=true,expand_after=2", "auto", "dpw"])
@pytest.mark.parametrize("memory", [2**30, 200_000])
def test_a_shared_tree_loses_no_simulation(algorithm, memory):
    results = play(
        ConnectFour(), algorithm, Budget(simulations=30_000), 2, workers=3, parallel="tree", memory=memory
    )
    assert results[0].visits.sum() == 30_000 < results[1].visits.sum()
    assert results[1].tree.nbytes <= memory
    for branch in results[1].tree.branches:
        assert_visits_add_up(branch)


def test_a_shared_tree_finds_the_exact_values():
    """Each first move of tic-tac-toe draws; after a corner, only the centre does."""
    game = TicTacToe()
    state = game.initial_state(None)
    game.step(state, 0)
    result = Planner(game, "uct", workers=2, parallel="tree").plan(Budget(simulations=60_000), state=state)
    assert result.action == 4
    assert result.value == pytest.approx(0, abs=0.05)


def test_a_shared_tree_averages_chance_without_the_virtual_losses():
    env = started(gym.make("FrozenLake-v1", desc=["HSG"]))
    result = Planner(env, uct(20, depth=1), workers=2, parallel="tree").plan(Budget(simulations=200_000))
    assert result.q_values == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3], abs=0.015)


@pytest.mark.parametrize("parallel", ["root", "tree"])
def test_a_models_error_stops_every_thread(parallel):
    env = started(gym.make("CartPole-v1"))
    planner = Planner(env, "uct:depth=20", workers=3, parallel=parallel)
    planner.plan(Budget(simulations=100))
    adapter = planner._adapter
    adapter.traits = dataclasses.replace(adapter.traits, discount=np.inf)  # as a reward that overflows would
    with pytest.raises(ProblemError, match="NaN or infinite"):
        planner.plan(Budget(seconds=60))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"parallel": "leaf"}, SettingError, "root, tree"),
        ({"algorithm": "alpha-beta"}, SettingError, "gains nothing"),
        ({"algorithm": "uct:solver=true", "parallel": "tree"}, SettingError, "cannot share a tree"),
        ({"fast_lane": False, "parallel": "tree"}, ProblemError, "needs a compiled model"),
    ],
)
def test_what_cannot_run_in_parallel_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        Planner(TicTacToe(), workers=2, **options)


@pytest.mark.parametrize("fast_lane", [True, False])
def test_several_rollouts_a_leaf_are_averaged(fast_lane):
    """Random play wins tic-tac-toe from the centre with probability 97/140, and loses it with 27/140."""
    planner = Planner(TicTacToe(), mctsplan.flat(rollout=Rollout(count=400)), seed=0, fast_lane=fast_lane)
    result = planner.plan(Budget(simulations=9))
    assert result.visits.tolist() == [1] * 9
    assert result.q_values[4] == pytest.approx(0.5, abs=0.1)
    assert result.q_values[[1, 3, 5, 7]].mean() == pytest.approx(0.2, abs=0.06)
    assert result.steps > 9 * 400 * 4
    assert planner.plan(Budget(steps=50)).steps == 50
