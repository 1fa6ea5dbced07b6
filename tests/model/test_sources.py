"""Compiled code is used again only while all that shaped it is the same."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mctsplan import Budget, Planner, ProblemError
from mctsplan.model.compiler.sources import Sources

MODEL = """
import collections, enum, types, gymnasium, numba, numpy as np, mctsplan
{setup}
@mctsplan.compiled
class Model:
    action_space = gymnasium.spaces.Discrete(1)
    def initial_state(self, rng): return mctsplan.State(x=0)
    def step(self, state, action): return {reward}, True
"""


def define(setup, reward, **values):
    scope = {"__name__": "notebook", **values}
    exec(MODEL.format(setup=setup, reward=reward), scope)
    return scope


def sources_of(*parts, **values):
    return Sources(define(*parts, **values)["Model"](), checked=True)


scalars = st.sampled_from([None, True, 1, 1.0, 2, 11, 12, 112, "1", "12", "", b"1", 0.0, -0.0])
constants = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(constants, constants), min_size=4, max_size=8, unique_by=repr))
def test_different_constants_have_different_digests(pairs):
    assert len({sources_of("", "A + B", A=a, B=b).digest for a, b in pairs}) == len(pairs)


@pytest.mark.parametrize(
    ("setup", "reward"),
    [
        ("BIG = np.zeros(5000); BIG[2500] = {}\ndef f(table=BIG): return table[2500]", "f()"),
        ("def make(k): return lambda: k\nf = make({})", "f()"),
        ("class Size(enum.IntEnum): A = {}", "Size.A"),
        ("class Size(enum.Enum): A = {}\nCHOSEN = Size.A", "CHOSEN.value"),
        ("Pair = collections.namedtuple('Pair', 'a b', defaults=[{}])", "Pair(0).b"),
        ("m = types.ModuleType('m'); m.inner = types.ModuleType('m.inner'); m.inner.K = {}", "m.inner.K"),
        ("f = numba.njit(lambda: {})", "f()"),
        ("f = (np.sin, np.cos)[{} - 1]", "f(1.0)"),
        ("f = (lambda a, b: a - b, lambda b, a: b - a)[{} - 1]", "f(a=1, b=2)"),
        ("T = np.zeros(8, (np.int64, np.float64)[{} - 1])", "T[0]"),
    ],
)
def test_an_edit_changes_the_digest_and_nothing_else_does(setup, reward):
    first, again, edited = (sources_of(setup.format(number), reward) for number in (1, 1, 2))
    assert first.digest == again.digest != edited.digest
    assert not first.opaque


@pytest.mark.parametrize(
    ("setup", "reward"),
    [
        ("f = numba.vectorize(lambda x: x)", "f(1.0)"),
        ("@numba.experimental.jitclass([])\nclass Box:\n def __init__(self): pass", "Box().get()"),
        ("numba.extending.overload(np.busday_count)(lambda x: lambda x: x)", "np.busday_count(1)"),
        (
            "numba.extending.overload_method(numba.types.Array, 'worth')(lambda a: lambda a: 1)",
            "state.worth()",
        ),
    ],
)
def test_code_that_cannot_be_digested_is_not_kept_on_disk(setup, reward):
    assert sources_of(setup, reward).opaque


def test_a_live_planner_follows_a_changed_global():
    scope = define("K, TABLE = 1.0, np.ones(2)", "K * TABLE[1]")
    planner = Planner(scope["Model"](), "uct", budget=Budget(simulations=2))
    values = [planner.plan().value]
    scope["K"] = 3.0
    values.append(planner.plan().value)
    scope["TABLE"][1] = 2.0
    assert [*values, planner.plan().value] == [1, 3, 6]


def test_a_method_replaced_on_the_instance_is_refused():
    model = define("", "1.0")["Model"]()
    model.step = lambda state, action: (2.0, True)
    with pytest.raises(ProblemError, match=r"Model.step is replaced on the instance"):
        Planner(model)


def run(code, **environment):
    command = [sys.executable, "-c", f"import mctsplan, mctsplan_envs\n{code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_a_second_process_compiles_nothing():
    code = (
        "mctsplan.Planner(mctsplan_envs.TicTacToe()).plan(mctsplan.Budget(simulations=9))\n"
        "from mctsplan.native.jit import Entry; print(Entry.compiling_seconds)"
    )
    run(code, PYTHONHASHSEED="1")
    assert float(run(code, PYTHONHASHSEED="2").stdout) == 0


def test_no_bundled_model_is_left_out_of_the_cache():
    import mctsplan_envs
    from mctsplan.model.definition import is_checked

    classes = [getattr(mctsplan_envs, name) for name in mctsplan_envs.__all__]
    models = [object.__new__(cls) for cls in classes if hasattr(cls, "_mctsplan_compiled")]
    assert len(models) > 20
    assert [model for model in models if is_checked(model) or Sources(model, False).opaque] == []


def test_numba_is_held_to_the_minor_version_that_is_tested():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    major, minor = numba.version_info.short
    assert f"numba>={major}.{minor},<{major}.{minor + 1}" in project["dependencies"]


def test_disabling_the_jit_gives_a_clear_error():
    done = run("mctsplan.Planner(mctsplan_envs.TicTacToe())", NUMBA_DISABLE_JIT="1")
    assert "SettingError: NUMBA_DISABLE_JIT is set" in done.stderr.splitlines()[-1]
