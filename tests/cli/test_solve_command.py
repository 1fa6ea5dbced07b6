"""`mctsplan solve`, on problems small enough to solve by trying everything."""

import csv
import json
import math
import os
import signal
import subprocess
import sys
from functools import partial
from itertools import pairwise, permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import mctsplan
from mctsplan.cli.solve import timing
from mctsplan.cli.solve.progress import showing_progress
from mctsplan.search.parallel.solving import SolvingThreads
from mctsplan.solver.searches import search_seconds
from mctsplan_envs import read

QUICK = "solve --simulations 30 --workers 1"
POINTS = [(0, 0), (30, 40), (65, 80), (-20, 100), (-50, 7), (12, -61)]
NODES = "NODE_COORD_SECTION\n" + "".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate(POINTS, 1))
HEAD = f"DIMENSION : 6\nEDGE_WEIGHT_TYPE : EUC_2D\n{NODES}"
FILES = {
    "shop": "2 2\n0 3 1 2\n1 4 0 1\n",  # machine 1 has 6 of work
    "tour": f"TYPE : TSP\n{HEAD}EOF\n",
    "routes": f"TYPE : CVRP\nCAPACITY : 3\n{HEAD}DEMAND_SECTION\n1 0\n2 1\n3 1\n4 1\n5 1\n6 1\nEOF\n",
    "board": "RGGR\n" * 2,
    "names.csv": "job;machine;duration\n=1+1;Säge;1,5\n007;Säge;2\n007;@home;0,25\n",
}


def length(*stops):
    return sum(round(math.dist(POINTS[a], POINTS[b])) for a, b in pairwise([0, *stops, 0]))


@pytest.fixture
def folder(cli, tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def written(folder):
    return {path.name for path in folder.iterdir()} - set(FILES)


def test_a_shop_as_json_and_as_text(cli, folder):
    record = cli(f"{QUICK} shop --json --seed 3 --output plan.JSON").record
    assert record == json.loads((folder / "plan.JSON").read_text())
    assert record["objective"] == max(entry["end"] for entry in record["schedule"]) == 6
    expected = {"version": 1, "optimal": True, "stop_reason": "optimal", "seed": 3, "workers": 1}
    assert record.items() >= expected.items()
    assert record.keys() >= {"search_seconds", "simulations", "steps", "algorithm"}
    lines = [" ".join(line.split()) for line in cli(f"{QUICK} shop").out.splitlines()]
    assert lines[0] == "shop: job shop, 2 jobs on 2 machines, makespan"
    assert {"job operation machine start end", "1 0 1 0 4", "objective 6 (proven optimal)"} < set(lines)


def test_a_tour_file_holds_the_shortest_tour(cli, folder):
    record = cli(f"{QUICK} tour --json --output best.tour").record
    head, _, body = (folder / "best.tour").read_text().partition("TOUR_SECTION\n")
    assert {"TYPE : TOUR", "DIMENSION : 6"} < set(head.splitlines())
    assert body.split() == [*(str(node + 1) for node in record["tour"]), "-1", "EOF"]
    shortest = min(length(*order) for order in permutations(range(1, 6)))
    assert record["objective"] == length(*record["tour"][1:]) == shortest


def test_vrplib_reads_the_shortest_routes_from_a_sol_file(cli, folder):
    record = cli(f"{QUICK} routes --json --output best.sol").record
    shortest = min(length(*order[:3]) + length(*order[3:]) for order in permutations(range(1, 6)))
    assert record["objective"] == sum(length(*route) for route in record["routes"]) == shortest
    solution = pytest.importorskip("vrplib").read_solution(folder / "best.sol")
    assert solution == {"routes": record["routes"], "cost": shortest}


def test_a_board(cli, folder):
    record = cli(f"{QUICK} board --json").record
    assert (record["objective"], len(record["moves"])) == (4 + 4 + 1000, 2)


@pytest.mark.parametrize(("flags", "separator", "end"), [("", ",", "3.5"), ("--decimal ,", ";", "3,5")])
def test_csv_keeps_names_but_makes_no_formula(cli, folder, flags, separator, end):
    assert cli(f"{QUICK} names.csv --output plan.csv {flags}").code == 0
    text = (folder / "plan.csv").read_bytes().decode()
    assert text.startswith("\ufeffjob")
    rows = list(csv.reader(text.split("\r\n")[1:-1], delimiter=separator))
    assert [row[:3] for row in rows] == [["'=1+1", "0", "Säge"], ["007", "0", "Säge"], ["007", "1", "'@home"]]
    assert rows[0][4] == end


def test_pictures(cli, folder):
    assert cli(f"{QUICK} shop --output a.png --output a.pdf --convergence b.svg").code == 0
    marks = {"a.png": b"\x89PNG", "a.pdf": b"%PDF", "b.svg": b"<?xml"}
    assert written(folder) == set(marks)
    assert all((folder / name).read_bytes().startswith(mark) for name, mark in marks.items())


def test_a_count_repeats_the_result(cli, folder):
    first, second = (cli("solve routes --steps 5000 --workers 2 --json").record for _ in range(2))
    assert first | {"search_seconds": 0} == second | {"search_seconds": 0}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent", "does not exist"),
        ("shop --output plan.txt", "End it with one of: .csv"),
        ("shop --convergence plan.csv", "End it with one of: .png"),
        ("shop --output plan.sol", "does not fit shop"),
        ("routes --output plan.tour", "End it with one of: .sol"),
        ("shop --output nowhere/plan.csv", "there is no folder"),
        ("shop --output a.png --convergence ./a.png", "twice"),
        ("names.csv --output ./names.csv", "never overwritten"),
        (f"shop --output {'a' * 300}.csv", "cannot be written"),
        ("shop --capacity 5", "--capacity does not apply"),
        ("routes --vehicles 1", "at least 2 vehicles"),
        ("shop --seconds 0", "seconds=0"),
        ("shop --workers 0", "--workers=0"),
        ("shop --algorithm nrap", "Did you mean 'nrpa'"),
    ],
    ids=lambda words: words[:40],
)
def test_bad_input_is_refused_before_the_search(cli, folder, monkeypatch, words, cause):
    monkeypatch.setattr(mctsplan, "solve", lambda *_, **__: pytest.fail("searched"))
    assert cause in cli(f"solve {words} --output fine.json").refusal
    assert written(folder) == set()


def test_no_feasible_solution(cli, folder):
    """Each stop closes when a vehicle can first be there, so two vehicles cannot serve five."""
    windows = "".join(
        f"{node} 0 {round(math.dist(POINTS[0], point))}\n" for node, point in enumerate(POINTS, 1)
    )
    text = (
        f"TYPE : VRPTW\nVEHICLES : 2\n{HEAD}TIME_WINDOW_SECTION\n{windows.replace('1 0 0', '1 0 999')}EOF\n"
    )
    (folder / "routes").write_text(text)
    assert "feasible" in cli(f"{QUICK} routes --json --output plan.csv").refusal
    assert written(folder) == set()


def test_a_failed_write_changes_no_file_and_still_shows_the_answer(cli, folder, monkeypatch):
    (folder / "plan.csv").write_text("old")
    syncs = iter([None, OSError(28, "No space left on device")])

    def sync(descriptor):
        if error := next(syncs):
            raise error

    monkeypatch.setattr(os, "fsync", sync)
    outcome = cli(f"{QUICK} shop --json --output plan.csv --output plan.json")
    assert (outcome.code, json.loads(outcome.out)["objective"]) == (2, 6)
    assert "plan.json cannot be written (No space left on device)" in outcome.err
    assert (written(folder), (folder / "plan.csv").read_text()) == ({"plan.csv"}, "old")


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes")
def test_links_and_modes_survive(cli, folder):
    Path("real.json").touch(0o600)
    Path("link.json").symlink_to("real.json")
    assert cli(f"{QUICK} shop --json --output link.json").record == json.loads(Path("real.json").read_text())
    assert (Path("link.json").is_symlink(), Path("real.json").stat().st_mode & 0o777) == (True, 0o600)
    Path("input.csv").symlink_to("shop")
    assert "never overwritten" in cli(f"{QUICK} shop --output input.csv").refusal


@pytest.mark.parametrize(
    ("spent", "pictures", "least", "most"), [(1, 0, 8.5, 8.8), (1, 2, 7, 8.4), (9, 0, 5, 5)]
)
def test_the_search_gets_what_is_left_of_the_seconds(monkeypatch, spent, pictures, least, most):
    class Time:
        monotonic, process_time = iter([100, 100 + spent]).__next__, lambda: 0.2

    monkeypatch.setattr(timing, "time", Time)
    assert least <= search_seconds(10, timing.Stopwatch().overhead(pictures)) <= most


def test_slow_preparation_leaves_the_search_its_half(cli, folder, monkeypatch):
    clock, given = iter([0.0, 60.0]), []

    def team(engines, budget, started, spare):
        given.append((budget.seconds, started))
        return SolvingThreads(engines, mctsplan.Budget(simulations=1), started, spare)

    monkeypatch.setattr("mctsplan.solver.perf_counter", lambda: next(clock, 61.0))
    monkeypatch.setattr("mctsplan.solver.Entry", SimpleNamespace(compiling_seconds=0.0))
    monkeypatch.setattr("mctsplan.solver.SolvingThreads", team)
    assert cli("solve shop --seconds 8 --workers 1").code == 0
    assert given == [(4, 60.0)]


def test_every_output_says_what_was_ignored_and_assumed(cli, folder):
    (folder / "risky").write_text(f"RISK : 3\n{FILES['tour']}")
    outputs = " ".join(f"--output out.{suffix}" for suffix in ("json", "tour", "svg"))
    text = cli(f"{QUICK} risky --ignore RISK --rounding truncate {outputs} --convergence history.svg").out
    record = json.loads((folder / "out.json").read_text())
    assert (record["ignored"], len(record["assumed"])) == (["RISK"], 1)
    printed = str(read("risky", ignore=["RISK"], rounding="truncate").solution([1, 2, 3, 4, 5, 0]))
    files = [(folder / name).read_text() for name in ("out.tour", "out.svg", "history.svg")]
    for output in text.partition("checked")[2], printed, *files:
        assert "RISK" in output
        assert "truncated to one decimal" in output


def test_progress_lines_grow_rarer(capsys):
    with showing_progress(SimpleNamespace(minimises=True), 10) as progress:
        for tenth in range(100):
            progress(tenth / 10, -2000.0 + tenth)
    expected = [f"{seconds}.0 s: best so far {2000 - 10 * seconds:,}" for seconds in (1, 2, 4, 8)]
    assert capsys.readouterr().err.splitlines() == expected


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize(
    ("signals", "ctrl_c", "code"),
    [
        ([signal.SIGINT], signal.SIG_DFL, 130),
        ([signal.SIGTERM], signal.SIG_DFL, 143),
        ([signal.SIGTERM] * 2, signal.SIG_IGN, 143),  # as `timeout` stops a background job
    ],
)
def test_a_signal_prints_and_writes_the_best_so_far(folder, signals, ctrl_c, code):
    rows = np.random.default_rng(0).choice(list("RGBY"), (15, 15))
    (folder / "board").write_text("\n".join(map("".join, rows)))
    words = "-m mctsplan solve board --seconds 600 --workers 1 --json --output best.json"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    inherit = partial(signal.signal, signal.SIGINT, ctrl_c)
    with subprocess.Popen([sys.executable, *words.split()], preexec_fn=inherit, **pipes) as process:
        assert any("best so far" in line for line in process.stderr)
        for number in signals:
            process.send_signal(number)
        out, err = process.communicate(timeout=60)
    record = json.loads(out)
    assert (process.returncode, record["stop_reason"]) == (code, "interrupted"), err
    assert record["moves"]
    assert record == json.loads((folder / "best.json").read_text())
