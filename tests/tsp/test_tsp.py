"""The travelling salesman: rules, bound, local search, answer and environment."""

import json
import math
import os
from functools import cache
from itertools import pairwise
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import mctsplan
from mctsplan import Budget, Effort, ProblemError, Random, SettingError
from mctsplan_envs import TSP
from mctsplan_envs.places.reference import reference_distance
from mctsplan_envs.tsp.checker import check_tour
from mctsplan_envs.tsp.kicks import new_ring
from mctsplan_envs.tsp.lin_kernighan import chain_moves
from mctsplan_envs.tsp.ring import BACKWARDS, FORWARDS, beside
from mctsplan_envs.tsp.tables import MOST_MOVES

KINDS = ["points", "twins", "symmetric", "asymmetric", "fractions", "no way"]
quick = settings(max_examples=60, deadline=None, derandomize=True)


def instance(kind, size, seed):
    rng = np.random.default_rng(seed)
    if kind == "points":
        return TSP(rng.random((size, 2)))
    if kind == "twins":
        return TSP(rng.integers(3, size=(size, 2)) / 10)
    matrix = rng.integers(30, size=(size, size))
    if kind == "no way":
        matrix[rng.random((size, size)) < 0.3] = 10**9
    return TSP(distances={"symmetric": matrix + matrix.T, "fractions": matrix / 7}.get(kind, matrix))


def held_karp(model):
    """A function: the shortest way home from a city, through a set of others."""
    measure = reference_distance(model.places)

    @cache
    def shortest(here, rest):
        if not rest:
            return measure(here, 0)
        return min(measure(here, city) + shortest(city, rest - {city}) for city in rest)

    return shortest


def optimum(model):
    return held_karp(model)(0, frozenset(range(1, model.size)))


def length_of(model, order):
    measure = reference_distance(model.places)
    return sum(measure(a, b) for a, b in pairwise([*order, order[0]]))


def legal(model, state):
    out = np.empty(model.action_space.n, np.int64)
    return out[: model.legal_actions(state, out)].tolist()


def solve(model, steps):
    return mctsplan.solve(model, budget=Budget(steps=steps), seed=0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 8, 11])
def test_small_instances_are_solved_and_proven(kind, size):
    for seed in range(3):
        model = instance(kind, size, seed)
        result = solve(model, 50_000)
        assert result.solution.objective == pytest.approx(optimum(model))
        assert result.value == pytest.approx(-optimum(model))
        assert result.optimal


@quick
@given(st.sampled_from(KINDS), st.integers(1, 8), st.integers(0, 999))
def test_the_bound_holds_all_along_an_episode(kind, size, seed):
    model, rng = instance(kind, size, seed), np.random.default_rng(seed)
    shortest, state, rest = held_karp(model), model.initial_state(None), frozenset(range(1, size))
    assert model.passing.sum() <= shortest(0, rest) + 1e-6
    for action in [*rng.permutation(sorted(rest)).tolist(), 0]:
        assert legal(model, state) == (sorted(rest) or [0])
        assert -model.bound(state) <= shortest(state.here, rest) + 1e-6
        assert model.step(state, action)[1] == (action == 0)
        rest -= {action}


@quick
@given(st.sampled_from(["points", "symmetric", "asymmetric"]), st.integers(3, 30), st.integers(0, 999))
def test_a_chain_gains_what_it_says(kind, size, seed):
    model = instance(kind, size, seed)
    ring = new_ring(model, np.random.default_rng(seed).permutation(size).astype(np.int32))
    chain = np.empty((MOST_MOVES, 5), np.int64)
    for city in 2 * list(range(size)):
        for way in [BACKWARDS, FORWARDS] if model.symmetric else [BACKWARDS]:
            before = length_of(model, ring.order)
            gain, _ = chain_moves(model, ring, chain, city, beside(ring, city, way))
            assert before - length_of(model, ring.order) == pytest.approx(gain)
            assert ring.order[ring.place].tolist() == list(range(size))


def test_improve_leaves_a_tour_under_way_alone():
    model = instance("points", 12, 0)
    state, rest = model.initial_state(None), [*range(2, 12), 0]
    whole = model.improve(state.copy(), np.array([1, *rest]), Random(0), Effort(50))
    assert model.solution(whole).objective < model.solution([1, *rest]).objective
    model.step(state, 1)
    assert model.improve(state, np.array(rest), Random(0), Effort(50)).tolist() == rest


@pytest.mark.parametrize(("side", "copies"), [(10, 1), (24, 1), (12, 5), (46, 1)])
def test_a_grid_is_toured_in_unit_steps(side, copies):
    """Ties everywhere, in fractions; the sizes cross the limits of listed actions and of the matrix."""
    points = np.random.default_rng(0).permutation(copies * list(np.ndindex(side, side))) / 10
    assert solve(TSP(points), 300_000).solution.objective == pytest.approx(side * side / 10, rel=1e-3)


def test_all_cities_at_one_spot():
    assert solve(TSP(np.ones((600, 2))), 10_000).solution.objective == 0


def test_distant_clusters_on_a_circle_are_toured_in_order():
    rng = np.random.default_rng(0)
    angles = np.repeat(rng.uniform(0, 2 * math.pi, 20), 30) + rng.uniform(0, 0.01, 600)
    model = TSP(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert solve(model, 100_000).solution.objective == pytest.approx(length_of(model, np.argsort(angles)))


def test_a_planted_one_way_tour_is_found():
    rng = np.random.default_rng(0)
    matrix, order = rng.integers(1, 200, (150, 150)), rng.permutation(150)
    matrix[order, np.roll(order, -1)] = 0
    tolls = rng.integers(1000, size=150)
    result = solve(TSP(distances=matrix + tolls), 200_000)
    assert (result.solution.objective, result.optimal) == (tolls.sum(), True)


@pytest.mark.parametrize(
    ("name", "length"),
    [
        ("a280.tsp", 2579),
        ("gr120.tsp", 6942),
        ("br17.atsp", 39),
        ("ft53.atsp", 6905),
        ("kro124p.atsp", 36230),
    ],
)
def test_published_optima_are_reached(name, length):
    if "MCTSPLAN_DATA" not in os.environ:
        pytest.skip("MCTSPLAN_DATA is not set")
    from mctsplan_envs import read

    model = read(next(Path(os.environ["MCTSPLAN_DATA"], "tsp").rglob(name)))
    assert solve(model, 300_000).solution.objective == length


def test_the_answer_keeps_names_and_has_no_rounding_noise():
    model = TSP(distances=[[0, 9, 0.1], [0.4, 0, 9], [9, 0.2, 0]], names=["007", "b", "c"])
    tour = model.solution(np.array([2, 1, 0]))
    assert tour.order == (0, 2, 1)
    assert json.dumps(tour.as_dict()) == '{"objective": 0.7, "tour": ["007", "c", "b"]}'
    assert tour.table()[1] == [(0, "007", 0, 0), (1, "c", 0.1, 0.1), (2, "b", 0.2, 0.3), (3, "007", 0.4, 0.7)]
    assert str(tour) == "tour of 3 cities, length 0.7\n007 → c → b → 007"


def test_a_long_tour_is_cut_short_in_print_and_whole_on_the_map():
    tour = TSP([(x, 0) for x in range(100)], metric="euc_2d").solution([*range(1, 100), 0])
    assert json.dumps(tour.objective) == "198"
    assert "29 → (66 more) → 96" in str(tour)
    assert tour.plot(Figure().subplots()).lines[0].get_xdata().tolist() == [*range(100), 0]


@pytest.mark.parametrize(
    ("order", "length", "fault"),
    [
        ([0, 1], 6, "city 2 0 times"),
        ([0, 1, 1, 2], 12, "2 times"),
        ([0, 1, 2, 3], 12, "visits 3"),
        ([0, 1, 2], 11, "12"),
    ],
)
def test_the_checker_rejects(order, length, fault):
    with pytest.raises(ProblemError, match=fault):
        check_tour(TSP([[0, 0], [3, 0], [3, 4]]).places, order, length)


@pytest.mark.parametrize("actions", [[], [1, 2], [1, 2, 1], [1, 7, 0]])
def test_actions_that_make_no_tour_are_refused(actions):
    with pytest.raises(ProblemError, match="fails its check"):
        instance("points", 3, 0).solution(actions)


@pytest.mark.parametrize("kind", ["twins", "asymmetric"])
def test_the_compiled_model_agrees_with_python(kind):
    mctsplan.check_model(instance(kind, 9, 0))


@pytest.mark.parametrize("options", [{}, {"cities": 1}, {"distances": [[0, 1, 5], [5, 0, 1], [1, 5, 0]]}])
def test_the_environment_conforms(options):
    check_env(gym.make("mctsplan/TSP-v0", **options).unwrapped)


def test_an_episodes_return_is_minus_its_length():
    env = gym.make("mctsplan/TSP-v0", points=[[0, 0], [3, 0], [3, 4]], names=list("abc"), render_mode="ansi")
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [0, 1, 1]
    assert [env.step(action)[1:3] for action in (2, 1, 0)] == [(-5, False), (-4, False), (-3, True)]
    assert env.render() == "a → c → b → a\nlength 12, 0 legs to go"
    with pytest.raises(SettingError, match="random instance"):
        gym.make("mctsplan/TSP-v0", points=[[0, 0]], cities=5)
