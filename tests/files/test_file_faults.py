"""A bad file gets one message, with its line, the cause and the remedy."""

import gzip
import re
import tracemalloc
from contextlib import suppress

import pytest
from file_samples import SAMPLES, content
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mctsplan import SettingError
from mctsplan_envs import read
from mctsplan_envs.files import reading

FAULTS = [
    ("orlib", "2 12", "2 -12", 3, "duration -12 is negative"),
    ("orlib", "2 12", "2 12h", 3, 'duration "12h" is not a number'),
    ("orlib", "2 12", "2 1,200", 3, "decimal point"),
    ("orlib", "2 12", "2 nan", 3, "not a number"),
    ("orlib", "2 12", "2 1e99", 3, "beyond"),
    ("orlib", "2 12", "2", 3, "5 values, but 3 machines call for 6"),
    ("orlib", "2 12", "7 12", 3, "no machine 7"),
    ("orlib", "2 1 1 4", "3 1 1 4", 4, "no machine 3"),
    ("orlib", "\n2 3", "\n3 3", 4, "3 jobs, but the file has 2 lines"),
    ("orlib", "\n2 3", "\n1 3", 4, "1 job, but the file has 2 lines"),
    ("orlib", "\n2 3", "\n2 4", 3, "4 machines call for 8"),
    ("orlib", "\n2 3", "\n0 3", 2, "jobs 0 is not valid"),
    ("taillard", "2 1 4", "2 4", 5, "3 machines, but this line has 2"),
    ("taillard", "2 1 4", "2 -1 4", 5, "negative"),
    ("taillard", "1 3 2", "1 4 2", 8, "no machine 4"),
    ("taillard", "2 3 11", "3 3 11", 5, "3 jobs, but the file has 2 lines of times"),
    ("taillard", "Times", "processing times :", 3, "flow shop or an open shop"),
    ("fjs", "\n3 1", "\n4 1", 3, "ends within operation 4 of 4"),
    ("fjs", "\n3 1", "\n2 1", 3, '"1 2 17" is left over'),
    ("fjs", "2 17", "2 x", 3, 'duration "x"'),
    ("fjs", "2 17", "5 17", 3, "no machine 5"),
    ("tsp", ": 4", ": 5", 9, "DIMENSION on line 3 is 5, but this section ends after 4"),
    ("tsp", ": 4", ": 3", 9, "goes on to node 4"),
    ("tsp", ": 4", ": four", 3, "not a number"),
    ("tsp", "3 6.5 8", "2 6.5 8", 8, "node 2 is on line 7 too"),
    ("tsp", "3 6.5 8", "3 6.5", 8, "node, x, y"),
    ("tsp", "3 6.5 8", "3 6,5 8", 8, "decimal point"),
    ("tsp", "EUC_2D", "XRAY1", 4, "Use one of: EUC_2D"),
    ("tsp", ": TSP", ": SOP", 2, "cannot be solved"),
    ("tsp", ": TSP", ": TOUR", 2, "a tour, not an instance"),
    ("tsp", "EOF", "FIXED_EDGES_SECTION\n1 2\n-1", 10, "cannot be honoured"),
    ("tsp", "EOF", "EOF\nNAME : more", 10, "one instance"),
    ("matrix", "7 11", "7 -11", 8, "distance -11 is negative"),
    ("matrix", "7 11", "7 inf", 8, "not a number"),
    ("matrix", "7 11", "7", 9, "takes 6 distances, but the section ends after 5"),
    ("matrix", "7 11", "7 11 1", 9, "more follow"),
    ("cvrp", "3 5\n", "3 11\n", 14, "above the capacity"),
    ("cvrp", "3 5\n", "3 -5\n", 14, "negative"),
    ("cvrp", "3 5\n", "3\n", 14, "node, demand"),
    ("cvrp", ": 10", ": 0", 5, "above 0"),
    ("cvrp", "CAPACITY : 10\n", "", 18, "no CAPACITY"),
    ("cvrp", "1\n-1", "1\n2\n-1", 18, "second depot"),
    ("cvrp", "1\n-1", "5\n-1", 17, "depot 5 is not a node"),
    ("cvrp", "EOF", "BACKHAUL_SECTION\n2\n-1", 19, "BACKHAUL_SECTION cannot be honoured"),
    ("cvrp", "CAPACITY", "VEHICLES_MAX_DURATION : 8\nCAPACITY", 5, "cannot be honoured"),
    ("cvrp", ": CVRP", ": VRPTW", 19, "no TIME_WINDOW_SECTION"),
    ("vrptw", "3 5\n", "3 11\n", 16, "above the capacity"),
    ("vrptw", "3 0 60", "3 0 6", 21, "6"),
    ("vrptw", "3 0 60", "3 70 60", 21, "window 70 to 60"),
    ("vrptw", "VEHICLES : 2", "DISTANCE : 50", 6, "cannot be honoured"),
    ("solomon", "  5  ", " 11  ", 12, "above the capacity"),
    ("solomon", " 60 ", "  6 ", 12, "6"),
    ("solomon", " 60 ", "    ", 12, "6 values, not 7"),
    ("solomon", "    2     6.5", "    4     6.5", 12, "customer 4 stands where 2 should"),
    ("solomon", "  2         10", "  2", 5, "the fleet has 1 value"),
    ("solomon", "NUMBER ", "NUMBR ", 5, "the fleet has 3 values"),
    ("board", "GRGB", "GRG", 3, "3 tiles"),
    ("board", "GRGB", "GRGX", 3, '"X" is the rarest'),
    ("board", "GBBR\n", "", 3, "3 rows, but the file ends after 2"),
    ("board", "3 4 3", "3 5 3", 2, "5 columns"),
]


@pytest.mark.parametrize(("name", "old", "new", "line", "cause"), FAULTS)
def test_a_fault_is_located(read_text, name, old, new, line, cause):
    assert SAMPLES[name].count(old) == 1
    with pytest.raises(SettingError) as caught:
        read_text(SAMPLES[name].replace(old, new))
    message = re.fullmatch(rf".*input, line {line}: (.+\. [A-Z].+\.)", str(caught.value))
    assert message, caught.value
    assert cause in message[1]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("orlib", "\n2 3", "\n1000000000 3"),
        ("orlib", "\n2 3", "\n1000 1000"),
        ("taillard", "2 3 11", "1000 1000 11"),
        ("fjs", "2 3 1.4", "2 1000000000 1.4"),
        ("tsp", ": 4", ": 1000000000"),
        ("matrix", ": 4", ": 19000"),
        ("board", "3 4 3", "3000 4000 3"),
    ],
)
def test_a_header_beyond_the_limits_is_refused_before_any_allocation(read_text, name, old, new):
    tracemalloc.start()
    try:
        with pytest.raises(SettingError, match=r"line \d: .* more than the limit"):
            read_text(SAMPLES[name].replace(old, new))
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_cut_off_file_is_refused_unless_it_is_a_whole_instance(read_text, name):
    text = SAMPLES[name]
    accepted = []
    for length in range(len(text)):
        with suppress(SettingError):
            if content(read_text(text[:length])) != content(read_text(text)):
                accepted.append(text[:length])
    if name == "solomon":  # nothing says how many customers there are
        assert all(len(cut.rstrip().rpartition("\n")[2].split()) == 7 for cut in accepted)
    else:  # nothing marks the end of the last number
        assert [cut[-2:].strip() for cut in accepted] in ([], ["1"])


def test_fixed_columns_show_a_cut_within_solomons_last_number(read_text):
    more = "".join(
        f"{number:5}       1          1          0          0         90         10\n"
        for number in range(4, 14)
    )
    assert read_text((SAMPLES["solomon"] + more)[:-1]).size == 14
    with pytest.raises(SettingError, match="line 23: the file ends within a number"):
        read_text((SAMPLES["solomon"] + more)[:-2])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "line 1: the file is empty"),
        (b"\xef\xbb\xbf \r\n", "line 1: the file is empty"),
        (b"# instance\n# of\n", "line 2: the file holds only comments"),
        (b"Route #1: 1 2\nCost 5\n", "a solution, not an instance"),
        (gzip.compress(SAMPLES["tsp"].encode())[:-12], "cut-off gzip"),
        (gzip.compress(b"0" * 2000), "beyond the limit"),
        (b"0" * 2000, "beyond the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_hold_no_instance(read_text, monkeypatch, data, cause):
    monkeypatch.setattr(reading, "MOST_BYTES", 1000)
    with pytest.raises(SettingError, match=cause):
        read_text(data)


def test_paths_that_are_no_files(tmp_path):
    for path, cause in (tmp_path, "is a folder"), (tmp_path / "x", "does not exist"), (3, "Give the path"):
        with pytest.raises(SettingError, match=cause):
            read(path)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("orlib", "capacity"),
        ("taillard", "game"),
        ("tsp", "vehicles"),
        ("cvrp", "speed"),
        ("solomon", "objective"),
        ("board", "instance"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(read_text, name, option):
    with pytest.raises(SettingError, match=f"--{option} does not apply"):
        read_text(SAMPLES[name], **{option: 2})


WORDS = [
    "",
    " ",
    "\n",
    "0",
    "-1",
    "1.5",
    "1e400",
    "9" * 5000,
    "x",
    ":",
    "#",
    "\0",
    "²",
    "٣",
    "EOF",
    "Times",
    "+++",
]


@st.composite
def damaged(draw):
    parts = re.split(r"(\s+)", SAMPLES[draw(st.sampled_from(sorted(SAMPLES)))])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(parts)))
        stop = start + draw(st.sampled_from([0, 1, 1, 1, 2, 6, 1000]))
        parts[start:stop] = draw(st.lists(st.sampled_from(WORDS + parts) | st.text(max_size=2), max_size=2))
    return "".join(parts)


@settings(
    max_examples=250, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(damaged())
def test_a_damaged_file_gives_a_model_or_a_message(read_text, text):
    try:
        outcome = read_text(text).summary
    except SettingError as error:
        outcome = str(error)
        assert "input" in outcome
    assert 0 < len(outcome) < 1000
