import numpy as np
import pytest
from game_checks import legal, perft, random_states, value_after, wins_against_random, words_of

from mctsplan import Random, SettingError, State
from mctsplan_envs import Othello
from mctsplan_envs.games.othello.board import PASS, moves_of
from mctsplan_envs.games.othello.heuristics import _stable_on_edges

GAME = Othello()
WIPE_OUT = "e6f4e3f6g5d6e7f5c5"
BLACK_MUST_PASS = "d3c3b3b2f5a3a1c1"


def state_of(board, mover):
    black, white = words_of(board)
    own, other = (white, black) if mover else (black, white)
    return State(own=own, other=other, moves=moves_of(own, other), mover=mover)


def test_perft():
    assert perft(GAME, 8) == [4, 12, 56, 244, 1396, 8200, 55092, 390216]


def test_random_games_match_openspiel():
    peer, rng = pytest.importorskip("pyspiel").load_game("othello"), Random(0)
    passes, outcomes = 0, set()
    for _ in range(40):
        ours, theirs = GAME.initial_state(rng), peer.new_initial_state()
        while not theirs.is_terminal():
            actions = theirs.legal_actions()
            assert (GAME.player(ours), legal(GAME, ours)) == (theirs.current_player(), actions)
            action = GAME.rollout_policy(ours, rng)
            assert GAME.move_name(ours, [action]) == theirs.action_to_string(action)
            theirs.apply_action(action)
            assert GAME.step(ours, action) == (tuple(theirs.returns()), theirs.is_terminal())
            passes += action == PASS
        outcomes.add(theirs.returns()[0])
        assert GAME.legal_actions(ours, np.zeros(65, np.int64)) == 0
        assert not GAME.rollout_allows(ours, PASS)
    assert passes
    assert outcomes == {-1, 0, 1}


def test_rollouts_play_the_legal_actions():
    rng = Random(0)
    for state in [*random_states(GAME, 0), GAME.position(BLACK_MUST_PASS)]:
        actions = legal(GAME, state)
        assert [action for action in range(65) if GAME.rollout_allows(state, action)] == actions
        assert sorted({GAME.rollout_policy(state, rng) for _ in range(150)}) == actions
        assert GAME.heuristic_action(state, rng) in actions


@pytest.mark.parametrize("text", ["f5d6c3", "F5 D6 C3", "f5,d6, c3", " f5d6 C3\n"])
def test_a_record_needs_no_separators(text):
    assert GAME.describe(GAME.position(text)).splitlines()[2:6] == [
        "3 . . X * . * . .",
        "4 . . . X X * . .",
        "5 . . . O X X * .",
        "6 . . . O . . . .",
    ]


def test_a_pass_may_be_left_out():
    assert list(GAME.legal_moves(GAME.position(BLACK_MUST_PASS))) == ["pass"]
    written = GAME.position(f"{BLACK_MUST_PASS} pass f6")
    assert written == GAME.position(f"{BLACK_MUST_PASS}f6") == GAME.position(f"{BLACK_MUST_PASS}PASSf6")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f5f5", "Move 2: 'f5' is not a legal move. Choose from: f4, d6, f6."),
        ("pass", "Move 1: 'pass' is not a legal move"),
        ("f55", "Move 1: 'f55' is not a legal move"),
        ("f5 what", "Move 2: 'what' is not a legal move"),
        (f"{BLACK_MUST_PASS}h8", "Move 9: 'h8' is not a legal move"),
        (WIPE_OUT, "Move 9, 'c5', ends the game"),
    ],
)
def test_a_bad_record_is_refused(text, message):
    with pytest.raises(SettingError, match=message):
        GAME.position(text)


def test_the_leaf_value_is_the_same_in_a_mirror_and_for_either_colour():
    for state in random_states(GAME, 1):
        board, value = GAME.observe(state), GAME.leaf_value(state)
        for image in (board.T, board[::-1]):
            assert GAME.leaf_value(state_of(image, state.mover)) == value
        assert GAME.leaf_value(state_of(-board % 3, 1 - state.mover)) == value[::-1]


def test_stable_discs_are_those_joined_to_a_corner():
    for state in [*random_states(GAME, 2), *random_states(GAME, 3)]:
        board, expected = GAME.observe(state).ravel(), set()
        for corner, strides in {0: (1, 8), 7: (-1, 8), 56: (1, -8), 63: (-1, -8)}.items():
            for stride in strides:
                edge = corner + stride * np.arange(8)
                expected |= set(edge[np.logical_and.accumulate(board[edge] == (board[corner] or -1))])
        stable = _stable_on_edges(state.own, state.other)
        assert {square for square in range(64) if stable >> square & 1} == expected


@pytest.mark.parametrize("score", [value_after, Othello.prior])
def test_the_heuristics_beat_random_play(score):
    assert wins_against_random(GAME, score, 12) >= 10
