"""Columns that could be misread: each is read rightly, listed as assumed, or refused."""

import pytest
from sheet_helpers import assumed, beside, read

from mctsplan import SettingError

SHOP = "job,machine,duration\nA,Saw,3\nA,Drill,4\n"
STOPS = "name,x,y\nDepot,0,0\nA,3,4\n"


def steps(labels):
    rows = "".join(f"A,{label},M{row},1\n" for row, label in enumerate(labels.split()))
    return "job,operation,machine,duration\n" + rows


WINDOWS = beside(STOPS, "opens,closes", "0,100", "10,20")
DEADLINES = beside(STOPS, "due", 100, 20)
MATRIX = ",Depot,A,B,opens,latest\nDepot,0,5,7,7:00,\nA,4,0,3,,9:00\nB,8,2,0,,9:00\n"


@pytest.mark.parametrize(
    ("labels", "rows"),
    [
        ("1.1 1.2 1.9 1.10 1.11", [0, 1, 2, 3, 4]),
        ("1 1.25 1.5 2", [0, 1, 2, 3]),
        ("1.10 1.1 1.2", [1, 2, 0]),
        ("20 10", [1, 0]),
        ("Step-10 Step-9", [1, 0]),
        ("M8 M6", [0, 1]),
    ],
)
def test_the_order_of_operations(labels, rows):
    assert read(steps(labels))["jobs"]["A"] == [{f"M{row}": 1} for row in rows]


@pytest.mark.parametrize(
    "headers",
    [
        "time_window_open,time_window_close",
        "opens_at,closes_at",
        "open_from,open_until",
        "earliest_delivery,latest_delivery",
        "window_begin,window_end",
        "release,due",
        "tw_min,tw_max",
        "tw_start,tw_end",
        "tw_open,tw_close",
        "ready_time,due_time",
        "start,end",
        "Deliver after,Deliver before",
        "SlotStartTime,SlotEndTime",
    ],
)
def test_window_headers(headers):
    routing = read(beside(STOPS, f"{headers},service_time", "0,100,0", "10,20,2"))
    assert (routing["windows"], routing["service"]) == ([[0, 100], [10, 20]], [0, 2])


def test_units_that_are_converted():
    assert read("job,machine,duration (ms),release (s)\nA,M,3,2\n")["release"] == [2000]
    assert read("job,machine,duration (m:ss),release (min)\nA,M,1:30,2\n")["release"] == [120]
    assert read(beside(STOPS, "due (min),speed (km/h)", "99,30", "20,"))["speed"] == 0.5
    assert read(beside(STOPS, "opening hours", "", "8:00-9:00"), speed=30)["windows"][1] == [480, 540]


@pytest.mark.parametrize(
    ("text", "options", "distance_a_minute"),
    [
        (MATRIX, {"speed": 30}, 0.5),
        ("Distance (m)" + MATRIX, {"speed": 30}, 500),
        (beside("miles" + MATRIX, "speed (mph)", 30, "", ""), {}, 0.5),
        (beside(MATRIX, "speed (mph)", 30, "", ""), {}, 0.5),
        (beside("km" + MATRIX, "speed (m/s)", 10, "", ""), {}, 0.6),
        ("minutes" + MATRIX, {}, 1),
        ("Drive time (s)" + MATRIX, {}, 60),
        ("x,y (m),window\n0,0,after 7:00\n900,900,8:00-9:00\n", {"speed": 30}, 500),
    ],
)
def test_the_speed_is_in_the_unit_of_the_distances(text, options, distance_a_minute):
    assert read(text, **options)["speed"] == pytest.approx(distance_a_minute)


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (beside(WINDOWS, "service_min", 0, 5), '"opens", "closes": in the unit of "service_min"'),
        (beside(SHOP, "release (h)", 2, 2), '"duration": in the unit of "release (h)"'),
        (beside(SHOP, "arrival", 2, 2), '"arrival" is the release'),
        (beside(DEADLINES, "start", 0, 5), '"start", "due" are time windows'),
        (beside(MATRIX, "speed (mph)", 30, "", ""), "distances are in miles"),
        (beside(STOPS, "demand,capacity (t)", "0,8", "2,"), '"capacity (t)" and "demand" have one unit'),
        (SHOP.replace("duration", "run (min/pc)"), "as for one piece"),
        (STOPS, "straight lines, exact, not rounded"),
    ],
)
def test_assumptions_are_reported(text, notice):
    assert notice in assumed(text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (beside(SHOP, "release (h),due (min)", "1,90", ","), {"objective": "tardiness"}, "different units"),
        ("job,machine,duration (shifts),release (h)\nA,M,3,2\n", {}, "different units"),
        ("x (m),y (km)\n0,0\n1,1\n", {}, "different units"),
        (beside(STOPS, "demand (tons),capacity (kg)", "0,800", "2,"), {}, "different units"),
        (beside(STOPS, "due,speed (knots)", "9:00,30", "9:00,"), {}, "unit of .speed .* is not known"),
        ("x (ft),y (ft),due\n0,0,\n1,1,9:00\n", {"speed": 30}, "unit of .x .* is not known"),
        (beside(WINDOWS, "speed (km/h)", 30, ""), {}, "the windows have none"),
        (beside(STOPS, "open,close,service_min", "8,17,0", "9,12,5"), {}, 'read in that of "service_min"'),
        (beside(SHOP, "operation,op", "Cut,7", "Bore,7"), {}, '"operation" has "Bore", "Cut"'),
        (beside(STOPS, "opens,closes", "0800,1700", "0900,1200"), {}, "line 2: .* Write 08:00"),
        (beside(STOPS, "window", "", "08.30-12.00"), {}, "line 3: .* Write 08:30"),
        ("minutes" + MATRIX, {"speed": 30}, "holds travel times"),
        (beside(SHOP, "unit", "h", "min"), {}, '"unit" holds units that differ'),
        (beside(STOPS, "load,UoM", "0,kg", "2,t"), {"capacity": 900}, '"UoM" holds units that differ'),
        (steps("1 01"), {}, "no clear order"),
        (steps("2 1.10 1.9"), {}, "no clear order"),
        (steps("1.1 1.9 1.1 1.11"), {}, "no clear order"),
        (beside(SHOP, "", "", 5), {}, "in line 3 is one number, write 4.5"),
        (beside(STOPS, "lo,due", "0,100", "10,20"), {}, '"lo" holds quantities'),
        (beside(STOPS, "opens,shuts", "8:00,17:00", "9:00,12:00"), {"speed": 30}, "--column latest=shuts"),
        (beside(SHOP, "available", 5, "no"), {}, "line 3: .* --ignore available"),
        (beside(STOPS, "open", 5, "no"), {}, "line 3: .* --ignore open"),
        (beside(STOPS, "open", "8.30am", "9.30am"), {}, "line 2: .* --ignore open"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(SettingError, match=message):
        read(text, **options)
