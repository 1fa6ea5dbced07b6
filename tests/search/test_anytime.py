"""Budgets, seeds, reuse, the memory cap and interruptions."""

import itertools
import signal
from unittest.mock import patch

import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan import Budget, Planner, State
from mctsplan.model.rules import Rules
from mctsplan.search import engine
from mctsplan_envs import ConnectFour
from toy_problems import CertainTable, Chain, CompiledTable, Corridor, Table, TableGame, Walker, play, started

GRAPH = "uct:backup=bellman,transpositions=true"
ALGORITHMS = [
    "auto",
    "uct",
    "flat",
    "open-loop",
    "dpw",
    "open-loop:backup=best",
    "uct:transpositions=true",
    GRAPH,
]


def summary(result):
    return np.ravel(result.action).tolist(), result.visits.tolist(), result.value, result.steps


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([name for name in ALGORITHMS if name != "dpw"]), st.integers(1, 300))
def test_a_budget_of_steps_is_spent_exactly(algorithm, steps):
    planner = Planner(Table(states=20), algorithm, seed=0)
    with patch.object(Rules, "step", autospec=True, side_effect=Rules.step) as step:
        result = planner.plan(Budget(steps=steps))
    assert (step.call_count, result.steps, result.stop_reason) == (steps, steps, "steps")
    assert result.visits[result.actions.index(result.action)] > 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_first_limit_reached_wins(algorithm):
    planner = Planner(
        CompiledTable(), algorithm, budget=Budget(simulations=77, steps=10**9, seconds=600), seed=0
    )
    result = planner.plan()
    assert (result.simulations, result.stop_reason) == (77, "simulations")


@pytest.mark.parametrize("kind", [CompiledTable, Table])
def test_a_budget_of_seconds_ends_by_the_clock(kind, monkeypatch):
    planner = Planner(kind(), "uct", seed=0)
    ticks = itertools.count()
    for module in ("planner", "search.engine", "model.python_adapter"):
        monkeypatch.setattr(f"mctsplan.{module}.perf_counter", lambda: next(ticks) * 1e-3)
    result = planner.plan(Budget(seconds=0.2))
    assert result.stop_reason == "seconds"
    assert 0.2 <= result.seconds <= 0.21


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_shortest_budget_still_gives_an_action(algorithm):
    result = Planner(started("CartPole-v1"), algorithm, fast_lane=False).plan(Budget(seconds=1e-9))
    assert result.simulations == 1
    assert result.action in (0, 1)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("fast_lane", [True, False])
def test_a_seed_fixes_the_results_however_the_search_is_chunked(algorithm, fast_lane, monkeypatch):
    def episode(seed, chunk):
        monkeypatch.setattr(engine, "CHUNK_SECONDS", chunk)
        env = started("FrozenLake8x8-v1")
        planner = Planner(env, algorithm, budget=Budget(steps=600), seed=seed, fast_lane=fast_lane)
        return [summary(result) for result in play(env, planner, limit=3)[0]]

    assert episode(1, 1e-9) == episode(1, 10.0) != episode(2, 10.0)


def test_the_subtree_is_kept_and_the_rest_freed():
    planner = Planner(ConnectFour(), "uct", seed=0)
    first = planner.plan(Budget(simulations=5_000))
    kept = first.tree.branches[first.action]
    planner.advance(first.action)
    second = planner.plan(Budget(simulations=1))
    assert second.visits.sum() == kept.visits  # its first visit ended in it, and one is new
    assert second.tree.nodes <= kept.visits + 1


def test_the_tree_is_found_again_after_an_opponents_reply_and_without_advance():
    env = started(mctsplan.ModelEnv(ConnectFour()))
    planner = Planner(env, budget=Budget(simulations=20_000), seed=0)
    env.step(planner.plan().action)
    assert planner.plan(Budget(simulations=1)).visits.sum() > 20


@pytest.mark.parametrize("algorithm", ["uct", "dpw:outcomes.k=4", GRAPH])
@pytest.mark.parametrize("kind", [CompiledTable, Table])
def test_reuse_after_chance_follows_the_outcome_that_happened(kind, algorithm):
    model = kind(4, states=7, acyclic=True)
    planner = Planner(model, algorithm, seed=0)
    action = planner.plan(Budget(simulations=8_000)).action
    at = model.targets[0, action].min()
    planner.advance(action, State(at=at))
    result = planner.plan(Budget(simulations=1))
    assert result.visits.sum() > 500
    assert result.value == pytest.approx(model.q_values(7)[at].max(), abs=0.3)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_wrong_or_forgotten_advance_costs_no_correctness(algorithm):
    env = started(TimeLimit(Corridor(3), 5))
    planner = Planner(env, algorithm, budget=Budget(simulations=400), seed=0)
    planner.plan()
    env.step(1)
    env.step(1)
    planner.advance(0, 0)
    assert planner.plan().q_values.tolist() == [1, 10]
    env.reset()
    env.unwrapped.length = 50
    assert planner.plan().value == pytest.approx(1, abs=0.1)


def test_reuse_can_be_turned_off_and_reset_forgets():
    budget = Budget(simulations=100)
    planner = Planner(ConnectFour(), "uct", budget=budget)
    assert [planner.plan().visits.sum() for _ in range(2)] == [100, 200]
    planner.reset()
    assert planner.plan().visits.sum() == 100
    planner = Planner(ConnectFour(), "uct:reuse=false", budget=budget)
    assert [planner.plan().visits.sum() for _ in range(2)] == [100, 100]


def test_the_best_sequence_is_carried_to_the_next_move():
    planner = Planner(CertainTable(1, states=200, acyclic=False), "open-loop:backup=best,depth=12", seed=0)
    first = planner.plan(Budget(simulations=3_000))
    planner.advance(first.action)
    second = planner.plan(Budget(simulations=1))
    assert second.principal_variation[:11] == first.principal_variation[1:]


@pytest.mark.parametrize(
    ("model", "algorithm"),
    [
        (ConnectFour(), "uct"),
        (ConnectFour(), "uct:transpositions=true"),
        (ConnectFour(), GRAPH),
        (CompiledTable(states=3_000), GRAPH),
        (TableGame(states=3_000, players=2), "open-loop:depth=30"),
        (Walker(noise=0.1, length=50), "dpw"),
        (Walker(length=50), "open-loop:backup=best"),
    ],
)
@pytest.mark.parametrize("memory", [3_000, 60_000])
def test_at_the_memory_cap_the_search_goes_on_within_it(model, algorithm, memory):
    env = started(mctsplan.ModelEnv(model))
    planner = Planner(env, algorithm, budget=Budget(simulations=4_000), seed=0, memory=memory)
    for result in play(env, planner, limit=6)[0]:
        assert result.simulations == 4_000
        assert sum(array.nbytes for array in planner._decider.engine.storage.arrays.values()) <= memory
        assert np.isfinite(result.value)


def test_a_capped_search_still_blocks_a_threat():
    planner = Planner(ConnectFour(), "uct", seed=0, memory=20_000)
    for column in (0, 6, 0, 6, 0):
        planner.advance(column)
    assert planner.plan(Budget(simulations=50_000)).action == 0


def test_a_tree_takes_under_64_bytes_an_edge():
    tree = Planner(ConnectFour(), "uct", seed=0).plan(Budget(simulations=50_000)).tree
    assert tree.nbytes / tree.edges < 64


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an alarm signal")
@pytest.mark.parametrize("problem", [Chain(10**9, 2), Table(states=50)])
def test_ctrl_c_stops_a_search_that_would_not_end_and_the_planner_goes_on(problem):
    planner = Planner(problem, "uct", seed=0, memory=10**7)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            planner.plan(Budget(seconds=60))
    finally:
        signal.signal(signal.SIGALRM, before)
    assert planner.plan(Budget(simulations=50)).visits.sum() == 50


@pytest.mark.parametrize("memory", [4_600, 30_000])
def test_a_capped_graph_never_promises_more_than_the_optimum(memory):
    for seed in range(10):
        model = CompiledTable(seed, states=400, branching=4)
        model.rewards = np.abs(model.rewards)
        result = Planner(model, f"{GRAPH},depth=6", seed=0, memory=memory).plan(Budget(steps=100_000))
        assert np.all(result.q_values <= model.q_values(6)[0] + 0.1)
        assert np.all(result.q_values >= model.q_values(1)[0] - 0.1)


def test_an_edge_that_a_cut_simulation_left_unvisited_is_taken_up_without_exploration():
    planner = Planner(Chain(30), "uct:exploration=0", seed=0)
    planner.plan(Budget(steps=40))
    planner.advance(0)
    assert planner.plan(Budget(simulations=3)).visits.tolist() == [3]
