"""What an environment shares with its copies is as it was after a search."""

import copy
import functools
import importlib
import operator
import threading

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import ahead, key_after, really, rewards_of, search, simulator_of, started
from gymnasium import spaces
from sample_envs import Walk

import mctsplan


class Bank:
    def __init__(self):
        self.coins = 100

    def empty(self):
        coins, self.coins = self.coins, 0
        return coins


BANK, POT, OUTSIDE = Bank(), [100], {"x": 0}
PRIZES = iter([100, 0, 0])
FAR = 30
"""No random play of the check gets here."""


def test_state_outside_the_object_is_rewound_and_put_back():
    class Leaky(Walk):
        def step(self, action):
            OUTSIDE["x"] += 1
            return OUTSIDE["x"], 0.0, False, False, {}

    env = started(Leaky())
    simulator = simulator_of(env)
    assert key_after(simulator, [0]) != key_after(simulator, [0, 0])
    predicted = [ahead(simulator, [0, 0]) for _ in range(2)]
    assert OUTSIDE == {"x": 0}
    assert predicted == [really(env, [0, 0])] * 2


def test_an_environment_in_a_closure_is_put_back():
    inner, twin = (started(gym.make("FrozenLake8x8-v1")) for _ in range(2))

    class Front(Walk):
        def step(self, action):
            return inner.step(action + 1)

    search(simulator_of(started(Front())))
    assert really(inner, [2] * 9) == really(twin, [2] * 9)


def from_a_list(env):
    coins, POT[0] = POT[0], 0
    return coins


def from_a_helper(env):
    return BANK.empty()


def from_the_class(env):
    coins, type(env).coins = env.coins, 0
    return coins


def passed_through(function):
    @functools.wraps(function)
    def inner(*arguments):
        return function(*arguments)

    return inner


@passed_through
def from_behind_a_decorator(env):
    return POT.pop() if POT else 0


def out_of_sight(env):
    coins = POT[0]
    operator.setitem(POT, 0, 0)
    return coins


def from_an_iterator(env):
    return next(PRIZES)


@pytest.mark.parametrize(
    "take",
    [from_a_list, from_a_helper, from_the_class, from_behind_a_decorator, out_of_sight, from_an_iterator],
)
def test_a_rare_change_misleads_no_simulation_and_is_undone(take):
    class Jackpot(Walk):
        coins, prize = 100, take

        def step(self, action):
            self.x += action
            return self.x, self.prize() if self.x == FAR else 0, self.x == FAR, False, {}

    planner = mctsplan.Planner(started(Jackpot()), "uct:depth=40", rollout_policy=lambda *_: 1, seed=0)
    assert planner.plan(mctsplan.Budget(simulations=6)).q_values.tolist() == [100, 100]
    assert (POT, BANK.coins, Jackpot.coins, next(copy.copy(PRIZES))) == ([100], 100, 100, 100)


def test_a_tally_does_not_count_simulations():
    log = []

    class Tallied(Walk):
        calls = 0

        def step(self, action):
            Tallied.calls += 1
            log.append(action)
            return super().step(action)

    rewards_of(simulator_of(started(Tallied())), [1] * 3)
    assert (Tallied.calls, log) == (0, [])


def test_a_variable_that_steps_change_is_refused_while_other_threads_run():
    log, finished = [], threading.Event()

    class Logged(Walk):
        def step(self, action):
            log.append(action)
            return super().step(action)

    thread = threading.Thread(target=finished.wait)
    thread.start()
    try:
        with pytest.raises(mctsplan.SnapshotError, match=r"`log`.*other threads"):
            simulator_of(started(Logged()))
    finally:
        finished.set()
        thread.join()
    assert log == []


def test_the_bounds_of_a_space_belong_to_the_copy():
    class Shrinking(Walk):
        def step(self, action):
            self.observation_space.high[0] -= 1
            return super().step(action)

    env = Shrinking()
    env.observation_space = spaces.Box(0, 9, (1,))
    simulator_of(started(env))
    assert env.observation_space.high == 9


def test_an_argument_that_a_replayed_environment_shares():
    class Board(Walk):
        def __init__(self, cells):
            self.cells, self.lock = cells, threading.Lock()

        def reset(self, **options):
            self.cells[:] = 0
            return super().reset(**options)

        def step(self, action):
            self.cells[action] += 1
            return 0, self.cells.sum(), False, False, {}

    cells = np.zeros(2)
    env = started(mctsplan.Replayable(Board(cells), make=lambda: Board(cells)))
    env.step(1)
    assert ahead(simulator_of(env), [0, 0]) == really(env, [0, 0])


def test_a_large_installed_package_is_not_read_and_its_generator_is_still_hidden(tmp_path, monkeypatch):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    chain = "".join(f"def f{n}():\n    return f{n + 1}\n" for n in range(2_000))
    draw = "import random\nDICE = random.Random(0)\ndef roll():\n    return f0() and DICE.random()\n"
    (folder / "vast_dice.py").write_text(chain + draw)
    monkeypatch.syspath_prepend(folder)
    dice = importlib.import_module("vast_dice")

    class Rolling(Walk):
        def step(self, action):
            observation, _, *rest = super().step(action)
            return observation, dice.roll(), *rest

    env, before = started(Rolling()), dice.DICE.getstate()
    simulator = simulator_of(env)
    assert len(simulator.stack.reach.functions) < 20
    foreseen = rewards_of(simulator, [0])
    assert dice.DICE.getstate() == before
    assert foreseen != [(env.step(0)[1],)]
