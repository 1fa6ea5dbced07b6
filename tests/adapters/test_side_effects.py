"""A simulated step leaves files, output and the program's generators as they were."""

import contextlib
import csv
import functools
import json
import logging
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest
from adapter_checks import rewards_of, search, simulator_of, started
from sample_envs import Dice, Walk

import mctsplan

FAR = 180
"""No random play of the check gets here."""


def doing(deed, at=None):
    """An environment that calls `deed()` at every step, or only on getting to `at`."""

    class Doing(Walk):
        def step(self, action):
            self.x += action
            if at in (None, self.x):
                deed()
            return self.x, float(action), False, False, {}

    return started(Doing())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, which must hold the same one file after the test as before."""
    monkeypatch.chdir(tmp_path)
    Path("real.txt").write_text("real")
    yield tmp_path
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"real.txt": "real"}


def append():
    with open("real.txt", "a") as file:
        json.dump([1], file)


WRITES = {
    "append": append,
    "overwrite": lambda: Path("real.txt").write_text("false"),
    "in a thread": lambda: ThreadPoolExecutor(1).submit(append).result(),
    "new": lambda: np.save("new.npy", np.zeros(3)),
}


@pytest.mark.parametrize("at", [None, FAR])
@pytest.mark.parametrize("kind", WRITES)
@pytest.mark.usefixtures("folder")
def test_a_write_is_discarded(kind, at):
    assert rewards_of(simulator_of(doing(WRITES[kind], at)), [1] * FAR) == [(1,) * FAR]


def quietly_remove():
    with contextlib.suppress(Exception):
        os.remove("real.txt")


CHANGES = {
    "deletes 'real.txt'": quietly_remove,
    "moves or links": lambda: os.rename("real.txt", "other.txt"),
    "makes the folder": lambda: os.makedirs("logs", exist_ok=True),
    "writes to 'real.txt'": lambda: os.open("real.txt", os.O_WRONLY | os.O_TRUNC),
    "opens the database": lambda: sqlite3.connect("log.db"),
    "runs the program": lambda: subprocess.run([sys.executable, "-c", "open('new.txt', 'w')"]),
    "keeps state in the file": lambda: Path("real.txt").write_text(Path("real.txt").read_text() + "!"),
}


@pytest.mark.parametrize("deed", CHANGES)
@pytest.mark.usefixtures("folder")
def test_any_other_change_is_refused_before_it_happens(deed):
    with pytest.raises(mctsplan.SnapshotError, match=deed):
        simulator_of(doing(CHANGES[deed]))


@pytest.mark.usefixtures("folder")
def test_a_rare_change_is_refused_too():
    simulator = simulator_of(doing(quietly_remove, FAR))
    with pytest.raises(mctsplan.SnapshotError, match="deletes"):
        rewards_of(simulator, [1] * FAR)


def test_a_step_may_use_temporary_files():
    def scratch():
        with tempfile.TemporaryDirectory() as name:
            (path := Path(name, "input")).write_text("7")
            assert path.read_text() == "7"

    assert search(simulator_of(doing(scratch)))


@pytest.mark.usefixtures("folder")
def test_a_file_that_is_already_open_is_refused():
    with open("real.txt", "a") as file:
        writer = csv.writer(file)
        for deed in (lambda: print(1, file=file), lambda: writer.writerow([1])):
            with pytest.raises(mctsplan.SnapshotError, match="holds an open"):
                simulator_of(doing(deed))


def test_clone_and_restore_may_cover_a_file(tmp_path):
    (path := tmp_path / "count").write_text("0")

    class Stored(Walk):
        def step(self, action):
            path.write_text(str(count := int(path.read_text()) + 1))
            return 0, count, False, False, {}

    simulator = simulator_of(
        started(Stored()), clone=path.read_text, restore=lambda text: path.write_text(text)
    )
    assert rewards_of(simulator, [0, 0], times=2) == [(1, 2)] * 2
    assert path.read_text() == "0"


def test_steps_print_and_log_nothing_while_a_policy_may(capsys, caplog):
    def chatter():
        print("step")
        sys.stderr.write("step")
        logging.getLogger("shop").error("step")

    streams = sys.stdout, sys.stderr, open
    planner = mctsplan.Planner(doing(chatter), "uct:depth=3", rollout_policy=lambda *_: print("policy") or 0)
    planner.plan(mctsplan.Budget(simulations=3))
    printed = capsys.readouterr()
    assert (set(printed.out.split()), printed.err, caplog.text) == ({"policy"}, "", "")
    assert (sys.stdout, sys.stderr, open) == streams


@numba.njit
def jitted_draw(seed=-1):
    if seed >= 0:
        np.random.seed(seed)
    return np.random.random()


def test_the_generator_of_jitted_functions_is_neither_foreseen_nor_used_up():
    class Jitted(Walk):
        def step(self, action):
            return 0, jitted_draw(-1), False, False, {}

    real = [jitted_draw(0), jitted_draw(-1)][1]
    jitted_draw(0)
    simulated = np.ravel(rewards_of(simulator_of(started(Jitted())), [0], times=5))
    assert len({real, *simulated}) == 6
    assert jitted_draw(-1) == real


def test_a_generator_that_is_made_on_first_use_is_refused_and_unmade():
    made = functools.cache(lambda: random.Random(5))
    with pytest.raises(mctsplan.SnapshotError, match="makes a generator"):
        simulator_of(doing(lambda: made().random()))
    assert made().random() == random.Random(5).random()


@pytest.mark.parametrize("build", [Walk, lambda: Dice("numpy"), lambda: Dice("random")])
def test_another_thread_keeps_its_random_numbers_and_its_output(build, capsys):
    simulator, inside, drawn = simulator_of(started(build())), threading.Event(), threading.Event()

    def think():
        simulator.sync()
        with simulator.isolated():
            simulator.step(0)
            inside.set()
            drawn.wait()
            simulator.step(0)

    def draws():
        return np.random.random(), random.random(), np.random.randint(99), random.gauss()

    np.random.seed(1), random.seed(1)
    expected = [draws(), draws()]
    np.random.seed(1), random.seed(1)
    with ThreadPoolExecutor(1) as pool:
        thinking = pool.submit(think)
        inside.wait(30)
        meanwhile = draws()
        print("real")
        drawn.set()
        thinking.result()
    assert ([meanwhile, draws()], capsys.readouterr().out) == (expected, "real\n")


@pytest.mark.parametrize("source", ["own", "numpy", "random", "module"])
def test_planners_in_threads_find_what_they_would_alone(source):
    envs = [started(Dice(source)) for _ in range(3)]

    def value(seed):
        return mctsplan.Planner(envs[seed], "uct:depth=9", seed=seed).plan(mctsplan.Budget(steps=1_500)).value

    alone, before = list(map(value, range(3))), (np.random.get_state()[1].tolist(), random.getstate())
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(value, range(3))) == alone
    assert (np.random.get_state()[1].tolist(), random.getstate()) == before
