"""No work is dropped or invented: what has two readings is refused, and its ordinary likeness is read."""

import pytest
from sheet_helpers import assumed, beside, model_of, read

from mctsplan import SettingError

STEPS = "job,op,machine,duration\nJ,10,Saw,2\nJ,20,Lathe,9\nJ,10,Laser,1\nJ,20,Press,3\n"
CHOICE = "job,op,machine,duration\nJ,10,Saw,2\nJ,10,Laser,1\nJ,20,Press,3\n"
SHOP = "job,machine,duration\nA,Mill 1,3\nB,Mill 2,4\n"
TOWNS = "name,lat,lon\nDepot,48.14,11.58\nA,48.2,11.6\nB,48.1,11.4\n"
DEGREES = "X,Y\n11.58,48.14\n11.08,49.45\n12.10,49.02\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (beside(STEPS, "part", "Shaft", "Shaft", "Lid", "Lid"), "--column job=part"),
        (beside(CHOICE, "Bauteil", "Shaft", "Lid", "Lid"), "may be separate work"),
        (STEPS, "line 4: .* start again"),
        ("job,operation,machine,duration\nJ,Mill,M1,2\nJ,Mill,M2,9\n", "line 3: .* two steps or as a choice"),
        (beside(SHOP.replace("Mill 2", "Mill 1"), "station", "left", "right"), "may be two machines"),
        *(
            (SHOP + f'C,"{machine}",1\n', "line 4: .* a list of machines")
            for machine in (
                "Mill 1 / Mill 2",
                "Mill 1+Mill 2",
                "Mill 1/2",
                "Saw, Laser",
                "saw or laser",
                "any",
            )
        ),
        ("job,machine,duration\nA,M1,1\nA,M2,1\nB,M1 M2,1\n", "a list of machines"),
        *((SHOP + f"C,{machine},1\n", "may be one machine") for machine in ("mill 1", "Mill1", "Mill 1.")),
        *(
            (beside(SHOP, header, day, day), "calendar dates")
            for header in ("due", "release")
            for day in (20300131, 31012030, 300131, 47514, 1896048000, 8012030, "20300131.0", 203005, "08.01")
        ),
        ("name,x,y,deadline\nDepot,0,0,\nA,1,1,20300131\n", "calendar dates"),
        (",M1,M2,M3\nJ1,3,2,4\nJ2,1,5,2\n", "jobs by machines"),
        ("Job,Saw,Mill\nA,3,2\nB,1,5\n", "jobs by machines"),
        (",1,2,3\n1,5,2,4\n2,1,5,2\n3,2,2,5\n", "ambiguous"),
        (",1,2\n1,3,2\n2,1,5\n", "ambiguous"),
        ("job,machine 1,time 1 (h),machine 2,time 2 (min)\nA,M,1,N,2\n", "one name and unit"),
        ("id,x,y,deadline\n1,0,0,30\n2,9,0,60\n", "cannot be told from a delivery"),
        ("id,x,y,opens,closes\n1,0,0,0,90\n2,9,0,10,60\n", "cannot be told from a delivery"),
        ("name,x,y,latest\nA,0,0,\nWarehouse,9,0,\nB,1,1,60\n", "--depot Warehouse"),
        ("name,x,y,demand,capacity\nHull,0,0,0,9\nYork,9,0,0,\nA,1,1,2,\nB,8,1,2,\n", "from a delivery"),
        ("name,x,y,demand,capacity\nHub N,0,0,0,9\nA,1,1,2,\nHub S,9,0,0,\n", "line 4: .* second depot"),
        ("name,x,y,demand,capacity\nDepot,0,0,0,9\nA,1,1,2,\nDC 2,9,0,,\n", "line 4: "),
        ("name,x,y,due,speed\nDepot,0,0,,30\nA,1,1,9:00,\n", "line 2: the depot has no start time"),
        (DEGREES, "--column longitude=X --column latitude=Y"),
        ("x,y\n-0.13,51.51\n-74.01,40.71\n151.21,-33.87\n", "look like degrees"),
        ("x,y\n-9.14,38.72\n37.62,55.76\n12.49,41.89\n", "look like degrees"),
        ("x,y\n25.21,55.27\n35.69,139.69\n1.35,103.82\n", "look like degrees"),
        ("x (deg),y (deg)\n0,0\n100,50\n", "look like degrees"),
        (TOWNS + "C,0,0\n", '"C" in line 5'),
        (TOWNS + "C,11.5,48.1\n", '"C" in line 5'),
        (TOWNS + "C,-48.1,11.5\n", '"C" in line 5'),
    ],
)
def test_two_readings_are_refused(text, message):
    with pytest.raises(SettingError, match=message):
        read(text)


def test_naming_a_column_does_not_make_its_dates_hours():
    with pytest.raises(SettingError, match="calendar dates"):
        read(beside(SHOP, "Ship", 20300131, 20300201), columns={"due": "Ship"})


def test_the_remedies_give_the_problem():
    parts = read(beside(STEPS, "part", "Shaft", "Shaft", "Lid", "Lid"), columns={"job": "part"})
    assert parts["jobs"] == {"Shaft": [{"Saw": 2}, {"Lathe": 9}], "Lid": [{"Laser": 1}, {"Press": 3}]}
    assert read(SHOP + "C,Wash/Dry,1\n", columns={"machine": "machine"})["jobs"]["C"] == [{"Wash/Dry": 1}]
    assert read(beside(SHOP, "due (s)", 47514, 47514))["due"] == [47514, 47514]
    globe = read(DEGREES, columns={"longitude": "X", "latitude": "Y"})
    assert (globe["metric"], globe["points"][0]) == ("haversine", [48.14, 11.58])
    assert read(DEGREES, columns={"x": "X", "y": "Y"})["metric"] == "euclidean"
    assert len(read(TOWNS + "C,0,0\n", columns={"latitude": "lat", "longitude": "lon"})["points"]) == 4
    assert read("id,x,y,deadline\n1,0,0,30\n2,9,0,60\n", depot="2")["depot"] == 1


@pytest.mark.parametrize(
    "text",
    [
        CHOICE,
        beside(CHOICE, "part,notes", "Lid,", "Lid,faster", "Lid,slow"),
        "job,op,machine,duration\nJ,1,M1,2\nJ,2,M1,9\nJ,1,M2,1\nJ,2,M2,3\n",
    ],
)
def test_choices_of_machines(text):
    assert len(read(text)["jobs"]["J"]) == 2
    assert "a choice of machines" in assumed(text)


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,demand,capacity\nAcme,0,0,0,9\nHome Depot,1,1,2,\nB,2,1,0,\n",
        "name,x,y,latest\nAcme,0,0,\nA,1,1,60\n",
        "name,x,y,latest,service\nAcme,0,0,60,0\nA,1,1,60,5\n",
        "id,x,y,ready,due\n0,0,0,0,99\n1,3,4,10,20\n",
        "name,x,y,latest\nLeeds depot,0,0,30\nA,1,1,60\n",
    ],
)
def test_a_first_stop_that_is_plainly_the_depot(text):
    assert read(text)["depot"] == 0
    assert "is the depot" in assumed(text)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.12,0.95\n0.51,0.33\n0.98,0.07\n",
        "x,y\n0,0\n-80.31,12.27\n33.18,-41.92\n",
        "x,y\n54.88,71.51\n6.27,54.48\n93.75,9.17\n",
        "x,y\n-12.4,3.7\n8.1,-9.3\n2.2,14.9\n",
        "x,y\n40,50\n45,68\n42,66\n",
        DEGREES.replace("X,Y", "X (km),Y (km)"),
        "lat,lon\n51.5,-0.1\n40.7,-74\n-33.9,151.2\n35.7,139.7\n",
        TOWNS + "Hamburg,53.55,9.99\n",
    ],
)
def test_ordinary_coordinates(text):
    assert len(read(text)["points"]) == text.count("\n") - 1


def test_a_plane_that_could_be_a_map_is_said_to_be_assumed():
    assert "not degrees" in assumed("x,y\n3.38,6.52\n36.82,-1.29\n18.42,-33.92\n")
    assert "not degrees" not in assumed("x,y\n0,0\n3,4\n")


def test_stops_may_share_a_name():
    assert read("name,x,y\nA,0,0\nAldi,1,1\nAldi,2,2\n")["names"] == ("A", "Aldi (line 3)", "Aldi (line 4)")
    assert read("Drop,name,x,y\nD1,Sam,0,0\nD2,Sam,1,1\n")["names"] == ("D1", "D2")
    matrix = read(",A,B,B\nA,0,5,7\nB,4,0,3\nB,8,2,0\n")
    assert (matrix["names"][2], matrix["distances"][2]) == ("B (line 4)", [8, 2, 0])


def test_a_unit_in_the_next_column():
    assert read("x,y,load,unit,capacity (kg)\n0,0,0,t,900\n1,1,0.5,t,\n")["capacity"] == 0.9


@pytest.mark.parametrize(("rounding", "length"), [("round", 2), ("truncate", 2.8), ("exact", 8**0.5)])
def test_rounding(rounding, length):
    tour = model_of("x,y\n0,0\n1,1\n", rounding=rounding).solution([1, 0])
    assert tour.objective == pytest.approx(length)
    assert ("not rounded" in tour.assumed[0]) == (rounding == "exact")
