"""Pac-Man's rules, in Python, against the mazes as they are written."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mctsplan
from mctsplan_envs import PacMan
from mctsplan_envs.pacman.mazes import MAZES
from mctsplan_envs.pacman.tables import DOWN, LEFT, RIGHT, UP, as_flags, tables

NEVER = 10_000


class Unsurprising:
    """Chance that brings no whim and no reversal."""

    def random(self):
        return 0.99


def cell(row, column, maze=0):
    return tables().tiles[maze].tolist().index([row, column])


def tile(state, place):
    return tuple(tables().tiles[state.maze, place].tolist())


def scene(at, heading, ghosts=(), **fields):
    """The first maze. `ghosts` maps a ghost to its row, column and heading; the others stay in the lair."""
    state = PacMan().initial_state(None)
    state.cell, state.heading, state.waiting[:] = cell(*at), heading, NEVER
    for ghost, (row, column, facing) in dict(ghosts).items():
        state.ghost_cells[ghost], state.ghost_headings[ghost] = cell(row, column), facing
        state.waiting[ghost] = 0
    vars(state).update(fields)
    return state


def play(state, *actions):
    return [PacMan().step(state, action, Unsurprising()) for action in actions]


def around(maze, row, column):
    tiles = [(row - 1, column), (row, (column + 1) % 28), (row + 1, column), (row, (column - 1) % 28)]
    return {way: (r, c) for way, (r, c) in enumerate(tiles) if MAZES[maze][r][c] in ".o-"}


@pytest.mark.parametrize("maze", range(4))
def test_the_tables_agree_with_a_walk_through_the_maze(maze):
    distances, queue = {(23, 13): 0}, [(23, 13)]
    for here in queue:
        assert len(around(maze, *here)) >= 2
        for there in around(maze, *here).values():
            if there not in distances:
                distances[there] = distances[here] + 1
                queue.append(there)
    assert len(distances) == sum(map("".join(MAZES[maze]).count, ".o-"))
    cells = {tuple(at): place for place, at in enumerate(tables().tiles[maze, : len(distances)].tolist())}
    assert {at: tables().distance[maze, tables().start[maze], cells[at]] for at in cells} == distances
    for start, place in cells.items():
        for way, here in around(maze, *start).items():
            path = [start, here]
            while len(ways := around(maze, *path[-1])) == 2:
                path += [there for there in ways.values() if there != path[-2]]
            assert tables().junction[maze, place, way] == cells[path[-1]]
            assert tables().length[maze, place, way] == len(path) - 1


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_a_game_keeps_its_books(level):
    game, rng = PacMan(level=level, lives=1), mctsplan.Random(level)
    state, done, total, marks = game.initial_state(rng), False, 0, "".join(MAZES[level - 1])
    assert state.pills_left == marks.count(".") + marks.count("o")
    visited = set()
    while not done:
        before = state.copy()
        reward, done = game.step(state, game.rollout_policy(state, rng), rng)
        row, column = here = tile(state, state.cell)
        assert here in around(state.maze, *tile(before, before.cell)).values()
        meal = 0 if here in visited else {".": 10, "o": 50, "-": 0}[MAZES[state.maze][row][column]]
        eaten = state.waiting > before.waiting
        assert reward - meal >= 200 if eaten.any() else reward == meal
        for old, new in zip(before.ghost_cells[~eaten], state.ghost_cells[~eaten], strict=True):
            assert old == new or tile(state, new) in around(state.maze, *tile(state, old)).values()
        visited.add(here)
        total += reward
    assert (state.score, state.lives, state.pills_left) == (total, 0, as_flags(state.pills).sum())


def test_an_action_into_a_wall_carries_on_or_stands():
    state = scene((29, 3), LEFT)
    play(state, DOWN, UP, DOWN, LEFT)
    assert tile(state, state.cell) == (29, 1)
    play(state, UP)
    assert tile(state, state.cell) == (28, 1)


def test_a_tunnel_leads_to_the_other_side():
    state = scene((11, 0), LEFT)
    play(state, LEFT)
    assert tile(state, state.cell) == (11, 27)


@pytest.mark.parametrize("column", [4, 5])
def test_nobody_passes_through_a_ghost(column):
    state = scene((29, 3), RIGHT, {0: (29, column, LEFT)})
    assert play(state, RIGHT) == [(10, False)]
    assert (state.lives, tile(state, state.cell), state.pills_left) == (2, (23, 13), 255)


def test_a_chain_of_ghosts_doubles_and_they_return_dangerous():
    state = scene((24, 1), DOWN, {ghost: (26, 2 + ghost, RIGHT) for ghost in range(4)})
    rewards = [reward for reward, _ in play(state, DOWN, DOWN, *[RIGHT] * 6)]
    assert sum(rewards) == 50 + 7 * 10 + 200 + 400 + 800 + 1600
    assert (state.lives, state.edible.any(), state.waiting.all()) == (3, False, True)


def test_an_edible_ghost_turns_back_and_has_half_its_speed_for_fifty_steps():
    state = scene((24, 1), DOWN, {0: (22, 4, UP)})
    play(state, DOWN, LEFT)
    assert tile(state, state.ghost_cells[0]) == (23, 4)
    state, moves = scene((24, 1), DOWN, {0: (4, 20, LEFT)}), 0
    for _ in range(60):
        before = state.ghost_cells[0]
        play(state, DOWN)
        moves += state.ghost_cells[0] != before
    assert moves == 25 + 10


def test_each_ghost_hunts_in_its_own_way():
    def path(ghost):
        state = scene((29, 9), RIGHT, {0: (4, 9, LEFT), ghost: (4, 9, LEFT)})
        return tuple((play(state, RIGHT), int(state.ghost_cells[ghost]))[1] for _ in range(36))

    assert len(set(map(path, range(4)))) == 4


def test_the_ghosts_soon_catch_a_player_who_ignores_them():
    game, rng = PacMan(), mctsplan.Random(0)
    for _ in range(5):
        state = game.initial_state(rng)
        while not game.step(state, rng.integers(4), rng)[1]:
            assert state.steps < 300


def test_the_last_pill_leads_to_a_harder_level_and_so_does_the_limit():
    last = scene((29, 3), RIGHT, pills_left=1)
    late = scene((29, 3), RIGHT, maze_steps=999)
    for state, cleared in ((last, 1), (late, 0)):
        play(state, RIGHT)
        assert (state.level, state.maze, state.cleared, state.pills_left) == (2, 1, cleared, 240)
        assert state.waiting.sum() < PacMan().initial_state(None).waiting.sum()
    assert PacMan(level=5).initial_state(None).maze == 0


def test_there_is_one_extra_life_and_spare_lives_score_at_the_end():
    state = scene((29, 3), RIGHT, score=9_990, steps=2_997)
    assert play(state, RIGHT, RIGHT, RIGHT) == [(10, False), (10, False), (10 + 4 * 800, True)]


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it():
    check_env(gym.make("mctsplan/PacMan-v0").unwrapped, skip_render_check=True)


def test_the_observation_and_the_text_show_the_state():
    env = gym.make("mctsplan/PacMan-v0", render_mode="ansi")
    env.reset(seed=0, options={"state": scene((24, 1), DOWN, {2: (29, 5, LEFT)})})
    planes, reward, _, _, info = env.step(LEFT)
    assert (reward, info.pop("action_mask").tolist()) == (50, [1, 0, 1, 0])
    assert info == {"score": 50, "lives": 3, "level": 1, "cleared": 0}
    assert planes.sum(axis=(0, 1)).tolist() == [28 * 31 - 312, 252, 3, 1 + DOWN, 0, 0, 1 + RIGHT, 0, 49]
    assert (planes[25, 1, 3], planes[29, 5, 8]) == (1 + DOWN, 49)
    rows = [row[::2] for row in env.render().splitlines()]
    assert (rows[25][1], rows[29][5], rows[3][1]) == ("@", "f", "o")


def test_pictures_glide_from_one_tile_to_the_next():
    env = gym.make("mctsplan/PacMan-v0", render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    env.step(LEFT)

    def column(picture):
        return np.nonzero((picture[:620] == (255, 200, 60)).all(axis=-1))[1].max() / 20

    places = [column(env.render_between(fraction)) for fraction in (0, 0.5, 1)]
    assert places == pytest.approx([14.15, 13.65, 13.15], abs=0.1)
    assert np.array_equal(env.render_between(1), env.render())


def test_bad_input_is_refused():
    with pytest.raises(mctsplan.SettingError, match=r"lives=0 .* from 1 to 9"):
        gym.make("mctsplan/PacMan-v0", lives=0)
    env = gym.make("mctsplan/PacMan-v0").unwrapped
    with pytest.raises(mctsplan.ProblemError, match="reset"):
        env.step(0)
    env.reset(seed=0)
    with pytest.raises(mctsplan.MctsplanError, match="4"):
        env.step(4)
