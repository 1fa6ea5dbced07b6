"""Objects that bring their own clone and restore, and episodes that are replayed."""

import copy
import itertools
import pickle
import random
import threading

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import (
    ahead,
    episode,
    key_after,
    really,
    rewards_of,
    search,
    simulator_of,
    some_actions,
    started,
)
from gymnasium import spaces, wrappers
from sample_envs import Dice, Gridworld, Walk

from mctsplan.adapters.replay import Replayable
from mctsplan.errors import ProblemError, SettingError, SnapshotError


class Machine:
    """No Gymnasium environment, and not to be copied."""

    action_space = spaces.Discrete(2)

    def __init__(self):
        self.lock, self.tape, self.rate = threading.Lock(), [0], 1

    def step(self, action):
        self.tape[0] += self.rate * (action + 1)
        return self.tape[0], float(self.tape[0]), False, False, {}


def offering(clone_name, restore_name):
    methods = {
        clone_name: lambda self: list(self.tape),
        restore_name: lambda self, state: setattr(self, "tape", state),
    }
    return type("Offering", (Machine,), methods)()


@pytest.mark.parametrize(
    "names", [("clone_state", "restore_state"), ("clone", "restore"), ("get_state", "set_state")]
)
def test_each_spelling_is_found(names):
    machine = offering(*names)
    simulator = simulator_of(machine)
    assert rewards_of(simulator, [0, 1], times=2) == [(1, 3)] * 2
    assert key_after(simulator, [0, 0]) == key_after(simulator, [1]) != key_after(simulator, [0])
    assert (machine.tape, simulator.deterministic) == ([0], True)


def test_keys_and_rules_follow_the_live_object():
    machine = offering("clone", "restore")
    simulator = simulator_of(machine)
    predicted, rules = key_after(simulator, [1]), simulator.rules
    machine.step(1)
    simulator.sync()
    assert (simulator.key(), simulator.rules) == (predicted, rules)
    machine.rate = 5
    simulator.sync()
    assert (simulator.key(), simulator.rules) != (predicted, rules)


def test_functions_may_be_bound_or_take_the_environment():
    machine = Machine()
    bound = {"clone": lambda: machine.tape[0], "restore": lambda state: machine.tape.__setitem__(0, state)}
    free = {"clone": lambda env: env.tape[0], "restore": lambda env, state: env.tape.__setitem__(0, state)}
    for options in (bound, free):
        assert rewards_of(simulator_of(machine, **options), [1, 1], times=2) == [(2, 4)] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clone": lambda: 0}, "without restore="),
        ({"clone": lambda a, b: 0, "restore": lambda state: None}, r"clone\(env\) or clone\(\)"),
        ({"clone": 3, "restore": 4}, "cannot be called"),
    ],
)
def test_unusable_functions_are_refused(options, message):
    with pytest.raises(SettingError, match=message):
        simulator_of(Machine(), **options)


@pytest.mark.parametrize("restore", [lambda env, state: None, lambda env, state: setattr(env, "goal", state)])
def test_a_clone_that_does_not_restore_is_refused_without_trace(restore):
    env = started(Gridworld())
    with pytest.raises(SnapshotError, match="do not restore Gridworld"):
        simulator_of(env, clone=lambda env: env.goal, restore=restore)
    assert (list(env.position), env.steps, env.trail) == ([0, 0], 0, [])


def test_the_object_is_restored_after_an_exception():
    machine = offering("clone", "restore")
    simulator = simulator_of(machine)

    def interrupted():
        with simulator.isolated():
            simulator.rewind()
            simulator.step(1)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert machine.tape == [0]


POLE = {
    "clone": lambda env: env.unwrapped.state.copy(),
    "restore": lambda env, state: setattr(env.unwrapped, "state", state),
}


def wrapped_pole():
    return wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1")))


def test_wrappers_keep_their_meaning_and_are_not_advanced():
    env = started(wrapped_pole())
    simulator = simulator_of(env, **POLE)
    search(simulator, 3, 60)
    assert simulator.deterministic
    assert (env.env.episode_lengths, env.env.episode_count, simulator.steps_left) == (0, 0, 500)
    assert ahead(simulator, [1] * 20) == really(env, [1] * 20)
    assert episode(wrapped_pole(), 5, planning=True, **POLE) == episode(wrapped_pole(), 5, planning=False)


def test_what_the_clone_leaves_out_is_state_too():
    class Saving(Gridworld):
        def get_state(self):
            return self.position.copy(), self.steps

        def set_state(self, state):
            self.position, self.steps = state

    env = started(Saving(render_mode="human"))
    simulator = simulator_of(env)
    assert key_after(simulator, [0, 1]) == key_after(simulator, [0, 1]) != key_after(simulator, [1, 0])
    assert (env.trail, env.render_mode) == ([], "human")


def save_everything(env):
    return copy.deepcopy(vars(env)), np.random.get_state(), random.getstate()


def restore_everything(env, state):
    vars(env).update(copy.deepcopy(state[0]))
    np.random.set_state(state[1])
    random.setstate(state[2])


EVERYTHING = {"clone": save_everything, "restore": restore_everything}


@pytest.mark.parametrize("source", sorted(set(Dice.SOURCES) - {"method"}))
def test_generators_in_the_clone_are_renewed_and_put_back(source):
    env = started(Dice(source))
    simulator = simulator_of(env, **EVERYTHING)
    simulated = set(np.ravel(rewards_of(simulator, [0, 0], times=10)))
    real = [env.step(0)[1] for _ in range(20)]
    assert not simulator.deterministic
    assert len(simulated) == 20
    assert simulated.isdisjoint(real)
    twin = started(Dice(source))
    assert real == [twin.step(0)[1] for _ in range(20)]


@pytest.mark.parametrize(
    "options", [EVERYTHING, {"clone": lambda env: 0, "restore": lambda env, state: None}]
)
def test_foresight_in_place(options):
    env = started(Dice("own"))
    foreseen = rewards_of(simulator_of(env, foresight=True, **options), [0, 0], times=2)
    assert foreseen == [(env.step(0)[1], env.step(0)[1])] * 2


def test_a_clone_of_pickled_bytes_is_fair():
    env = started(Dice("own"))
    options = {
        "clone": lambda: pickle.dumps(vars(env)),
        "restore": lambda state: vars(env).update(pickle.loads(state)),
    }
    simulator = simulator_of(env, **options)
    assert len(set(rewards_of(simulator, [0], times=5))) == 5
    assert key_after(simulator, []) == key_after(simulator, [])


REMOTE = {"x": 0, "saved": {}}
TICKETS = itertools.count()


class Client:
    """All its state is elsewhere, and a clone is only a ticket."""

    action_space = spaces.Discrete(2)

    def step(self, action):
        REMOTE["x"] += action + 1
        return REMOTE["x"], REMOTE["x"], False, False, {}

    def clone(self):
        REMOTE["saved"][ticket := next(TICKETS)] = REMOTE["x"]
        return ticket

    def restore(self, ticket):
        REMOTE["x"] = REMOTE["saved"][ticket]


def test_states_behind_tickets_are_told_apart():
    simulator = simulator_of(Client())
    assert rewards_of(simulator, [1, 0], times=2) == [(2, 3)] * 2
    assert key_after(simulator, [1]) == key_after(simulator, [1]) != key_after(simulator, [0])
    assert REMOTE["x"] == 0


def test_atari_is_fair_even_when_given_its_own_functions():
    pytest.importorskip("ale_py")
    options = {
        "clone": lambda env: env.unwrapped.clone_state(),
        "restore": lambda env, s: env.unwrapped.restore_state(s),
    }
    simulator = simulator_of(started(gym.make("ALE/Pong-v5")), **options)
    assert "emulator" in simulator.method


class Sealed(Walk):
    def __init__(self, scale=1.0):
        self.lock, self.scale = threading.Lock(), scale

    def step(self, action):
        self.x += self.scale * action + self.np_random.random() + np.random.rand()
        return self.x, self.x, False, False, {}


def sealed():
    return wrappers.NormalizeReward(Replayable(wrappers.StickyAction(Sealed(2.0), 0.5)))


def test_an_uncopyable_environment_is_replayed():
    env = started(sealed())
    really(env, [0, 1, 1, 0])
    env.reset()
    really(env, [1, 0])
    env.unwrapped.scale = 3.0
    really(env, [1, 1])
    assert len(set(rewards_of(simulator_of(env), [1], times=4))) == 4
    assert ahead(simulator_of(env, foresight=True), [0, 1, 0]) == really(env, [0, 1, 0])
    assert episode(sealed(), 4, planning=True) == episode(sealed(), 4, planning=False)


def test_a_replay_may_need_to_be_told_how_to_build_the_environment():
    class Particular(Sealed):
        def __init__(self, scale):
            super().__init__(scale)

    with pytest.raises(SnapshotError, match="make=lambda"):
        simulator_of(started(Replayable(Particular(2.0))))
    with pytest.raises(SettingError, match="make=lambda"):
        Replayable(Particular(2.0), make=Particular(2.0))
    assert search(simulator_of(started(Replayable(Particular(2.0), make=lambda: Particular(2.0)))))


def test_box2d_needs_the_wrapper_from_the_start():
    pytest.importorskip("Box2D")
    env = started(gym.make("LunarLander-v3"))
    with pytest.raises(SnapshotError, match=r"LunarLander-v3 cannot be snapshotted.*mctsplan.Replayable"):
        simulator_of(env)
    with pytest.raises(ProblemError, match=r"since it was wrapped.*reset"):
        simulator_of(Replayable(env))


def test_a_walker_is_replayed_exactly_in_a_later_episode():
    pytest.importorskip("Box2D")
    env = Replayable(gym.make("BipedalWalker-v3"))
    for seed in (0, None):
        env.reset(seed=seed)
        really(env, some_actions(env, 40))
    actions = some_actions(env, 10, seed=1)
    assert ahead(simulator_of(env), actions) == really(env, actions)


def test_a_change_that_a_replay_cannot_repeat_is_reported():
    pytest.importorskip("Box2D")
    env = started(Replayable(gym.make("LunarLander-v3")))
    env.unwrapped.lander.linearVelocity = (5, 5)
    env.step(0)
    with pytest.raises(SnapshotError, match="changed from outside"):
        simulator_of(env)
