"""A mistake in a compiled model is an error that says where it is.

One model holds most of them and picks by `self.fault`, so that it is compiled once. Each waits until the
steps that are first played in Python are over.
"""

import inspect
import os
import random
import signal
import threading
from time import monotonic, sleep

import numba
import numpy as np
import pytest
from gymnasium import spaces
from numba.experimental import jitclass

import mctsplan
from mctsplan import Budget, Planner, ProblemError, SettingError, State
from mctsplan.model.definition import is_checked
from mctsplan_envs import ConnectFour

LATE = 35


@numba.njit
def peek(cells, place):
    return cells[place]


def descend(depth):
    return 0 if depth == 0 else 1 + descend(depth - 1)


@jitclass([("cells", numba.int64[:])])
class Shelf:
    def __init__(self, cells):
        self.cells = cells

    def take(self, place):
        return self.cells[place]


@mctsplan.compiled
class Slips:
    action_space = spaces.Discrete(3)
    stake = None

    def __init__(self, fault=-1):
        self.fault = fault

    def initial_state(self, rng):
        return State(time=0, cash=10, flag=False, cells=np.zeros(4, np.int64), small=np.zeros(1, np.int8))

    def legal_actions(self, state, out):
        out[0], out[1] = 0, 7 if self.is_due(state, 20) else 1
        return 2

    def rollout_policy(self, state, rng):
        return 2 if self.is_due(state, 21) else 0

    def heuristic_action(self, state, rng):
        return 2 if self.is_due(state, 22) else -1

    def winning_action(self, state):
        return 2 if self.is_due(state, 23) else 0 if self.is_due(state, 24) else -1

    def is_due(self, state, fault):
        return self.fault == fault and state.time == LATE

    def step(self, state, action, rng):
        time = state.time = state.time + 1
        fault = self.fault if time == LATE else -1
        if fault == 0:
            state.cells[time] = 1
        elif fault == 1:
            peek(state.cells, -time)
        elif fault == 2:
            state.cells.flat[time] = 1
        elif fault == 3:
            Shelf(state.cells).take(time)
        elif fault == 4:
            state.cash *= 1.05
        elif fault == 5:
            state.cells[0] = time / 2
        elif fault == 6:
            state.cells[:] = np.full(4, 0.5)
        elif fault == 7:
            state.small[0] += 4 * time
        elif fault == 8:
            state.flag += 2
        elif fault == 9:
            descend(-1)
        elif fault == 10:
            rng.integers(time, time)
        elif fault == 11:
            state.cash = time * 10**18
        elif fault == 12:
            state.cash |= 1 << 2 * time
        elif fault == 13:
            state.cells.fill(0.25)
        elif fault == 14:
            return np.nan, False
        elif fault == 15:
            return None
        elif fault == 16:
            while state.cells[0] == 0:
                state.cash ^= rng.integers(2)
        elif fault == 17:  # none of these is a mistake
            state.cash, state.cells[-1] = time / 7, descend(2_000) / 2
            scrambled = (time * 6364136223846793005 + 1) & 0xFF
            peek(state.cells, min(max((time ^ 1) * 6364136223846793005, 0), 0))
            try:
                peek(state.cells, time)
            except Exception:
                return float(state.cash + state.cells[3] + scrambled), True
        elif fault == 18:
            state.cells[:] = np.zeros(time, np.int64)
        return 0.0, time == LATE + 3


def plan(model, algorithm="flat", **options):
    return Planner(model, algorithm, seed=0, **options).plan(Budget(simulations=8))


def line_of(text):
    lines, first = inspect.getsourcelines(Slips.step)
    return first + next(place for place, line in enumerate(lines) if text in line)


@pytest.mark.parametrize(
    ("fault", "code", "kind", "words"),
    [
        (0, "cells[time] = 1", IndexError, "out of bounds"),
        (1, "-time)", IndexError, "In peek"),
        (2, "flat[", IndexError, "out of bounds"),
        (3, "Shelf(", IndexError, "In Shelf.take"),
        (4, "1.05", ProblemError, "fraction is stored in state.cash"),
        (5, "time / 2", ProblemError, "fraction is stored in an array"),
        (6, "np.full", ProblemError, "fraction is stored in an array"),
        (7, "4 * time", ProblemError, "outside -128 to 127"),
        (8, "flag +=", ProblemError, "state.flag, which starts as True or False"),
        (9, "descend(-1)", RecursionError, "In descend"),
        (10, "integers(time", ProblemError, "empty range"),
        (11, "10**18", ProblemError, "64 bits"),
        (12, "1 << 2", ProblemError, "0 to 63"),
        (13, "fill(", ProblemError, "fraction is stored in an array"),
    ],
)
def test_the_error_names_the_method_and_the_line(fault, code, kind, words):
    with pytest.raises(kind, match=words) as caught:
        plan(Slips(fault))
    assert f"Slips.step ({__file__}, line {line_of(code)})" in str(caught.value)
    assert isinstance(caught.value, ProblemError)


def test_a_slice_of_the_wrong_shape_is_named_with_both_shapes():
    with pytest.raises(ValueError, match=rf"Slips.step .* slice of shape \(4,\) .* of shape \({LATE},\)"):
        plan(Slips(18))


def test_a_path_without_a_return_is_named():
    with pytest.raises(ProblemError, match=r"Slips.step .* nothing is returned"):
        plan(Slips(15))


@pytest.mark.parametrize("fast_lane", [True, False])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (5, "Slips.step.*fraction"),
        (6, "Slips.step.*fraction"),
        (9, "Slips.step.*recursion"),
        (14, "NaN.*step|step.*NaN"),
        (20, "Slips.legal_actions"),
        (21, "rollout_policy"),
        (22, "Slips.heuristic_action chose an action that is not legal"),
        (23, "Slips.winning_action chose an action that is not legal"),
        (24, "Slips.winning_action chose an action that does not win"),
    ],
)
def test_compiled_and_python_models_refuse_alike(fault, words, fast_lane):
    algorithm = "uct:rollout.greedy=1,rollout.decisive=true" if fault > 21 else "flat"
    with pytest.raises(ProblemError, match=words):
        plan(Slips(fault), algorithm, fast_lane=fast_lane)


def test_what_only_resembles_a_mistake_is_accepted():
    assert plan(Slips(17)).value == 5 + 1_000 + (LATE * 6364136223846793005 + 1) % 256


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_an_endless_loop_in_every_thread(workers):
    plan(Slips(), workers=workers)
    planner, before, done = (
        Planner(Slips(16), "uct", workers=workers),
        threading.active_count(),
        threading.Event(),
    )

    def press():
        for _ in range(workers):
            done.wait(1.5) or os.kill(os.getpid(), signal.SIGINT)

    presser = threading.Thread(target=press)
    presser.start()
    with pytest.raises(KeyboardInterrupt):
        planner.plan(Budget(simulations=100))
    done.set()
    deadline = monotonic() + 60
    while threading.active_count() > before and monotonic() < deadline:
        sleep(0.05)
    assert threading.active_count() <= before


@numba.njit
def toss():
    return random.random()


@pytest.mark.parametrize("checked", [True, False])
def test_another_generator_is_refused_before_it_is_reached(checked):
    @mctsplan.compiled(checked=checked)
    class Tosses:
        action_space = spaces.Discrete(1)

        def initial_state(self, rng):
            return State(time=0)

        def step(self, state, action):
            return (toss() if state.time else 0.0), True

    with pytest.raises(ProblemError, match=r"In toss .* called from Tosses.step .* numpy.random or random"):
        plan(Tosses())


DICE = np.random.default_rng(0)


def drawing_from_a_global(self, state, action):
    return (DICE.random() if state.time else 0.0), True


def drawing_from_self(self, state, action):
    return (self.dice.random() if state.time else 0.0), True


def halving_in_place(self, state, action):
    if state.time:
        state.cells *= 0.5
    return 0.0, True


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (drawing_from_a_global, "Late.step draws from a generator of its own"),
        (drawing_from_self, "Late.step draws from a generator of its own"),
        (halving_in_place, "(?s)cannot take a fraction.*halving_in_place"),
    ],
)
def test_what_numba_cannot_compile_is_traced_to_its_cause(step, words):
    members = {"action_space": Slips.action_space, "initial_state": Slips.initial_state, "step": step}
    model = mctsplan.compiled(type("Late", (), members | {"dice": np.random.default_rng(1)}))()
    with pytest.raises(ProblemError, match=words):
        plan(model)


def test_only_the_marked_class_goes_unchecked():
    class Variant(ConnectFour):
        pass

    assert [is_checked(model) for model in (ConnectFour(), Variant(), Slips())] == [False, True, True]
    with pytest.raises(SettingError, match="checked"):
        mctsplan.compiled(checked="no")
