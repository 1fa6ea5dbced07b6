"""Each format gives the model that its constructor makes from the same numbers."""

import gzip

import numpy as np
import pytest
from file_samples import FLEXIBLE, MATRIX, POINTS, SAMPLES, SHOP, WINDOWS, content

from mctsplan import SettingError
from mctsplan_envs import TSP, BubbleBreaker, Clickomania, JobShop, Routing, SameGame

LOADED = {"demands": [0, 4, 5, 6], "capacity": 10}
TIMED = {**LOADED, "windows": WINDOWS, "service": [0, 10, 10, 10], "vehicles": 2}
BOARD = ["RRGB", "GRGB", "GBBR"]
NUMBERED = [[1, 1, 2, 3], [2, 1, 2, 3], [2, 3, 3, 1]]
MODELS = {
    "orlib": lambda: JobShop(SHOP),
    "taillard": lambda: JobShop(SHOP),
    "fjs": lambda: JobShop(FLEXIBLE),
    "tsp": lambda: TSP(POINTS, metric="euc_2d"),
    "matrix": lambda: TSP(distances=MATRIX),
    "cvrp": lambda: Routing(POINTS, metric="euc_2d", **LOADED),
    "vrptw": lambda: Routing(POINTS, metric="euc_2d", **TIMED),
    "solomon": lambda: Routing(POINTS, metric="truncated", **TIMED),
    "board": lambda: SameGame(BOARD),
}
SAVED = {
    "as is": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "spaced out": lambda text: ("\n" + text.replace("\n", " \n\n  ")).encode(),
    "pasted from the web": lambda text: text.replace(" ", "\xa0").encode(),
    "comments": lambda text: ("# über\n" + text.replace("\n", " # so\n")).encode("cp1252"),
    "no last newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_read_however_it_was_saved(read_text, name, saved):
    assert content(read_text(SAVED[saved](SAMPLES[name]))) == content(MODELS[name]())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("orlib", "2 3\n1 3 2 2 3 12\n1 2 3 1 2 4\n"),
        ("orlib", "A shop of 2 jobs\n2 3\n0 3 1 2 2 12\n0 2 2 1 1 4\n"),
        ("orlib", "2 3\n0 3 1 2 2 12 -1 -1\n0 2 2 1 1 4 -1 -1\n"),
        ("taillard", "2 3\n3 2 12\n2 1 4\n1 2 3\n1 3 2\n"),
        ("taillard", "2 3\nTimes\n3 2 12\n2 1 4\nMachines\n1 2 3\n1 3 2\n"),
        ("fjs", "2 3\n2 2 0 3 2 5 1 1 2\n3 1 2 4 2 0 1 1 6 1 1 17"),
        ("fjs", SAMPLES["fjs"].replace("1.4", "1,4")),
        ("fjs", SAMPLES["fjs"].replace("2 3 1.4", "2 9")),
        ("tsp", SAMPLES["tsp"].replace("TSP\n", "TSP (four towns)\n").replace("EOF\n", "")),
        ("tsp", SAMPLES["tsp"].replace("1 0 0\n2 3 4", "002 3.0e+00 4\n001 0 0")),
        ("tsp", SAMPLES["tsp"].lower().replace("type : tsp", "comment : a\ncomment : b:\nc d")),
        ("cvrp", SAMPLES["cvrp"].replace("DEPOT_SECTION\n1\n-1\n", "")),
        (
            "vrptw",
            SAMPLES["vrptw"].replace("SERVICE_TIME : 10", "SERVICE_TIME_SECTION\n1 0\n2 10\n3 10\n4 10"),
        ),
        (
            "solomon",
            SAMPLES["solomon"].replace("\nNUMBER     CAPACITY\n  2         10", " NUMBER 2\nCAPACITY 10"),
        ),
        ("board", "RRGB\nGRGB\nGBBR\n"),
        ("board", "4 3\nR R G B\nG R G B\nG B B R\n"),
    ],
)
def test_dialects(read_text, name, text):
    assert content(read_text(text)) == content(MODELS[name]())


def test_boards_of_numbers(read_text):
    spaced = "1 1 2 3\n2 1 2 3\n2 3 3 1\n"
    for text in f"3 4 3\n{spaced}", spaced.replace(" ", ""):
        assert content(read_text(text)) == content(SameGame(NUMBERED))
    assert content(read_text(spaced, game="clickomania")) == content(Clickomania(NUMBERED))
    assert content(read_text(SAMPLES["board"], game="Bubble Breaker")) == content(BubbleBreaker(BOARD))


def test_lines_that_fit_both_shop_formats(read_text):
    assert content(read_text("2 2\n1 1 0 5\n1 1 0 3\n")) == content(
        JobShop([[(1, 1), (0, 5)], [(1, 1), (0, 3)]])
    )
    assert content(read_text("2 2\n1 1 0 5\n1 1 1 3\n")) == content(JobShop([[(0, 5)], [(1, 3)]]))


@pytest.mark.parametrize("diagonal", ["", "_DIAG"])
@pytest.mark.parametrize("order", ["ROW", "COL"])
@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
def test_triangular_layouts(read_text, side, order, diagonal):
    cells = [(a, b) if order == "ROW" else (b, a) for a in range(4) for b in range(4)]
    listed = [(r, c) for r, c in cells if (diagonal if r == c else (r < c) == (side == "UPPER"))]
    weights = " ".join(str(MATRIX[r][c] or -1) for r, c in listed)
    text = SAMPLES["matrix"].replace("UPPER_ROW", f"{side}{diagonal}_{order}")
    assert content(read_text(text.replace("2 3 5\n7 11\n13", weights))) == MATRIX


def test_a_large_asymmetric_matrix_wrapped_at_any_width(read_text):
    matrix = np.random.default_rng(0).integers(10**6, size=(300, 300)) * (1 - np.eye(300, dtype=int))
    lines = [" ".join(map(str, row)) for row in (matrix + 10**18 * np.eye(300, dtype=int)).reshape(-1, 9)]
    head = "TYPE: ATSP\nDIMENSION: 300\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
    text = f"{head}EDGE_WEIGHT_SECTION\n" + "\n".join(lines)
    assert content(read_text(text)) == matrix.tolist()
    with pytest.raises(SettingError, match='line 9006: distance "x'):
        read_text(text.replace(lines[9000], f"x{lines[9000]}"))


@pytest.mark.parametrize(
    ("kind", "point", "distance"),
    [
        ("EUC_2D", "1.5 2", 3),
        ("CEIL_2D", "1 1", 2),
        ("FLOOR_2D", "2 2", 2),
        ("EXACT_2D", "1.5 2", 2.5),
        ("MAN_2D", "1.3 -2.3", 4),
        ("MAX_2D", "1.3 -2.6", 3),
        ("ATT", "30 40", 16),
        ("GEO", "0 1", 112),
        ("EUC_3D", "2 3 6.4", 7),
        ("MAN_3D", "1.3 -2.3 1", 5),
        ("MAX_3D", "1 2 -6.5", 7),
    ],
)
def test_weight_types(read_text, kind, point, distance):
    origin = " 0" * len(point.split())
    text = f"TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n1{origin}\n2 {point}\n"
    assert content(read_text(text)) == [[0, distance], [distance, 0]]


def test_a_limit_on_a_routes_length_is_kept(read_text):
    model = read_text(
        SAMPLES["cvrp"].replace("CAPACITY : 10", "CAPACITY : 99\nDISTANCE : 26\nSERVICE_TIME : 2")
    )
    assert model.solution([1, 2, 0, 3, 0]).objective == 40  # the first route takes 20 + 2 × 2
    with pytest.raises(Exception, match="feasible"):
        model.solution([1, 3, 0, 2, 0])  # 23 + 2 × 2


def test_options_replace_the_files_fleet(read_text):
    changes = {"capacity": 7, "vehicles": 3, "speed": 2}
    for name, metric in ("solomon", "truncated"), ("vrptw", "euc_2d"):
        expected = Routing(POINTS, metric=metric, **TIMED | changes)
        assert content(read_text(SAMPLES[name], **changes)) == content(expected)


def test_choosing_among_instances(read_text):
    rule = " +++++\n"
    text = (
        f"This file holds 2 instances, from\nManagement Science 34, 391-401.\n{rule} instance one\n{rule}"
        f" A 1x1 shop\n 1 1\n 0 5\n{rule} instance two\n{rule} A 2x3 shop\n{SAMPLES['orlib']} +++ EOF +++\n"
    )
    for instance in "two", "TWO", 2, "2":
        assert content(read_text(text, instance=instance)) == content(JobShop(SHOP))
    for instance in None, "three", 0, 3:
        with pytest.raises(SettingError, match=r"holds 2 instances.*--instance.*: one, two\."):
            read_text(text, instance=instance)
    second = read_text(SAMPLES["taillard"].replace("12", "13") + SAMPLES["taillard"], instance=2)
    assert content(second) == content(JobShop(SHOP))


@pytest.mark.parametrize(
    "text",
    [
        "job machine duration\n1 1 5\n1 2 3\n",
        "Plan 7\n\njob\tmachine\tduration\n2\t1\t5\n1\t2\t3\n",
        "x y\n1 2\n3 4\n5 6\n",
        "x y\n2 2\n30 40\n5 5\n",
        "\t1\t2\t3\n1\t0\t5\t3\n2\t5\t0\t2\n3\t3\t2\t0\n",
        "0 5 3\n5 0 2\n3 2 0\n",
        "Name: week 7\nDimension: all\nname,x,y\nA,1,2\nB,3,4\n",
        "Vehicles 3\nCapacity 10\nname,x,y\nA,1,2\nB,3,4\n",
        "id\tx\ty\tdemand\tservice\n1\t40\t50\t\t\n2\t45\t68\t10\t9\n3\t5\t8\t1\t9\n",
        "CUST NO.,XCOORD.,YCOORD.\n0,40,50\n1,45,68\n",
    ],
)
def test_tables_are_left_to_the_spreadsheet_reader(read_text, monkeypatch, text):
    monkeypatch.setattr(
        "mctsplan_envs.files.reading.read_sheet", lambda path, data, text, **given: (text, given)
    )
    assert read_text(text, capacity=5) == (text, {"capacity": 5})
