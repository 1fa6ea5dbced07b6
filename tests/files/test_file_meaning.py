"""All that a benchmark file says is honoured, refused by name, or listed beside the answer."""

import math

import numpy as np
import pytest
from file_samples import POINTS, SAMPLES, SHOP, content

from mctsplan import ProblemError, SettingError
from mctsplan_envs import JobShop

ROUNDED = {"round": lambda d: int(d + 0.5), "truncate": lambda d: int(10 * d) / 10, "exact": float}
CVRP = SAMPLES["cvrp"]


def with_keyword(text, line):
    return text.replace("DIMENSION", f"{line}\nDIMENSION")


@pytest.mark.parametrize("rounding", ROUNDED)
@pytest.mark.parametrize(
    "text",
    [
        *(SAMPLES[name] for name in ("tsp", "cvrp", "vrptw", "solomon")),
        SAMPLES["tsp"].replace("EUC", "FLOOR"),
        with_keyword(CVRP.replace("EUC", "CEIL"), "SCALE : 100"),
    ],
)
def test_a_rounding_replaces_the_formats_own(read_text, text, rounding):
    model = read_text(text, rounding=rounding)
    expected = [[ROUNDED[rounding](math.dist(p, q)) for q in POINTS] for p in POINTS]
    np.testing.assert_allclose(model.matrix, expected)
    assert rounding in model.assumed[0].partition("(")[0]


@pytest.mark.parametrize(("rounding", "length"), [(None, 21.46), ("round", 21), ("truncate", 21.4)])
def test_a_matrix_is_rounded_only_on_request(read_text, rounding, length):
    model = read_text(SAMPLES["matrix"].replace("2 3 5\n7 11\n13", "2.3 3 5.16\n7 11\n7"), rounding=rounding)
    assert model.solution([1, 2, 3, 0]).objective == length


def test_a_routes_length_is_limited_under_the_rounding_in_force(read_text):
    nodes = "NODE_COORD_SECTION\n1 0 0\n2 4.4 0\n3 4.4 3.4\nEOF\n"  # 4 + 3 + 6 rounded, and 13.36 exactly
    text = f"TYPE : VRP\nDIMENSION : 3\nEDGE_WEIGHT_TYPE : EUC_2D\nDISTANCE : 13\n{nodes}"
    assert read_text(text).solution([1, 2, 0]).objective == 13
    with pytest.raises(ProblemError, match="No feasible"):
        read_text(text, rounding="exact").solution([1, 2, 0])
    with pytest.raises(SettingError, match="line 4: a route to stop 2 and back is longer than DISTANCE 11"):
        read_text(text.replace(": 13", ": 11"))


@pytest.mark.parametrize(
    ("kind", "scale", "distance"),
    [("FLOOR_2D", 10, 2.8), ("EUC_2D", 100, 2.83), ("CEIL_2D", 10, 2.9), ("EUC_2D", 1, 3)],
)
def test_a_scale_sets_the_precision(read_text, kind, scale, distance):
    text = f"SCALE: {scale}\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n1 0 0\n2 2 2\n"
    assert content(read_text(text))[0][1] == distance


def test_a_tour_with_one_vehicle_and_a_depot(read_text):
    text = with_keyword(SAMPLES["tsp"], "VEHICLES : 1").replace("EOF", "DEPOT_SECTION\n3\n-1")
    assert read_text(text).solution([1, 2, 3, 0]).order == (2, 3, 0, 1)


def test_keywords_are_refused_together_and_can_be_ignored(read_text):
    text = with_keyword(CVRP, "COMMENT : x\nMax stops : 2\nRISK : low")
    with pytest.raises(SettingError, match="--ignore MAX_STOPS --ignore RISK"):
        read_text(text)
    model = read_text(text, ignore=["Max stops", "RISK"])
    assert (content(model), model.ignored) == (content(read_text(CVRP)), ("MAX_STOPS", "RISK"))
    for name, cause in ("DISTANCE", "names no keyword"), ("DIMENSION", "needs DIMENSION"):
        with pytest.raises(SettingError, match=cause):
            read_text(CVRP, ignore=[name])


@pytest.mark.parametrize(
    ("text", "jobs"),
    [
        ("2\n3\n3 2 12\n2 1 4\n1 2 3\n1 3 2\n", SHOP),
        ("2\n3\n0 3 1 2 2 12\n0 2 2 1 1 4\n", SHOP),
        ("3 3\n1 7\n0 3 1 2 2 12\n2 5 0 1", [[(1, 7)], SHOP[0], [(2, 5), (0, 1)]]),
        ("2 3\n0 3 1 2 2 12\n1 7\n", [SHOP[0], [(1, 7)]]),
        ("2 2\n0 3 1 2 0 9\n1 7 0 1 1 8\n", [[(0, 3), (1, 2), (0, 9)], [(1, 7), (0, 1), (1, 8)]]),
    ],
)
def test_shops_of_other_shapes(read_text, text, jobs):
    assert content(read_text(text)) == content(JobShop(jobs))


def test_a_cut_that_cannot_be_seen_is_an_assumption(read_text):
    assert "last number" in read_text(SAMPLES["fjs"][:-2]).assumed[-1]
    assert read_text(SAMPLES["fjs"]).assumed == ()
    assert "customer 2 is the last" in read_text(SAMPLES["solomon"].partition("    3      -2")[0]).assumed[-1]


def test_a_remark_below_a_shop_is_listed(read_text):
    assert read_text(SAMPLES["orlib"] + "Optimum: 17\n").ignored == ('line 5, "Optimum: 17"',)


@pytest.mark.parametrize(
    ("text", "shop"),
    [
        ("2 3\n3 2 12\n2 1 4\n", "flow"),
        ("2 3\n3 2\n2 1\n12 4\n", "flow"),
        ("2\n3\n3 2 12\n2 1 4\n", "open"),
        ("2 3\nTimes\n3 2 12\n2 1 4\n", "flow"),
        ("number of jobs, number of machines, seed :\n2 3 99\nprocessing times :\n3 2\n2 1\n12 4\n", "flow"),
        ("2 3\nprocessing times :\n3 2 12\n4 1 2\nmachines :\n1 2 3\n3 2 1\n", "open"),
    ],
)
def test_tables_of_durations(read_text, text, shop):
    model = read_text(text, shop=shop)
    times = [
        [time for _, time in sorted(op.copy().popitem() for op in job)]
        for job in model.instance.jobs.values()
    ]
    assert (times, f"{shop} shop" in model.summary) == ([[3, 2, 12], [2, 1, 4]], True)
    with pytest.raises(SettingError):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("3 20 1\n0 5 5 0 0 90 0 0 0\n1 1 1 4 0 60 2 0 2\n2 9 9 -4 0 70 2 1 0\n", {}, "pickup"),
        ("2 1 1 2\n0 50\n0 50\n1 7 7 0 9 1 2 1 2\n2 1 1 0 0 0 0\n3 8 2 0 0 0 0\n", {}, "several depots"),
        ("2 40 200 10\n5 5\n1 9 7\n8 2 30\n", {}, "vrpnc"),
        ("3 1\n4\n0 0 1 2\n5 3 1 3\n0 0 0\n", {}, "Projects"),
        ("2 2 1\n1 1 1 5\n1 1 2 4\n0 1\n2 0\n0 3\n1 0\n", {}, "setup times"),
        ("3 3\n20 30 40\n11 12 13\n9 8 7\n", {}, "open shop or a flow shop"),
        ("2 2\n20 30\n11 12\n", {"shop": "flow"}, "jobs or machines"),
        (SAMPLES["orlib"], {"shop": "flow"}, "job 1 does not"),
        (SAMPLES["fjs"], {"shop": "open"}, "no choice of machines"),
        (SAMPLES["orlib"], {"shop": "corner"}, "job, flow, open"),
        ("name,x,y\nA,0,0\nB,3,4\n", {"shop": "flow"}, "--shop does not apply"),
        (SAMPLES["orlib"] + "due 20 30\n", {}, '"due 20 30" cannot be honoured'),
        ("Release dates: 0 5\n" + SAMPLES["orlib"], {}, "cannot be honoured"),
        (SAMPLES["matrix"].replace("UPPER_ROW", "UPPER_DIAG_ROW"), {}, "without its diagonal"),
        (with_keyword(SAMPLES["tsp"], "VEHICLES : 2"), {}, "VEHICLES cannot be honoured"),
        (with_keyword(SAMPLES["matrix"], "SCALE : 10"), {}, "SCALE cannot be honoured"),
        (with_keyword(CVRP, "COMMENT : prizes\n2 40\n3 50"), {}, "nor within a section"),
        (SAMPLES["solomon"].replace("DEMAND   READY TIME", "READY TIME   DEMAND"), {}, "Solomon's order"),
        (SAMPLES["solomon"].replace("NUMBER     CAPACITY", "CAPACITY  NUMBER"), {}, "Solomon's order"),
        (CVRP, {"rounding": "up"}, "not known"),
    ],
)
def test_a_refusal_names_its_cause(read_text, text, options, cause):
    with pytest.raises(SettingError, match=cause):
        read_text(text, **options)
