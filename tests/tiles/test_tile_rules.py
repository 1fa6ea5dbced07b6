"""The rules against the checker and against worked examples; bad boards; the answer; the environments."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from tile_cases import GAMES, first_cells, grid_of, legal, random_rows

import mctsplan
from mctsplan_envs import BubbleBreaker, Clickomania, InstanceError, SameGame
from mctsplan_envs.tiles.checker import Replay, verify

EXAMPLE = ["RGB", "RGB", "BGR"]
MIDDLE, LEFT = 7, 3


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(list(GAMES)), st.integers(1, 9), st.integers(1, 9), st.integers(1, 5), st.integers(0))
def test_play_agrees_with_the_checker(game, height, width, colours, seed):
    rows = random_rows(height, width, colours, seed)
    model, replay, rng = game(rows), Replay(GAMES[game], rows), np.random.default_rng(seed)
    state, shades = model.initial_state(None), np.array([0, *np.unique(rows)])
    to_come = []
    while not replay.is_over():
        actions = legal(model, state)
        assert sorted(divmod(action, width) for action in actions) == sorted(first_cells(replay, rows))
        assert model.rollout_policy(state, mctsplan.Random(len(to_come))) in actions
        action, bound = int(rng.choice(actions)), model.bound(state)
        reward, done = model.step(state, action)
        assert reward == replay.play(*divmod(action, width)).points + done * replay.end_points()
        assert done == replay.is_over()
        assert np.array_equal(shades[model.observe(state)], grid_of(replay, rows))
        to_come = [left - reward for left in [*to_come, bound]]
    assert min(to_come, default=0) >= 0


@pytest.mark.parametrize("size", [(60, 3, 2), (3, 60, 2), (60, 60, 26)])
def test_the_largest_boards(size):
    rows = random_rows(*size, seed=0)
    model, rng, actions, done = SameGame(rows), mctsplan.Random(0), [], False
    state = model.initial_state(None)
    while not done:
        actions.append(model.rollout_policy(state, rng))
        done = model.step(state, actions[-1])[1]
    assert model.solution(actions).tiles_left == np.count_nonzero(model.observe(state))


@pytest.mark.parametrize(("game", "score"), [(SameGame, -1), (Clickomania, 7), (BubbleBreaker, 10)])
def test_a_worked_example(game, score):
    """Three G go, then two R, then two B; a B and an R are left, and in SameGame cost 1 each."""
    answer = game(EXAMPLE).solution([MIDDLE, LEFT, 4])
    assert (answer.objective, answer.tiles_left) == (score, 2)


def test_clearing_earns_the_bonus():
    assert SameGame(["RRR", "RGG"]).solution([4, 3]).objective == 4 + 1000


def test_rollouts_try_every_group_but_those_of_the_commonest_colour():
    model = SameGame(["RRRGG", "BBRYY", "RRRGG"])
    state = model.initial_state(None)
    assert {model.rollout_policy(state, mctsplan.Random(seed)) for seed in range(200)} == {3, 5, 8, 13}
    assert [action for action in legal(model, state) if model.prior(state, action) < 0] == [10]


def test_the_key_depends_on_the_board_alone():
    model = SameGame(["RRBGG", "YBYBY"])
    states = [model.initial_state(None) for _ in range(4)]
    for state, actions in zip(states, [[0, 3], [3, 0], [0], [3]], strict=True):
        for action in actions:
            model.step(state, action)
    keys = [model.key(state) for state in states]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


@pytest.mark.parametrize(
    ("board", "message", "item"),
    [
        ("RRG", "not a list of rows", ()),
        (None, "not a list of rows", ()),
        ([], "no tiles", ()),
        ([""], "no tiles", ()),
        ([1, 2], "Row 0 .* is 1", (0,)),
        (["RG", "RRG", "RRG"], "length 2, but another has length 3", (0,)),
        (["RR", "R."], "holds '.'", (1,)),
        ([[1, -1]], "holds -1", (0,)),
        ([[1.5, 1]], "holds 1.5", (0,)),
        (["R"] * 61, "61 rows", ()),
        (["R" * 61], "61 columns", (0,)),
        ([range(27)], "27 colours", ()),
    ],
)
def test_a_bad_board_is_refused(board, message, item):
    with pytest.raises(InstanceError, match=message) as caught:
        SameGame(board)
    assert caught.value.item == item


@pytest.mark.parametrize(
    ("moves", "score", "message"),
    [
        ([(2, 0)], 0, "in no group"),
        ([(2, 1)], 1, "a group remains"),
        ([(2, 1), (1, 0), (1, 1)], 5, "earn -1"),
    ],
)
def test_the_checker_refuses_a_wrong_game(moves, score, message):
    with pytest.raises(mctsplan.ProblemError, match=message):
        verify("SameGame", EXAMPLE, moves, score)


@pytest.mark.parametrize("actions", [[6], [99], [-1], [MIDDLE], [MIDDLE, LEFT, 4, 6]])
def test_wrong_actions_give_no_answer(actions):
    with pytest.raises(mctsplan.ProblemError):
        SameGame(EXAMPLE).solution(actions)


def test_the_answer_in_each_form():
    answer = BubbleBreaker(EXAMPLE).solution(np.array([MIDDLE, LEFT, 4]))
    expected = {"objective": 10, "moves": [[2, 1], [1, 0], [1, 1]], "tiles_left": 2}
    assert json.loads(json.dumps(answer.as_dict())) == expected
    assert answer.table()[1][0] == (1, 2, 1, "G", 3, 6)
    assert str(answer).startswith("Bubble Breaker: score 10 in 3 moves, 2 tiles left")
    assert "".join(text.get_text() for text in answer.plot(Figure().subplots()).texts) == "213213×1×"


@pytest.mark.parametrize("game", GAMES)
def test_the_environments(game):
    name = f"mctsplan/{game.__name__}-v0"
    check_env(gym.make(name, rows=4, columns=6, render_mode="rgb_array").unwrapped, skip_render_check=True)
    env = gym.make(name, board=EXAMPLE, render_mode="ansi")
    assert np.flatnonzero(env.reset()[1]["action_mask"]).tolist() == [LEFT, 5, MIDDLE]
    env.step(MIDDLE)
    assert env.render() == "R B .\nR B .\nB R ."
    with pytest.raises(mctsplan.SettingError, match="rows=3 describes a random instance"):
        gym.make(name, board=EXAMPLE, rows=3)


def test_every_colour_is_drawn_differently():
    model = SameGame(["ABCDEFGHIJKLM", "NOPQRSTUVWXYZ"])
    picture = model.draw(model.initial_state(None))
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) == 26 + 1
