"""The rules and the environment, in plain Python."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from routing_cases import optimum, random_case

import mctsplan
from mctsplan_envs import InstanceError, Routing


def episodes(model, state, played=(), value=0.0):
    """Every legal way to the end."""
    legal = np.zeros(model.action_space.n, np.int64)
    count = model.legal_actions(state, legal)
    assert count, "a dead end"
    for action in legal[:count].tolist():
        after = state.copy()
        reward, done = model.step(after, action)
        if done:
            yield value + reward, (*played, action)
        else:
            yield from episodes(model, after, (*played, action), value + reward)


def is_feasible(model, actions):
    try:
        model.solution(actions)
    except mctsplan.ProblemError:
        return False
    return True


@pytest.mark.parametrize("seed", range(60))
def test_the_rules_admit_the_optimum_and_rank_the_feasible_first(seed):
    case = random_case(seed, most_stops=4)
    best = optimum(case)
    try:
        model = Routing(**case)
    except InstanceError:
        assert best == math.inf
        return
    ranked = sorted(episodes(model, model.initial_state(None)), reverse=True)
    feasible = [is_feasible(model, actions) for _, actions in ranked]
    assert feasible == sorted(feasible, reverse=True)
    assert (-ranked[0][0] if feasible[0] else math.inf) == pytest.approx(best)


@pytest.mark.parametrize("dawn", [0, 1.7e9])
def test_limits_that_are_met_exactly_survive_rounding(dawn):
    stops = range(31)
    model = Routing(
        [[500_000 + stop / 10, 0] for stop in stops],
        demands=[0, *[0.1] * 30],
        capacity=3,
        windows=[[dawn, dawn + 12], *([dawn + (3 * stop - 2) / 10] * 2 for stop in stops[1:])],
        service=[0, *[0.2] * 30],
        vehicles=1,
    )
    env = mctsplan.ModelEnv(model)
    env.reset()
    actions = [*stops[1:], 0]
    assert sum(env.step(action)[1] for action in actions) == pytest.approx(-6)
    assert model.solution(actions).objective == pytest.approx(6)


def test_a_window_that_is_missed_narrowly_is_missed():
    model = Routing([[0, 0], [1, 0], [2, 0]], windows=[[0, 1e9], [0, 2.9999], [0, 9]])
    assert (2, 1, 0) not in {actions for _, actions in episodes(model, model.initial_state(None))}
    assert not is_feasible(model, [2, 1, 0])


def test_improve_leaves_a_later_state_alone():
    model = Routing([[0, 0], [1, 0], [2, 0], [3, 0]])
    state = model.initial_state(None)
    model.step(state, 1)
    actions = model.improve(state, np.array([0, 3, 0, 2, 0]), mctsplan.Random(0), mctsplan.Effort(50))
    assert actions.tolist() == [0, 3, 0, 2, 0]


@pytest.mark.parametrize("data", [{}, {"stops": 1}, {"stops": 6, "depot": 2, "vehicles": 3}, random_case(4)])
def test_the_environment_passes_gymnasiums_check(data):
    check_env(gym.make("mctsplan/Routing-v0", **data).unwrapped, skip_render_check=True)


def test_an_episode_is_masked_observed_and_rendered():
    data = {"points": [[0, 0], [3, 4], [6, 8], [0, 2]], "demands": [0, 2, 2, 3], "capacity": 4}
    env = gym.make("mctsplan/Routing-v0", **data, render_mode="ansi")
    env.reset(seed=0)
    observation, reward, _, _, info = env.step(1)
    assert (reward, info["action_mask"].tolist()) == (-5, [1, 0, 1, 0])
    assert observation[:, 3:6].T.tolist() == [[0, 1, 0, 0], [0, 0, 1, 1], [0, 0.5, 0.5, 0.75]]
    for action in (2, 0, 3):
        env.step(action)
    assert env.render() == "vehicle 1: 0 → 1 → 2 → 0\nvehicle 2: 0 → 3\ndistance 22, load 3, 0 to serve"
    model = env.unwrapped.model
    assert (model.draw(env.unwrapped.state) != model.draw(model.initial_state(None))).any()
    assert env.step(0)[2]


def test_a_size_beside_data_is_refused():
    with pytest.raises(mctsplan.SettingError, match="stops=5"):
        gym.make("mctsplan/Routing-v0", stops=5, points=[[0, 0], [1, 1]])


def test_improve_runs_as_python_and_merges_routes_to_fit_the_fleet():
    model = Routing([[0, 0], [1, 0], [2, 0], [3, 0]], vehicles=1)
    apart = np.array([2, 0, 1, 0, 3, 0])
    actions = model.improve(model.initial_state(None), apart, mctsplan.Random(0), mctsplan.Effort(20))
    assert model.solution(actions).objective == 6


def test_the_table_shows_clock_times():
    model = Routing([[0, 0], [30, 40]], windows=[[420, 1600], [1430, 1440]], service=[0, 5], clock=True)
    header, rows = model.solution([1, 0]).table()
    times = [[row[header.index(column)] for column in ("arrival", "start")] for row in rows]
    assert times == [["07:50", "23:50"], ["24:45", "24:45"]]
