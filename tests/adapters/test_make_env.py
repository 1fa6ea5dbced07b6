"""Environments by id."""

import subprocess
import sys

import gymnasium as gym
import pytest

from mctsplan.adapters.gymnasium.registry import make_env
from mctsplan.errors import ProblemError, SettingError


@pytest.mark.parametrize(
    ("env_id", "message"),
    [
        ("Taxi-v3", "outdated.*'Taxi-v4'"),
        ("Pendulum-v0", "outdated.*'Pendulum-v1'"),
        ("Hopper-v3", "outdated.*'Hopper-v5'"),
        ("CartPole-v9", "does not exist.*'CartPole-v1'"),
        ("cartpol-v1", "Did you mean 'CartPole-v1'"),
        ("./mine.py:Mine-v0", "not a module's name"),
        ("not an id!", "Unknown environment"),
        ("no_such_module:Mine-v0", "module 'no_such_module'"),
    ],
)
def test_a_wrong_id_is_explained(env_id, message):
    with pytest.raises(SettingError, match=message):
        make_env(env_id)


@pytest.mark.parametrize("kwargs", [{"slippery": False}, {"map_name": "5x5"}])
def test_a_bad_argument_lists_the_good_ones(kwargs):
    with pytest.raises(SettingError, match=f"{next(iter(kwargs))}=.*is_slippery"):
        make_env("FrozenLake-v1", **kwargs)


def test_the_latest_version_is_the_default():
    assert make_env("FrozenLake", map_name="8x8").observation_space.n == 64


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "minigrid", None)
    monkeypatch.delitem(gym.registry, "MiniGrid-Empty-5x5-v0", raising=False)
    with pytest.raises(ProblemError, match=r"pip install 'mctsplan\[minigrid\]'"):
        make_env("MiniGrid-Empty-5x5-v0")
    monkeypatch.setitem(sys.modules, "gymnasium.envs.mujoco.hopper_v5", None)
    with pytest.raises(ProblemError, match=r"pip install 'mctsplan\[mujoco\]'"):
        make_env("Hopper-v5")


def test_a_users_module_in_the_working_folder_is_imported(tmp_path, monkeypatch, capsys):
    source = "import gymnasium\nprint('hello')\ngymnasium.register('Mine-v0', 'sample_envs:Gridworld')\n"
    (tmp_path / "my_registrations.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    assert make_env("my_registrations:Mine-v0", limit=4).unwrapped.limit == 4
    del gym.registry["Mine-v0"]
    assert capsys.readouterr().out == ""


def test_libraries_load_only_when_needed_and_print_nothing():
    for library in ("ale_py", "minigrid", "Box2D"):
        pytest.importorskip(library)
    program = (
        "import sys, mctsplan.adapters.gymnasium.simulator.live_simulator\n"
        "from mctsplan.adapters.gymnasium.registry import make_env\n"
        "make_env('CartPole-v1')\n"
        "assert not {'ale_py', 'minigrid', 'mujoco', 'Box2D', 'pygame'} & set(sys.modules)\n"
        "for name in ('ALE/Pong-v5', 'MiniGrid-Empty-5x5-v0', 'LunarLander-v3'): make_env(name).reset()"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b""
