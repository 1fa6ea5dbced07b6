"""Planners in a program's own threads, and workers in a program that has used threads."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

from mctsplan import Belief, Budget, Planner, ProblemError, plan_together
from mctsplan.search.parallel import forks
from mctsplan.threads import ignoring_warnings
from mctsplan_envs import TicTacToe

BUDGET = Budget(simulations=200)
needs_fork = pytest.mark.skipif(not forks.CAN_FORK, reason="workers of Python problems are forks")


class Tally(gym.Env):
    """Action 1 pays 1, for four steps. It is searched in place, by its own clone and restore."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count = 0
        return 0, {}

    def step(self, action):
        self.count += 1
        return self.count, float(action), self.count >= 4, False, {}

    def clone_state(self):
        return self.count

    def restore_state(self, count):
        self.count = count


def tally():
    (env := Tally()).reset(seed=0)
    return env


def side_by_side(*jobs):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(jobs)) as pool:
            return [future.result(120) for future in [pool.submit(job) for job in jobs]]
    finally:
        sys.setswitchinterval(interval)


def test_one_planner_answers_each_threads_own_question():
    game = TicTacToe()
    planner = Planner(game, budget=BUDGET, seed=0)

    def answers(moves):
        state = game.initial_state(None)
        for move in moves:
            game.step(state, move)
        return lambda: {planner.plan(state=state).action for _ in range(40)}

    def resets():
        for _ in range(40):
            planner.reset()

    assert side_by_side(answers([0, 3, 1, 4]), answers([8, 3, 7, 1]), resets)[:2] == [{2}, {6}]


def test_planners_of_one_environment_take_turns():
    env = tally()

    def evaluator(observations):
        return np.full((len(observations), 2), 0.5), np.zeros(len(observations))

    first, second = (Planner(env, evaluator=evaluator, budget=BUDGET, seed=0) for _ in range(2))
    others = [Planner(tally(), evaluator=evaluator, budget=BUDGET, seed=0) for _ in range(2)]
    together = partial(plan_together, observations=[0] * 3)
    jobs = [
        lambda: {first.plan(observation=0).action for _ in range(5)},
        lambda: {second.predict(0)[0] for _ in range(5)},
        lambda: {one.action for _ in range(5) for one in together([first, *others])},
        lambda: {one.action for _ in range(5) for one in together([*others[::-1], second])},
    ]
    assert side_by_side(*jobs) == [{1}] * 4
    assert env.count == 0


def test_a_belief_can_be_read_while_its_planner_searches():
    env = tally()
    planner = Planner(env, belief=Belief(env, size=20), budget=BUDGET, seed=0)
    rng = np.random.default_rng(0)
    counts, actions = side_by_side(
        lambda: {planner.belief.sample(rng).count for _ in range(200)},
        lambda: {planner.plan().action for _ in range(5)},
    )
    assert (counts, actions) == ({0}, {1})


def test_a_hook_cannot_use_its_own_planner():
    planners = []
    planners.append(
        Planner(tally(), "uct:depth=1", leaf_value=lambda _: sum(p.plan().value for p in planners))
    )
    with pytest.raises(ProblemError, match="a planner of its own"):
        planners[0].plan(BUDGET)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda planner: pickle.loads(pickle.dumps(planner))])
def test_a_planner_that_has_not_begun_can_be_copied(duplicate):
    twin = duplicate(Planner(gym.wrappers.TimeLimit(Tally(), 9), budget=BUDGET, seed=0))
    twin._problem.env.reset(seed=0)
    assert twin.plan().action == 1


def test_planners_in_threads_plan_as_they_do_alone_and_leave_the_warning_filters():
    def job(seed):
        (env := gym.make("CartPole-v1")).reset(seed=seed)
        return Planner(env, budget=BUDGET, seed=seed).plan().q_values.tolist()

    alone, filters = [job(seed) for seed in range(4)], list(warnings.filters)
    assert side_by_side(*(lambda seed=seed: job(seed) for seed in range(4))) == alone
    assert warnings.filters == filters


def test_warnings_are_ignored_in_one_thread_only():
    with warnings.catch_warnings(record=True, action="always") as caught, ignoring_warnings():
        warnings.warn("ours", stacklevel=1)
        side_by_side(lambda: warnings.warn("theirs", stacklevel=1))
    assert [str(warning.message) for warning in caught] == ["theirs"]


@needs_fork
def test_a_worker_that_waits_for_a_thread_is_reported(monkeypatch):
    monkeypatch.setattr(forks, "_PATIENCE_SECONDS", 0.1)
    parent = os.getpid()

    def value(_):
        return 0.0 if os.getpid() == parent else threading.Event().wait()

    with pytest.raises(ProblemError, match=r"has not answered.*workers=1"):
        Planner(tally(), "uct:depth=1", leaf_value=value, workers=2).plan(Budget(simulations=10))


@needs_fork
def test_workers_do_not_share_a_connection():
    env = tally()
    env.ours, env.theirs = multiprocessing.Pipe()
    with env.ours, env.theirs, pytest.raises(ProblemError, match=r"holds a Connection.*workers=1"):
        Planner(env, workers=2)


OPENMP = """
import ctypes, gymnasium, mctsplan, sklearn.ensemble, threadpoolctl

runtime = threadpoolctl.ThreadpoolController().select(user_api="openmp").lib_controllers[0].dynlib
region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
trees = sklearn.ensemble.HistGradientBoostingRegressor(max_iter=1).fit([[0.0], [1.0]], [0.0, 1.0])

def value(observation):
    runtime.GOMP_parallel(region, None, 2, 0)  # as a library does that sets its own number of threads
    return float(trees.predict([[0.0]])[0])

value(None)
(env := gymnasium.make("CartPole-v1")).reset(seed=0)
planner = mctsplan.Planner(env, "uct:depth=1", leaf_value=value, workers=2, seed=0)
print(planner.plan(mctsplan.Budget(simulations=10)).simulations)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it calls GNU OpenMP")
def test_workers_answer_after_openmp_was_used():
    pytest.importorskip("sklearn")
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", OPENMP], env=variables, capture_output=True, text=True)
    assert done.stdout.split() == ["10"], done.stderr
