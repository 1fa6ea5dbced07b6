"""The plots show what the result holds, whatever its actions are."""

import dataclasses
import itertools
import math

import matplotlib.pyplot as plt
import numpy as np
import pytest
from gymnasium import spaces
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import same_color
from matplotlib.figure import Figure

import mctsplan
from mctsplan import plot_convergence, plot_root_values, plot_tree
from mctsplan.plots.common import CHOSEN_COLOUR

PLOTS = [plot_tree, plot_root_values, plot_convergence]


class Ladder:
    """Four steps, in each of which a higher action pays more."""

    def __init__(self, space):
        self.action_space = space

    def initial_state(self, rng):
        return mctsplan.State(steps=0, luck=0)

    def step(self, state, action):
        state.steps += 1
        return float(np.sum(action)), state.steps == 4


class LuckyLadder(Ladder):
    def step(self, state, action, rng):
        state.luck = rng.outcome((0.75, 0.25))
        return super().step(state, action)


class Dial:
    """An object whose actions are dictionaries."""

    action_space = spaces.Dict(turn=spaces.Box(-1, 1, (2,)), press=spaces.Discrete(2))
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.steps, float(action["turn"].sum()), self.steps == 3, False, {}

    def clone(self):
        return self.steps

    def restore(self, steps):
        self.steps = steps


def search(problem, algorithm="uct", simulations=400):
    return mctsplan.Planner(problem, algorithm, seed=0).plan(mctsplan.Budget(simulations=simulations))


@pytest.fixture(scope="module")
def results():
    return {
        "few": search(Ladder(spaces.Discrete(3))),
        "hundreds": search(Ladder(spaces.Discrete(500))),
        "untried": search(Ladder(spaces.Discrete(5)), simulations=1),
        "chance": search(LuckyLadder(spaces.Discrete(2)), "uct:backup=bellman"),
        "vectors": search(Ladder(spaces.Box(-1, 1, (9,))), "dpw"),
        "dictionaries": search(Dial(), "dpw"),
        "none": search(Ladder(spaces.Discrete(3)), "random"),
    }


@pytest.fixture(autouse=True)
def _no_windows(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("a plot called show()"))
    yield
    plt.close("all")


def axes(height=5):
    return FigureCanvasAgg(Figure((8, height))).figure.subplots()


def boxes(ax):
    return [text for text in ax.texts if "\n" in text.get_text()]


@pytest.mark.filterwarnings("error", "ignore:'.*deprecated.* use '")  # pyparsing, under an old matplotlib
@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize("kind", ["few", "hundreds", "untried", "chance", "vectors", "dictionaries"])
def test_the_chosen_action_is_named_in_the_axes_given(results, plot, kind):
    result, ax = results[kind], axes()

    def label(action):
        return "$^best$" if repr(action) == repr(result.action) else "other"

    assert plot(result, ax=ax, label=label) is ax
    ax.figure.canvas.draw()
    assert any("^best" in text.get_text() for text in ax.findobj(plt.Text))
    assert not plt.get_fignums()


@pytest.mark.parametrize("plot", PLOTS)
def test_a_result_with_no_search_says_so(results, plot):
    assert [text.get_text() for text in plot(results["none"]).texts] == ["no search"]


@pytest.mark.parametrize("kind", ["few", "hundreds", "untried", "chance", "vectors", "dictionaries"])
def test_the_trees_boxes_fit_without_overlapping(results, kind):
    ax = plot_tree(results[kind])
    ax.figure.canvas.draw()
    extents = [box.get_bbox_patch().get_window_extent() for box in boxes(ax)]
    assert all(ax.figure.bbox.contains(*corner) for extent in extents for corner in extent.corners())
    assert not any(one.overlaps(other) for one, other in itertools.combinations(extents, 2))


@pytest.mark.parametrize("depth", [1, 3])
def test_the_tree_marks_the_principal_variation_down_to_its_depth(results, depth):
    result = results["few"]
    shown = boxes(plot_tree(result, ax=axes(), depth=depth))
    marked = [
        box.get_text() for box in shown if same_color(box.get_bbox_patch().get_edgecolor(), CHOSEN_COLOUR)
    ]
    assert [int(text.split()[0]) for text in marked] == list(result.principal_variation[:depth])
    assert marked[0].split()[1] == str(result.visits.max())
    assert len({box.get_position()[0] for box in shown}) == depth


def test_taller_axes_show_more_of_the_tree(results):
    short, tall = (plot_tree(results["hundreds"], ax=axes(height)) for height in (2, 10))
    assert len(boxes(short)) < len(boxes(tall)) < 30
    assert f"{len(boxes(tall))} of the root's 500 actions" in tall.texts[-1].get_text()


def test_chance_outcomes_carry_their_probabilities(results):
    assert {"0.75", "0.25"} <= {text.get_text() for text in plot_tree(results["chance"], ax=axes()).texts}


def test_root_values_stand_in_the_rows_of_their_actions(results):
    result = results["hundreds"]
    ax = plot_root_values(result, ax=axes(), limit=7)
    actions = [int(text.get_text()) for text in ax.get_yticklabels()]
    assert len(actions) == 7
    assert ax.collections[0].get_offsets().tolist() == [
        [result.q_values[a], y] for y, a in enumerate(actions)
    ]
    assert "7 of 500" in ax.get_ylabel()


def test_an_untried_action_has_a_row_but_no_dot(results):
    ax = plot_root_values(results["untried"], ax=axes())
    assert len(ax.get_yticklabels()) == 5
    assert ax.collections[0].get_offsets()[:, 0].count() == 1


def test_convergence_shows_every_mark_however_many_actions_led(results):
    result = results["hundreds"]
    history = tuple(mark._replace(place=at) for at, mark in enumerate(result.history))
    history = (history[0]._replace(value=math.nan), *history[1:])
    ax = plot_convergence(dataclasses.replace(result, history=history), ax=axes())
    dots = sorted(dot for group in ax.collections for dot in group.get_offsets().tolist() if None not in dot)
    assert dots == [[mark.simulations, mark.value] for mark in history[1:]]
    assert [text.get_text() for text in ax.get_legend().get_texts()][::5] == [str(len(history) - 1), "others"]


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (plot_tree, {"depth": 0}, "depth=0"),
        (plot_root_values, {"limit": 0}, "limit=0"),
        (plot_convergence, {"label": ["a"]}, "label=.* function"),
    ],
)
def test_a_bad_option_is_refused(results, plot, options, message):
    with pytest.raises(mctsplan.SettingError, match=message):
        plot(results["few"], **options)


@pytest.mark.parametrize("plot", PLOTS)
def test_only_a_result_can_be_plotted(results, plot):
    with pytest.raises(mctsplan.SettingError, match=r"Tree cannot be plotted.*planner\.plan"):
        plot(results["few"].tree)
