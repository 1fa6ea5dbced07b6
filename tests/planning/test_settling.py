"""Under the default budget, a search stops once its choice is settled."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit

from mctsplan import Budget, ModelEnv, Planner, State, compiled
from toy_problems import Coin, play, started

GRAPH = "uct:backup=bellman,transpositions=true"


def optimal_q(env, steps_left):
    table = env.unwrapped.P
    values = np.zeros(len(table))
    for _ in range(steps_left):
        rows = [[table[s][a] for a in sorted(table[s])] for s in sorted(table)]
        q = np.array(
            [
                [sum(p * (r + (not end) * values[n]) for p, n, r, end in moves) for moves in row]
                for row in rows
            ]
        )
        values = q.max(axis=1)
    return q


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1"])
def test_a_graph_that_is_known_exactly_is_settled_with_the_exact_values(name):
    env = started(gym.make(name, max_episode_steps=40))
    result, again = (Planner(env, GRAPH, seed=3).plan() for _ in range(2))
    assert (result.stop_reason, result.steps) == ("settled", again.steps)
    assert result.steps < 40_000
    assert result.q_values == pytest.approx(optimal_q(env, 40)[env.unwrapped.s], rel=1e-6)


def test_a_budget_that_was_given_is_spent():
    result = Planner(started("FrozenLake-v1"), GRAPH, seed=0).plan(Budget(steps=200_000, seconds=60))
    assert (result.stop_reason, result.steps) == ("steps", 200_000)


class Bets(gym.Env):
    """One bet, whose noisy reward has the mean `gap` times the action."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1)

    def __init__(self, gap):
        self.gap = gap

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.np_random.normal(self.gap * action), True, False, {}


@pytest.mark.parametrize(("gap", "reason"), [(1.0, "settled"), (0.0, "steps")])
def test_estimates_settle_only_a_clear_choice_and_only_after_a_whole_budget(gap, reason):
    planner = Planner(started(Bets(gap)), GRAPH, seed=0)
    first, second = planner.plan(), planner.plan()
    assert first.stop_reason != "settled"
    assert second.stop_reason == reason
    assert second.q_values == pytest.approx([0, gap], abs=0.1)


@pytest.mark.parametrize("algorithm", ["auto", "uct", "open-loop"])
def test_the_only_legal_action_is_settled(algorithm):
    env = started(TimeLimit(Coin(lambda env: env.np_random.random()), 3))
    result = Planner(env, algorithm, mask=lambda: np.array([False, True]), seed=0).plan()
    assert (result.action, result.stop_reason) == (1, "settled")
    assert result.steps < 100


@compiled
class Stock:
    action_space, discount = gym.spaces.Discrete(4), 0.9

    def initial_state(self, rng):
        return State(units=5)

    def step(self, state, action, rng):
        state.units = min(state.units + 3 * action, 20)
        sold = min(rng.integers(8), state.units)
        state.units -= sold
        return 3.0 * sold - 3.0 * action - 0.3 * state.units, False


def test_a_search_that_settles_at_once_is_not_taken_for_a_slow_one():
    env = started(TimeLimit(ModelEnv(Stock()), 12))
    results, _ = play(env, Planner(env, seed=0))
    assert min(result.steps for result in results[:-1]) < 1_000
    assert {result.algorithm for result in results} == {GRAPH}


def test_forced_moves_leave_the_depth_as_it_is():
    class Drift:
        action_space = gym.spaces.Discrete(3)

        def initial_state(self, rng):
            return State(place=0.3, speed=0.0)

        def legal_actions(self, state, out):
            out[0] = 1
            return 1

        def step(self, state, action):
            state.speed += 0.05 * np.sin(3 * state.place)
            state.place += 0.1 * state.speed
            return -(state.place**2), False

    env = started(TimeLimit(ModelEnv(Drift()), 1_000))
    planner, chosen = Planner(env, "auto", seed=0), set()
    for _ in range(5):
        result = planner.plan()
        planner.advance(result.action, env.step(result.action)[0])
        chosen.add(result.algorithm)
    assert len(chosen) == 1
