"""`plot_belief` shows the weights that a belief was given."""

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from matplotlib.figure import Figure

from mctsplan import Belief, SettingError, State, plot_belief


class Still:
    partially_observed = True
    action_space, observation_space = Discrete(1), Discrete(1)

    def initial_state(self, rng):
        return State(value=0)

    def step(self, state, action):
        return 0.0, False

    def observe(self, state):
        return 0


def plot(values, weights=None, feature="value"):
    belief = Belief(Still(), [State(value=value) for value in values], weights)
    ax = Figure().subplots()
    assert plot_belief(belief, feature, ax=ax) is ax
    return ax


def heights(ax):
    return [bar.get_height() for bar in ax.patches]


def labels(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def test_few_numbers_get_a_bar_each_in_their_order():
    ax = plot([7, 2, 7], [3, 2, 5])
    assert (labels(ax), heights(ax), ax.get_xlabel()) == (["2", "7"], pytest.approx([0.2, 0.8]), "value")


def test_many_texts_are_cut_to_the_likeliest():
    ax = plot(range(15), range(1, 16), lambda state: f"card {state.value}")
    assert labels(ax) == [*(f"card {number}" for number in range(14, 2, -1)), "3 more"]
    assert heights(ax)[-1] == pytest.approx(6 / 120)


def test_whole_numbers_get_a_bin_each():
    ax = plot(range(-10, 10), range(1, 21))
    assert heights(ax) == pytest.approx(np.arange(1, 21) / 210)
    assert [bar.get_center()[0] for bar in ax.patches] == pytest.approx(range(-10, 10))


def test_a_histogram_is_weighted():
    values = np.linspace(0, 1, 400)
    ax = plot(values.tolist(), values)
    assert np.dot(heights(ax), [bar.get_center()[0] for bar in ax.patches]) == pytest.approx(2 / 3, abs=0.01)


def test_arrays_get_the_mean_of_each_part():
    assert heights(plot([np.array([True, False]), np.array([True, True])], [3, 1])) == [1, 0.25]
    (image,) = plot([np.eye(2), np.ones((2, 2))], [3, 1]).images
    assert image.get_array().tolist() == [[1, 0.25], [0.25, 1]]


def test_refusals():
    with pytest.raises(SettingError, match="NoneType cannot be plotted"):
        plot_belief(None, "value")
    with pytest.raises(SettingError, match="valeu"):
        plot([1], feature="valeu")
    with pytest.raises(SettingError, match="cannot be counted"):
        plot([{1}, {2}])
