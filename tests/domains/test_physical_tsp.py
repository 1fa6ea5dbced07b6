"""The physical travelling salesman: physics against closed forms, routes against brute force."""

import math
from itertools import pairwise, permutations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mctsplan
from mctsplan import Random
from mctsplan_envs import PhysicalTSP
from mctsplan_envs.physical_tsp.physics import _touches_wall
from mctsplan_envs.physical_tsp.tiles import COLLECTED, WALL, WAYPOINT, path_lengths, spot_at, spots_of

DRIFT, LEFT, RIGHT, THRUST = range(4)
HOOK = """
    .......
    .#####.
    .S.#o#.
    ...#.#.
    ...#...
"""


def start(**keywords):
    model = PhysicalTSP(**keywords)
    return model, model.initial_state(Random(0))


def test_thrust_and_friction_follow_a_geometric_series():
    model, state = start(map="o/" + "./" * 20 + "S")
    y = state.y
    for _ in range(100):
        model.step(state, THRUST)
    speed = 2.475 * (1 - 0.99**100)
    assert (state.vx, state.vy) == pytest.approx((0, -speed))
    assert y - state.y == pytest.approx(247.5 - 99 * speed)


@pytest.mark.parametrize(("action", "facing"), [(LEFT, [-1, 0]), (RIGHT, [1, 0]), (THRUST + RIGHT, [1, 0])])
def test_thirty_ticks_make_a_quarter_turn(action, facing):
    model, state = start(map="o..../...../..S..")
    for _ in range(30):
        model.step(state, action)
    assert model.observe(state)["ship"][4:6] == pytest.approx(facing, abs=1e-6)


@pytest.mark.parametrize(("velocity", "after"), [((-2, 0.4), (2, 0.4)), ((0.4, -2), (0.4, 2))])
def test_a_wall_cancels_the_move_and_reflects_the_ship(velocity, after):
    model, state = start(map="S./.o")
    state.x, state.y, (state.vx, state.vy) = 20.0, 20.0, velocity
    model.step(state, DRIFT)
    assert (state.x, state.y) == (20, 20)
    assert (state.vx, state.vy) == pytest.approx(0.25 * 0.99 * np.array(after))


def test_the_ship_collides_as_a_disc():
    tiles = start(map="S.#./.#../...o")[1].tiles
    corners = 16.0 * np.argwhere(tiles == WALL)[:, ::-1]
    for point in np.random.default_rng(0).uniform(16, (80, 64), (3_000, 2)):
        gap = np.linalg.norm(point - np.clip(point, corners, corners + 16), axis=1).min()
        assert gap == 0 or _touches_wall(tiles, *point) == (gap < 3)


def test_a_waypoint_counts_once_and_buys_a_thousand_ticks():
    model, state = start(map="o./.o/.S")
    rewards, done = [], False
    while not done:
        reward, done = model.step(state, THRUST)
        rewards.append(reward)
    # The first tick at which the series passes the 9 units between the ship's rim and the waypoint's.
    tick = next(n for n in range(99) if 2.475 * (n - 99 * (1 - 0.99**n)) > 9)
    assert (np.argmax(rewards) + 1, len(rewards), state.left) == (tick, tick + 1_000, 1)
    assert sum(rewards) == pytest.approx(1 - len(rewards) / 2_000)


def test_random_maps_have_walls_and_every_waypoint_in_reach():
    model, seen = PhysicalTSP(waypoints=50), set()
    for seed in range(12):
        state = model.initial_state(Random(seed))
        floor, reached = state.tiles != WALL, np.zeros((32, 32), bool)
        reached[spot_at(state.x, state.y)] = True
        for _ in range(200):
            reached |= floor & np.any([np.roll(reached, by, axis) for by in (-1, 1) for axis in (0, 1)], 0)
        assert (reached & (state.tiles == WAYPOINT)).sum() == 50
        assert 0.5 <= floor[1:-1, 1:-1].mean() < 0.95
        seen.add(state.tiles.tobytes())
    assert len(seen) == 12
    fixed = PhysicalTSP(instance_seed=3)
    assert fixed.initial_state(Random(0)) == fixed.initial_state(Random(1))


def test_a_path_goes_round_the_walls():
    _, state = start(map=HOOK)
    assert path_lengths(state.tiles, spots_of(state.tiles, WAYPOINT))[0][3, 2] == 16 * 17


def test_the_route_is_the_shortest_open_path_and_is_kept():
    model, state = start(waypoints=6)
    route = model.choose_tactic(state, None, math.nan)
    ship, waypoints = spot_at(state.x, state.y), spots_of(state.tiles, WAYPOINT)
    fields = dict(zip(waypoints, path_lengths(state.tiles, waypoints), strict=True))

    def length(stops):
        return sum(fields[stop][before] for before, stop in pairwise([ship, *stops]))

    assert length(route.stops) == pytest.approx(min(map(length, permutations(waypoints))))
    assert model.choose_tactic(state, route, 0.0) == route
    state.tiles[route.stops[1]] = COLLECTED
    assert model.choose_tactic(state, route, 0.0).stops == (route.stops[0], *route.stops[2:])
    other = model.initial_state(Random(1))
    assert sorted(model.choose_tactic(other, route, 0.0).stops) == spots_of(other.tiles, WAYPOINT)


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it_and_it_is_drawn():
    env = gym.make("mctsplan/PhysicalTSP-v0", map="###/#o#/#S#/###", render_mode="ansi")
    check_env(gym.make("mctsplan/PhysicalTSP-v0").unwrapped)
    env.reset(seed=0)
    assert env.render() == "# # #\n# o #\n# ↑ #\n# # #\ntick 0, 1 to go, speed 0.00"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"waypoints": 0}, "waypoints=0 .* from 1 to 50"),
        ({"instance_seed": -1}, "instance_seed=-1"),
        ({"map": "So", "waypoints": 1}, "waypoints=1 is for a random map"),
        ({"map": ["So"]}, "is not text"),
        ({"map": ""}, "0 ships"),
        ({"map": "S."}, "0 waypoints"),
        ({"map": "So/.x"}, "'x' in row 2"),
        ({"map": "So/."}, "row 2 has 1 tiles"),
        ({"map": "So" + "." * 63}, "at most 64"),
        ({"map": "S#/#o"}, "row 2, column 2 is walled off"),
    ],
)
def test_a_bad_map_is_refused(keywords, message):
    with pytest.raises(mctsplan.SettingError, match=message):
        PhysicalTSP(**keywords)


def test_the_planner_flies_away_from_a_waypoint_to_get_round_a_wall():
    env = gym.make("mctsplan/PhysicalTSP-v0", map=HOOK)
    env.reset(seed=0)
    planner, done = mctsplan.Planner(env, budget=mctsplan.Budget(steps=20_000), seed=0), False
    while not done:
        action = planner.plan().action
        observation, _, done, _, _ = env.step(action)
        planner.advance(action, observation)
    assert env.unwrapped.state.left == 0
    assert not env.unwrapped.state.fields.any()
