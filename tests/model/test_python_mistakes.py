"""A Python model that changes itself, or has chance of its own, is refused or searched fairly."""

import collections
import copy
import functools
import itertools
import os
import random
import secrets
import threading
import time
from dataclasses import dataclass

import numba
import numpy as np
import pytest
from gymnasium import spaces

import mctsplan
from mctsplan import Budget, ModelEnv, Planner, ProblemError, State

DICE = np.random.default_rng(3)


class Short:
    """Three steps, each of which pays what `pay` says."""

    action_space = spaces.Discrete(2)

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def initial_state(self, rng):
        return State(time=0)

    def step(self, state, action):
        state.time += 1
        return float(self.pay(action) or 0), state.time == 3

    def pay(self, action):
        return action


def paying(pay, **attributes):
    return type("Shop", (Short,), {"pay": pay})(**attributes)


def plan(model, algorithm="uct", **options):
    return Planner(model, algorithm, seed=0, **options).plan(Budget(simulations=60))


@dataclass(slots=True)
class Till:
    cash: int = 0


@pytest.mark.parametrize(
    ("held", "change"),
    [
        (5, lambda self, action: setattr(self, "held", self.held - 1)),
        ([1, [2]], lambda self, action: self.held[1].append(action)),
        ({"a": {1}}, lambda self, action: self.held["a"].discard(1)),
        (np.arange(3), lambda self, action: self.held.fill(7)),
        (Till(), lambda self, action: setattr(self.held, "cash", 1)),
        (State(x=0), lambda self, action: setattr(self.held, "x", 1)),
        (collections.Counter(a=2), lambda self, action: self.held.update("a")),
        (collections.defaultdict(list), lambda self, action: self.held[0].append(1)),
    ],
)
def test_a_model_that_changes_itself_is_refused_and_put_back(held, change):
    model, before = paying(change, held=held), copy.deepcopy(held)
    with pytest.raises(ProblemError, match=r"Shop.step changes self.held"):
        plan(model)
    assert model.held is held
    assert repr(held) == repr(before)


def test_a_network_may_be_used_and_a_changed_tensor_is_put_back():
    torch = pytest.importorskip("torch")
    network = torch.nn.Identity()
    assert plan(paying(lambda self, action: self.network(torch.tensor(action)), network=network)).action == 1
    model = paying(lambda self, action: self.total.add_(1), total=torch.zeros(()))
    with pytest.raises(ProblemError, match=r"Shop.step changes self.total"):
        plan(model)
    assert model.total == 0


def test_an_iterator_that_was_used_is_replaced_by_a_copy():
    model = paying(lambda self, action: next(self.orders), orders=iter([7] + [0] * 10_000))
    with pytest.raises(ProblemError, match=r"Shop.step changes self.orders"):
        plan(model)
    assert next(model.orders) == 7


def test_a_generator_that_a_step_makes_without_a_seed_is_refused():
    class Lazy(Short):
        def step(self, state, action):
            if state.time:
                return state.own.random(), True
            state.time, state.own = 1, np.random.default_rng()
            return 0.0, False

    with pytest.raises(ProblemError, match=r"Lazy.step .*a generator has no seed"):
        plan(Lazy())


def test_a_hook_that_adds_an_attribute_is_named():
    class Noting(Short):
        def rollout_policy(self, state, rng):
            self.last = state.time
            return 0

    with pytest.raises(ProblemError, match=r"^Noting.rollout_policy changes self.last"):
        plan(model := Noting())
    assert vars(model) == {}


@numba.njit
def jitted_draw():
    return np.random.random()


@pytest.mark.parametrize(
    "draw",
    [
        lambda self, action: np.random.random(),
        lambda self, action: random.random() < 1e-9,
        lambda self, action: DICE.random() < 1e-9,
        lambda self, action: self.own.random() < 1e-9,
        lambda self, action: self.action_space.sample(),
        lambda self, action: jitted_draw() < 1e-9,
        lambda self, action: np.random.default_rng().integers(2),
        lambda self, action: random.SystemRandom().random(),
        lambda self, action: np.random.default_rng().random() < 1e-9,
        lambda self, action: random.Random().random() < 1e-9,
        lambda self, action: np.random.RandomState().random() < 1e-9,
        lambda self, action: secrets.randbelow(10**9) == 0,
        lambda self, action: spaces.Discrete(10**9).sample() == 0,
    ],
)
def test_another_generator_is_refused_and_left_where_it_was(draw):
    model = paying(draw, own=random.Random(1), action_space=spaces.Discrete(2))

    def positions():
        return repr(
            (np.random.get_state(), random.getstate(), DICE.bit_generator.state, model.own.getstate())
        )

    before = positions()
    with pytest.raises(ProblemError, match=r"(Shop|Short).step.*Draw only from the `rng`"):
        plan(model)
    assert positions() == before


def read_clock_imported_late(self, action):
    from datetime import datetime

    return action + (datetime.now().year < 2000)


@pytest.mark.parametrize(
    "pay",
    [
        lambda self, action: action + (time.time() < 0),
        lambda self, action: action + (os.urandom(8) == bytes(8)),
        read_clock_imported_late,
    ],
)
def test_no_proof_rests_on_the_clock_or_the_systems_bytes(pay):
    class Gamble(Short):
        players, stake = 2, 1

        def player(self, state):
            return 0

        def step(self, state, action):
            return ((1, -1) if self.pay(action) else (-1, 1)), True

    assert plan(Gamble(), "auto").proven == "win"
    Gamble.pay = pay
    result = plan(Gamble(), "auto")
    assert (result.action, result.proven) == (1, None)


def test_seeded_generators_may_be_made_and_copied_and_a_seed_repeats_the_search():
    class Noisy(Short):
        def step(self, state, action, rng):
            state.time, seed = state.time + 1, rng.integers(2**31)
            return self.old(seed) + copy.deepcopy(random.Random(seed)).random() + action, state.time == 30

        def old(self, seed):
            return np.random.RandomState(seed).random() + np.random.default_rng(seed).random()

    assert plan(Noisy()).q_values.tolist() == plan(Noisy()).q_values.tolist()


def test_a_rare_draw_from_torch_is_refused():
    torch = pytest.importorskip("torch")
    if threading.active_count() > 1:
        pytest.skip("another thread could have drawn")
    with pytest.raises(ProblemError, match=r"Shop.step.* draws from torch"):
        plan(paying(lambda self, action: torch.rand(()) < 1e-9))


def look_ahead(self, state, out):
    self.step(state, 0)
    out[0] = 0
    return 1


def tick(self, state):
    state.time += 1
    return state.time


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("legal_actions", look_ahead),
        ("key", tick),
        ("leaf_value", tick),
        ("rollout_policy", lambda self, state, rng: int(self.step(state, 1)[0])),
    ],
)
def test_a_query_that_changes_the_state_is_refused(name, method, compiles):
    cls = type("Asking", (Short,), {name: method})
    with pytest.raises(ProblemError, match=rf"Asking.{name} changes the state"):
        plan((mctsplan.compiled(cls) if compiles else cls)())


def test_a_count_of_actions_that_is_too_high_is_refused_when_compiled():
    @mctsplan.compiled
    class Counting(Short):
        def legal_actions(self, state, out):
            out[0] = 0
            return 1 if state.time < 33 else 2

        def step(self, state, action):
            state.time += 1
            return 0.0, state.time == 35

    with pytest.raises(ProblemError, match=r"Counting.legal_actions .* how many were written"):
        plan(Counting())


def test_a_query_may_keep_a_cache_in_the_state():
    class Caching(Short):
        def legal_actions(self, state, out):
            out[:] = state.moves = getattr(state, "moves", [0, 1])
            return 2

    assert plan(Caching()).action == 1


def test_caches_and_the_programs_own_draws_are_accepted():
    class Cached(Short):
        @functools.cached_property
        def prices(self):
            return [1, 2]

        def pay(self, action):
            with self.lock:
                return self.prices[action] + self.extras[action] + np.random.default_rng(0).integers(1)

    model = Cached(lock=threading.Lock(), extras=collections.defaultdict(int))
    assert plan(model, "flat", rollout_policy=lambda state, rng: 1 + 0 * np.random.randint(2)).value == 6


def test_a_librarys_object_may_fill_its_caches():
    networkx = pytest.importorskip("networkx")
    model = paying(lambda self, action: self.roads.degree[action], roads=networkx.path_graph(3))
    assert plan(model).action == 1


@pytest.mark.parametrize(
    "make", [lambda rng: rng, lambda rng: np.random.default_rng(0), lambda rng: np.random.RandomState(0)]
)
def test_a_generator_in_the_state_does_not_show_the_future(make):
    class Guess:
        action_space, observation_space = spaces.Discrete(2), spaces.Discrete(41)

        def initial_state(self, rng):
            return {"time": 0, "coins": [make(rng)]}

        def observe(self, state):
            return state["time"]

        def step(self, state, action):
            state["time"] += 1
            return float((state["coins"][0].random() < 0.5) == action), state["time"] == 40

    envs = [ModelEnv(Guess()) for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    planner = Planner(envs[0], "flat:depth=1", budget=Budget(simulations=4), seed=0)
    actions, rewards = [], []
    for _ in range(40):
        actions.append(planner.plan().action)
        rewards.append(envs[0].step(actions[-1])[1])
    assert sum(rewards) < 32  # a fair guesser's chance of more is below 1 in 10,000
    assert rewards == [envs[1].step(action)[1] for action in actions]


def test_a_global_changed_between_decisions_voids_the_tree():
    scope = {"PRICE": 1}
    planner = Planner(
        paying(eval("lambda self, action: PRICE * action", scope)), budget=Budget(simulations=200)
    )
    assert planner.plan().action == 1
    scope["PRICE"] = -1
    assert planner.plan(Budget(simulations=20)).action == 0


def test_a_swapped_answer_is_refused():
    model = type("Swapped", (Short,), {"step": lambda self, state, action: (True, action)})()
    with pytest.raises(ProblemError, match=r"Swapped.step .* \(reward, done\)"):
        plan(model)


@pytest.mark.parametrize(
    ("hold", "find"),
    [
        (lambda array: array, lambda state: state),
        (Till, lambda state: state.cash),
        (lambda array: State(shops=[{"stock": array}]), lambda state: state.shops[0]["stock"]),
    ],
)
def test_a_fraction_is_refused_wherever_the_state_keeps_the_array(hold, find):
    class Adding(Short):
        def initial_state(self, rng):
            return hold(np.zeros(1, int))

        def step(self, state, action):
            find(state)[0] += self.amount
            return float(find(state)[0]), bool(find(state)[0] > 3)

    assert plan(Adding(amount=2.0)).value == 6
    with pytest.raises(ProblemError, match=r"Adding.step .* a fraction is stored"):
        plan(Adding(amount=2.5))


def test_whole_number_arrays_behave_as_usual_in_a_step():
    class Counting(Short):
        def initial_state(self, rng):
            return State(time=0, counts=np.zeros(2, np.int64))

        def step(self, state, action):
            state.counts[action] += 4 / 2
            state.counts = np.roll(state.counts, 2)
            halves = state.counts.astype(float)
            halves[0] = 0.5
            return {state.counts.sum(): halves.sum()}[2], True

    assert plan(Counting()).q_values.tolist() == [0.5, 2.5]


@mctsplan.compiled(checked=False)
class Greedy:
    """Each of three items may be taken once, which the policy ignores."""

    action_space = spaces.Discrete(3)

    def initial_state(self, rng):
        return State(taken=0, count=0)

    def legal_actions(self, state, out):
        free = [item for item in range(3) if not state.taken >> item & 1]
        out[: len(free)] = free
        return len(free)

    def rollout_policy(self, state, rng):
        return 2

    def step(self, state, action):
        state.taken, state.count = state.taken | 1 << action, state.count + 1
        return float(action), state.count == 2


def test_solve_replays_even_an_unchecked_models_answer():
    with pytest.raises(ProblemError, match=r"plays 2 at step 1, which Greedy.legal_actions"):
        mctsplan.solve(Greedy(), "uct", budget=Budget(simulations=10), seed=0)


def test_solve_refuses_a_value_that_does_not_repeat(monkeypatch):
    monkeypatch.setattr("mctsplan.adapters.models.simulator.is_checked", lambda model: False)
    calls = itertools.count()
    with pytest.raises(ProblemError, match="played again it earns"):
        mctsplan.solve(paying(lambda self, action: next(calls)), budget=Budget(simulations=5), seed=0)
