"""Sailing: value iteration against reference values; the model and the planner against value iteration."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import mctsplan
from mctsplan import State
from mctsplan_envs import Sailing

START_TIMES = {
    5: [12.1356, 9.4073, 11.8589, 17.0829, 23.5795, 27.7149, 23.1720, 17.0461],
    10: [30.3572, 26.8481, 29.8486, 36.8683, 44.6746, 48.5521, 44.6451, 37.0120],
}


class Forced:
    """A generator that gives one chosen outcome, and notes its probability."""

    def __init__(self, index):
        self.index = index

    def outcome(self, probabilities):
        self.probability = probabilities[self.index]
        return self.index


def legal(model, state):
    out = np.empty(8, np.int64)
    return out[: model.legal_actions(state, out)].tolist()


@pytest.mark.parametrize("size", START_TIMES)
def test_value_iteration_gives_the_reference_times(size):
    values = Sailing(size=size).optimal_q_values().max(axis=-1)
    assert -values[0, 0, :, 0] == pytest.approx(START_TIMES[size], abs=1e-4)
    assert not values[-1, -1].any()


def test_the_model_satisfies_the_bellman_equation_of_the_solution():
    model = Sailing(size=4)
    q_values = model.optimal_q_values()
    values = q_values.max(axis=-1)
    for x, y, wind, tack in itertools.product(range(4), range(4), range(8), range(3)):
        if x == y == 3:
            continue
        state, expected = State(x=x, y=y, wind=wind, tack=tack), np.full(8, -np.inf)
        for action in legal(model, state):
            expected[action] = 0.0
            for rng in map(Forced, range(3)):
                after = state.copy()
                reward, _ = model.step(after, action, rng)
                expected[action] += rng.probability * (reward + values[tuple(model.observe(after))])
        np.testing.assert_allclose(q_values[x, y, wind, tack], expected, atol=1e-8)


@settings(deadline=None, derandomize=True)
@given(st.integers(2, 12), st.integers(0, 2**32))
def test_a_voyage_stays_on_the_lake_and_ends_only_at_the_goal(size, seed):
    model, rng = Sailing(size=size), mctsplan.Random(seed)
    state = model.initial_state(rng)
    for _ in range(50):
        headings = legal(model, state)
        reward, done = model.step(state, headings[rng.integers(len(headings))], rng)
        assert 1 <= -reward <= 4 * math.sqrt(2) + 3
        assert model.observe(state) in model.observation_space
        assert done == (state.x == state.y == size - 1)
        if done:
            break


def test_the_planner_loses_almost_no_time():
    model, rng = Sailing(size=5), np.random.default_rng(0)
    q_values, regrets = model.optimal_q_values(), []
    planner = mctsplan.Planner(model, budget=mctsplan.Budget(steps=50_000), seed=0)
    for x, y, wind, tack in rng.integers([4, 5, 8, 3], size=(30, 4)).tolist():
        planner.reset()
        result = planner.plan(state=State(x=x, y=y, wind=wind, tack=tack))
        exact = q_values[x, y, wind, tack]
        assert list(result.actions) == np.flatnonzero(np.isfinite(exact)).tolist()
        regrets.append(exact.max() - exact[result.action])
    assert np.mean(regrets) < 0.1  # a random heading loses about 6


def test_the_goal_is_not_searched():
    with pytest.raises(mctsplan.ProblemError, match="no legal action"):
        mctsplan.Planner(Sailing(size=3)).plan(state=State(x=2, y=2, wind=0, tack=0))


def test_the_lake_as_text():
    text = Sailing(size=3).describe(State(x=1, y=0, wind=3, tack=2))
    assert text == ". . G\n. . .\n. B .\nwind towards SE, port tack"


def test_the_plot_shows_the_best_headings_over_their_times():
    model, ax = Sailing(size=4), Figure().subplots()
    assert model.plot_policy(wind=2, tack=1, ax=ax) is ax
    q_values = model.optimal_q_values()[:, :, 2, 1]
    np.testing.assert_allclose(ax.images[0].get_array(), -q_values.max(axis=-1).T)
    (arrows,) = ax.collections
    headings = np.rint(np.arctan2(arrows.U, arrows.V) / (np.pi / 4)).astype(int) % 8
    assert len(headings) == 15
    assert np.array_equal(headings, q_values[arrows.X, arrows.Y].argmax(axis=-1))


def test_the_plot_marks_the_headings_that_lose_time():
    model = Sailing(size=4)
    best = model.optimal_q_values().argmax(axis=-1)

    def policy(state):
        return 5 if (state.x, state.y) == (2, 1) else best[tuple(model.observe(state))]

    (arrows,) = model.plot_policy(policy, ax=Figure().subplots()).collections
    colours = [to_hex(colour) for colour in arrows.get_facecolor()]
    odd = [at for at, colour in enumerate(colours) if colour != colours[0]]
    assert arrows.XY[odd].tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wind": 8}, "wind=8"),
        ({"tack": -1}, "tack=-1"),
        ({"policy": "uct"}, "cannot be called"),
        ({"policy": lambda state: 4}, r"one of \[0, 1, 2\]"),
    ],
)
def test_the_plot_refuses_what_cannot_be_sailed(options, message):
    with pytest.raises(mctsplan.SettingError, match=message):
        Sailing(size=3).plot_policy(ax=Figure().subplots(), **options)
