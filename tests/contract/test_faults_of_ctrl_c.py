"""Ctrl-C at any call: it is raised, the environment is as it was, and the planner still answers rightly."""

import gc
import signal
import sys
import threading
import time

import gymnasium as gym
import numpy as np
import pytest
from numba.core.utils import stream_list
from test_matrix import Fog

from mctsplan import Budget, Planner, interrupts
from mctsplan.interrupts import TimelyCtrlC
from mctsplan.search.core.growing_array import GrowingArray

SMALL = Budget(simulations=3)


class Line(gym.Env):
    """A first step to the right pays 1. It draws from its own generator and from the global one."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(9)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = self.time = 0
        return 0, {}

    def step(self, action):
        self.at, self.time = self.at + int(action), self.time + 1
        noise = 0.01 * (self.np_random.random() + np.random.random())
        return self.at, action * (self.time == 1) + noise, self.time == 3, False, {}


class BorrowedLine(Line):
    def clone_state(self):
        return self.at, self.time

    def restore_state(self, state):
        self.at, self.time = state


def count_calls(work, press_at=None):
    """Run `work`, with Ctrl-C at one of its calls, which is where Python looks for signals."""
    calls = 0

    def watch(frame, event, _):
        nonlocal calls
        if event == "c_return" or (event == "call" and frame.f_code.co_name != "<genexpr>"):
            calls += 1
            if calls == press_at:
                signal.raise_signal(signal.SIGINT)

    sys.setprofile(watch)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls


def facts(env):
    return env.at, env.time, env.np_random.bit_generator.state, np.random.get_state()[2]


@pytest.mark.parametrize("kind", [Line, BorrowedLine])
def test_during_a_decision(kind):
    env = kind()
    env.reset(seed=0)
    planner = Planner(env, "uct:reuse=false", budget=SMALL, seed=0)
    planner.plan()
    before, calls = facts(env), count_calls(planner.plan)
    for press_at in range(1, int(0.9 * calls), calls // 60):
        with pytest.raises(KeyboardInterrupt):
            count_calls(lambda: (planner.plan(), planner.plan()), press_at)
        assert (facts(env), gc.isenabled()) == (before, True)
        assert planner.plan(Budget(simulations=40)).action == 1


def test_arrays_that_were_being_moved_are_not_used_again(monkeypatch):
    def torn(*arguments):
        resize(*arguments)
        raise KeyboardInterrupt

    planner, resize = Planner(Fog(), "pomcp", seed=0), GrowingArray.resize
    with monkeypatch.context() as patch:
        patch.setattr(GrowingArray, "resize", torn)
        with pytest.raises(KeyboardInterrupt):
            planner.plan(Budget(simulations=100_000))
    assert planner._decider is None
    assert planner.plan(Budget(simulations=200)).action == 2


def test_a_belief_is_updated_whole(monkeypatch):
    monkeypatch.setattr(interrupts, "_BUSY_SECONDS", 60)
    planner = Planner(Fog(), "pomcp", seed=0)
    with pytest.raises(KeyboardInterrupt):
        count_calls(lambda: planner.advance(2, 1), press_at=200)
    undisturbed = Planner(Fog(), "pomcp", seed=0)
    undisturbed.advance(2, 1)
    assert planner.plan(Budget(simulations=50)).value == undisturbed.plan(Budget(simulations=50)).value


def test_code_that_is_stuck_can_still_be_stopped(monkeypatch):
    def wait_for_ever():
        with TimelyCtrlC(waits_for_end=True, safe_in=facts):
            signal.raise_signal(signal.SIGINT)
            time.sleep(60)
            pytest.fail("Ctrl-C waited for the end.")

    monkeypatch.setattr(interrupts, "_BUSY_SECONDS", 0.01)
    with pytest.raises(KeyboardInterrupt):
        wait_for_ever()


def test_another_handler_and_another_thread_are_left_alone():
    planner, heard = Planner(Fog(), budget=SMALL), []
    thread = threading.Thread(target=lambda: heard.append(planner.plan().simulations))
    thread.start()
    thread.join()
    before = signal.signal(signal.SIGINT, lambda number, frame: heard.append("Ctrl-C"))
    count_calls(planner.plan, press_at=100)
    signal.signal(signal.SIGINT, before)
    assert heard == [3, "Ctrl-C"]


def test_numba_is_not_stopped_while_it_fills_its_tables():
    items = [1]
    stream = stream_list(items)  # an exception would end this generator, which numba keeps for ever

    def read():
        with TimelyCtrlC():
            sys.setprofile(press_inside)
            next(stream)

    def press_inside(frame, event, _):
        if frame.f_code is stream.gi_code:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        read()
    items.append(2)
    assert list(next(stream)) == [2]
