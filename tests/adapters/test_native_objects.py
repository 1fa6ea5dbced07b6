"""A pointer into native memory is never shared with a copy, nor lost by one."""

import copy
import ctypes
import gc

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import ahead, really, search, simulator_of, started

from mctsplan import Replayable, SnapshotError

MEMORY = []
"""Stands in for the heap of a C library."""


def allocate():
    MEMORY.append(ctypes.c_double())
    return ctypes.addressof(MEMORY[-1])


class Holder(gym.Env):
    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1)

    def __init__(self, engine):
        self.engine = engine

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.engine.step(action), False, False, {}


class Counter:
    def __init__(self):
        self.pointer = ctypes.c_void_p(allocate())

    def cell(self):
        return ctypes.c_double.from_address(getattr(self.pointer, "value", self.pointer))

    def step(self, action):
        self.cell().value += action + 1
        return self.cell().value


class Shares(Counter):
    def __getstate__(self):
        return self.pointer.value

    def __setstate__(self, address):
        self.pointer = ctypes.c_void_p(address)


class Loses(Counter):
    def __getstate__(self):
        return {"pointer": None}


class Frees(Counter):
    def __init__(self):
        self.pointer = allocate()

    def __del__(self):
        self.cell().value = np.nan


class Rebuilds(Counter):
    def __getstate__(self):
        return [self.cell().value]

    def __setstate__(self, state):
        self.__init__()
        (self.cell().value,) = state


@pytest.mark.parametrize("kind", [Counter, Shares, Loses, Frees])
def test_a_pointer_that_a_copy_would_share_or_lose_is_refused_unharmed(kind):
    env = started(Holder(kind()))
    with pytest.raises(SnapshotError, match=r"`engine.*Replayable"):
        simulator_of(env)
    gc.collect()
    assert env.step(0)[1] == 1


def test_an_object_that_pickles_its_native_state_works():
    env = started(Holder(Rebuilds()))
    env.step(1)
    simulator = simulator_of(env)
    search(simulator)
    assert ahead(simulator, [0, 1, 1]) == really(env, [0, 1, 1])


def test_the_finaliser_of_a_copy_never_runs(tmp_path):
    class Tidy(Holder):
        def __del__(self):
            self.engine.unlink(missing_ok=True)

        def step(self, action):
            return 0, 1.0, False, False, {}

    env = started(Tidy(tmp_path / "scratch"))
    env.engine.touch()
    env.began = 1_700_000_000_000  # a number that could be an address
    search(simulator_of(env))
    gc.collect()
    assert env.engine.exists()


@pytest.mark.parametrize("kind", ["bytearray", "ctypes", "torch"])
def test_an_array_goes_on_sharing_the_memory_of_its_buffer(kind):
    class Gauge:
        def __init__(self):
            if kind == "torch":
                self.cells = pytest.importorskip("torch").zeros(3)
                self.views = self.cells.numpy()[1:], self.cells[1:]
            else:
                self.cells = bytearray(3) if kind == "bytearray" else (ctypes.c_uint8 * 3)()
                self.views = (np.frombuffer(self.cells, np.uint8, offset=1),)

        def step(self, action):
            self.cells[1] += int(action) + 1
            return sum(float(view[0]) for view in self.views)

    env = started(Holder(Gauge()))
    simulator = simulator_of(env)
    search(simulator)
    assert ahead(simulator, [0, 1, 1]) == really(env, [0, 1, 1])


class Ball:
    def __init__(self):
        self.world = pytest.importorskip("Box2D").b2World(gravity=(0, -1))
        self.body = self.world.CreateDynamicBody()
        self.body.CreateCircleFixture(radius=1, density=1)

    def step(self, action):
        self.body.ApplyForceToCenter((0, 9 * int(action)), True)
        self.world.Step(0.1, 4, 2)
        return self.body.position.y


class Juggling(Holder):
    def __init__(self):
        super().__init__(None)

    def reset(self, **options):
        self.engine = Ball()
        return super().reset(**options)


def test_box2d_in_any_class_is_refused_or_replayed():
    with pytest.raises(SnapshotError, match=r"SwigPyObject.*Replayable"):
        simulator_of(started(Juggling()))
    env = started(Replayable(Juggling()))
    env.step(1)
    simulator = simulator_of(env)
    search(simulator)
    assert ahead(simulator, [0, 1, 1]) == really(env, [0, 1, 1])


def test_a_deep_copy_that_shares_a_swig_pointer_is_refused():
    class Shallow(Ball):
        def __array__(self):
            return np.zeros(1)

        def __deepcopy__(self, memo):
            return copy.copy(self)

    with pytest.raises(SnapshotError, match="`engine"):
        simulator_of(started(Holder(Shallow())))
