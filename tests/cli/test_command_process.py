"""What only a real process shows."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mctsplan

HERE = Path(__file__).parent
PLAY = [sys.executable, "-m", "mctsplan", "play", "cli_envs:CliCounter-v0", "--simulations", "30", "--json"]


def finish(*command):
    return subprocess.run(command, cwd=HERE, capture_output=True, text=True, timeout=170)


def test_help_loads_no_heavy_library():
    """One command stands for all, since each is imported and built whichever is asked for."""
    process = finish(sys.executable, "-X", "importtime", "-m", "mctsplan", "solve", "--help")
    assert "Usage: mctsplan" in process.stdout
    loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in loaded
    assert loaded.isdisjoint({"numpy", "numba", "gymnasium", "matplotlib"})


def test_version(cli):
    assert cli("--version").out == f"mctsplan {mctsplan.__version__}\n"


def test_nothing_that_an_environment_prints_reaches_the_json():
    process = finish(*PLAY, "--seed", "2", "--env-arg", "mishap=chatter")
    assert json.loads(process.stdout)["returns"] == [3]
    assert all(text in process.stderr for text in ("from Python", "from native code", "at exit"))


def test_a_users_exception_shows_its_traceback():
    process = finish(*PLAY, "--seed", "2", "--env-arg", "mishap=bug")
    assert (process.returncode, process.stdout) == (1, "")
    assert "cli_envs.py" in process.stderr
    assert process.stderr.endswith("ZeroDivisionError: division by zero\n")


@pytest.mark.skipif(sys.platform == "win32", reason="signals a process group")
def test_ctrl_c_stops_the_workers_and_reports():
    command = [*PLAY, "--episodes", "3", "--workers", "2", "--env-arg", "mishap=hang"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=HERE, start_new_session=True, **pipes) as process:
        assert any("hanging" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=60)  # a worker that lived on would keep the pipe open
    assert process.returncode == 130
    assert json.loads(out)["returns"] in ([3], [3, 3])
    assert "Traceback" not in err
