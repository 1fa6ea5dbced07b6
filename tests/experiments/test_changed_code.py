"""A run resumes while its code is unchanged, and never after a change to anything that the code reaches."""

import importlib
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import gymnasium as gym
import pytest
from compared import Dice, bold

import mctsplan
from mctsplan import SettingError
from mctsplan.experiments.fingerprints import libraries

PRELUDE = """
import collections, dataclasses, enum, functools, importlib, logging, math, random, re, sys, threading
import gymnasium as gym, numba, numpy as np, mctsplan
from pathlib import Path

class Pay(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(9)
    def __init__(self, bonus=0): self.bonus = bonus
    def reset(self, *, seed=None, options=None): super().reset(seed=seed); return 0, {}
    def step(self, action): return 0, float(action + self.bonus), True, False, {}

env, act = Pay, lambda seen: 0
"""

# In each, VALUE stands for a number that decides the return.
PROGRAMS = {
    "global": "GAIN = VALUE\ndef act(seen): return GAIN",
    "helper's helper": "def far(): return VALUE\ndef near(): return far()\ndef act(seen): return near()",
    "comprehension": "GAIN = VALUE\ndef act(seen): return [GAIN for _ in 'a'][0]",
    "default": "def act(seen, *, gain=VALUE): return gain",
    "closure": "act = (lambda gains: lambda seen: gains[0])([VALUE])",
    "function attribute": "def act(seen): return act.gain\nact.gain = VALUE",
    "deep data": "D = {'a': [[[[[[[[{'b': (VALUE,)}]]]]]]]]}\n"
    "def act(seen): return D['a'][0][0][0][0][0][0][0][0]['b'][0]",
    "private attribute": "class A:\n def predict(self, seen): return self._in._gain\n"
    "act = A(); act._in = A(); act._in._gain = VALUE",
    "inherited property": "class A:\n gain = property(lambda self: VALUE)\n"
    "class B(A):\n def __call__(self, seen): return self.gain\nact = B()",
    "left out of pickles": "class A:\n __slots__ = ('gain',)\n def __getstate__(self): return {}\n"
    " def __call__(self, seen): return self.gain\nact = A(); act.gain = VALUE",
    "dataclass and enum": "class E(enum.Enum):\n A = VALUE\n"
    "@dataclasses.dataclass\nclass C:\n kind: E = E.A\ndef act(seen): return C().kind.value",
    "named tuple": "T = collections.namedtuple('T', 'a', defaults=[VALUE])\ndef act(seen): return T().a",
    "set of objects": "class A:\n def __init__(self, n): self.n = n\nS = {A(0), A(VALUE), A(-1)}\n"
    "WORDS = {'a', 'b', 'c'}\ndef act(seen): return max(one.n for one in S) * ('a' in WORDS)",
    "cached": "@functools.cache\ndef gain(): return VALUE\ndef act(seen): return gain()",
    "decorated": "@np.errstate(all='ignore')\ndef gain(): return VALUE\ndef act(seen): return gain()",
    "dispatched": "@functools.singledispatch\ndef gain(x): return 0\n"
    "gain.register(int, lambda x: VALUE)\ndef act(seen): return gain(1)",
    "jitted": "G = VALUE\n@numba.njit\ndef gain(): return G\ndef act(seen): return gain.py_func()",
    "array": "W = np.zeros(5000); W[2500] = VALUE\ndef act(seen): return int(W.sum())",
    "generator": "rng = np.random.default_rng(VALUE)\ndef act(seen): return int(rng.integers(9))",
    "one of many settings": "class S: pass\ns = S(); s.gain, s.noise = VALUE, np.random.rand()\n"
    "def act(seen): return s.gain",
    "eval": "GAIN = VALUE\ndef act(seen): return eval('GA' + 'IN')",
    "counter, log and lock": "calls, log, lock, logger = 0, [], threading.Lock(), logging.getLogger('x')\n"
    "def act(seen):\n global calls\n with lock: calls += 1; log.append(random.random())\n"
    " print(end='', file=sys.stderr); logger.debug(np.random.rand()); return VALUE",
    "environment": "class env(Pay):\n def step(self, action): return super().step(VALUE)",
    "class attribute": "class env(Pay):\n PAY = VALUE\n def step(self, a): return super().step(self.PAY)",
    "factory": "BONUS = VALUE\ndef env(): return Pay(BONUS)",
    "wrapper": "class More(gym.RewardWrapper):\n def reward(self, r): return VALUE\n"
    "def env(): return More(Pay())",
    "registered class": "class Own(Pay):\n def step(self, a): return super().step(VALUE)\n"
    "gym.registry.pop('Own-v0', None); gym.register('Own-v0', Own); env = 'Own'",
    "registered arguments": "gym.registry.pop('Own-v0', None)\n"
    "gym.register('Own-v0', Pay, kwargs={'bonus': VALUE}); env = lambda: gym.make('Own-v' + str(0))",
    "model": "GAIN = VALUE\nclass env:\n action_space = gym.spaces.Discrete(2)\n"
    " def initial_state(self, rng): return mctsplan.State(at=0)\n"
    " def step(self, state, action): return float(GAIN), True",
    "hook": "GAIN = VALUE\nact = {'algorithm': 'uct', 'leaf_value': lambda seen: GAIN}",
}
RUN = "mctsplan.compare({'e': env}, {'c': act}, episodes=2, budgets={'simulations': 2}, output=OUTPUT)"


def program(source, value, output):
    """As a notebook has it: with no file, and made anew each time."""
    scope = {"__name__": "__main__", "OUTPUT": output}
    exec(PRELUDE + source.replace("VALUE", str(value)), scope)
    return lambda: eval(RUN, scope)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    gym.registry.pop("Own-v0", None)
    sys.modules.pop("rules", None)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_change_is_refused_and_the_same_code_resumes(name):
    path = Path("r.jsonl")
    run = program(PROGRAMS[name], 1, path)
    episodes, stored = run().episodes, path.read_bytes()
    assert [episode["error"] for episode in episodes] == [None, None]
    assert run().episodes == episodes
    with pytest.raises(SettingError, match=r"The code behind r\.jsonl has changed"):
        program(PROGRAMS[name], 2, path)()
    assert program("# moved\n\n" + PROGRAMS[name], 1, path)().episodes == episodes
    assert path.read_bytes() == stored


def test_the_same_code_resumes_in_another_process():
    script = """
        import test_changed_code as own
        for place, source in enumerate(own.PROGRAMS.values()):
            own.program(source, 1, f"{place}.jsonl")()
        own.mctsplan.compare(["CartPole-v1", "mctsplan/Tiger-v0"], "random", episodes=1, output="ids.jsonl")
    """
    places, stored = os.pathsep.join([str(Path(__file__).parent), *sys.path]), []
    for seed in "12":
        settings = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": places}
        subprocess.run([sys.executable, "-c", textwrap.dedent(script)], env=settings, check=True)
        stored.append({path: path.read_bytes() for path in Path().glob("*.jsonl")})
    assert stored[0] == stored[1]
    assert len(stored[0]) == len(PROGRAMS) + 1


@pytest.mark.parametrize(
    "source",
    [
        "import rules\ndef act(seen): return rules.gain()",
        "def act(seen):\n from rules import gain\n return gain()",
        "def act(seen): return importlib.import_module('ru' + 'les'.lower()).gain()",
        "import rules\ndef act(seen): return getattr(rules, 'gain')()",
        "gym.registry.pop('Own-v0', None); gym.register('Own-v0', 'rules:make'); env = 'Own-v0'",
        "act = 'rules.py:act'",
    ],
)
def test_a_module_that_is_edited_is_refused_loaded_anew_or_not(source):
    text = (
        "import compared\nGAIN = {}\ndef gain(): return GAIN\nact = lambda seen: gain()\nmake = compared.Dice"
    )
    Path("rules.py").write_text(text.format(1))
    importlib.invalidate_caches()
    episodes = program(source, 0, "r.jsonl")().episodes
    assert program(source, 0, "r.jsonl")().episodes == episodes
    Path("rules.py").write_text(text.format(0))
    for _ in range(2):
        with pytest.raises(SettingError, match=r"rules\.py is not as it was"):
            program(source, 0, "r.jsonl")()
        sys.modules.pop("rules", None)


def test_a_variable_that_is_set_from_outside_is_named(monkeypatch):
    Path("rules.py").write_text("GAIN = 1")
    importlib.invalidate_caches()
    run = program("import rules\ndef act(seen): return rules.GAIN", 0, "r.jsonl")
    run()
    monkeypatch.setattr("rules.GAIN", 2)
    with pytest.raises(SettingError, match=r"rules\.GAIN is not as it was"):
        run()


@pytest.mark.parametrize(
    ("source", "workers"),
    [
        ("def env(): return Pay(int(Path('gain.txt').read_text()))", 1),
        ("def act(seen): return int(np.loadtxt(f'{\"gain\"}.txt'))", 1),
        ("def act(seen): return int(np.loadtxt(f'{\"gain\"}.txt'))", 2),
    ],
)
def test_a_data_file_that_is_edited_is_refused(source, workers):
    scope = {"__name__": "__main__"}
    exec(PRELUDE + source, scope)

    def run():
        return mctsplan.compare(scope["env"], scope["act"], episodes=2, workers=workers, output="r.jsonl")

    Path("gain.txt").write_text("1")
    assert run().episodes == run().episodes
    Path("gain.txt").write_text("2")
    with pytest.raises(SettingError, match=r"gain\.txt is not as it was"):
        run()


SETTINGS = """
import dataclasses, threading
import gymnasium as gym, numpy as np

@dataclasses.dataclass
class Prices:
    rate: int = 0

GAIN, TABLE, ITEMS, ARRAY, PRICES = 0, {"a": [0]}, [], np.zeros(1), Prices()
MISSING, LOCKED = object(), {"lock": threading.Lock()}

def helper(): return 0
def constant(value): return lambda: value
def tagged(): return tagged.gain
closure, tagged.gain = constant(0), 0

class Pay(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(1)
    bonus = 0
    def reset(self, *, seed=None, options=None): super().reset(seed=seed); return 0, {}
    def extra(self): return 0
    def step(self, action, table=TABLE, nothing=MISSING):
        assert nothing is MISSING and table is TABLE and LOCKED
        parts = GAIN, table["a"][0], sum(ITEMS), ARRAY[0], PRICES.rate, helper(), self.bonus, self.extra()
        return 0, float(sum(parts) + closure() + tagged()), True, False, {}
"""


def test_workers_get_what_the_program_has_set_in_a_module():
    Path("settings.py").write_text(SETTINGS)
    importlib.invalidate_caches()
    module = importlib.import_module("settings")
    try:
        module.GAIN, module.TABLE["a"][0], module.ITEMS[:], module.ARRAY[0] = 1, 2, [4], 8
        module.PRICES.rate, module.helper = 16, lambda: 32
        module.closure, module.tagged.gain = module.constant(256), 512
        module.Pay.bonus, module.Pay.extra = 64, lambda self: 128
        comparison = mctsplan.compare(module.Pay, lambda seen: 0, episodes=2, workers=2)
        assert [episode["return"] for episode in comparison.episodes] == [1023, 1023]
        module.LOCKED["more"] = 1
        with pytest.raises(SettingError, match=r"settings.LOCKED is not what a worker finds"):
            mctsplan.compare(module.Pay, lambda seen: 0, episodes=2, workers=2)
    finally:
        del sys.modules["settings"]


def test_a_file_that_the_run_writes_does_not_count():
    Path("log.txt").write_text("start")
    run = program(
        "def act(seen):\n with open('log.txt', 'a') as log: log.write('.')\n return 1", 0, "r.jsonl"
    )
    assert run().episodes == run().episodes
    assert Path("log.txt").read_text() == "start.."


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("gymnasium.envs.toy_text.frozen_lake.MAPS", {"4x4": ["SG", "FF"]}),
        (
            "gymnasium.envs.toy_text.frozen_lake.FrozenLakeEnv.step",
            lambda self, action: (0, 1, True, False, {}),
        ),
    ],
)
def test_a_change_to_a_librarys_environment_is_refused(monkeypatch, target, value):
    mctsplan.compare("FrozenLake-v1", bold, episodes=1, output="r.jsonl")
    monkeypatch.setattr(target, value)
    with pytest.raises(SettingError, match="the classes of FrozenLake-v1 is not"):
        mctsplan.compare("FrozenLake-v1", bold, episodes=1, output="r.jsonl")


def test_a_package_that_is_installed_anew_under_its_version_is_refused(monkeypatch):
    file = Path("site-packages/rules/__init__.py")
    file.parent.mkdir(parents=True)
    file.write_text("def gain(): return 1")
    monkeypatch.syspath_prepend(Path("site-packages").resolve())
    run = program("import rules\ndef act(seen): return rules.gain()", 0, "r.jsonl")
    run()
    file.write_text("def gain(): return 2")
    libraries.library_digest.cache_clear()
    with pytest.raises(SettingError, match="the package rules is not as it was"):
        run()
    assert "the package mctsplan" in json.loads(Path("r.jsonl").read_text().splitlines()[0])["code"]


def test_what_cannot_be_read_plays_but_is_not_reused(caplog):
    draws = (1 for _ in range(99))
    assert mctsplan.compare(Dice, lambda seen: next(draws), episodes=1, output="r.jsonl").episodes[0][
        "return"
    ]
    assert "cannot be resumed" in caplog.text
    with pytest.raises(SettingError, match="holds a generator"):
        mctsplan.compare(Dice, lambda seen: next(draws), episodes=1, output="r.jsonl")
