import numpy as np
import pytest
from game_checks import (
    assert_shortcuts_hold,
    legal,
    open_spiel_game,
    perft,
    play_in_lockstep,
    random_states,
    wins_against_random,
    words_of,
)

from mctsplan import Random, SettingError, State
from mctsplan_envs import Clobber

SIZES = [(5, 6), (8, 8), (4, 3), (2, 2), (4, 16), (9, 7)]
LINES = [(1, 2), (1, 26), (64, 1)]


def state_of(board, mover):
    sides = words_of(board)
    return State(own=sides[mover], other=sides[1 - mover], mover=mover)


def test_perft():
    assert perft(Clobber(), 5) == [49, 2116, 80063, 2630382, 74662024]


@pytest.mark.parametrize(("rows", "columns"), SIZES)
def test_random_games_match_openspiel(rows, columns):
    game, peer = Clobber(rows=rows, columns=columns), open_spiel_game("clobber", rows=rows, columns=columns)
    for seed in range(6):
        play_in_lockstep(game, peer, Random(seed))


@pytest.mark.parametrize(("rows", "columns"), LINES)
def test_a_line_has_a_move_for_each_unlike_pair(rows, columns):
    game = Clobber(rows=rows, columns=columns)
    for state in random_states(game, 0):
        line = game.observe(state).ravel()
        assert len(legal(game, state)) == np.sum(line[1:] + line[:-1] == 3)


@pytest.mark.parametrize(("rows", "columns"), SIZES + LINES)
def test_the_shortcuts_agree_with_trying_every_action(rows, columns):
    game = Clobber(rows=rows, columns=columns)
    for state in (state for seed in range(3) for state in random_states(game, seed)):
        assert_shortcuts_hold(game, state)


@pytest.mark.parametrize(("rows", "columns"), [(5, 6), (8, 8)])
def test_the_leaf_value_is_the_same_on_a_turned_board_and_for_either_colour(rows, columns):
    game, turned = Clobber(rows=rows, columns=columns), Clobber(rows=columns, columns=rows)
    for state in random_states(game, 0):
        board, value = game.observe(state), game.leaf_value(state)
        assert turned.leaf_value(state_of(np.rot90(board), state.mover)) == value
        assert game.leaf_value(state_of(-board % 3, 1 - state.mover)) == value[::-1]


def test_the_prior_beats_random_play():
    """It is made of leaf values, so this tries those too."""
    assert wins_against_random(Clobber(), Clobber.prior, 40) >= 30


@pytest.mark.parametrize("text", ["a1b1 c2c1", "A1-B1, c2xc1"])
def test_notation(text):
    game = Clobber(rows=2, columns=4)
    assert game.describe(game.position(text)).splitlines() == ["2 O X . X", "1 . X O O", "  a b c d"]


def test_a_move_of_the_wrong_stone_is_refused():
    with pytest.raises(SettingError, match="'b1a1' is not a legal move"):
        Clobber().position("b1a1")


@pytest.mark.parametrize("size", [{"rows": 11}, {"rows": 1, "columns": 1}, {"rows": 1, "columns": 27}])
def test_a_bad_size_is_refused(size):
    with pytest.raises(SettingError, match="columns="):
        Clobber(**size)
