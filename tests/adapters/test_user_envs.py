"""Environments with no special methods."""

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
from gymnasium.wrappers import TimeLimit
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_envs import Dice, Gridworld, Walk

import mctsplan
from mctsplan.errors import ProblemError, SnapshotError

PATHS = st.lists(st.integers(0, 3), max_size=7)


class Counted(Gridworld):
    """Keeps no books but its clock."""

    def step(self, action):
        result = super().step(action)
        self.total, self.last_action, self.trail = 0.0, None, []
        return result


@settings(max_examples=30, derandomize=True, deadline=None)
@given(PATHS, PATHS)
def test_keys_are_equal_exactly_where_all_attributes_are(one, other):
    simulator = simulator_of(started(Counted()))
    ends = [started(Counted()) for _ in range(2)]
    really(ends[0], one)
    really(ends[1], other)
    same = (ends[0].position == ends[1].position).all() and len(one) == len(other)
    assert (key_after(simulator, one) == key_after(simulator, other)) == same


def test_an_own_clock_truncates_simulations():
    env = started(Gridworld(limit=3))
    simulator = simulator_of(env)
    predicted = key_after(simulator, [0])
    env.step(np.int64(0))
    simulator.sync()
    assert (simulator.key(), simulator.deterministic) == (predicted, True)
    assert list(simulator.observation) == [0, 1]
    with simulator.isolated():
        assert [simulator.step(0)[2] for _ in range(2)] == [False, True]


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


class Tally:
    count = 0

    def update(self, result):
        self.count += 1
        result.append(self.count == 9)


class Renders(Walk):
    """It pays after nine waits. Names that sound like logging or drawing must not hide the count."""

    def surrenders(self):
        return self.t == 9

    def step(self, action):
        self.t += 1 - action
        return 0, 10.0 * action * self.surrenders() - 0.1, bool(action), False, {}


class Updates(Walk):
    def reset(self, **options):
        self.tally = Tally()
        return super().reset(**options)

    def step(self, action):
        ready = []
        self.tally.update(ready)
        return 0, 10.0 * action * ready[0] - 0.1, bool(action), False, {}


@pytest.mark.parametrize(("build", "waits"), [(Renders, 9), (Updates, 8)])
def test_no_name_makes_different_states_one(build, waits):
    env = started(TimeLimit(build(), 20))
    result = mctsplan.Planner(env, budget=mctsplan.Budget(steps=2_000), seed=0).plan()
    assert result.value == pytest.approx(10 - 0.1 * (waits + 1), abs=1e-3)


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
    assert ahead(simulator, [0, 1, 1]) == really(env, [0, 1, 1])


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


class SpendsUnreadablyFarOut(Market):
    def step(self, action):
        self.x += action
        paid = self.prices[1] if self.x == 30 else 0.0
        if self.x == 30:
            np.multiply(self.prices, 0, self.prices)
        return self.x, paid, False, False, {}


def test_a_search_that_changed_a_supposed_constant_is_done_again():
    env = started(SpendsUnreadablyFarOut())
    planner = mctsplan.Planner(env, "uct:depth=33", rollout_policy=lambda observation, rng: 1, seed=0)
    assert planner.plan(mctsplan.Budget(simulations=2)).q_values.tolist() == [1, 1]
    assert env.prices[1] == 1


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
