"""Generators of unusual kinds and in unusual places are neither foreseen nor used up."""

import copy
import random
import threading
from collections import deque
from contextvars import ContextVar
from functools import cache, partial
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest
import sample_envs
from adapter_checks import really, rewards_of, simulator_of, started
from gymnasium import spaces
from gymnasium.utils import seeding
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


class Forgetful(Resource):
    def __deepcopy__(self, memo):
        twin = Forgetful()
        twin.rng = copy.deepcopy(self.rng)
        return twin


class Packed(Helper):
    def __init__(self):
        self.rng, self.lock = random.Random(1), threading.Lock()

    def __getstate__(self):
        return self.rng.getstate()

    def __setstate__(self, state):
        self.__init__()
        self.rng.setstate(state)


def enclosed():
    rng = random.Random(1)
    return lambda: rng.random()


def arrivals():
    rng = random.Random(1)
    while True:
        yield rng.random()


OPPONENT = Helper()
HELD = {
    "helper": lottery(Helper, lambda self: self.held.random()),
    "resource": lottery(Resource, lambda self: self.held.random()),
    "method": lottery(lambda: Helper().random, lambda self: self.held()),
    "partial": lottery(lambda: partial(Helper.random, Helper()), lambda self: self.held()),
    "forgetful": lottery(Forgetful, lambda self: self.held.random()),
    "packed": lottery(Packed, lambda self: self.held.random()),
    "enclosed": lottery(enclosed, lambda self: self.held()),
    "set": lottery(lambda: {Helper()}, lambda self: next(iter(self.held)).random()),
    "iterator": lottery(lambda: iter(Helper().random, None), lambda self: next(self.held)),
    "deque": lottery(lambda: deque([Helper()]), lambda self: self.held[0].random()),
    "array": lottery(lambda: np.array([Helper()]), lambda self: self.held[0].random()),
    "mctsplan": lottery(lambda: mctsplan.Random(1), lambda self: self.held.random()),
    "legacy": lottery(lambda: np.random.RandomState(np.random.PCG64(1)), lambda self: self.held.rand()),
}
CLONING = {
    "clone": lambda env: cloudpickle.dumps(env.held),
    "restore": lambda env, held: setattr(env, "held", cloudpickle.loads(held)),
}


def in_a_closure():
    rng = random.Random()
    return lottery(lambda: rng.seed(1), lambda self: rng.random())()


def imports(self):
    from sample_envs import SHARED

    return SHARED.random()


@cache
def cached():
    return random.Random()


def remembering():
    return remembering.rng.random()


remembering.rng = random.Random()
OF_THREAD, OF_CONTEXT, RESOURCE = threading.local(), ContextVar("rng"), Resource()
OF_THREAD.rng = random.Random()
OF_CONTEXT.set(random.Random())
DIE = started(lottery(Helper, lambda self: self.held.random())())

OUTSIDE = {
    "cache": lottery(lambda: cached().seed(1), lambda self: cached().random()),
    "function": lottery(lambda: remembering.rng.seed(1), lambda self: remembering()),
    "thread": lottery(lambda: OF_THREAD.rng.seed(1), lambda self: OF_THREAD.rng.random()),
    "context": lottery(lambda: OF_CONTEXT.get().seed(1), lambda self: OF_CONTEXT.get().random()),
    "global resource": lottery(lambda: RESOURCE.rng.seed(1), lambda self: RESOURCE.random()),
    "other environment": lottery(lambda: DIE.held.rng.seed(1), lambda self: DIE.step(0)[1]),
    "closure": in_a_closure,
    "default": lottery(lambda: SHARED.seed(1), lambda self, rng=SHARED: rng.random()),
    "imported": lottery(lambda: sample_envs.SHARED.seed(1), imports),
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


def test_in_a_suspended_function():
    assert_fair(lambda: replayed(lottery(arrivals, lambda self: next(self.held))()))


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


def renew(rng=None):
    global RENEWED
    RENEWED = copy.deepcopy(rng) or random.Random(1)


Renewing = lottery(renew, lambda self: RENEWED.random())


def test_a_global_generator_that_each_restore_replaces():
    assert_fair(Renewing, clone=lambda: copy.deepcopy(RENEWED), restore=lambda rng: renew(rng))


def test_a_global_generator_that_each_reset_replaces():
    env = started(Renewing())
    simulator, first = simulator_of(env), random.Random(1).random()
    env.reset()
    simulator.sync()
    assert rewards_of(simulator, [0]) != [(first,)]
    assert env.step(0)[1] == first
    real = RENEWED
    with pytest.raises(mctsplan.SnapshotError, match="changes a global variable"):
        mctsplan.Belief(env)
    assert RENEWED is real
    env, real = started(replayed(Renewing())), RENEWED
    with pytest.raises(mctsplan.SnapshotError, match="replaces a generator"):
        simulator_of(env)
    assert (RENEWED, env.step(0)[1]) == (real, first)


class Seeded(Walk):
    def step(self, action):
        self.t += 1
        return 0, np.random.default_rng(self.t).random(), False, False, {}


class Reseeded(Walk):
    def step(self, action):
        self.t += 1
        np.random.seed(self.t)
        return 0, np.random.rand(), False, False, {}


class Spawning(Walk):
    def step(self, action):
        return 0, self.np_random.spawn(1)[0].random(), False, False, {}


class FairlySeeded(Walk):
    def step(self, action):
        seed = self.np_random.integers(2**31)
        np.random.seed(seed)
        return 0, np.random.rand(), False, False, {}


@pytest.mark.parametrize("build", [Seeded, Reseeded, lambda: replayed(Spawning())])
def test_a_seed_that_no_generator_gives_is_refused(build):
    with pytest.raises(mctsplan.SnapshotError, match="The search would know the future"):
        simulator_of(started(build()))


def test_a_seed_that_each_step_draws_is_fair():
    assert_fair(FairlySeeded)


def paying(pay):
    """An environment whose step number `t` pays `pay(self, t)`."""

    class Paying(Walk):
        def step(self, action):
            self.t += 1
            return 0, float(self.pay(self.t)), False, False, {}

    Paying.pay = pay
    return started(Paying())


class Dice:
    def __init__(self, seed):
        self.bits = np.random.PCG64(seed)


new_generator = np.random.default_rng
FIXED_SEEDS = {
    "under another name": lambda self, t: new_generator(t).random(),
    "from a bit generator": lambda self, t: np.random.Generator(np.random.Philox(t)).random(),
    "in a constructor": lambda self, t: Dice(t).bits.random_raw(),
    "legacy": lambda self, t: np.random.RandomState(t).rand(),
    "python": lambda self, t: random.Random(t).random(),
    "mctsplan": lambda self, t: mctsplan.Random(t).random(),
    "gymnasium": lambda self, t: seeding.np_random(t)[0].random(),
}


@pytest.mark.parametrize("way", FIXED_SEEDS)
def test_a_fixed_seed_is_refused_however_its_generator_is_made(way):
    with pytest.raises(mctsplan.SnapshotError, match="a seed that cannot be drawn anew"):
        simulator_of(paying(FIXED_SEEDS[way]))
    env = paying(FIXED_SEEDS[way])
    assert rewards_of(simulator_of(env, foresight=True), [0]) == [(env.step(0)[1],)]


def test_a_fixed_seed_that_only_a_late_step_uses_is_refused_by_the_search_that_meets_it():
    env = paying(lambda self, t: new_generator(t).random() if t == 300 else 0)
    planner, budget = mctsplan.Planner(env, "uct:depth=5", seed=0), mctsplan.Budget(steps=50)
    assert planner.plan(budget).value == 0
    really(env, [0] * 298)
    for _ in range(2):
        with pytest.raises(mctsplan.SnapshotError, match="a seed that cannot be drawn anew"):
            planner.plan(budget)


def test_a_seed_that_only_a_late_step_draws_is_fair():
    def pay(self, t):
        return np.random.default_rng(self.np_random.integers(2**31)).random() if t == 300 else 0

    env = paying(pay)
    simulated = {rewards[-1] for rewards in rewards_of(simulator_of(env), [0] * 300, times=3)}
    assert len(simulated - {[env.step(0)[1] for _ in range(300)][-1]}) == 3


LEVEL = SimpleNamespace(spawn=3, rng=2, opponent="Fixed")
NO_CHANCE = {
    "a string": lambda self, t: t * (LEVEL.opponent != "Random"),
    "a spawn point and a range": lambda self, t: t * (LEVEL.spawn - LEVEL.rng),
    "a branch that is off": lambda self, t: np.random.default_rng(t).random() if LEVEL.rng < 0 else t,
    "a test of a type": lambda self, t: t + isinstance(LEVEL.rng, np.random.RandomState),
    "a copy of itself": lambda self, t: copy.deepcopy(self).t,
}


@pytest.mark.parametrize("mention", NO_CHANCE)
def test_an_environment_without_chance_is_not_refused_for_what_its_code_mentions(mention):
    simulator = simulator_of(paying(NO_CHANCE[mention]))
    assert rewards_of(simulator, [0] * 3) == [(1, 2, 3)]
    assert simulator.deterministic


def test_a_fixed_key_of_jax_is_refused_and_its_arrays_are_not():
    jax = pytest.importorskip("jax")
    draw = jax.jit(lambda t: jax.random.uniform(jax.random.key(t)))

    def importing(self, t):
        from jax import random as keys

        return keys.uniform(keys.key(t))

    for pay in (lambda self, t: jax.random.uniform(jax.random.key(t)), lambda self, t: draw(t), importing):
        with pytest.raises(mctsplan.SnapshotError, match="a seed that cannot be drawn anew"):
            simulator_of(paying(pay))
    halving = paying(lambda self, t: jax.numpy.split(jax.numpy.full(2, t), 2)[0][0])
    assert rewards_of(simulator_of(halving), [0] * 3) == [(1, 2, 3)]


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


@pytest.mark.parametrize("on_the_class", [False, True])
def test_a_space_that_the_reset_of_a_copy_seeds(on_the_class):
    class Noisy(Walk):
        noise = spaces.Box(0, 1, ())

        def reset(self, **options):
            self.noise.seed(options["seed"])
            return super().reset(**options)

        def step(self, action):
            return 0, float(self.noise.sample()), False, False, {}

    env = Noisy()
    if not on_the_class:
        env.noise = spaces.Box(0, 1, ())
    real = started(env).noise.np_random
    simulator = simulator_of(env)
    assert simulator.observe() == 0
    assert rewards_of(simulator, [0]) != [(env.step(0)[1],)]
    assert env.noise.np_random is real


def test_building_a_second_environment_leaves_the_global_generators_alone():
    class Seeding(Walk):
        def __init__(self):
            random.seed(0)

    env = started(replayed(Seeding()))
    random.random()
    before = random.getstate()
    simulator_of(env)
    assert random.getstate() == before


def test_a_replay_does_not_take_the_first_mask_for_the_present_one():
    env = started(replayed(Levels()))
    really(env, [3])
    with pytest.raises(mctsplan.ProblemError, match="present ones are not known"):
        simulator_of(env)
