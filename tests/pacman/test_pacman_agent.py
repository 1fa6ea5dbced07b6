"""The compiled agent, in positions whose answer is plain and over a whole maze."""

import gymnasium as gym
import pytest
from test_pacman_rules import cell, play, scene

import mctsplan
from mctsplan import bits
from mctsplan_envs import PacMan
from mctsplan_envs.pacman.tables import DOWN, LEFT, RIGHT, UP


def planner_for(problem):
    return mctsplan.Planner(problem, budget=mctsplan.Budget(steps=4_000), seed=0)


def test_it_turns_back_from_a_ghost_in_its_corridor():
    state = scene((29, 3), LEFT, {0: (28, 1, DOWN)})
    assert planner_for(PacMan()).plan(state=state).action == RIGHT


def test_the_value_shows_a_trap():
    state = scene((29, 5), LEFT, {0: (29, 2, RIGHT), 1: (29, 8, LEFT)})
    assert planner_for(PacMan()).plan(state=state).value < 0.5  # a life is worth 1


@pytest.mark.parametrize(("ghosts", "action"), [({}, UP), ({0: (23, 2, LEFT), 1: (23, 3, LEFT)}, DOWN)])
def test_it_saves_a_power_pill_until_ghosts_are_near(ghosts, action):
    assert planner_for(PacMan()).plan(state=scene((24, 1), DOWN, ghosts)).action == action


def test_it_goes_straight_to_a_last_pill_beyond_its_lookahead():
    state, last = scene((29, 3), RIGHT, pills_left=1), cell(1, 25)
    state.pills[:] = 0
    state.pills[last // 64] = bits.left(1, last % 64)
    planner = planner_for(PacMan())
    shortest = int(PacMan()._distance[0, state.cell, last])
    assert shortest > PacMan.lookahead + 10
    while not state.cleared:
        play(state, planner.plan(state=state).action)
        assert state.steps <= shortest + 8


def test_it_clears_the_first_maze_and_leaves_the_real_game_alone():
    env = gym.make("mctsplan/PacMan-v0")
    _, info = env.reset(seed=0)
    planner, total = planner_for(env), 0
    while info["level"] == 1:
        result = planner.plan()
        observation, reward, _, _, info = env.step(result.action)
        planner.advance(result.action, observation)
        total += reward
    assert "compiled" in result.simulator
    assert (info["cleared"], info["score"]) == (1, total)
    assert total >= 252 * 10 + 4 * 50 + 1_000
