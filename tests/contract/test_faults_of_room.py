"""A full disk loses no file, and a search at its memory cap still answers rightly."""

import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import mctsplan
from mctsplan import Budget, MctsplanError, Planner
from mctsplan_envs import ConnectFour


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_an_old_report_survives(tmp_path):
    comparison, path = mctsplan.compare("CartPole-v1", "random", episodes=2), tmp_path / "table.md"
    path.write_text("the old table")
    with pytest.raises(MctsplanError, match="Make room"), room_for(20):
        comparison.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the old table"]


def test_a_dataset_without_room_takes_no_id(tmp_path, monkeypatch):
    pytest.importorskip("minari")
    pytest.importorskip("h5py")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    mctsplan.record("CartPole-v1", "pole-v0", "random", episodes=1)
    with pytest.raises(MctsplanError, match="Make room"), room_for(300):
        mctsplan.record("CartPole-v1", "pole-v1", "random", episodes=1)
    assert mctsplan.record("CartPole-v1", "pole-v1", "random", episodes=1).total_episodes == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_standard_output_gets_one_message():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "mctsplan", "--version"]
        process = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "standard output cannot be written" in process.stderr


def uniform(observations):
    return np.full((len(observations), 7), 1 / 7), None


@pytest.mark.parametrize(
    ("algorithm", "arguments"),
    [
        ("puct", {}),
        ("gumbel", {}),
        ("puct:batch=8", {"evaluator": uniform}),
        ("gumbel:batch=8", {"evaluator": uniform}),
        ("uct", {"workers": 2}),
        ("auto", {"workers": 2}),
        ("uct", {"workers": 2, "parallel": "tree"}),
    ],
)
def test_guided_and_parallel_searches_block_a_threat_at_the_cap(algorithm, arguments):
    game, memory = ConnectFour(), 40_000
    planner = Planner(game, algorithm, seed=0, memory=memory, **arguments)
    result = planner.plan(Budget(simulations=5_000), state=game.position("47474"))
    assert (result.action, result.simulations) == (3, 5_000)
    assert result.tree.nbytes <= memory
