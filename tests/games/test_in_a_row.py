"""Connect Four and tic-tac-toe: the rules against perft counts and OpenSpiel, and plans against minimax."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from game_checks import perft
from hypothesis import given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan_envs import ConnectFour, TicTacToe


def start(game):
    return game.initial_state(mctsplan.Random(0))


def legal(game, state):
    out = np.empty(game.action_space.n, np.int64)
    return out[: game.legal_actions(state, out)].tolist()


def position(game, text):
    state = start(game)
    for move in game.split_moves(text):
        game.step(state, *game.parse_move(state, move))
    return state


def successors(game, state):
    for action in legal(game, state):
        after = state.copy()
        yield action, after, *game.step(after, action)


def test_connect_four_perft():
    assert perft(ConnectFour(), 7) == [7, 49, 343, 2401, 16807, 117649, 823536]


def test_tic_tac_toe_perft():
    assert perft(TicTacToe(), 9) == [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872]


@pytest.mark.parametrize(
    ("game", "name"),
    [
        (TicTacToe(), "tic_tac_toe"),
        (ConnectFour(), "connect_four"),
        (ConnectFour(rows=7, columns=8, connect=5), "connect_four(rows=7,columns=8,x_in_row=5)"),
        (ConnectFour(rows=4, columns=5, connect=3), "connect_four(rows=4,columns=5,x_in_row=3)"),
    ],
)
def test_random_games_agree_with_open_spiel(game, name):
    reference, rng = pytest.importorskip("pyspiel").load_game(name), np.random.default_rng(0)
    for _ in range(200):
        ours, theirs = start(game), reference.new_initial_state()
        while not theirs.is_terminal():
            assert legal(game, ours) == theirs.legal_actions()
            assert game.player(ours) == theirs.current_player()
            action = rng.choice(theirs.legal_actions())
            theirs.apply_action(action)
            assert game.step(ours, action) == (tuple(theirs.returns()), theirs.is_terminal())
        assert legal(game, ours) == []


@st.composite
def boards(draw):
    rows = draw(st.integers(2, 31))
    columns = draw(st.integers(2, 64 // (rows + 1)))
    return ConnectFour(rows=rows, columns=columns, connect=draw(st.integers(2, max(rows, columns))))


def has_line(cells, length):
    return any(
        all((row + down * step, column + right * step) in cells for step in range(length))
        for row, column in cells
        for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
    )


@settings(deadline=None, derandomize=True)
@given(boards(), st.integers(0, 2**32))
def test_bitboards_of_any_size_agree_with_a_plain_grid(game, seed):
    state, grid, rng = start(game), np.zeros((game.rows, game.columns), np.int8), mctsplan.Random(seed)
    done = False
    while not done:
        assert legal(game, state) == np.flatnonzero(grid[0] == 0).tolist()
        mark, column = game.player(state) + 1, game.rollout_policy(state, rng)
        grid[np.flatnonzero(grid[:, column] == 0)[-1], column] = mark
        rewards, done = game.step(state, column)
        won = has_line(set(map(tuple, np.argwhere(grid == mark).tolist())), game.connect)
        assert (rewards[mark - 1], sum(rewards), done) == (won, 0, won or grid.all())
        assert np.array_equal(game.observe(state), grid)
        assert 0 <= state.taken < 2**63


@pytest.mark.parametrize("game", [TicTacToe(), ConnectFour(), ConnectFour(rows=7, columns=8, connect=5)])
def test_compiled_rules_find_the_move_that_ends_the_game(game):
    rng, planner = mctsplan.Random(1), mctsplan.Planner(game, "flat", seed=0)
    for _ in range(30):
        state, done = start(game), False
        while not done:
            before, moves = state.copy(), legal(game, state)
            action = moves[rng.integers(len(moves))]
            rewards, done = game.step(state, action)
        result = planner.plan(mctsplan.Budget(simulations=200), state=before)
        assert list(result.actions) == moves
        assert result.q_values[moves.index(action)] == rewards[game.player(before)]


def test_tic_tac_toe_moves_are_minimax_moves_in_every_position():
    game, solved = TicTacToe(), []

    @cache
    def value(taken, last):
        state = mctsplan.State(taken=taken, last=last, moves=taken.bit_count())
        scores = {
            action: rewards[game.player(state)] if done else -value(after.taken, after.last)
            for action, after, rewards, done in successors(game, state)
        }
        solved.append((state, scores))
        return max(scores.values())

    assert value(0, 0) == 0
    assert len(solved) == 4520
    planner = mctsplan.Planner(game, "uct", budget=mctsplan.Budget(simulations=3_000), seed=0)
    for state, scores in solved:
        if min(scores.values()) < max(scores.values()):
            assert scores[planner.plan(state=state).action] == max(scores.values()), game.describe(state)


def test_connect_four_endgames_get_their_solved_values():
    path = Path(os.environ.get("MCTSPLAN_DATA", "")) / "connect4" / "Test_L3_R1"
    if not path.exists():
        pytest.skip("set MCTSPLAN_DATA to a folder that holds connect4/Test_L3_R1")
    game = ConnectFour()
    planner = mctsplan.Planner(game, "uct", budget=mctsplan.Budget(simulations=20_000), seed=0)
    cases = [line.split() for line in path.read_text().splitlines()[:200]]
    found = [round(planner.plan(state=position(game, moves)).value) for moves, _ in cases]
    assert np.mean(np.equal(found, [np.sign(int(score)) for _, score in cases])) >= 0.98


@pytest.mark.parametrize(("game", "moves"), [(ConnectFour(), "1212121"), (TicTacToe(), "a1 a2 b1 b2 c1")])
def test_a_won_position_is_not_searched(game, moves):
    with pytest.raises(mctsplan.ProblemError, match="no legal action"):
        mctsplan.Planner(game, "uct").plan(state=position(game, moves))


def test_moves_need_no_spaces():
    assert ConnectFour().position("4453") == ConnectFour().position("4, 4 5,3")
    assert TicTacToe().position("a1B2c1").taken == 0b10101


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        (ConnectFour(), "448", r"Move 3: '8' .* 1, 2, 3, 4, 5, 6, 7\.$"),
        (ConnectFour(), "0", "Move 1: '0'"),
        (ConnectFour(), "4 x", "Move 2: 'x'"),
        (ConnectFour(rows=4, columns=12), "12 13", "Move 2: '13'"),
        (TicTacToe(), "a1 d2", "Move 2: 'd2' .* b1, c1, a2"),
        (TicTacToe(), "a12", "Move 1: 'a12'"),
    ],
)
def test_a_malformed_move_is_named(game, text, message):
    with pytest.raises(mctsplan.MctsplanError, match=message):
        game.position(text)


def test_boards_as_text():
    game = ConnectFour(rows=3, columns=4)
    assert game.describe(position(game, "224")) == ". . . .\n. O . .\n. X . X\n1 2 3 4"
    game = TicTacToe()
    assert game.describe(position(game, "c1 a2")) == "  a b c\n1 . . X\n2 O . .\n3 . . ."
