"""Solving tile puzzles, against exhaustive search and published scores."""

import os
from pathlib import Path

import numpy as np
import pytest
from tile_cases import GAMES, best_score, legal, random_rows

import mctsplan
from mctsplan import Budget, Effort, Random
from mctsplan_envs import BubbleBreaker, Clickomania, SameGame


def first_legal_game(model):
    state, actions, done = model.initial_state(None), [], False
    while not done:
        actions.append(legal(model, state)[0])
        done = model.step(state, actions[-1])[1]
    return np.array(actions)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(4))
def test_small_boards_are_solved_to_the_optimum(game, seed):
    rows = random_rows(4, 5, 3, seed)
    optimum = best_score(game, rows)
    for algorithm in "auto", "uct:selection=sp-mcts,effort=0":
        result = mctsplan.solve(game(rows), algorithm, budget=Budget(steps=30_000), seed=0)
        assert result.solution.objective == result.value == optimum


@pytest.mark.parametrize("steps", [0, 1, 10, 300])
def test_improve_never_loses_points(steps):
    model = SameGame(random_rows(7, 7, 3, seed=1))
    actions = first_legal_game(model)
    better = model.improve(model.initial_state(None), actions.copy(), Random(0), Effort(steps))
    gain = model.solution(better).objective - model.solution(actions).objective
    assert gain > 0 if steps == 300 else gain >= 0


@pytest.mark.parametrize("game", GAMES)
def test_improve_beats_rollouts(game):
    model = game(random_rows(15, 15, 6, seed=0))
    improved = mctsplan.solve(model, budget=Budget(steps=20_000), seed=0)
    rolled = mctsplan.solve(model, "uct:effort=0", budget=Budget(simulations=5_000), seed=0)
    assert improved.value > rolled.value


@pytest.mark.parametrize(("game", "score"), [(SameGame, -2), (Clickomania, 0), (BubbleBreaker, 0)])
def test_a_board_without_a_move(game, score):
    result = mctsplan.solve(game(["RGR", "GRG"]), budget=Budget(steps=1_000))
    assert (result.value, result.optimal) == (score, True)
    assert result.solution.as_dict() == {"objective": score, "moves": [], "tiles_left": 6}
    assert result.solution.table()[1] == []


def test_reaching_the_bound_ends_the_solve():
    result = mctsplan.solve(SameGame(["RGGR", "RGGR"]), budget=Budget(steps=100_000), seed=0)
    assert (result.value, result.stop_reason) == (4 + 4 + 1000, "optimal")


@pytest.mark.parametrize("rows", [random_rows(6, 7, 3, 0), random_rows(60, 2, 26, 0), ["R"]])
def test_compiled_code_agrees_with_python(rows):
    mctsplan.check_model(SameGame(rows), steps=100)


@pytest.mark.skipif("MCTSPLAN_DATA" not in os.environ, reason="needs the public instances")
def test_a_standard_board_scores_near_the_published_figures():
    rows = (Path(os.environ["MCTSPLAN_DATA"]) / "samegame" / "problem16.txt").read_text().split()[3:]
    result = mctsplan.solve(SameGame(rows), budget=Budget(steps=40_000), seed=0)
    sp_mcts, record = 5117, 5517
    assert 0.85 * sp_mcts < result.solution.objective <= record
