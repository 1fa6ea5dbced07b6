import re

import numpy as np
import pytest
from game_checks import (
    assert_shortcuts_hold,
    legal,
    open_spiel_game,
    perft,
    play_in_lockstep,
    random_states,
    value_after,
    winning_actions,
    wins_against_random,
    words_of,
)

from mctsplan import Random, SettingError, State
from mctsplan_envs import Breakthrough

SIZES = [(8, 8), (6, 6), (5, 5), (3, 2), (4, 16), (16, 4), (9, 7)]


def state_of(board, mover):
    sides = words_of(board)
    return State(own=sides[mover], other=sides[1 - mover], mover=mover)


def after(game, state, action):
    state = state.copy()
    return state, *game.step(state, action)


def wins_within(game, state, moves):
    """By brute force. In this game a move that ends it always wins."""
    results = [after(game, state, action) for action in legal(game, state)]
    if any(done for _, _, done in results):
        return True
    return moves > 1 and any(loses_within(game, child, moves - 1) for child, _, _ in results)


def loses_within(game, state, moves):
    results = (after(game, state, action) for action in legal(game, state))
    return all(not done and wins_within(game, child, moves) for child, _, done in results)


def test_perft():
    assert perft(Breakthrough(), 5) == [22, 484, 11132, 256036, 6182818]
    assert perft(Breakthrough(rows=6, columns=6), 5) == [16, 256, 4308, 71478, 1248290]


@pytest.mark.parametrize(("rows", "columns"), [size for size in SIZES if size[0] < 10])
def test_random_games_match_openspiel(rows, columns):
    """OpenSpiel's first player starts at the top, and its captures end in a star."""

    def translated(name):
        origin, target = (f"{file}{rows + 1 - int(rank)}" for file, rank in re.findall(r"(\w)(\d)", name))
        return f"{origin}{'x' if name.endswith('*') else '-'}{target}"

    game, peer = (
        Breakthrough(rows=rows, columns=columns),
        open_spiel_game("breakthrough", rows=rows, columns=columns),
    )
    for seed in range(6):
        last, _ = play_in_lockstep(game, peer, Random(seed), translated)
        assert game.winning_action(last) == -1


@pytest.mark.parametrize(("rows", "columns"), SIZES)
def test_the_shortcuts_agree_with_trying_every_action(rows, columns):
    game, rng = Breakthrough(rows=rows, columns=columns), Random(0)
    for state in random_states(game, 1):
        assert_shortcuts_hold(game, state)
        assert game.heuristic_action(state, rng) in (
            winning_actions(game, state) or [-1, *legal(game, state)]
        )


def test_taking_the_last_piece_wins():
    game = Breakthrough(rows=5, columns=3)
    state = state_of(np.array([[0, 0, 0], [0, 0, 0], [0, 2, 0], [1, 1, 0], [0, 0, 0]]), 0)
    action = game.winning_action(state)
    assert game.move_name(state, [action]) == "a2xb3"
    assert game.step(state, action) == ((1, -1), True)


def test_a_race_that_the_leaf_value_calls_is_decided():
    game, called = Breakthrough(rows=5, columns=4), set()
    for state in (state for seed in range(40) for state in random_states(game, seed)):
        value = game.leaf_value(state)[state.mover]
        if abs(value) > 0.98:
            assert wins_within(game, state, 2) if value > 0 else loses_within(game, state, 1)
            called.add(value)
    assert len(called) == 3


@pytest.mark.parametrize(("rows", "columns"), SIZES)
def test_the_leaf_value_is_the_same_in_a_mirror_and_for_either_colour(rows, columns):
    game = Breakthrough(rows=rows, columns=columns)
    for state in random_states(game, 2):
        board, value = game.observe(state), game.leaf_value(state)
        assert game.leaf_value(state_of(board[:, ::-1], state.mover)) == value
        assert game.leaf_value(state_of(-board[::-1] % 3, 1 - state.mover)) == value[::-1]


def is_suggested(game, state, action):
    return action == game.heuristic_action(state, Random(state.own % 1_000))


@pytest.mark.parametrize("score", [value_after, Breakthrough.prior, is_suggested])
def test_the_heuristics_beat_random_play(score):
    assert wins_against_random(Breakthrough(rows=6, columns=6), score, 10) == 10


@pytest.mark.parametrize("text", ["a2-a3 b5-b4 a3xb4", "a2a3,b5b4,a3b4*", "A2-A3 B5-B4 A3-B4"])
def test_notation(text):
    game = Breakthrough(rows=6, columns=3)
    assert game.describe(game.position(text)).splitlines()[:7] == [
        "6 O O O",
        "5 O . O",
        "4 . X .",
        "3 . . .",
        "2 . X X",
        "1 X X X",
        "  a b c",
    ]


@pytest.mark.parametrize("size", [{"rows": 9}, {"rows": 2}, {"columns": 1}, {"rows": 6.0}])
def test_a_bad_size_is_refused(size):
    ((name, value),) = size.items()
    with pytest.raises(SettingError, match=f"{name}={value}"):
        Breakthrough(**size)
