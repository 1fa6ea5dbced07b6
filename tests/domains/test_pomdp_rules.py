"""Tiger, RockSample and LightDark against their published rules. All of it runs as Python."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mctsplan import Random, State
from mctsplan_envs import LightDark, RockSample, Tiger

NORTH, EAST, SOUTH, WEST, SAMPLE, CHECK = range(6)
LISTEN, STOP = 2, 2


def observations(model, state, action, count=4_000):
    rng, seen = Random(1), []
    for _ in range(count):
        after = state.copy()
        model.step(after, action, rng)
        seen.append(model.observe(after))
    return np.array(seen)


def rover(model, x, y, good=True):
    state = model.initial_state(Random(0))
    state.x, state.y, state.good[:] = x, y, good
    return state


def legal(model, state):
    out = np.zeros(model.action_space.n, np.int64)
    return set(out[: model.legal_actions(state, out)].tolist())


def accuracy(rover, rock):
    return (1 + 2 ** (-math.dist(rover, rock) / 20)) / 2


@pytest.mark.parametrize("name", ["Tiger", "RockSample", "LightDark"])
def test_the_environments_conform_and_show_the_hidden_state(name):
    check_env(gym.make(f"mctsplan/{name}-v0").unwrapped, skip_render_check=True)
    for mode in ("ansi", "rgb_array"):
        env, frames = gym.make(f"mctsplan/{name}-v0", render_mode=mode), []
        for seed in range(8):
            env.reset(seed=seed)
            frames.append(env.render())
        assert any(not np.array_equal(frame, frames[0]) for frame in frames)
    assert frames[0].shape[0] % 2 == frames[0].shape[1] % 2 == 0


@pytest.mark.parametrize("side", [0, 1])
def test_the_tiger_is_heard_truly_85_times_in_100(side):
    state = State(tiger=side, heard=2)
    assert np.mean(observations(Tiger(), state, LISTEN) == side) == pytest.approx(0.85, abs=0.02)
    assert (Tiger().step(state, LISTEN, Random(0)), state.tiger) == ((-1, False), side)


@pytest.mark.parametrize(("door", "reward"), [(0, -100), (1, 10)])
def test_opening_a_door_places_the_tiger_anew(door, reward):
    model, rng, states = Tiger(), Random(0), [State(tiger=0, heard=0) for _ in range(2_000)]
    assert {model.step(state, door, rng) for state in states} == {(reward, False)}
    assert {model.observe(state) for state in states} == {2}
    assert np.mean([state.tiger for state in states]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("size", "start", "places"),
    [(7, 3, "20 01 31 63 24 34 55 16"), (11, 5, "03 07 18 24 33 38 43 58 61 93 99")],
)
def test_the_published_fields(size, start, places):
    model, rng = RockSample(size=size), Random(0)
    states = [model.initial_state(rng) for _ in range(1_000)]
    assert " ".join(f"{x}{y}" for x, y in model.places) == places
    assert {(state.x, state.y) for state in states} == {(0, start)}
    assert np.mean([state.good for state in states], axis=0) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("action", "place"), [(NORTH, (4, 3)), (EAST, (5, 2)), (SOUTH, (4, 1)), (WEST, (3, 2))]
)
def test_the_rover_moves_for_nothing(action, place):
    model = RockSample()
    state = rover(model, 4, 2)
    assert model.step(state, action, Random(0)) == (0, False)
    assert ((state.x, state.y), model.observe(state)) == (place, 0)


def test_the_only_way_out_is_east():
    model, moves = RockSample(), set(range(CHECK))
    assert model.step(rover(model, 6, 0), EAST, Random(0)) == (10, True)
    assert legal(model, rover(model, 0, 0)) & moves == {NORTH, EAST}
    assert legal(model, rover(model, 6, 6)) & moves == {EAST, SOUTH, WEST}
    env = gym.make("mctsplan/RockSample-v0")
    env.reset(seed=0)
    assert [env.step(blunder)[1:3] for blunder in (WEST, SAMPLE)] == [(-100, False)] * 2


@pytest.mark.parametrize(("good", "reward"), [(True, 10), (False, -10)])
def test_a_rock_is_sampled_once(good, reward):
    model = RockSample()
    state = rover(model, 3, 1, good)
    before = legal(model, state)
    assert model.step(state, SAMPLE, Random(0)) == (reward, False)
    assert before - legal(model, state) == {SAMPLE, CHECK + 2}
    assert not state.good[2]


@pytest.mark.parametrize(("place", "good"), [((0, 0), True), ((0, 6), False), ((6, 3), True)])
def test_readings_fade_with_distance(place, good):
    model = RockSample()
    seen = observations(model, rover(model, *place, good), CHECK + 3)
    assert np.mean(seen == (1 if good else 2)) == pytest.approx(accuracy(place, (6, 3)), abs=0.015)


def test_the_odds_follow_bayes_rule():
    model, rng = RockSample(), Random(2)
    state, evidence = model.initial_state(rng), np.ones((8, 2))  # [rock, bad or good]
    for _ in range(30):
        state.x, state.y, rock = rng.integers(7), rng.integers(7), rng.integers(8)
        model.step(state, CHECK + rock, rng)
        right = accuracy((state.x, state.y), model.places[rock])
        evidence[rock] *= (1 - right, right) if model.observe(state) == 1 else (right, 1 - right)
        assert state.odds == pytest.approx(evidence[:, 1] / evidence.sum(axis=1))
    draws = [model.perturb(state, rng) or state.good.copy() for _ in range(2_000)]
    assert np.mean(draws, axis=0) == pytest.approx(state.odds, abs=0.04)


def test_preferred_actions_are_legal_and_do_not_peek():
    model, rng = RockSample(), Random(0)
    for _ in range(5):
        state, done = model.initial_state(rng), False
        while not done:
            other, actions = state.copy(), sorted(legal(model, state))
            other.good = ~state.good
            action = model.rollout_policy(state, Random(7))
            assert action == model.rollout_policy(other, Random(7))
            assert action in actions
            assert [model.prior(state, one) for one in actions] == [
                model.prior(other, one) for one in actions
            ]
            _, done = model.step(state, action, rng)


def test_where_light_dark_starts():
    model, rng = LightDark(), Random(0)
    assert {model.initial_state(rng).position for _ in range(2_000)} == set(range(-30, 31))


@pytest.mark.parametrize(
    ("start", "action", "end", "answer"),
    [
        *[(5, action, end, (-1, False)) for action, end in [(0, -5), (1, 4), (3, 6), (4, 15)]],
        (55, 4, 60, (-1, False)),
        (-60, 1, -60, (-1, False)),
        (0, STOP, 0, (100, True)),
        (1, STOP, 1, (-100, True)),
    ],
)
def test_light_darks_moves_and_rewards(start, action, end, answer):
    state = State(position=start, reading=0.0)
    assert (LightDark().step(state, action, Random(0)), state.position) == (answer, end)


@pytest.mark.parametrize(("position", "deviation"), [(-20, 30.0001), (10, 0.0001), (13, 3.0001)])
def test_readings_are_sharp_near_the_light(position, deviation):
    model = LightDark()
    errors = (observations(model, State(position=position - 1, reading=0.0), 3) - position) / deviation
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.05)
    density = model.likelihood(State(position=position, reading=0.0), np.array([position + 2 * deviation]))
    assert density == pytest.approx(math.exp(-2) / deviation)


@pytest.mark.parametrize(("position", "moves"), [(0, 0), (10, 1), (-9, 2), (23, 5)])
def test_the_leaf_value_is_that_of_the_shortest_way(position, moves):
    value = 100 * 0.95**moves - sum(0.95**move for move in range(moves))
    assert LightDark().leaf_value(State(position=position, reading=0.0)) == pytest.approx(value)
