"""Sharing tasks among processes on this machine."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from errands import has_ended, nothing, obey, stay

from loopback import wait_until
from mctsplan import MctsplanError, ProblemError, SettingError
from mctsplan.workers import run_tasks
from mctsplan.workers.pool import available_cores

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(autouse=True)
def _without_environments(monkeypatch):
    """The workers then need not import Gymnasium."""
    monkeypatch.setattr("mctsplan.workers.gym_registry.packed_registry", dict)


def test_any_thread_can_share_and_hears_notices_but_no_prints(caplog):
    with ThreadPoolExecutor(1) as pool:
        items = pool.submit(list, run_tasks(obey, [(1, "print", 2), ("notice", 3), ()], 2, nothing)).result()
    assert sorted(items) == [1, 2, 3]
    assert caplog.messages == ["mctsplan: a worker's notice"]


def test_a_crash_is_tried_again_and_a_second_one_is_lost(tmp_path):
    tasks = [(1, tmp_path / "once", 2), (3, "crash", 4), (5,)]
    items = list(run_tasks(obey, tasks, 2, nothing, lost=lambda task, reason: [(task, reason)]))
    ((task, reason),) = (item for item in items if isinstance(item, tuple))
    assert sorted(item for item in items if isinstance(item, int)) == [1, 2, 3, 5]
    assert task == tasks[1]
    assert "exit code 7" in reason


@pytest.mark.parametrize(
    ("act", "kind", "message"),
    [
        ("bug", MctsplanError, r"(?s)errands\.py.*ZeroDivisionError"),
        ("refuse", SettingError, "^Refused.$"),
        ("import", ProblemError, "cannot import the module 'a_library_of_mine'. Install"),
    ],
)
def test_a_failure_is_one_of_our_errors(act, kind, message):
    with pytest.raises(kind, match=message):  # with `lost`, even one task gets a process
        list(run_tasks(obey, [(act,)], 2, nothing, lost=pytest.fail))


def test_work_that_cannot_be_pickled_is_refused():
    lock = threading.Lock()
    with pytest.raises(ProblemError, match="cannot be sent"):
        list(run_tasks(lambda task: [lock], [1, 2], 2, nothing))


def test_numeric_libraries_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("MKL_NUM_THREADS", "77")
    names = ["OMP_NUM_THREADS", "MKL_NUM_THREADS"]
    found = dict(run_tasks(lambda name: [(name, int(os.environ[name]))], names, 2, nothing))
    assert found == {"OMP_NUM_THREADS": max(available_cores() // 2, 1), "MKL_NUM_THREADS": 77}


@on_linux
def test_closing_stops_a_busy_worker(tmp_path):
    def work(file):
        yield 1
        stay(file)

    with closing(run_tasks(work, [tmp_path / "pid"], 2, nothing, lost=pytest.fail)) as items:
        next(items)
        wait_until((tmp_path / "pid").exists)
    assert has_ended((tmp_path / "pid").read_text())


SCRIPT = """
import ctypes, inspect, os, sys
import gymnasium as gym
from mctsplan.workers import run_tasks

class Mine(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(5)

def work(task):
    yield os.getpid(), gym.make("Mine-v0").action_space.n, "PyDLL" in inspect.getsource(work.__code__)
    ctypes.PyDLL(None).sleep(600)  # with the GIL held

gym.register("Mine-v0", Mine)
print("script", flush=True)
for item in run_tasks(work, [0], 2, lambda: None, lost=print):
    print(*item, flush=True)
"""


@on_linux
def test_a_script_needs_no_guard_and_its_death_ends_its_workers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], **options) as script:
        first, second = script.stdout.readline(), script.stdout.readline()
        script.kill()
    assert (first, second.split()[1:]) == ("script\n", ["5", "True"])
    wait_until(lambda: has_ended(second.split()[0]), seconds=30)
