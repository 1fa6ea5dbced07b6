"""PocMan against its published rules, worked out on the maze's text."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mctsplan
from mctsplan import Random
from mctsplan_envs import PocMan
from mctsplan_envs.pocman.mazes import MAZES

NORTH, EAST, SOUTH, WEST = range(4)
MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]
ROWS = MAZES["full"][0]
FAR_AWAY = [(0, 18), (1, 18), (15, 18), (16, 18)]


def cell(x, y):
    return 32 * (y + 1) + x + 1


def place(number):
    return int(number) % 32 - 1, int(number) // 32 - 1


def places(words):
    return {(x - 1, y - 1) for y, word in enumerate(words.tolist()) for x in range(20) if word >> x & 1}


def staged(at, ghosts=(), food=((16, 0), (15, 0)), power=0):
    state = PocMan().initial_state(Random(0))
    state.cell, state.power = cell(*at), power
    state.ghosts[:] = [cell(*ghost) for ghost in [*ghosts, *FAR_AWAY][:4]]
    state.food[:] = 0
    for x, y in food:
        state.food[y + 1] |= 1 << x + 1
    return state


def is_open(rows, x, y):
    return 0 <= y < len(rows) and 0 <= x < len(rows[0]) and rows[y][x] != "#"


def around(x, y):
    return {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}


def expected_bits(rows, at, ghosts, food):
    (x, y), seen, exits = at, [], []
    for dx, dy in MOVES:
        line = []
        while is_open(rows, *(ahead := (x + dx * (len(line) + 1), y + dy * (len(line) + 1)))):
            line.append(ahead)
        seen.append(any(ghost in line for ghost in ghosts))
        exits.append(bool(line) or (rows[y][x] == " " and x + dx in (-1, len(rows[0]))))
    hears = any(abs(gx - x) + abs(gy - y) <= 2 for gx, gy in ghosts)
    return sum(bit << n for n, bit in enumerate([*seen, *exits, bool(around(x, y) & food), hears]))


def wander(model, seed, steps=60):
    """Each state of a life, with the food that was there before the step."""
    rng = Random(seed)
    state = model.initial_state(rng)
    for _ in range(steps):
        food = places(state.food)
        if model.step(state, model.rollout_policy(state, rng), rng)[1]:
            return
        yield state, food


@pytest.mark.parametrize(
    ("maze", "size", "ghosts", "plates"),
    [("full", (17, 19), 4, 156), ("mini", (10, 10), 3, 61), ("micro", (7, 7), 1, 37)],
)
def test_a_maze_is_connected_and_has_no_dead_end(maze, size, ghosts, plates):
    model, rows = PocMan(maze=maze), MAZES[maze][0]
    state = model.initial_state(Random(0))
    assert ((len(rows[0]), len(rows)), len(state.ghosts), len(places(state.possible))) == (
        size,
        ghosts,
        plates,
    )
    assert len(model._cells) == sum(mark != "#" for row in rows for mark in row)
    for state.cell in model._cells.tolist():
        assert model.legal_actions(state, np.zeros(4, np.int64)) >= 2


@pytest.mark.parametrize("maze", MAZES)
def test_the_ten_bits(maze):
    model, ever = PocMan(maze=maze), 0
    for seed in range(15):
        for state, food in wander(model, seed):
            bits = expected_bits(MAZES[maze][0], place(state.cell), list(map(place, state.ghosts)), food)
            assert model.observe(state) == bits
            ever |= bits
    assert ever == 1023


@pytest.mark.parametrize(
    ("state", "action", "reward", "done", "at"),
    [
        (staged((4, 2)), EAST, -1, False, (5, 2)),
        (staged((5, 2)), NORTH, -26, False, (5, 2)),
        (staged((0, 9)), WEST, -1, False, (16, 9)),
        (staged((14, 0)), EAST, 9, False, (15, 0)),
        (staged((14, 0), food=[(15, 0)]), EAST, 999, True, (15, 0)),
        (staged((4, 2), [(5, 2)]), EAST, -101, True, (5, 2)),
        (staged((4, 2), [(5, 2)], power=2), EAST, 24, False, (5, 2)),
        (staged((4, 2), [(5, 2)], power=1), EAST, -101, True, (5, 2)),
    ],
)
def test_rewards(state, action, reward, done, at):
    assert (*PocMan().step(state, action, Random(0)), place(state.cell)) == (reward, done, at)
    assert (place(state.ghosts[0]) == (7, 8)) == (reward == 24)


def test_a_pill_gives_power():
    state = staged((0, 0), food=[(0, 1), (16, 0)])
    assert (PocMan().step(state, SOUTH, Random(0)), state.power) == ((9, False), 15)


@pytest.mark.parametrize(
    ("ghost", "power", "chances"),
    [
        ((10, 2), 0, {(9, 2): 0.75 + 0.25 / 3, (11, 2): 0.25 / 3, (10, 1): 0.25 / 3}),
        ((10, 2), 9, {(11, 2): 0.75, (10, 2): 0.25}),
        ((11, 2), 0, {(10, 2): 0.5, (12, 2): 0.5}),
    ],
)
def test_a_ghost_chases_flees_or_wanders(ghost, power, chances):
    model, rng, start, moves = PocMan(), Random(0), staged((4, 2), [ghost], power=power), Counter()
    for _ in range(1_000):
        model.step(state := start.copy(), EAST, rng)
        moves[place(state.ghosts[0])] += 0.001
    assert moves == pytest.approx(chances, abs=0.04)


def test_a_wandering_ghost_never_turns_back():
    model, rng, state, path = PocMan(), Random(0), staged((4, 2)), []
    model._ghost_range = 0
    for _ in range(300):
        model.step(state, NORTH, rng)
        path.append(int(state.ghosts[0]))
    assert len(set(path)) > 50
    assert all(first != third for first, third in zip(path, path[2:], strict=False))


def test_a_perturbed_state_fits_the_history_and_is_played_alike():
    model, rng, moved, refilled = PocMan(), Random(0), 0, 0
    for seed in range(8):
        smells, path = [], []
        for state, _ in wander(model, seed):
            path.append(place(state.cell))
            smells.append(bool(state.sensed & 256))
            model.perturb(other := state.copy(), rng)
            food, ghosts = places(other.food), list(map(place, other.ghosts))
            assert not food & set(path)
            assert {(0, 1), (16, 1), (0, 15), (16, 15)} - set(path) <= food
            assert expected_bits(ROWS, path[-1], ghosts, set()) == state.sensed & ~256
            assert_smells_can_be_explained(path, smells, food)
            assert [model.prior(other, way) for way in range(4)] == [
                model.prior(state, way) for way in range(4)
            ]
            assert model.rollout_policy(other, Random(seed)) == model.rollout_policy(state, Random(seed))
            moved += (other.ghosts != state.ghosts).any()
            refilled += food != places(state.food)
    assert min(moved, refilled) > 100


def assert_smells_can_be_explained(path, smells, food):
    """By the food that is left, and food on each cell of the path that no smell rules out."""
    bare, eaten = set(), []
    for at, smelt in zip(path, smells, strict=True):
        bare |= set() if smelt else around(*at)
        eaten.append(at if at not in bare and ROWS[at[1]][at[0]] in ".o" else None)
        bare.add(at)
    for step, (at, smelt) in enumerate(zip(path, smells, strict=True)):
        assert bool(around(*at) & (food | set(eaten[step:]))) == smelt


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it_and_it_is_drawn():
    env = gym.make("mctsplan/PocMan-v0", maze="micro", render_mode="ansi")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert env.render().splitlines()[6][6] == "P"
    assert env.step(SOUTH)[1] == -26


def test_an_unknown_maze_is_refused():
    with pytest.raises(mctsplan.SettingError, match=r"maze='big' .* full, mini, micro"):
        PocMan(maze="big")
