"""Environments with no special methods."""

import itertools
import os
import subprocess
import sys
import threading
import weakref
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from adapter_checks import ahead, episode, key_after, really, rewards_of, search, simulator_of, started
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_envs import Dice, Gridworld, Walk

from mctsplan.errors import ProblemError, SnapshotError

PATHS = st.lists(st.integers(0, 3), max_size=7)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(PATHS, PATHS)
def test_keys_are_equal_exactly_where_positions_are(one, other):
    simulator = simulator_of(started(Gridworld()))
    ends = [started(Gridworld()) for _ in range(2)]
    really(ends[0], one)
    really(ends[1], other)
    same = (ends[0].position == ends[1].position).all()
    assert (key_after(simulator, one) == key_after(simulator, other)) == same


def test_a_step_counter_becomes_steps_left():
    env = started(Gridworld(limit=3))
    simulator = simulator_of(env)
    predicted = key_after(simulator, [0])
    env.step(np.int64(0))
    simulator.sync()
    assert (simulator.steps_left, simulator.key()) == (2, predicted)
    assert (simulator.deterministic, simulator.repeats) == (True, None)
    assert list(simulator.observation) == [0, 1]
    with simulator.isolated():
        assert [simulator.step(0)[2] for _ in range(2)] == [False, False]


def test_an_edit_changes_the_key():
    env = started(Gridworld())
    simulator = simulator_of(env)
    key = simulator.key()
    env.goal = (0, 1)
    simulator.sync()
    assert simulator.key() != key
    assert rewards_of(simulator, [0]) == [(10.0,)]


def test_nothing_is_drawn():
    assert search(simulator_of(started(Gridworld(render_mode="human"))))


def test_keys_are_the_same_in_another_process():
    program = (
        "from adapter_checks import *; from sample_envs import *\n"
        "env = started(Gridworld()); env.tags = {'a', 'b', ('c', 1)}; print(simulator_of(env).key())"
    )
    env = started(Gridworld())
    env.tags = {("c", 1), "b", "a"}
    variables = {**os.environ, "PYTHONHASHSEED": "123"}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=Path(__file__).parent, env=variables
    )
    assert int(printed) == simulator_of(env).key()


class Timed(Walk):
    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        return self.x, 0.0, False, self.t >= 900, {}


def test_a_counter_that_only_truncates_is_left_out_of_the_key():
    simulator = simulator_of(started(Timed()))
    assert key_after(simulator, [0, 1]) == key_after(simulator, [])
    assert simulator.steps_left == 900


class BuildsOnIt(Timed):
    def step(self, action):
        observation, _, terminated, truncated, info = super().step(action)
        return observation, float(truncated), terminated, truncated, info


class PaysForSpeed(Walk):
    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        return self.x, 1 / self.t if self.x == 500 else 0.0, False, self.t >= 900, {}


class DiesOfAge(Walk):
    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        return self.x, 0.0, self._old(), False, {}

    def _old(self):
        return self.t > 900


class FinedAtTheLimit(Walk):
    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        reward, truncated = 0.0, self.t >= 900
        if truncated:
            reward = -5.0
        return self.x, reward, False, truncated, {}


class StopsOnlyFarOut(Walk):
    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        return self.x, 0.0, False, self.t >= 900 and self.x < 400, {}


class WritesThroughAnAlias(Walk):
    def __init__(self):
        self.cells = [0]

    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        cells = self.cells
        if self.x == 500:
            cells[0] = self.t
        return self.x, self.cells[0], False, False, {}


class AsksAHelper(Walk):
    def step(self, action):
        self.t += 1
        self.x += 2 * action - 1
        return self.x, bonus(self), False, False, {}


def bonus(env):
    return env.t if env.x == 500 else 0.0


@pytest.mark.parametrize(
    "build",
    [
        PaysForSpeed,
        DiesOfAge,
        FinedAtTheLimit,
        StopsOnlyFarOut,
        WritesThroughAnAlias,
        AsksAHelper,
        BuildsOnIt,
    ],
)
def test_a_counter_that_matters_beyond_any_probe_stays_in_the_key(build):
    simulator = simulator_of(started(build()))
    assert key_after(simulator, [0, 1]) != key_after(simulator, [])
    assert simulator.steps_left is None


class ChecksFirst(Walk):
    def step(self, action):
        truncated = self.t > 4
        self.t = self.t + 1
        return self.x, 0.0, False, truncated, {}


class CountsDown(Walk):
    def step(self, action):
        self.t -= 1
        terminated = truncated = False
        if self.x == 9:
            terminated = True
        elif self.t <= -2 * 3:
            truncated = True
        return self.x, 0.0, terminated, truncated, {}


@pytest.mark.parametrize("build", [ChecksFirst, CountsDown])
def test_steps_left_is_the_number_really_played(build):
    env = started(build())
    simulator = simulator_of(env)
    assert simulator.steps_left == next(count for count in itertools.count(1) if env.step(0)[3])


@pytest.mark.parametrize("source", Dice.SOURCES)
def test_no_generator_gives_away_its_future(source):
    env = started(Dice(source))
    simulator = simulator_of(env, seed=0)
    simulated = np.ravel(rewards_of(simulator, [0] * 5, times=40))
    real = [env.step(0)[1] for _ in range(2000)]
    assert not simulator.deterministic
    assert len(set(simulated)) == 200
    assert set(simulated).isdisjoint(real)
    other = simulator_of(started(Dice(source), seed=1), seed=0)
    assert list(np.ravel(rewards_of(other, [0] * 5, times=40))) == list(simulated)


@pytest.mark.parametrize("source", Dice.SOURCES)
def test_foresight_sees_every_generator(source):
    env = started(Dice(source))
    simulator = simulator_of(env, foresight=True)
    foreseen = rewards_of(simulator, [0] * 3, times=2)
    assert key_after(simulator, [0]) != key_after(simulator, [])
    assert foreseen == [tuple(env.step(0)[1] for _ in range(3))] * 2


@pytest.mark.parametrize("source", ["space", "numpy", "random", "module"])
def test_shared_generators_are_left_untouched(source):
    assert episode(Dice(source), 3, planning=True) == episode(Dice(source), 3, planning=False)


def test_a_rare_draw_ends_determinism():
    class Rare(Walk):
        def step(self, action):
            self.x += action
            return self.x, self.np_random.random() if self.x == 60 else 0.0, False, False, {}

    simulator = simulator_of(started(Rare()))
    assert simulator.deterministic
    first, second = rewards_of(simulator, [1] * 60, times=2)
    assert first != second
    assert not simulator.deterministic


def test_a_generator_made_in_each_step_is_chance():
    class Careless(Walk):
        def step(self, action):
            return self.x, np.random.default_rng().random(), False, False, {}

    assert not simulator_of(started(Careless())).deterministic


@dataclass(slots=True)
class Purse:
    coins: int = 0


class Tangled(Walk):
    seen: set = set()  # noqa: RUF012 - users do this

    def reset(self, **kwargs):
        self.seen.clear()
        self.board = np.zeros((2, 3))
        self.row = self.board[1]
        self.purse, self.recent, self.counts = Purse(), deque(maxlen=2), defaultdict(int)
        self.same_purse = {"purse": self.purse}
        calls = 0

        def count():
            nonlocal calls
            calls += 1
            return calls

        self.count, self.weakly = count, weakref.proxy(self)
        return super().reset(**kwargs)

    def step(self, action):
        self.row += 1
        self.purse.coins += action
        self.recent.append(action)
        self.counts[action] += 1
        self.seen.add(self.count())
        self.late = getattr(self, "late", 0) + 1
        facts = (self.board.sum(), self.same_purse["purse"].coins, sum(self.recent), len(self.counts))
        return (*facts, len(self.seen), self.weakly.late), 0.0, False, False, {}


class Ticking(Walk):
    """Its counter can be copied, and cannot be put back in place."""

    def __init__(self):
        self.ticks = bytearray(1)

    def step(self, action):
        self.ticks[0] += 1 + action
        return self.x, self.ticks[0] + self.np_random.random(), False, False, {}


@pytest.mark.parametrize("build", [Tangled, Ticking])
def test_views_aliases_closures_and_native_objects_are_rewound(build):
    env = started(build())
    env.step(1)
    simulator = simulator_of(env, foresight=True)
    search(simulator)
    predicted = key_after(simulator, [0, 1, 1])
    assert ahead(simulator, [0, 1, 1]) == really(env, [0, 1, 1])
    simulator.sync()
    assert simulator.key() == predicted


class Market(Walk):
    def __init__(self):
        self.prices = np.arange(200_000.0)

    def step(self, action):
        self.x += 1
        return self.x, action * self.prices[self.x], False, False, {}


def test_a_large_constant_is_left_out_of_snapshots_and_still_followed():
    env = started(Market())
    simulator = simulator_of(env)
    assert simulator.snapshot_bytes < 10_000
    rules = simulator.rules
    env.prices[1] = -7
    simulator.sync()
    assert simulator.rules != rules
    assert rewards_of(simulator, [1]) == [(-7,)]


def spend(account, index):
    account[index] = -1


class SpendsFarOut(Market):
    def step(self, action):
        self.x += 1
        price = self.prices[self.x]
        if self.x == 50:
            spend(self.prices, self.x)
        return self.x, price, False, False, {}


class SpendsUnreadably(Market):
    def step(self, action):
        np.negative(self.prices, self.prices)
        return self.x, self.prices[action + 1], False, False, {}


@pytest.mark.parametrize("build", [SpendsFarOut, SpendsUnreadably])
def test_a_large_array_that_steps_change_is_state(build):
    env = started(build())
    simulator, actions = simulator_of(env), [0] * 51
    assert ahead(simulator, actions) == ahead(simulator, actions) == really(env, actions)


def test_what_cannot_be_copied_is_named():
    env = started(Walk())
    env.link = {"lock": threading.Lock()}
    with pytest.raises(SnapshotError, match=r"`link` holds a _thread.lock.*clone_state.*Replayable"):
        simulator_of(env)


def test_a_class_that_pickles_without_its_lock_is_copied_that_way():
    class Locked(Walk):
        def __init__(self):
            self.lock = threading.Lock()

        def __getstate__(self):
            return {name: value for name, value in vars(self).items() if name != "lock"}

    env = started(Locked())
    assert ahead(simulator_of(env), [1, 1]) == really(env, [1, 1])


def test_the_users_own_exception_passes_through():
    class Broken(Walk):
        def step(self, action):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        simulator_of(started(Broken()))


def test_a_step_of_four_values_is_refused():
    class Old(Walk):
        def step(self, action):
            return 0, 0.0, False, {}

    with pytest.raises(ProblemError, match="old Gym"):
        simulator_of(started(Old()))
