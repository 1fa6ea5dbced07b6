"""Lines of Action against published counts and OpenSpiel."""

import pytest
from game_checks import assert_shortcuts_hold, open_spiel_game, perft, play_in_lockstep, random_states

from mctsplan import Random, SettingError, bits
from mctsplan_envs import LinesOfAction


def squares(names):
    return bits.word(sum(1 << 8 * (int(rank) - 1) + ord(file) - ord("a") for file, rank in names.split()))


def set_up(game, black, white):
    state = game.position()
    state.own, state.other = squares(black), squares(white)
    return state


def play(game, state, record):
    for move in record.split():
        result = game.step(state, *game.parse_move(state, move))
    return result


def test_perft():
    assert perft(LinesOfAction(), 4) == [36, 1244, 44952, 1563208]


@pytest.mark.parametrize(("max_moves", "games", "results"), [(1000, 12, {-1, 0, 1}), (9, 1, {0})])
def test_games_match_open_spiel(max_moves, games, results):
    peer = open_spiel_game("lines_of_action", max_game_length=max_moves)
    game, seen = LinesOfAction(max_moves=max_moves), set()
    for seed in range(games):
        state, other = play_in_lockstep(game, peer, Random(seed))
        assert game.describe(state).replace(" ", "").lower().split()[:8] == str(other).split()[:8]
        seen.add(other.returns()[0])
    assert seen == results


def test_shortcuts_agree_with_trying_every_action():
    game, winnable = LinesOfAction(), 0
    for seed in range(4):
        states = list(random_states(game, seed))
        for state in states[:-25:40] + states[-25:]:
            assert_shortcuts_hold(game, state)
            winnable += game.winning_action(state) >= 0
    assert winnable >= 3


@pytest.mark.parametrize(
    ("black", "white", "move", "returns"),
    [
        ("a1 d2", "c1 h7 h8", "a1xc1", (1, -1)),  # both connect
        ("a1 e4", "c1 h7 h8", "a1xc1", (-1, 1)),  # the capture connects only the opponent
        ("a2 b1 b2 g8 h7 e7", "a1 h8", "e7-g7", (1, -1)),  # no move is left
    ],
)
def test_rare_endings(black, white, move, returns):
    game = LinesOfAction()
    assert play(game, set_up(game, black, white), move) == (returns, True)


def test_a_repeated_board_draws_whoever_is_to_move():
    game = LinesOfAction()
    assert play(game, game.position(), "b1-b3 a2-c2 b3-b1 c2-a2") == ((0, 0), True)
    # Black goes round a triangle while White goes there and back.
    state = set_up(game, "a1 h5", "d7 f8")
    assert play(game, state, "h5-h4 d7-d6 a1-b1 d6-d5 b1-b2 d5-d6") == ((0, 0), False)
    assert play(game, state, "b2-a1") == ((0, 0), True)


def test_keys_cover_the_boards_since_the_last_capture():
    game = LinesOfAction()
    first, second = "b1-b3 h2-f2 g8-g6", "g8-g6 h2-f2 b1-b3"
    assert game.describe(game.position(first)) == game.describe(game.position(second))
    assert game.key(game.position(first)) != game.key(game.position(second))
    assert game.key(game.position(f"{first} a6xc8")) == game.key(game.position(f"{second} a6xc8"))


def test_heuristics_prefer_gathering():
    game = LinesOfAction()
    gathered, scattered = "c4 d4 d5 e5 g5 e2", "a1 a5 c8 h8 h3 f1"
    assert game.leaf_value(set_up(game, gathered, scattered))[0] > 0.5
    assert game.leaf_value(set_up(game, scattered, gathered))[0] < -0.5
    state = game.position()
    inward, along_the_edge = (game.prior(state, *game.parse_move(state, move)) for move in ("d1-d3", "b1-h1"))
    assert inward > along_the_edge + 1


def test_bad_input():
    with pytest.raises(SettingError, match="max_moves=0"):
        LinesOfAction(max_moves=0)
    with pytest.raises(SettingError, match=r"'b1-b2' is not a legal move.*b1-b3"):
        LinesOfAction().position("b1-b2")
