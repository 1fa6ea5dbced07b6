"""The published instances, against their published solutions and against other readers."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from file_samples import content

from mctsplan_envs import read

DATA = Path(os.environ.get("MCTSPLAN_DATA", "no data"))
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="set MCTSPLAN_DATA to the public instances' folder")


def files(*patterns):
    paths = [path for pattern in patterns for path in sorted(DATA.glob(pattern)) if path.suffix != ".csv"]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def best_known(path):
    with (path.parent / "best_known.csv").open() as table:
        return next(row for row in csv.DictReader(table) if row["name"] == path.name.partition(".")[0])


@files("jobshop/*", "flexible/*.fjs")
def test_shops_have_their_published_size(path):
    model = read(path)
    jobs, machines = map(int, best_known(path)["size"].split("x"))
    assert (len(content(model)), model.instance.flexible) == (jobs, path.suffix == ".fjs")
    assert set(model.instance.machine_names) <= set(range(machines))


def test_one_shop_in_several_formats():
    many, taillard = DATA / "jobshop_formats/jobshop1.txt", DATA / "jobshop_formats/tai015_15.txt"
    assert all(read(many, instance=number) for number in (1, 41, 82))
    for name in "abz7", "ft06", "la39", "orb07":
        assert content(read(many, instance=name)) == content(read(DATA / "jobshop" / name))
    for number in 1, 2, 3:
        assert content(read(taillard, instance=number)) == content(read(DATA / f"jobshop/ta0{number}"))
    assert content(read(DATA / "flexible/mk01_zero_based.txt")) == content(read(DATA / "flexible/Mk01.fjs"))


@files("tsp/*tsp")
def test_published_tours_have_the_published_lengths(path):
    model, known = read(path), best_known(path)
    assert (model.size, model.symmetric) == (int(known["size"]), path.suffix == ".tsp")
    if known["has_tour"] == "yes":
        words = path.with_suffix(".opt.tour").read_text().partition("TOUR_SECTION")[2].split()
        tour = [int(word) - 1 for word in words[: model.size]]
        start = tour.index(0) + 1
        assert model.solution(tour[start:] + tour[:start]).objective == int(known["best"])


@files("cvrp/*.sol", "vrptw/*.sol")
def test_published_routes_have_the_published_costs(path):
    model = read(path.with_suffix(".vrp" if path.parent.name == "cvrp" else ".txt"))
    *routes, cost = path.read_text().strip().splitlines()
    actions = [int(stop) for route in routes for stop in [*route.partition(":")[2].split(), 0]]
    assert model.solution(actions).objective == float(cost.split()[1])


@files("cvrp/*.vrp", "vrptw/*.txt")
def test_vrplib_reads_the_same_data(path):
    solomon = path.suffix == ".txt"
    theirs = pytest.importorskip("vrplib").read_instance(path, "solomon" if solomon else "vrplib")
    distances, depot, demands, capacity, windows, service, vehicles, _ = content(read(path))
    assert np.abs(distances - theirs["edge_weight"]).max() <= (0.1 if solomon else 0.5) + 1e-6
    assert (depot, demands, capacity) == (0, theirs["demand"].tolist(), theirs["capacity"])
    expected = [np.array(theirs.get(key)).tolist() for key in ("time_window", "service_time", "vehicles")]
    assert [windows, service, vehicles] == expected


@files("samegame/*.txt")
def test_boards(path):
    assert ["".join(row) for row in content(read(path))[1]] == path.read_text().split()[3:]
