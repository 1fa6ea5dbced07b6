"""Amazons against published counts and OpenSpiel, and its flood fills against plain searches."""

import itertools
import math

import numpy as np
import pytest
from game_checks import assert_shortcuts_hold, legal, perft, random_states

from mctsplan import Random, SettingError
from mctsplan_envs import Amazons
from mctsplan_envs.games.amazons import heuristics

DIRECTIONS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]


def distances(board, code, longest):
    """The fewest moves of up to `longest` squares in which these amazons reach each empty square."""
    empty = set(map(tuple, np.argwhere(board == 0).tolist()))
    queue = list(map(tuple, np.argwhere(board == code).tolist()))
    found = dict.fromkeys(queue, 0)
    for row, column in queue:
        for down, across in DIRECTIONS:
            line = ((row + n * down, column + n * across) for n in range(1, longest + 1))
            for square in itertools.takewhile(empty.__contains__, line):
                if square not in found:
                    found[square] = found[row, column] + 1
                    queue.append(square)
    return np.array([found.get(square, math.inf) for square in sorted(empty)])


def test_perft():
    assert perft(Amazons(), 6) == [4, 80, 2176, 8704, 168420, 4307152]


@pytest.mark.parametrize("size", [6, 8, 10])
def test_games_match_open_spiel(size):
    reference = pytest.importorskip("pyspiel").load_game("amazons", {"board_size": size})
    game = Amazons(size=size)

    def translated(action):
        rank, file = divmod(action % size**2, size)
        return (size - 1 - rank) * size + file

    for seed in range(8):
        rng, other = Random(seed), reference.new_initial_state()
        state = game.initial_state(rng)
        while not other.is_terminal():
            assert sorted(map(translated, legal(game, state))) == other.legal_actions()
            assert game.player(state) == other.current_player()
            action = game.rollout_policy(state, rng)
            other.apply_action(translated(action))
            assert game.step(state, action) == (tuple(other.returns()), other.is_terminal())
        assert ["".join(".XO#"[cell] for cell in row) for row in game.observe(state)] == str(other).split()
        assert game.legal_actions(state, np.zeros(300, np.int64)) == 0


@pytest.mark.parametrize("size", [4, 5, 7])
def test_shortcuts_agree_with_trying_every_action(size):
    game = Amazons(size=size)
    for seed in range(3):
        for state in list(random_states(game, seed))[-12:]:
            assert_shortcuts_hold(game, state)


@pytest.mark.parametrize("size", [7, 10])
def test_territory_matches_a_plain_search(size):
    game = Amazons(size=size)
    for state in list(random_states(game, 1))[::9]:
        board, codes = game.observe(state), (1 + state.mover, 2 - state.mover)
        sets = (state.own_low, state.own_high), (state.their_low, state.their_high)
        empty = state.empty_low, state.empty_high
        own, theirs = (distances(board, code, size) for code in codes)
        assert heuristics._queen_territory(*sets, empty) == sum(own < theirs) - sum(theirs < own)
        own, theirs = (distances(board, code, 1) for code in codes)
        shared = sum(own + theirs < math.inf)
        assert heuristics._king_territory(*sets, empty) == (sum(own < theirs) - sum(theirs < own), shared)


@pytest.mark.parametrize(("white_room", "black_room"), [(2, 1), (2, 2), (1, 2)])
def test_the_value_names_the_winner_of_a_race_in_every_phase(white_room, black_room):
    """Each side has a corridor, along rank 1 or rank 5. With equal room, the mover runs out first."""
    game, rng = Amazons(size=7), Random(0)
    state = game.position()
    state.own_low, state.own_high, state.their_low, state.their_high = 0b1111, 0, 0b1111 << 44, 0
    state.empty_low, state.empty_high = (2**white_room - 1) << 4 | (2**black_room - 1) << 48, 0
    for _ in range(3):
        assert (game.leaf_value(state)[0] > 0) == (white_room > black_room)
        game.step(state, game.rollout_policy(state, rng))


def test_notation():
    game = Amazons()
    state = game.position()
    for text in ("d1-d7/g7", "D1-D7(G7)", "d1d7g7", " d1-d7xg7 "):
        assert game.parse_move(state, text) == (3, 163, 266)
    assert game.move_name(state, (3, 163, 266)) == "d1-d7/g7"
    state = game.position("d1-d7/g7 d10-c9/d10")
    assert game.describe(state).split("\n")[:2] == ["10 . . . # . . B . . .", " 9 . . B . . . . . . ."]


def test_every_name_parses_in_every_phase():
    game = Amazons(size=4)
    for state in random_states(game, 0):
        for name, actions in game.legal_moves(state).items():
            assert game.parse_move(state, name) == actions


@pytest.mark.parametrize(
    "text", ["", "b1-b2", "b1-b2/b1/b2", "b1-b2/b2", "b4-b3/b4", "b1-b2/j9", "b1-b2/b1?", "b1-b2/b11"]
)
def test_a_bad_move_is_refused(text):
    game = Amazons(size=4)
    with pytest.raises(SettingError, match=r"is not a legal move. Choose from: .*b1-b2/b1"):
        game.parse_move(game.position(), text)


def test_a_bad_size_is_refused():
    with pytest.raises(SettingError, match=r"size=11 .* from 4 to 10"):
        Amazons(size=11)
