"""On a real Dask scheduler, whose workers cannot import the problems and tasks beside this file."""

import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import trapped
from errands import has_ended, nothing, stay

import mctsplan
from loopback import wait_until
from mctsplan import Budget, SettingError
from mctsplan.cli import run
from mctsplan.workers import run_tasks

_draws = np.random.default_rng(0)
JOBS = [[(int(machine), int(_draws.integers(1, 99))) for machine in _draws.permutation(9)] for _ in range(12)]


@pytest.fixture(autouse=True)
def _in_the_users_folder(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    monkeypatch.setattr("mctsplan.workers.user_code.LOADED_FILES", {})  # other tests' files
    spec = gym.envs.registration.EnvSpec("Lottery-v0", trapped.Lottery)
    monkeypatch.setitem(gym.registry, spec.id, spec)


def timeless(pairs):
    return {name: value for name, value in pairs if "seconds" not in name}


@pytest.fixture
def command(capsys):
    """Runs one, and gives its JSON without the times."""

    def invoke(words, scheduler=None):
        with pytest.raises(SystemExit) as ending:
            run([*words.split(), "--json", *(["--scheduler", scheduler] if scheduler else [])])
        out, err = capsys.readouterr()
        assert ending.value.code == 0, err
        return json.loads(out, object_pairs_hook=timeless)

    return invoke


@contextmanager
def a_worker_dying(cluster, trap):
    """A further worker, which is killed once a task has come to a halt in it."""
    worker = cluster.add_worker(TRAP=str(trap))
    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(lambda: (wait_until(trap.exists), worker.kill()))
        yield
        killing.result()


def solved(scheduler):
    budget = Budget(steps=100_003)
    result = mctsplan.solve(trapped.Shop(JOBS), budget=budget, seed=3, workers=7, scheduler=scheduler)
    assert result.history[-1][1] == result.value == -result.solution.objective
    return vars(replace(result, solution=None, history=(), seconds=0))


def compared(scheduler):
    episodes = mctsplan.compare(
        ["Lottery-v0"], ["uct", "flat"], budgets=[Budget(simulations=9)], episodes=12, scheduler=scheduler
    ).episodes
    assert len({episode["return"] for episode in episodes}) >= 12
    return [timeless(episode.items()) for episode in episodes]


@pytest.mark.parametrize("kind", ["match", "solve", "compare"])
def test_killing_a_worker_changes_no_counted_result(cluster, command, tmp_path, kind):
    match = "match trapped:Game uct flat --games 128 --opening 2 --simulations 9"
    results = {"match": lambda scheduler: command(match, scheduler), "solve": solved, "compare": compared}
    serial = results[kind](None)
    with a_worker_dying(cluster, tmp_path / "trap"):
        assert results[kind](cluster.address) == serial


def test_analyse_sends_its_search_to_the_cluster(cluster, command):
    words = "analyse tic-tac-toe --moves b2 --algorithm uct --simulations 9"
    assert command(words, cluster.address) == command(words)
    with pytest.raises(AssertionError, match="not a scheduler's address"):
        command(words, "8786")


def test_play_finds_an_environment_that_was_registered_here(cluster, command):
    words = "play Lottery-v0 --episodes 4 --simulations 10"
    assert command(words, cluster.address) == command(words)


def test_the_solve_command_gives_the_local_answer(cluster, command, tmp_path):
    lines = [" ".join(f"{machine} {time}" for machine, time in job) for job in JOBS]
    (tmp_path / "shop").write_text("\n".join(["12 9", *lines]))
    words = f"solve {tmp_path / 'shop'} --simulations 7 --workers 3"
    assert command(words, cluster.address) == command(words)


def test_searches_beyond_the_slots_get_no_time_of_their_own(cluster, monkeypatch):
    monkeypatch.setattr(
        "mctsplan.solver._result", lambda *given: next(one for one in given if hasattr(one, "best_sequences"))
    )
    budget = Budget(seconds=0.3)
    outcome = mctsplan.solve(trapped.Shop(JOBS), budget=budget, workers=100, scheduler=cluster.client)
    assert outcome.reason == "seconds"
    assert 0 < len(outcome.best_sequences) < 100


def test_ctrl_c_keeps_the_best_so_far(cluster):
    def interrupt(seconds, value):
        seen.append(value)
        raise KeyboardInterrupt

    seen, budget = [], Budget(seconds=600)
    result = mctsplan.solve(trapped.Shop(JOBS), budget=budget, scheduler=cluster.client, progress=interrupt)
    assert (result.stop_reason, [-result.solution.objective]) == ("interrupted", seen)
    wait_until(lambda: not cluster.count_tasks())


def test_threads_get_a_process_each_and_closing_stops_them(cluster, tmp_path):
    def work(file):
        yield os.getpid(), len(weights)
        stay(file)

    weights = _draws.bytes(200_000)  # enough to be sent once a worker
    with closing(run_tasks(work, [tmp_path / name for name in "abc"], 1, nothing, cluster.client)) as items:
        pids = {next(items)[0], next(items)[0]}
    assert len(pids) == 2
    wait_until(lambda: all(map(has_ended, pids)) and not cluster.count_tasks())
    assert cluster.client.status == "running"


@pytest.mark.parametrize(
    ("found", "message"), [("0", "has mctsplan 0, and"), (None, "cannot import mctsplan")]
)
def test_a_worker_needs_the_same_mctsplan(cluster, found, message):
    def pretend():
        error = None if found else metadata.PackageNotFoundError("mctsplan")
        mock.patch("importlib.metadata.version", return_value=found, side_effect=error).start()

    cluster.client.run(pretend)
    try:
        with pytest.raises(SettingError, match=f"{message}.*pip install"):
            list(run_tasks(range, [1], 1, nothing, cluster.client))
    finally:
        cluster.client.run(lambda: mock.patch.stopall())
    assert not cluster.client.run_on_scheduler(lambda: "mctsplan" in sys.modules)


def test_a_scheduler_without_workers_gets_a_notice_and_its_end_an_error(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("mctsplan.workers.cluster._QUIET_SECONDS", 0.05)
    notices = []
    monkeypatch.setattr("mctsplan.workers.cluster.notify", notices.append)
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with ThreadPoolExecutor(1) as pool:
        with distributed.SpecCluster(scheduler={"cls": distributed.Scheduler, "options": options}) as empty:
            address = empty.scheduler_address
            sharing = pool.submit(list, run_tasks(range, [1], 1, nothing, address))
            assert f"dask worker {address}" in wait_until(lambda: notices)[0]
        with pytest.raises(mctsplan.MctsplanError, match="has gone"):
            sharing.result()


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_or_silent_scheduler_is_an_error(monkeypatch, listens):
    pytest.importorskip("distributed")
    monkeypatch.setattr("mctsplan.workers.cluster._CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        if not listens:
            server.close()
        with pytest.raises(SettingError, match=f"No Dask scheduler answers at {address}"):
            list(run_tasks(range, [1], 1, pytest.fail, address))


@pytest.mark.parametrize("address", ["", "8786", "tcp://", "tcp://127.0.0.1", "ftp://127.0.0.1:1", "a b:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(SettingError, match="not a scheduler's address"):
        mctsplan.solve(trapped.Shop(JOBS), scheduler=address)


def test_what_is_no_client_is_refused():
    pytest.importorskip("distributed")
    with pytest.raises(SettingError, match=r"distributed\.Client"):
        mctsplan.solve(trapped.Shop(JOBS), scheduler=8786)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SettingError, match=r"mctsplan\[dask\]"):
        mctsplan.solve(trapped.Shop(JOBS), scheduler=object())
