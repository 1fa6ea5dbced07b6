from itertools import groupby

import numpy as np
import pytest
from game_checks import legal
from scripted_chance import Script, branches, successors

from mctsplan import Budget, Planner, Random, SettingError, State, bits
from mctsplan.model.rules import Rules
from mctsplan_envs import Game2048

GAME = Game2048()
UP, RIGHT, DOWN, LEFT = range(4)


def state_of(powers):
    return State(board=bits.word(sum(int(power) << 4 * cell for cell, power in enumerate(powers.flat))))


def slid_by_lists(powers, action):
    rows, points, turns = [], 0, (action + 1) % 4
    for row in np.rot90(powers, turns).tolist():
        tiles = []
        for power, equals in groupby(filter(None, row)):
            pairs, odd = divmod(len(list(equals)), 2)
            tiles += [power + 1] * pairs + [power] * odd
            points += pairs * 2 ** (power + 1)
        rows.append(tiles + [0] * (4 - len(tiles)))
    return np.rot90(rows, -turns), points


def test_perft():
    """As in OpenSpiel, each new tile is a ply."""
    starts = [state for state, _, _ in branches(GAME.initial_state)]
    slides = [(state, action) for state in starts for action in legal(GAME, state)]
    tiles = 0
    for state, action in slides:
        rng = Script()
        GAME.step(state.copy(), action, rng)
        tiles += len(rng.shown[0]) * len(rng.shown[1])
    assert [len(starts), len(slides), tiles] == [960, 3584, 101120]


@pytest.mark.parametrize("max_tile", [32, 2048])
def test_random_games_match_openspiel(max_tile):
    peer = pytest.importorskip("pyspiel").load_game("2048", {"max_tile": max_tile})
    game, rng = Game2048(max_tile=max_tile), Random(0)

    def add_tile(theirs):
        tiles = theirs.chance_outcomes()
        chosen = rng.integers(len(tiles))
        theirs.apply_action(tiles[chosen][0])
        return divmod(chosen, 2)

    for _ in range(10):
        theirs, score, reward, done = peer.new_initial_state(), 0, 0, False
        ours = game.initial_state(Script(*add_tile(theirs), *add_tile(theirs)))
        while not done:
            # OpenSpiel does not list a slide that only merges a tile just made, though it plays one rightly.
            actions, listed = set(legal(game, ours)), set(theirs.legal_actions())
            assert actions >= listed if reward else actions == listed
            action = Rules(game).any_action(ours, rng)
            theirs.apply_action(action)
            script = Script() if theirs.is_terminal() else Script(*add_tile(theirs))
            reward, done = game.step(ours, action, script)
            score += reward
            assert ([score], done) == (theirs.returns(), theirs.is_terminal())
            tiles = (1 << game.observe(ours).astype(int).ravel()) & ~1
            assert not script.outcomes or tiles.tolist() == theirs.observation_tensor(0)


def test_slides_of_any_tiles_match_those_of_lists():
    rng = np.random.default_rng(0)
    for _ in range(400):
        powers = rng.choice(rng.choice(15, rng.integers(2, 12)), (4, 4))
        for action in range(4):
            state, (slid, points) = state_of(powers), slid_by_lists(powers, action)
            assert GAME.rollout_allows(state, action) == (slid != powers).any()
            if GAME.rollout_allows(state, action):
                assert GAME.step(state, action, Script())[0] == points
                slid.flat[np.flatnonzero(slid == 0)[0]] = 1
                assert GAME.observe(state).tolist() == slid.tolist()


def test_a_new_tile_falls_anywhere_and_is_rarely_a_four():
    outcomes = successors(GAME, GAME.position("8a1 8b1 8c1"), LEFT)
    chances = {GAME.observe(after).tobytes(): chance for (after, _, _), chance, _ in outcomes}
    assert sorted(chances.values()) == pytest.approx([0.1 / 14] * 14 + [0.9 / 14] * 14)
    assert all(chance > 0.05 for board, chance in chances.items() if 1 in board)


def test_the_game_goes_on_past_2048_until_a_cell_is_full():
    assert GAME.step(GAME.position("1024a1 1024b1"), RIGHT, Script()) == (2048, False)
    assert GAME.step(GAME.position("16384a1 16384b1"), RIGHT, Script()) == (32768, True)


def test_the_heuristic_plays_far_better_than_chance():
    """Random play ends after about 120 slides, with a tile of 128."""
    rng = Random(0)
    state = GAME.initial_state(rng)
    assert not any(GAME.step(state, GAME.heuristic_action(state, rng), rng)[1] for _ in range(600))


def test_bellman_backups_give_the_exact_expectation():
    game = Game2048(max_tile=16)
    state = game.position("8a1 2b1 4c1 2d1 2a2 8b2 2c2 4d2 4a3 2b3 8c3 2d3 2a4 4b4")

    def expected(state, depth):
        return max(
            sum(
                chance
                * (reward + (0 if done else expected(after, depth - 1) if depth else game.leaf_value(after)))
                for (after, reward, done), chance, _ in successors(game, state, action)
            )
            for action in legal(game, state)
        )

    planner = Planner(game, "uct:backup=bellman,rollout.steps=0,depth=2", seed=0)
    assert planner.plan(Budget(simulations=5_000), state=state).value == pytest.approx(expected(state, 1))


def test_a_record_gives_its_position():
    state = GAME.position("2a1 2c1 left 4d4, U 2@B2")
    assert GAME.observe(state).tolist() == [[2, 0, 0, 2], [0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left 2a1", "'left' is not a tile"),
        ("2a1 3b1", "'3b1' is not a tile"),
        ("2a1 2a1", "'2a1' falls on another tile"),
        ("2a1 4b1 left 2d4", "Move 1: 'left' is not a legal move. Choose from: up, right"),
        ("2a1 4b1 up", "Move 1: No new tile follows 'up'"),
        ("2a1 4b1 up 8a1", "Move 1: '8a1' is not a tile that can stand here. Write 2 or 4"),
        ("8a1 8b1 left 2d4", "'2d4' ends the game"),
        ("8a1 8b1 left 2d4 up 2a1", "Move 2: The game is over"),
    ],
)
def test_bad_records_are_refused(text, message):
    with pytest.raises(SettingError, match=message):
        Game2048(max_tile=16).position(text)


@pytest.mark.parametrize("max_tile", [4, 100, 65536, 2048.0, None])
def test_a_bad_max_tile_is_refused(max_tile):
    with pytest.raises(SettingError, match="Give a power of two"):
        Game2048(max_tile=max_tile)
