"""Places: validation, the two sets of distance formulas, neighbour lists and the map."""

import io
import math
import os
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from mctsplan_envs import TSP, InstanceError
from mctsplan_envs.places.chart import plot_map, positions
from mctsplan_envs.places.distances import MOST_TABULATED, distance
from mctsplan_envs.places.instance import checked_places
from mctsplan_envs.places.metrics import METRICS
from mctsplan_envs.places.neighbours import nearest_neighbours
from mctsplan_envs.places.reference import reference_distance

PAIR = [[0, 0], [3, 4]]


def places_of(points=None, distances=None, metric="euclidean", names=None):
    return checked_places(points, distances, metric, names)


def measured(places):
    measure = reference_distance(places)
    return np.array([[measure(a, b) for b in range(places.size)] for a in range(places.size)])


@pytest.mark.parametrize(
    ("metric", "end", "expected"),
    [
        ("euclidean", (1, 1), math.sqrt(2)),
        ("euc_2d", (1.5, 2), 3),
        ("ceil_2d", (1, 1), 2),
        ("truncated", (2, 2), 2.8),
        ("att", (30, 40), 16),
        ("man_2d", (1.3, -2.3), 4),
        ("max_2d", (1.3, -2.5), 3),
        ("haversine", (90, 0), 6371.0088 * math.pi / 2),
        ("haversine", (0, 180), 6371.0088 * math.pi),
        ("geo", (0, -1.30), 167),
    ],
)
def test_distances_worked_out_by_formula(metric, end, expected):
    model = TSP([(0, 0), end], metric=metric)
    assert distance(model, 0, 1) == pytest.approx(expected)
    assert reference_distance(model.places)(1, 0) == pytest.approx(expected)


@pytest.mark.parametrize("size", [50, MOST_TABULATED + 1])
@pytest.mark.parametrize("metric", METRICS)
def test_the_models_and_the_checkers_measure_alike(metric, size):
    points = np.random.default_rng(0).uniform(-80, 80, (size, 2)).round(1)
    model = TSP(points, metric=metric)
    assert len(model.matrix) == (size if size == 50 else 0)
    measure = reference_distance(model.places)
    for a, b in np.ndindex(20, 20):
        assert distance(model, a, b) == pytest.approx(measure(a, b), rel=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_neighbours_are_the_nearest(metric):
    rng = np.random.default_rng(1)
    cluster, pile = rng.normal(40, 0.5, (80, 2)), np.full((30, 2), 7.0)
    places = places_of(np.vstack([rng.uniform(-80, 80, (90, 2)), cluster, pile]), metric=metric)
    lengths = measured(places) + np.diag([np.inf] * places.size)
    near = nearest_neighbours(places, 12)
    assert np.allclose(np.take_along_axis(lengths, near, axis=1), np.sort(lengths, axis=1)[:, :12])
    assert all(len(set(row)) == 12 for row in near.tolist())


def test_neighbours_in_a_matrix_have_a_direction():
    places = places_of(distances=[[9, 1, 2], [5, 9, 3], [4, 6, 9]])
    assert nearest_neighbours(places, 5).tolist() == [[1, 2], [2, 0], [0, 1]]
    assert nearest_neighbours(places, 1, incoming=True).tolist() == [[2], [0], [0]]


@pytest.mark.parametrize(
    ("given", "words", "item"),
    [
        ({}, "no places", ()),
        ({"points": []}, "empty", ()),
        ({"points": 5}, "not a table", ()),
        ({"points": [[0, 0], [1]]}, "not a table", ()),
        ({"points": [[0, "x"]]}, "not a table", ()),
        ({"points": [[0, 0, 0]]}, "shape (1, 3)", ()),
        ({"points": [[0, 0], [None, 1]]}, "coordinate nan", (1,)),
        ({"points": [[0, 0], [120, 45]], "metric": "haversine"}, "latitude 120", (1,)),
        ({"points": np.zeros((20_001, 2))}, "limit is 20,000", ()),
        ({"points": PAIR, "metric": "crow"}, "haversine", ()),
        ({"distances": [[0]] * 5_001}, "limit is 5,000", ()),
        ({"distances": [[0, 1]]}, "a row and a column", ()),
        ({"distances": [[0, 1], [-2, 0]]}, "node 1 to node 0 is -2", (1,)),
        ({"distances": [[0, np.inf], [1, 0]]}, "is inf", (0,)),
        ({"distances": [[0]], "points": PAIR}, "2 points", ()),
        ({"points": PAIR, "names": "ab"}, "not a list", ()),
        ({"points": PAIR, "names": ["a"]}, "1 names for 2", ()),
        ({"points": PAIR, "names": ["a", "a"]}, "used twice", (1,)),
        ({"points": PAIR, "names": ["a", " "]}, "blank", (1,)),
    ],
)
def test_bad_places_are_refused(given, words, item):
    with pytest.raises(InstanceError, match=re.escape(words)) as caught:
        places_of(**given)
    assert caught.value.item == item


def test_the_diagonal_is_ignored_and_the_users_array_is_untouched():
    given = np.array([[np.nan, 2], [2, -0.5]])
    places = places_of(distances=given)
    assert (places.symmetric, places.whole, given[1, 1]) == (True, True, -0.5)


@pytest.mark.parametrize("size", [1, 2, 40, 350])
def test_a_map_from_distances_keeps_them(size):
    lengths = measured(places_of(np.random.default_rng(2).random((size, 2))))
    assert np.allclose(measured(places_of(positions(places_of(distances=lengths)))), lengths)


def test_a_map_across_the_date_line_stays_in_one_piece():
    at = positions(places_of([[-17, 179], [-16, -179]], metric="haversine"))
    assert at[1, 0] - at[0, 0] == pytest.approx(2)


def test_odd_names_do_no_harm_and_a_made_up_layout_says_so():
    places = places_of(distances=1 - np.eye(3), names=["$\\oops$", "_x", "long " * 30])
    ax = plot_map(places, [[0, 1, 0], [0, 2, 0]], home=0, title="$\\bad$", ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert "from the distances" in ax.get_xlabel()
    assert max(len(text.get_text()) for text in ax.texts) < 20


@pytest.mark.parametrize(
    ("name", "length"),
    [
        *[("tsp225", 3916), ("pcb442", 50778), ("pr1002", 259045), ("att48", 10628), ("ulysses22", 7013)],
        *[("gr202", 40160), ("bays29", 2020), ("bayg29", 1610), ("gr120", 6942)],
    ],
)
def test_published_tours_have_their_published_lengths(name, length):
    if "MCTSPLAN_DATA" not in os.environ:
        pytest.skip("MCTSPLAN_DATA is not set")
    from mctsplan_envs import read

    folder = Path(os.environ["MCTSPLAN_DATA"], "tsp")
    model = read(next(folder.rglob(f"{name}.tsp")))
    listing = next(folder.rglob(f"{name}.opt.tour")).read_text().split("TOUR_SECTION")[1]
    order = [int(word) - 1 for word in listing.split()[: model.size]]
    start = order.index(0)
    assert model.solution(order[start + 1 :] + order[: start + 1]).objective == length
