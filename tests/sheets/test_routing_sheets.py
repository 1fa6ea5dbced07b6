"""Tables of stops, and distance matrices."""

import math
import re
from pathlib import Path

import pytest
from sheet_helpers import model_of, read

import mctsplan_envs
from mctsplan import SettingError
from mctsplan_envs.files.writers import tour_bytes

STOPS = "name,x,y,demand\nA,0,0,0\nB,3,4,5\nC,6,8,2\n"
DISTANCES = [[0, 5, 7], [4, 0, 3], [8, 2, 0]]
SYMMETRIC = [[0, 5, 7], [5, 0, 3], [7, 3, 0]]
ABC = ("A", "B", "C")


def test_stops_alone_are_a_tour():
    assert read("X,Y\n0,0\n3,4\n") == {
        "names": None,
        "points": [[0, 0], [3, 4]],
        "distances": None,
        "metric": "euclidean",
    }


def test_angles():
    tour = read("Town;Lng;Lat\nA;13,405;52,520\nB;70°30'W;33.5° S\n")
    assert (tour["metric"], tour["points"]) == ("haversine", [[52.52, 13.405], [-33.5, -70.5]])


def test_coordinates_with_three_decimals_throughout():
    assert read("x;y\n1,500;2,250\n3,125;4,000\n5,001;6,500\n")["points"][0] == [1.5, 2.25]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("id,name,x,y\n1,A,0,0\n2,B,1,1\n", ("A", "B")),
        ("id,name,x,y\n01,Aldi,0,0\n02,Aldi,1,1\n", ("01", "02")),
        ("Filiale,x,y\nA,0,0\nB,1,1\n", ("A", "B")),
        (",x,y\nA,0,0\nB,1,1\n", ("A", "B")),
        ("notes,x,y\nA,0,0\nB,1,1\n", None),
        ("name,x,y\nA,1,2\nB,1,1\nTotal,5,5\n", ("A", "B", "Total")),
        ("name,x,y\nA,1,2\nB,1,1\nTotal,2,3\n", ("A", "B")),
        ("name,lat,lon\nA,1°N,2°E\nTotal,3°N,1°E\nTotal:,,\n", ("A", "Total")),
    ],
)
def test_names(text, names):
    assert read(text)["names"] == names


@pytest.mark.parametrize(
    ("text", "options", "depot"),
    [
        ("name,x,y\nA,0,0\nHome Depot,1,1\n", {}, 0),
        ("name,x,y\nA,0,0\nDEPOT,1,1\n", {}, 1),
        ("name,x,y,type\nA,0,0,shop\nB,1,1,Depot\n", {}, 1),
        ("name,x,y\nDepot,0,0\nYard,1,1\n", {"depot": "yard"}, 1),
        ("id,x,y\n1,0,0\n0,1,1\n", {"depot": 0}, 1),
        ("x,y\n0,0\n1,1\n", {"depot": "1"}, 1),
    ],
)
def test_the_depot(text, options, depot):
    assert read(text, vehicles=1, **options)["depot"] == depot


def test_a_tour_starts_at_the_depot_and_keeps_the_files_positions():
    tour = model_of("0,5,7\n4,0,3\n8,2,0\n", depot="2").solution([1, 2, 0])
    assert (tour.objective, tour.as_dict()["tour"]) == (16, [2, 0, 1])
    assert [row[2] for row in tour.table()[1]] == [0, 8, 5, 3]
    assert b"TOUR_SECTION\n3\n1\n2\n-1" in tour_bytes(tour, "plan")


def test_a_last_stop_at_the_sum_of_the_others_is_no_total():
    assert len(read(",x,y\n,0,0\n,0,1\n,1,0\n,1,1\n")["points"]) == 4


def test_the_fleet_comes_from_flags_before_columns():
    text = "x,y,demand (kg),capacity (t),vehicles\n0,0,,1.5,2\n1,1,900,,\n"
    assert (read(text)["capacity"], read(text)["vehicles"]) == (1500, 2)
    assert read(text, capacity=950)["capacity"] == 950


def test_a_column_that_may_be_the_demand_waits_for_a_capacity():
    text = STOPS.replace("demand", "pallets")
    with pytest.raises(SettingError, match="pass --capacity"):
        read(text)
    assert read(text, capacity=9)["demands"] == [0, 5, 2]


@pytest.mark.parametrize(
    "text",
    [
        "x,y,opens,closes,service\n0,0,,,\n3,4,08:30,14:00,15\n",
        "x,y,from,to,service (h)\n0,0,,,\n3,4,8:30 am,2 PM,0.25\n",
        "x,y,time window,service\n0,0,,\n3,4,08:30 - 14:00,0:15\n",
        "x,y,ready,due,service\n0,0,,,\n3,4,2030-01-31 08:30,2030-01-31T14:00,15\n",
        ",,Window,,\nx,y,Start,End,Service\n0,0,,,\n3,4,8h30,14h00,15\n",
    ],
)
def test_clock_times_become_minutes(text):
    routing = read(text, speed=30)
    assert routing["windows"] == [[0, math.inf], [510, 840]]
    assert (routing["service"], routing["speed"], routing["clock"]) == ([0, 15], 0.5, True)


def test_plain_windows_keep_their_unit():
    routing = read("CUST NO.,XCOORD.,YCOORD.,READY TIME,DUE DATE,SERVICE TIME\n0,0,0,0,99,0\n1,3,4,10,20,2\n")
    assert (routing["windows"], routing["service"], routing["speed"]) == ([[0, 99], [10, 20]], [0, 2], 1)


@pytest.mark.parametrize(
    ("text", "names", "distances"),
    [
        ("0 5 7\n4 0 3\n8 2 0\n", None, DISTANCES),
        ("999,5,7\n4,999,3\n8,2,999\n", None, DISTANCES),
        (",5,7\n5,,3\n7,3,\n", None, SYMMETRIC),
        ("0,1,2\n1,0,1\n2,1,0\n", None, [[0, 1, 2], [1, 0, 1], [2, 1, 0]]),
        ("0,1,2\n0,5,7\n4,0,3\n8,2,0\n", ("0", "1", "2"), DISTANCES),
        (",1,2,3\n1,0,5,7\n2,4,0,3\n3,8,2,0\n", ("1", "2", "3"), DISTANCES),
        ("A,B,C\n0,5,7\n4,0,3\n8,2,0\n", ABC, DISTANCES),
        ("A,0,5,7\nB,4,0,3\nC,8,2,0\n", ABC, DISTANCES),
        ("  A B C\nA 0 5 7\nB 4 0 3\nC 8 2 0\n", ABC, DISTANCES),
        ("Time,A,B,C\nA,-,5,7\nB,4,-,3\nC,8,2,-\n", ABC, DISTANCES),
        (",C,a,B\nA,7,0,5\nB,3,4,0\nC,0,8,2\n", ABC, DISTANCES),
        (",A,B,C,Total\nA,0,5,7,12\nB,4,0,3,7\nC,8,2,0,10\nTotal,12,7,10,29\n", ABC, DISTANCES),
        ("C,B,A,\n7,5,0,A\n3,0,4,B\n0,2,8,C\n", ABC, DISTANCES),
        (",X,Y,Z\nX,0,5,7\nY,4,0,3\nZ,8,2,0\n", ("X", "Y", "Z"), DISTANCES),
        (",A,B,C\nA,0\nB,5,0\nC,7,3,0\n", ABC, SYMMETRIC),
        (",A,B,C\nA,,5,7\nB,,,3\nC,,,\n", ABC, SYMMETRIC),
        ("0;1,500\n2,5;0\n", None, [[0, 1.5], [2.5, 0]]),
    ],
)
def test_matrices(text, names, distances):
    tour = read(text)
    assert (tour["names"], tour["distances"]) == (names, distances)


def test_a_matrix_longer_than_what_recognition_sees():
    size = 130
    distances = [[(a * 7 + b) % 50 + 1 if a != b else 0 for b in range(size)] for a in range(size)]
    lines = [["", *(f"S{b}" for b in range(size))], *([f"S{a}", *distances[a]] for a in range(size))]
    assert read("\n".join(",".join(map(str, line)) for line in lines))["distances"] == distances


def test_demands_and_windows_beside_a_matrix():
    routing = read(",A,B,C,demand,latest\nA,0,5,7,0,\nB,4,0,3,2,20\nC,8,2,0,3,30\n", capacity=4)
    assert (routing["distances"], routing["demands"], routing["windows"][2]) == (
        DISTANCES,
        [0, 2, 3],
        [0, 30],
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (STOPS, {}, "line 1: .*--capacity"),
        (STOPS, {"capacity": 4}, "line 3: .*above the capacity"),
        (STOPS + "D,1,1,\n", {"capacity": 9}, "line 5: demand is blank"),
        (STOPS + "D,1,,1\n", {"capacity": 9}, "line 5: y is blank"),
        (STOPS, {"capacity": 9, "depot": "B"}, "line 3: the depot has a demand"),
        (STOPS, {"capacity": 9, "depot": "Z"}, "names no single stop"),
        (STOPS, {"capacity": 9, "speed": 5}, "--speed does not apply"),
        (STOPS, {"objective": "makespan"}, "--objective does not apply"),
        ("x,y\n0,0\n1,1\n", {"capacity": 9}, "no demands"),
        ("x,y,weight,volume\n0,0,0,0\n1,1,2,3\n", {"capacity": 9}, "--column demand=volume"),
        ("x,y,demand,capacity\n0,0,0,5\n1,1,2,6\n", {}, "line 3: capacity is 6 here and 5 in line 2"),
        ("x,y,type\n0,0,depot\n1,1,depot\n", {}, "line 3: .* a second depot"),
        ("name,lat\nA,1\n", {}, "no column for longitude"),
        ("lat,lon\n0,0\n120,1\n", {}, "line 3: latitude .* beyond"),
        ("lat,lon\n0,0\n52°75'N,1\n", {}, "line 3: latitude .* not a number"),
        ("x,y,lat,lon\n0,0,0,0\n1,1,1,1\n", {}, "--ignore x --ignore y"),
        ("x,y,ready,due\n0,0,0,99\n30,40,0,20\n", {}, "line 3: "),
        ("x,y,window\n0,0,\n1,1,08:00-09:00\n", {}, "--speed"),
        ("x,y,window\n0,0,\n1,1,22:00-02:00\n", {"speed": 9}, "line 3: the window closes at 02:00"),
        ("x,y,window\n0,0,\n1,1,morning\n", {"speed": 9}, "line 3: .* not one range"),
        ("x,y,opens,closes\n0,0,,\n1,1,8,9:00\n", {"speed": 9}, "line 3: .* among clock times"),
        (",A,B,C\nA,0,5,7\nB,4,0,3\n", {}, 'line 3: the matrix ends after 2 rows.*"C"'),
        (",A,B,C\nA,0,5,7\nB,4,0,3\nC,8", {}, "line 4: .*cut off"),
        (",A,B,C\nA,0,5,7\nB,4,0,3\nD,8,2,0\n", {}, 'line 4: the row "D" has no column'),
        (",A,B,B\nB,4,0,3\nA,0,5,7\nB,8,2,0\n", {}, "line 2: .* no column of its own"),
        (
            "x,y,window\n430000,433000,7:00-9:00\n430050,433020,8:00-9:00\n",
            {"speed": 30},
            "too large to be in km",
        ),
        ("0,5,7\n0,0,3\n0,0,0\n", {}, "every distance below the diagonal is 0"),
        (f",A,B\nA,0,{2**63 - 1}\nB,1,0\n", {}, 'line 2: the distance to "B" .* no way'),
        (",A,B\nA,0,inf\nB,1,0\n", {}, 'line 2: the distance to "B" .* no way'),
        ("name,lat,lon,latest\nDepot,50,8,\nA,50.1,8,600\n", {"speed": 30}, "the windows have no unit"),
        ("Capacity: 800\nname,x,y\nDepot,0,0\nA,1,1\n", {}, "line 1, above .* pass --capacity"),
        ("0,5,7\n4,0,3\n8,2,0\n1,1,1\n", {}, "line 4: this is a row too many"),
        ("0,5,7\n4,0,3,5\n8,2,0\n", {}, "line 2: the row has more cells"),
        ("0,5,7\n4,0,\n8,2,0\n", {}, "line 2: distance 3 of this row is blank"),
        ("0,5,7\n4,0,-3\n8,2,0\n", {}, "line 2: .* negative"),
        ("0;5\n1,500;0\n", {}, "line 2: .*--decimal"),
        ("1,2,3\n1,3,5\n2,1,4\n", {}, "begins no table"),
    ],
)
def test_faults(text, options, message):
    with pytest.raises(SettingError, match=f"(?s)^plan.csv.*{message}"):
        read(text, **options)


def test_limits():
    with pytest.raises(SettingError, match="more than 20,000 rows"):
        read("x,y\n" + "1,2\n" * 20_001)
    with pytest.raises(SettingError, match="5,001 columns, and the limit is 5,000"):
        read(("0," * 5000 + "0\n") * 3)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("workshop.csv", "JobShop"),
        ("deliveries.csv", "Routing"),
        ("cities.csv", "TSP"),
        ("board.txt", "SameGame"),
    ],
)
def test_the_example_files_need_no_option(name, kind):
    assert type(mctsplan_envs.read(Path(__file__).parents[2] / "examples" / "data" / name)).__name__ == kind


def test_the_manuals_tables_are_read():
    page = (Path(__file__).parents[2] / "docs" / "spreadsheets.md").read_text("utf-8")
    shop, flexible, stops, matrix = map(read, re.findall(r"```csv\n(.*?)```", page, re.DOTALL))
    assert (len(shop["jobs"]["Bracket"]), flexible["jobs"]["Bracket"][0]) == (2, {"Saw": 10, "Laser": 4})
    assert (stops["capacity"], matrix["distances"][1][0]) == (800, 6.4)


@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        ("8-10am", [8, 10]),
        ("2-4:30 pm", [14, 16.5]),
        ("02:00-04:00 pm", [14, 16]),
        ("11-1pm", [11, 13]),
        ("9:30-12pm", [9.5, 12]),
        ("12-2pm", [12, 14]),
        ("Before 11:00", [0, 11]),
        ("after 2pm", [14, math.inf]),
    ],
)
def test_windows_as_people_write_them(cell, hours):
    stops = read(f"x,y,crates,window\n0,0,,after 0:00\n1,1,4,{cell}\n", speed=60, capacity=9)
    assert stops["windows"][1] == [60 * hour for hour in hours]
    assert stops["demands"] == [0, 4]
