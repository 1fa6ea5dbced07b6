"""Generators of unusual kinds and in unusual places are neither foreseen nor used up."""

import copy
import random
import threading
from collections import deque
from functools import partial

import numpy as np
import pytest
from adapter_checks import really, rewards_of, simulator_of, started
from sample_envs import Nim, Walk

import mctsplan

SHARED = random.Random()
NOISES = {"even": lambda: SHARED.random()}
RENEWED = None


def lottery(set_up, draw):
    """An environment that pays `draw(self)`, and keeps what `set_up()` gave at its reset as `held`."""

    class Lottery(Walk):
        def reset(self, **options):
            self.held = set_up()
            return super().reset(**options)

        def step(self, action):
            return 0, float(self.draw()), False, False, {}

    Lottery.draw = draw
    return Lottery


def assert_fair(make, **options):
    twin = started(make())
    real = tuple(twin.step(0)[1] for _ in range(4))
    env = started(make())
    env.step(0)
    simulator = simulator_of(env, **options)
    simulated = set(np.ravel(rewards_of(simulator, [0] * 3, times=3)))
    assert len(simulated) == 9
    assert simulated.isdisjoint(real)
    assert not simulator.deterministic
    assert tuple(env.step(0)[1] for _ in range(3)) == real[1:]


class Helper:
    action_space = Walk.action_space

    def __init__(self):
        self.rng = random.Random(1)

    def random(self):
        return self.rng.random()


class Resource(Helper):
    def __del__(self):
        pass

    def __deepcopy__(self, memo):
        twin = Resource()
        twin.rng = copy.deepcopy(self.rng, memo)
        return twin


OPPONENT = Helper()
HELD = {
    "helper": lottery(Helper, lambda self: self.held.random()),
    "resource": lottery(Resource, lambda self: self.held.random()),
    "method": lottery(lambda: Helper().random, lambda self: self.held()),
    "partial": lottery(lambda: partial(Helper.random, Helper()), lambda self: self.held()),
    "deque": lottery(lambda: deque([Helper()]), lambda self: self.held[0].random()),
    "array": lottery(lambda: np.array([Helper()]), lambda self: self.held[0].random()),
    "mctsplan": lottery(lambda: mctsplan.Random(1), lambda self: self.held.random()),
    "legacy": lottery(lambda: np.random.RandomState(np.random.PCG64(1)), lambda self: self.held.rand()),
}
CLONING = {
    "clone": lambda env: copy.deepcopy(env.held),
    "restore": lambda env, held: setattr(env, "held", copy.deepcopy(held)),
}


def in_a_closure():
    rng = random.Random()
    return lottery(lambda: rng.seed(1), lambda self: rng.random())()


OUTSIDE = {
    "closure": in_a_closure,
    "default": lottery(lambda: SHARED.seed(1), lambda self, rng=SHARED: rng.random()),
    "table": lottery(lambda: SHARED.seed(1), lambda self: NOISES["even"]()),
    "opponent": lottery(lambda: OPPONENT.rng.seed(1), lambda self: OPPONENT.random()),
    "aliased": lottery(lambda: SHARED.seed(1) or SHARED, lambda self: self.held.random()),
}


def replayed(env):
    env.lock = threading.Lock()
    return mctsplan.Replayable(env)


@pytest.mark.parametrize("place", HELD | OUTSIDE)
def test_in_a_copy_in_place_and_in_a_replay(place):
    make = (HELD | OUTSIDE)[place]
    assert_fair(make)
    assert_fair(lambda: replayed(make()))
    if place in HELD:
        assert_fair(make, **CLONING)


def test_the_generators_of_pytorch():
    torch = pytest.importorskip("torch")
    own = lottery(lambda: torch.Generator().manual_seed(1), lambda self: torch.rand(1, generator=self.held))
    assert_fair(own)
    assert_fair(lottery(lambda: torch.manual_seed(1).initial_seed(), lambda self: torch.rand(1)))


def test_the_key_of_a_functional_environment():
    jax = pytest.importorskip("jax")
    from gymnasium.envs.functional_jax_env import FunctionalJaxEnv
    from gymnasium.experimental.functional import FuncEnv

    class Keyed(FuncEnv):
        action_space, observation_space = Walk.action_space, Walk.observation_space
        initial = observation = terminal = lambda *_, **__: 0

        def transition(self, state, action, rng):
            return int(np.asarray(jax.random.key_data(rng))[0])

        def reward(self, state, action, next_state, rng):
            return next_state

    assert_fair(lambda: FunctionalJaxEnv(Keyed()))


def test_a_global_generator_that_each_reset_replaces():
    def renew():
        global RENEWED
        RENEWED = random.Random(1)

    env = started(lottery(renew, lambda self: RENEWED.random())())
    simulator, first = simulator_of(env), random.Random(1).random()
    env.reset()
    simulator.sync()
    assert rewards_of(simulator, [0]) != [(first,)]
    assert env.step(0)[1] == first
    real = RENEWED
    with pytest.raises(mctsplan.SnapshotError, match="changes a global variable"):
        mctsplan.Belief(env)
    assert RENEWED is real


def test_a_stored_seed_is_pointed_out(caplog):
    class Seeded(Walk):
        def step(self, action):
            self.t += 1
            return 0, np.random.default_rng(self.t).random(), False, False, {}

    simulator_of(started(Seeded()))
    assert "Seeded may make its random numbers from a seed" in caplog.text


class Levels(Nim):
    """Only a reset shows its first mask, and that draws from a global generator and counts on the class."""

    resets = 0

    def reset(self, **options):
        Levels.resets += 1
        SHARED.random()
        return super().reset(**options)

    def shown(self):
        return self.sticks, {"action_mask": self.flags()}


def test_the_reset_of_a_copy_leaves_no_trace():
    env = started(Levels())
    before = Levels.resets, SHARED.getstate()
    assert simulator_of(env).masked
    assert (Levels.resets, SHARED.getstate()) == before


def test_a_replay_does_not_take_the_first_mask_for_the_present_one():
    env = started(replayed(Levels()))
    really(env, [3])
    with pytest.raises(mctsplan.ProblemError, match="present ones are not known"):
        simulator_of(env)
