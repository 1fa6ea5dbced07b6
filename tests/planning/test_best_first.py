"""Best-first search, against exhaustive search."""

import gymnasium as gym
import numpy as np
import puzzles
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit
from test_settling import optimal_q

import mctsplan
from mctsplan import Budget, Planner, ProblemError, State
from toy_problems import play, started


def episode(env, budget, **options):
    results, rewards = play(env, Planner(started(env), budget=budget, seed=0, **options))
    return results, sum(rewards)


@pytest.mark.parametrize(
    "kind", ["Maze", "LateDoor", "ClosingDoor", "FadingPrize", "Guards", "UnseenKey", "Hanoi"]
)
def test_auto_plays_a_puzzle_with_counters_perfectly_whether_or_not_time_matters(kind):
    env = getattr(puzzles, kind)()
    results, total = episode(env, Budget(steps=300))
    assert total == pytest.approx(env.best_return())
    assert {result.algorithm for result in results} == {"best-first"}
    assert all(result.steps == 300 or result.stop_reason == "exhausted" for result in results)


def test_a_way_that_is_open_only_for_a_while_is_found_among_endless_positions():
    solved = 0
    for seed in range(4):
        env = started(puzzles.LateHatch())
        result = Planner(env, "best-first", seed=seed).plan(Budget(steps=5_000))
        solved += sum(env.step(action)[1] for action in result.principal_variation)
    assert solved >= 3


def test_a_slide_that_cannot_be_undone_is_put_off_though_it_pays():
    assert episode(puzzles.Slides(), Budget(steps=40))[1] == 10


def test_the_counters_and_the_time_limit_are_found_and_a_key_is_none():
    adapter = Planner(started(puzzles.UnseenKey()), seed=0)._adapter
    assert {path[1] for path in adapter.counters.paths} == {"t", "log"}
    assert adapter.steps_by_clock() == 40


def test_a_small_graph_is_paid_for_once_and_has_the_exact_values():
    env = started(gym.make("CliffWalking-v1", max_episode_steps=30))
    exact = optimal_q(env, 30)[env.unwrapped.s]
    results, _ = play(env, Planner(env, budget=Budget(steps=5_000), seed=0))
    assert results[0].q_values == pytest.approx(exact)
    assert (results[0].steps, results[0].stop_reason) == (pytest.approx(37 * 4, abs=1), "exhausted")
    assert [result.steps for result in results[1:]] == [1] * 12


@mctsplan.compiled
class LightsOut:
    """Nine lights; a press switches its own and its neighbours."""

    action_space = spaces.Discrete(9)

    def initial_state(self, rng):
        return State(lights=0b111111111, presses=0, spent=0.0)

    def step(self, state, action):
        state.lights ^= 1 << action | 8 << action | (1 << action) >> 3
        state.lights ^= (2 << action) * (action % 3 < 2) | ((1 << action) >> 1) * (action % 3 > 0)
        state.lights &= 0b111111111
        state.presses, state.spent = state.presses + 1, state.spent + 0.5
        return 1.0 * (state.lights == 0), state.lights == 0 or state.presses == 30


def presses(budget, **options):
    model = LightsOut()
    planner, state = Planner(model, budget=budget, seed=0, **options), model.initial_state(None)
    results, done = [], False
    while not done:
        results.append(planner.plan(state=state))
        _, done = model.step(state, results[-1].action)
    return results, state


@pytest.mark.parametrize(
    "options", [{}, {"fast_lane": False}, {"workers": 2}, {"workers": 2, "fast_lane": False}]
)
def test_a_model_is_solved_with_the_steps_of_many_decisions(options):
    results, state = presses(Budget(steps=300), **options)
    assert state.lights == 0
    assert results[0].value == 0


def test_the_fewest_presses_are_found_and_a_seed_repeats():
    first, again = (presses(Budget(steps=6_000))[0] for _ in range(2))
    assert sorted(result.action for result in first) == [0, 2, 4, 6, 8]
    assert [result.action for result in first] == [result.action for result in again]


@pytest.mark.parametrize(
    "budget", [Budget(steps=1), Budget(steps=11), Budget(simulations=1), Budget(seconds=1e-5)]
)
@pytest.mark.parametrize("fast_lane", [True, False])
def test_the_smallest_budgets_are_kept(budget, fast_lane):
    results, _ = presses(budget, fast_lane=fast_lane)
    assert all(result.steps <= (budget.steps or 100) for result in results)


@pytest.mark.parametrize("memory", [6_000, 40_000])
def test_memory_stays_under_the_cap(memory):
    results, _ = presses(Budget(steps=5_000), memory=memory)
    assert max(result.tree.nbytes for result in results) <= memory
    assert "memory" in {result.stop_reason for result in results}


def test_a_mask_is_obeyed_at_every_depth():
    env = started(puzzles.Maze())
    results, _ = play(env, Planner(env, budget=Budget(steps=100), mask=lambda: np.arange(4) != 2, seed=0))
    assert all(2 not in result.principal_variation for result in results)
    assert env.t < env.horizon


def test_a_planner_that_is_not_told_of_a_new_episode_plays_it_as_well():
    env = started(puzzles.LateDoor())
    planner = Planner(env, budget=Budget(steps=300), seed=0)
    for _ in range(2):
        env.reset()
        while not any(env.step(planner.plan().action)[2:4]):
            pass
        assert env.total == pytest.approx(env.best_return())


def test_a_leaf_value_is_refused_and_auto_keeps_it_for_bellman_backups():
    env = started("CliffWalking-v1")
    with pytest.raises(ProblemError, match="no leaf value"):
        Planner(env, "best-first", leaf_value=lambda _: 0.0)
    for options in ({"leaf_value": lambda _: 0.0}, {"algorithm": "auto:exploration=2"}):
        assert "backup=bellman" in Planner(env, **options).plan(Budget(steps=50)).algorithm


class Terrain:
    """A cell costs 1, and the goal's cell, three steps away, costs 3."""

    action_space = spaces.Discrete(4)

    def initial_state(self, rng):
        return State(x=0, y=0)

    def step(self, state, action):
        state.x, state.y = state.x + (1, -1, 0, 0)[action], state.y + (0, 0, 1, -1)[action]
        arrived = (state.x, state.y) == (3, 0)
        return -3.0 if arrived else -1.0, arrived


@pytest.mark.parametrize("algorithm", ["auto", "auto:across_episodes=true"])
def test_a_goal_that_costs_more_than_a_step_is_not_put_off_for_long(algorithm):
    results, total = episode(
        TimeLimit(mctsplan.ModelEnv(Terrain()), 200), Budget(steps=300), algorithm=algorithm
    )
    assert results[0].algorithm == "best-first"
    assert total >= -7
