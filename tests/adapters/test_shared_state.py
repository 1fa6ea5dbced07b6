"""What an environment shares with its copies is as it was after a search."""

import importlib
import threading

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import ahead, really, rewards_of, simulator_of, started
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
FAR = 30
"""No random play of the check gets here."""


def test_state_outside_the_object_is_refused_and_put_back():
    class Leaky(Walk):
        def step(self, action):
            OUTSIDE["x"] += 1
            return OUTSIDE["x"], 0.0, False, False, {}

    with pytest.raises(mctsplan.SnapshotError, match=r"global variable.*clone= and restore="):
        simulator_of(started(Leaky()))
    assert OUTSIDE == {"x": 0}


def test_an_environment_in_a_closure_is_refused_and_put_back():
    inner, twin = (started(gym.make("FrozenLake8x8-v1")) for _ in range(2))

    class Front(Walk):
        def step(self, action):
            return inner.step(action + 1)

    with pytest.raises(mctsplan.SnapshotError):
        simulator_of(started(Front()))
    assert really(inner, [2] * 9) == really(twin, [2] * 9)


def from_a_list(env):
    coins, POT[0] = POT[0], 0
    return coins


def from_a_helper(env):
    return BANK.empty()


def from_the_class(env):
    coins, type(env).coins = env.coins, 0
    return coins


@pytest.mark.parametrize(
    ("take", "name"), [(from_a_list, "POT"), (from_a_helper, "BANK"), (from_the_class, "coins")]
)
def test_a_rare_change_is_undone_and_pointed_out(take, name, caplog):
    class Jackpot(Walk):
        coins, prize = 100, take

        def step(self, action):
            self.x += action
            return self.x, self.prize() if self.x == FAR else 0, False, False, {}

    simulator = simulator_of(started(Jackpot()))
    assert not caplog.text
    assert [rewards_of(simulator, [1] * FAR)[0][-1] for _ in range(2)] == [100, 100]
    assert f"change `{name}`" in caplog.text


def test_a_tally_that_no_step_reads_counts_simulations_too(caplog):
    log = []

    class Tallied(Walk):
        calls = 0

        def step(self, action):
            Tallied.calls += 1
            log.append(action)
            return super().step(action)

    simulator = simulator_of(started(Tallied()))
    before = Tallied.calls
    rewards_of(simulator, [1] * 3)
    assert (Tallied.calls, len(log), caplog.text) == (before + 3, before + 3, "")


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
    assert len(simulator.layout.reach.functions) < 20
    foreseen = rewards_of(simulator, [0])
    assert dice.DICE.getstate() == before
    assert foreseen != [(env.step(0)[1],)]
