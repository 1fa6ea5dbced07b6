"""The searches for the best sequence, against brute force and against what each is defined to do."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sequence_problems import Assignment, FastAssignment, FastInformed, Informed, Lock

import mctsplan
from mctsplan import Budget, Planner, solve
from toy_problems import Chain, play, started

TREES = ["uct", "uct:selection=sp-mcts,exploration=0.1", "beam", "nmcts", "nmcts:level=3,iterations=3"]
ALGORITHMS = [*TREES, "anneal", "nmcs", "nmcs:level=2", "nrpa", "nrpa:level=2,iterations=20"]


def without_improve(algorithm):
    return f"{algorithm}{',' if ':' in algorithm else ':'}effort=0"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("kind", [Assignment, Informed, FastAssignment, FastInformed])
def test_each_finds_the_optimum_of_a_small_problem(kind, algorithm):
    model = kind(5, seed=3)
    result = solve(model, algorithm, budget=Budget(steps=8_000), seed=0)
    assert result.value == model.value_of(result.actions) == model.optimum()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    algorithm=st.sampled_from([*ALGORITHMS, "beam:width=1", "nmcts:width=none", "uct:transpositions=true"]),
    size=st.integers(1, 6),
    seed=st.integers(0, 1000),
    steps=st.integers(1, 20_000),
    workers=st.integers(1, 3),
    informed=st.booleans(),
)
def test_a_result_is_whole_and_a_proof_is_true(algorithm, size, seed, steps, workers, informed):
    model = (FastInformed if informed else FastAssignment)(size, seed)
    result = solve(model, algorithm, budget=Budget(steps=steps), seed=seed, workers=workers)
    assert result.value == model.value_of(result.actions) == result.history[-1][1]
    assert result.steps <= steps + workers * size
    assert not result.optimal or result.value == model.optimum()


@pytest.mark.parametrize("algorithm", ["uct", "uct:selection=sp-mcts", "beam", "nmcts:width=none"])
@pytest.mark.parametrize("seed", range(4))
def test_a_bound_shortens_the_proof(algorithm, seed):
    bare, bounded = (
        solve(kind(7, seed), without_improve(algorithm), budget=Budget(simulations=10**8), seed=0)
        for kind in (FastAssignment, FastInformed)
    )
    assert bare.optimal
    assert bounded.optimal
    assert bare.value == bounded.value == Assignment(7, seed).optimum()
    assert bounded.simulations < bare.simulations / 4


@pytest.mark.parametrize(
    "algorithm", ["beam", "nmcts", "nmcs", "nrpa", "uct:selection=sp-mcts,exploration=0.05"]
)
def test_each_beats_as_many_random_sequences(algorithm):
    model, budget = FastAssignment(30), Budget(simulations=30_000)
    rng = np.random.default_rng(0)
    orders = rng.permuted(np.tile(np.arange(30), (30_000, 1)), axis=1)
    by_chance = model.pay[np.arange(30), orders].sum(axis=1).max()
    assert solve(model, algorithm, budget=budget, seed=0).value > 1.05 * by_chance


def test_one_level_of_nmcs_tries_every_action_at_every_step():
    # Only the right digit lets a rollout go on, so one pass of 4 rollouts a digit opens the lock.
    model = Lock(40, strict=True)
    assert solve(model, "nmcs:level=1", budget=Budget(simulations=160), seed=0).value == 40
    assert solve(model, "nmcs:level=1", budget=Budget(simulations=120), seed=0).value < 40


def test_nrpa_learns_and_without_a_rate_does_not():
    model, budget = Lock(40), Budget(simulations=10_000)
    assert solve(model, "nrpa", budget=budget, seed=0).value >= 38
    assert solve(model, "nrpa:rate=0", budget=budget, seed=0).value <= 26


def test_a_beam_reaches_depths_that_a_tree_does_not():
    model, budget = Lock(200), Budget(simulations=40_000)
    narrowed, whole = (solve(model, text, budget=budget, seed=0).value for text in ("beam:width=2", "uct"))
    assert narrowed > whole + 25


def test_priors_guide_the_rollouts():
    budget = Budget(simulations=5)
    for algorithm in ("nrpa:effort=0,rate=0", "uct:effort=0"):
        bare, informed = (
            solve(kind(40), algorithm, budget=budget, seed=0).value for kind in (FastAssignment, FastInformed)
        )
        assert informed > 1.2 * bare


def test_the_search_learns_from_improved_sequences():
    model, budget = FastInformed(60), Budget(simulations=150)
    values = {
        text: np.mean([solve(model, f"nrpa:{text}", budget=budget, seed=seed).value for seed in range(4)])
        for text in ("effort=0", "effort=50,rate=0", "effort=50")
    }
    assert values["effort=0"] < values["effort=50,rate=0"] < values["effort=50"] - 30


@pytest.mark.parametrize("algorithm", ["beam", "nmcts", "nmcs", "nrpa"])
def test_returns_are_discounted(algorithm):
    result = solve(Lock(6, discount=0.5), algorithm, budget=Budget(steps=50_000), seed=0)
    assert result.value == pytest.approx(sum(0.5**place for place in range(6)))


@pytest.mark.parametrize(
    "algorithm", ["anneal", "beam", "nmcts", "nmcs", "nrpa", "uct:final=sequence", "auto"]
)
@pytest.mark.parametrize("kind", [Informed, FastInformed])
def test_a_planner_never_loses_its_best_sequence(kind, algorithm):
    model = kind(9)
    planner, earned, promises = Planner(model, algorithm, budget=Budget(steps=600), seed=0), 0.0, []
    for worker in range(9):
        result = planner.plan()
        assert result.steps <= 600
        assert result.action == result.principal_variation[0]
        assert len(result.principal_variation) == len(result.actions) == 9 - worker
        promises.append(earned + result.value)
        earned += model.pay[worker, result.action]
        planner.advance(result.action)
    assert promises == sorted(promises)
    assert earned == promises[-1]


@pytest.mark.parametrize("algorithm", ["beam", "nmcts", "nmcs", "nrpa"])
@pytest.mark.parametrize("fast_lane", [True, False])
def test_they_plan_in_a_deterministic_environment(algorithm, fast_lane):
    env = started(gym.make("FrozenLake-v1", is_slippery=False))
    planner = Planner(env, algorithm, budget=Budget(steps=3_000), seed=0, fast_lane=fast_lane, discount=0.95)
    _, rewards = play(env, planner)
    assert sum(rewards) == 1


@pytest.mark.parametrize("algorithm", ["beam", "nmcts", "nmcts:level=3,iterations=3", "uct:final=sequence"])
@pytest.mark.parametrize("memory", [4_000, 60_000])
def test_the_search_goes_on_at_the_memory_cap(algorithm, memory):
    model = FastAssignment(12)
    result = Planner(model, algorithm, budget=Budget(simulations=50_000), seed=0, memory=memory).plan()
    assert result.tree.nbytes <= memory
    assert result.value == model.value_of(result.principal_variation)


def test_they_refuse_what_they_cannot_search():
    slippery = started(gym.make("FrozenLake-v1"))
    with pytest.raises(mctsplan.ProblemError, match="nrpa needs a deterministic problem"):
        Planner(slippery, "nrpa")
    with pytest.raises(mctsplan.ProblemError, match="beam needs discrete actions"):
        Planner(started(gym.make("Pendulum-v1")), "beam")
    with pytest.raises(mctsplan.SettingError, match="level=9"):
        Planner(Chain(3, 2), "nmcs:level=9")
