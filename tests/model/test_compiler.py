"""Compiling models, and keeping them on disk."""

import gc
import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import mctsplan
from mctsplan import Budget, Effort, Planner, ProblemError, Random, State
from mctsplan.model.compiler.packing import pack, unpack
from mctsplan.native import cache
from mctsplan.native.jit import Entry
from mctsplan.search.engine import load_core
from toy_problems import Chain

numbers = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False)
tables = arrays.arrays(
    st.sampled_from([bool, np.int8, np.uint64, np.float32]), arrays.array_shapes(min_side=0)
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from("abcde"), numbers | tables))
def test_packing_loses_nothing(fields):
    np.testing.assert_equal(unpack(pack(fields, "state")), fields)


def test_the_generator_is_splitmix64():
    rng = Random(1234567)  # the reference implementation's first outputs for this seed
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [rng.random() for _ in expected] == [(word >> 11) * 2.0**-53 for word in expected]


def test_draws_follow_their_distributions():
    rng = Random(0)
    normals = [rng.normal(3, 2) for _ in range(4_000)]
    assert (np.mean(normals), np.std(normals)) == pytest.approx((3, 2), abs=0.1)
    assert {rng.integers(-1, 2) for _ in range(100)} == {-1, 0, 1}
    outcomes = np.bincount([rng.outcome((0.2, 0.0, 0.8)) for _ in range(4_000)]) / 4_000
    assert outcomes == pytest.approx([0.2, 0, 0.8], abs=0.02)
    with pytest.raises(ValueError, match="sum to 1"):
        rng.outcome((0.5, 0.6))


def halved(value):
    return value / 2


@mctsplan.compiled
class Decay:
    action_space = spaces.Discrete(2)
    costs = (1.0, 2.0)

    def __init__(self, size=2):
        self.size = size

    def initial_state(self, rng):
        return State(level=0.5, grid=np.ones((self.size, 3), np.int8), over=False)

    def cost(self, action):
        return self.costs[action]

    def step(self, state, action):
        state.level = halved(state.level) + 1 if action else 0
        state.grid[-1, action] += 1
        state.over = not state.over
        return state.level - self.cost(action) + state.grid.sum() + state.over, False


def values(model, state=None, fast_lane=True):
    planner = Planner(model, "flat:depth=1", fast_lane=fast_lane)
    return planner.plan(Budget(simulations=2), state=state).q_values.tolist()


@pytest.mark.parametrize("size", [1, 5])
def test_compiled_code_agrees_with_python_at_any_size(size):
    assert values(Decay(size)) == values(Decay(size), fast_lane=False) == [3 * size + 1, 3 * size + 1.25]


def test_a_field_keeps_its_first_type_when_python_stores_a_whole_number():
    model = Decay()
    state = model.initial_state(None)
    state.level = 1
    assert values(model, state) == [7, 7.5]


def test_a_parameter_changed_between_decisions_is_followed():
    model = Decay()
    planner = Planner(model, "flat:depth=1", budget=Budget(simulations=2))
    assert planner.plan().action == 1
    model.costs = (1.0, 9.0)
    assert planner.plan().action == 0


class Idiomatic(Decay):
    def step(self, state, action, rng):
        state.grid += np.int8(action)
        truths = float(action == 1) + 2 * any(state.grid[0] > 1) + 4 * all([x == 1 for x in state.grid[0]])  # noqa: C419
        return truths + np.clip(30 * action - 10.5, -8, 16) + 32 * rng.outcome([0.0, 1.0]), False


def test_everyday_idioms_compile_and_agree_with_python():
    model = Idiomatic()
    assert values(model) == values(model, fast_lane=False) == [4 - 8 + 32, 1 + 2 + 16 + 32]


def test_a_part_of_the_toolkit_that_is_not_loaded_yet_can_be_named(monkeypatch):
    class Valued(Chain):
        def leaf_value(self, state):
            return mctsplan.bits.count(7)

    monkeypatch.delitem(vars(mctsplan), "bits", raising=False)
    assert values(Valued(5)) == [3]


def test_an_exception_in_compiled_code_passes_through():
    class Fragile(Chain):
        def step(self, state, action):
            if state.at == 200:
                raise IndexError("too far")
            return Chain.step(self, state, action)

    with pytest.raises(IndexError, match="too far"):
        Planner(Fragile(500), "uct").plan()


def with_step(step):
    return type("Faulty", (Chain,), {"step": step})(5)


def rounding(self, state, action):
    state.at += 0.5
    return 0.0, False


def untypable(self, state, action):
    return len({"a": object()}), False


def self_changing(self, state, action):
    self.length += 1
    return 0.0, False


def formatting(self, state, action):
    return len(f"{action:3d}"), False


def misspelling(self, state, action):
    return np.sqr(2.0) if state.at > 99 else 0.0, False


class Retyping(Decay):
    def step(self, state, action):
        if state.level > 99:
            state.grid = np.ones((2, 3))
        return 0.0, False


class Replacing(Decay):
    def step(self, state, action):
        state.grid = state.grid.copy()
        return 0.0, False


class Calling(Chain):
    def step(self, state, action):
        return super().step(state, action)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (with_step(rounding), "start a fraction as 0.0"),
        (with_step(untypable), r"(?s)Faulty cannot be compiled(?!.*(address_of|During|\x1b)).*object\(\)"),
        (with_step(self_changing), "may change only its state"),
        (with_step(formatting), "(?si)cannot be compiled.*format"),
        (with_step(misspelling), "(?s)cannot be compiled.*sqr"),
        (with_step(lambda self, state, action: (self.action_space.n, False)), "self.action_space must be"),
        (with_step(lambda self, state, action: (sum(x for x in (1, 2)), False)), "list comprehension"),
        (with_step(lambda self, state, action: (np.ones(1, dtype=int)[0], False)), "np.int64 for int"),
        (Retyping(), r"Write state.name\[:\] ="),
        (Replacing(), r"Write state.grid\[:\] ="),
        (with_step(lambda self, state, action: 1.0), r"must return \(reward, done\)"),
        (with_step(lambda self: None), "Declare it as"),
        (with_step(lambda self, state, action, *, rng: (0.0, True)), "Declare it as"),
        (Calling(5), r"Chain.step\(self, ...\)"),
        (Chain, "Give an instance"),
    ],
)
def test_a_faulty_model_is_told_what_to_change(model, message):
    with pytest.raises(ProblemError, match=message):
        Planner(model, "uct").plan()


@pytest.mark.parametrize("fast_lane", [True, False])
@pytest.mark.parametrize("key", [lambda self, state: (state.at, 1), lambda self, state: state.at / 2])
def test_a_key_that_is_no_whole_number_is_refused(key, fast_lane):
    with pytest.raises(ProblemError, match="must be one whole number"):
        Planner(type("Keyed", (Chain,), {"key": key})(5), fast_lane=fast_lane)


@pytest.mark.parametrize(
    ("method", "answer", "algorithm"),
    [
        ("bound", lambda self, state: None, "beam"),
        ("action_code", lambda self, state, action: (state.at, action), "nrpa"),
        ("prior", lambda self, state, action: np.ones(2), "nrpa"),
        ("heuristic_action", lambda self, state, rng: None, "uct:rollout.greedy=1"),
    ],
)
def test_an_answer_of_the_wrong_kind_is_traced_to_its_method(method, answer, algorithm):
    model = type("Muddled", (Chain,), {method: answer})(5, 2)
    with pytest.raises(ProblemError, match=method):
        Planner(model, algorithm, fast_lane=False).plan()
    with pytest.raises(ProblemError, match="check_model"):
        Planner(model, algorithm).plan()
    with pytest.raises(ProblemError, match=f"Muddled.{method}"):
        mctsplan.check_model(model)


SCRIPT = """
import gymnasium, mctsplan
from prices import price

@mctsplan.compiled
class Shop:
    action_space = gymnasium.spaces.Discrete(1)
    def initial_state(self, rng): return mctsplan.State(x=0)
    def step(self, state, action): return price(), True

print(mctsplan.Planner(Shop(), "uct").plan(mctsplan.Budget(steps=1)).value)
"""


def test_the_cache_is_used_notices_an_edit_elsewhere_and_survives_damage(tmp_path):
    load_core()
    folder = tmp_path / "cache"
    shutil.copytree(cache.folder(), folder, ignore=shutil.ignore_patterns("model-*", "*.part"))
    (tmp_path / "shop.py").write_text(SCRIPT)

    def run(base):
        (tmp_path / "prices.py").write_text(f"BASE = {base}\ndef price(): return BASE + 0.5\n")
        environment = {**os.environ, "MCTSPLAN_CACHE": str(folder)}
        command = [sys.executable, "-B", "shop.py"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        assert "the search core" not in done.stderr
        return float(done.stdout), "compiling Shop" in done.stderr

    assert [run(1), run(1), run(2)] == [(1.5, True), (1.5, False), (2.5, True)]
    for file in folder.glob("*/model-*"):
        file.write_bytes(file.read_bytes()[:-100])
    assert run(2) == (2.5, True)


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch, caplog):
    load_core()
    (tmp_path / "file").touch()
    monkeypatch.setenv("MCTSPLAN_CACHE", str(tmp_path / "file" / "cache"))
    assert values(with_step(lambda self, state, action: (4.25, True)))[0] == 4.25
    assert "Set MCTSPLAN_CACHE" in caplog.text


def test_numba_and_the_garbage_collector_are_left_as_they_were_even_after_an_error():
    def broken(effort: Effort) -> None:
        effort.missing = 1

    resolve_call = numba.types.BaseFunction.get_call_type
    with pytest.raises(numba.TypingError, match="missing"):
        Entry(lambda: broken, None, "a broken function").call(0)
    assert numba.types.BaseFunction.get_call_type is resolve_call
    assert gc.isenabled()
