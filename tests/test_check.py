import dataclasses
import random
import threading
from functools import cached_property

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import mctsplan
from mctsplan import ProblemError, Random, SettingError, State, check_model

STEPS = 200


class Walk:
    """Take steps of 1 or 2 up to 10; each costs its length squared."""

    action_space = Discrete(2)

    def initial_state(self, rng):
        return State(place=0, visits=np.zeros(12, np.int64))

    def step(self, state, action):
        state.place += action + 1
        state.visits[state.place] += 1
        return -float((action + 1) ** 2), state.place >= 10


class Steer:
    action_space = Box(-0.1, 0.1, (2,))

    def initial_state(self, rng):
        return State(x=rng.normal(), time=0)

    def step(self, state, action, rng):
        state.x = 3.9 * np.sin(state.x) + action[0] * action[1] + 0.1 * rng.normal()
        state.time += 1
        return -abs(state.x), state.time == 60


def variant(base, **members):
    return type("Faulty", (base,), members)()


def listing(*actions, count=None):
    def legal_actions(self, state, out):
        out[: len(actions)] = actions
        return len(actions) if count is None else count

    return legal_actions


def marking(answer):
    def method(self, state):
        state.visits[0] += 1
        return answer

    return method


def stepping(change):
    def step(self, state, action):
        change(self, state)
        return Walk.step(self, state, action)

    return step


def holding(**attributes):
    return lambda self: vars(self).update(attributes)


def duel(self, state, action):
    reward, done = Walk.step(self, state, action)
    return (reward, -reward), done


def with_one_array_twice(self, rng):
    visits = np.zeros(12, np.int64)
    return State(place=0, visits=visits, head=visits[:3])


BOARD = np.zeros(12, np.int64)
START = State(place=0, visits=np.zeros(12, np.int64))

FAULTS = {
    "no method player": {"players": 2},
    "discount is 0": {"discount": 0},
    "action_space is None": {"action_space": None},
    "key does not take the right arguments": {"key": lambda self: 0},
    "only one of observe": {"observe": lambda self, state: 0},
    "cannot be copied": {"__init__": holding(lock=threading.Lock())},
    r"returned 1.0\. .*\(reward, done\)": {"step": lambda self, state, action: 1.0},
    r"returned \(False, -1.0\)": {"step": lambda self, state, action: (False, -1.0)},
    "reward was nan": {"step": lambda self, state, action: (np.nan, False)},
    "reward was -inf": {"step": lambda self, state, action: (-np.inf, False)},
    "a tuple of 2 numbers": {"players": 2, "player": lambda self, state: 0},
    "player returned 2": {"players": 2, "step": duel, "player": lambda self, state: 2},
    "player returned 0.5": {"players": 2, "step": duel, "player": lambda self, state: 0.5},
    "from 0 to 1": {"legal_actions": listing(2)},
    "each action once": {"legal_actions": listing(1, 1)},
    "no legal action": {"legal_actions": listing()},
    "return how many": {"legal_actions": listing(0, count=[0])},
    "rollout_policy chose 1": {"legal_actions": listing(0), "rollout_policy": lambda self, state, rng: 1},
    "rollout_policy chose 5": {"rollout_policy": lambda self, state, rng: 5},
    "rollout_policy gave . and then": {"rollout_policy": lambda self, state, rng: random.randrange(2)},
    "leaf_value was nan": {"leaf_value": lambda self, state: np.nan},
    "leaf_value was .* one number": {"leaf_value": lambda self, state: (1.0, 2.0)},
    "key returned .* one whole number": {"key": lambda self, state: (1, 2)},
    "legal_actions changes state.visits": {
        "legal_actions": lambda self, state, out: marking(listing(0)(self, state, out))(self, state)
    },
    "player changes state.visits": {"players": 2, "step": duel, "player": marking(0)},
    "key changes state.visits": {"key": marking(0)},
    "rollout_policy changes state.visits": {
        "rollout_policy": lambda self, state, rng: marking(0)(self, state)
    },
    "leaf_value changes state.visits": {"leaf_value": marking(0.0)},
    "step changes self.last": {"step": stepping(lambda self, state: setattr(self, "last", state.place))},
    "step changes self.rng": {
        "__init__": holding(rng=np.random.default_rng(0)),
        "step": stepping(lambda self, state: self.rng.random()),
    },
    "changes self.table": {
        "__init__": holding(table=np.zeros(100_000)),
        "step": stepping(lambda self, state: self.table.put(state.place, 1)),
    },
    r"two values of state.visits.*step\(self, state, action, rng\)": {
        "step": stepping(lambda self, state: state.visits.put(0, np.random.randint(2**30)))
    },
    r"two values of \(reward, done\)": {"step": lambda self, state, action: (random.random(), False)},
    "initial_state gave two values of state.noise": {
        "initial_state": lambda self, rng: State(noise=random.random())
    },
    "every episode the same state.visits": {"initial_state": lambda self, rng: State(place=0, visits=BOARD)},
    "every episode the same state,": {"initial_state": lambda self, rng: START},
    "state.visits and state.head share": {"initial_state": with_one_array_twice},
    "end the episode from only one": {"key": lambda self, state: state.place % 4},
    "legal actions differ": {
        "key": lambda self, state: 0,
        "legal_actions": lambda self, state, out: listing(state.place % 2)(self, state, out),
    },
    "different players are to move": {
        "players": 2,
        "step": duel,
        "key": lambda self, state: 0,
        "player": lambda self, state: min(state.place, 1),
    },
    "earns": {
        "key": lambda self, state: 0,
        "step": lambda self, state, action: (float(state.place), Walk.step(self, state, action)[1]),
    },
    "observe returned 1[01], which is not in": {
        "observation_space": Discrete(10),
        "observe": lambda self, state: state.place,
    },
}

VECTOR_FAULTS = {
    "is unbounded": {"action_space": Box(-np.inf, np.inf, (2,))},
    "propose_action chose .* outside": {"propose_action": lambda self, state, rng: (0.0, 0.2)},
    "propose_action chose .* 2 finite numbers": {"propose_action": lambda self, state, rng: 0.0},
    "rollout_policy chose .* 2 finite numbers": {"rollout_policy": lambda self, state, rng: (0.0, np.nan)},
}

LAYOUT_FAULTS = {
    "needs a mctsplan.State": {"initial_state": lambda self, rng: {"place": 0}},
    "holds only numbers": {"initial_state": lambda self, rng: State(place=0, visits=[0] * 12)},
    "adds state.extra": {"step": stepping(lambda self, state: setattr(state, "extra", 1))},
    "reshapes state.visits": {
        "step": stepping(lambda self, state: setattr(state, "visits", np.zeros(13, np.int64)))
    },
    "start a fraction as 0.0": {
        "step": lambda self, state, action: (setattr(state, "place", 0.5) or 0, False)
    },
}


@pytest.mark.parametrize(
    ("base", "message", "members"),
    [
        *((Walk, *fault) for fault in FAULTS.items()),
        *((Steer, *fault) for fault in VECTOR_FAULTS.items()),
        *((mctsplan.compiled(type("Compiled", (Walk,), {})), *fault) for fault in LAYOUT_FAULTS.items()),
    ],
    ids=[*FAULTS, *VECTOR_FAULTS, *LAYOUT_FAULTS],
)
def test_a_fault_is_named(base, message, members):
    with pytest.raises(ProblemError, match=message):
        check_model(variant(base, **members), steps=STEPS)


def test_a_model_without_initial_state_is_not_taken_for_an_environment():
    with pytest.raises(ProblemError, match="no method initial_state"):
        check_model(variant(object, action_space=Discrete(2), step=Walk.step))


def test_a_sound_model_gets_a_report():
    report = check_model(Walk(), steps=STEPS)
    assert (report.name, report.players, report.deterministic, report.masked) == ("Walk", 1, True, False)
    assert (report.simulator, report.warnings) == ("Python model", ())
    assert report.algorithm == mctsplan.Planner(Walk(), seed=0).plan().algorithm
    assert str(report).startswith("Walk: no fault found")
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.players = 2


def test_harmless_habits_are_no_faults():
    class Tidy(Walk):
        @cached_property
        def costs(self):
            return [1.0, 4.0]

        def initial_state(self, rng):
            self.goal = rng.integers(5, 10)
            return {"place": 0, "path": []}

        def step(self, state, action):
            state["place"] += action + 1
            state["path"].append(action)
            return -self.costs[action], state["place"] >= 10

        def key(self, state):
            return state["place"]

    assert check_model(Tidy(), steps=STEPS).warnings == ()


def test_a_faulty_model_is_left_as_it_was():
    model = variant(Walk, step=stepping(lambda self, state: setattr(self, "last", 1)))
    with pytest.raises(ProblemError, match=r"after the actions \[[01]\] from initial_state\(Random\(0\)\)"):
        check_model(model)
    assert vars(model) == {}


def test_an_exception_passes_through_with_a_trail_that_reproduces_it():
    class Cliff(Walk):
        def step(self, state, action, rng):
            state.place += action + rng.integers(3)
            if state.place == 9:
                raise KeyError("fell")
            return 0.0, state.place > 9

    with pytest.raises(KeyError, match="fell") as caught:
        check_model(Cliff(), seed=3)
    note = caught.value.__notes__[0]
    rng = Random(int(note.partition("Random(")[2].rstrip(").")))
    state = Cliff().initial_state(rng)
    *before, last = map(int, note[note.index("[") + 1 : note.index("]")].split(","))
    for action in before:
        Cliff().step(state, action, rng)
    with pytest.raises(KeyError, match="fell"):
        Cliff().step(state, last, rng)


def test_warnings():
    report = check_model(variant(Walk, step=lambda self, state, action, rng: (0.0, False)), steps=STEPS)
    starts = ["No step changed", "No step drew", "No random episode ended", "Every reward"]
    assert [text[: len(start)] for text, start in zip(report.warnings, starts, strict=True)] == starts
    assert str(report).count("Warning: ") == 4


@pytest.mark.parametrize("arguments", [{"seed": -1}, {"steps": 0}, {"mask": len}, {"clone": 3}])
def test_bad_arguments(arguments):
    with pytest.raises(SettingError, match=next(iter(arguments))):
        check_model(Walk(), **arguments)


@mctsplan.compiled
class GuidedSteer(Steer):
    def propose_action(self, state, rng):
        return 0.1, rng.uniform(-0.1, 0.1)

    def rollout_policy(self, state, rng):
        return -0.1, 0.1 * rng.random()

    def leaf_value(self, state):
        return -abs(state.x)


def test_a_chaotic_compiled_model_keeps_in_step_with_python():
    report = check_model(GuidedSteer(), steps=STEPS)
    assert (report.simulator, report.deterministic, report.warnings) == ("compiled model", False, ())


STATE, REWARD, INDEX, LEGAL, POLICY, LEAF, KEY = range(7)


@mctsplan.compiled
class Overflowing:
    """One compilation serves every fault: `self.where` says which number passes through 2 ** 64."""

    action_space = Discrete(2)

    def __init__(self, where):
        self.where, self.large = where, 2**32

    def initial_state(self, rng):
        return State(time=0, mark=0, cells=np.zeros(2))

    def one(self, where):
        return (self.large << 32 >> 32) // self.large if where == self.where else 1

    def step(self, state, action):
        state.time += 1
        state.mark = self.one(STATE)
        state.cells[2 - 2 * self.one(INDEX)] = 1.0
        return float(self.one(REWARD)), state.time == 3

    def legal_actions(self, state, out):
        out[0], out[1] = 0, 1
        return 1 + self.one(LEGAL)

    def rollout_policy(self, state, rng):
        return self.one(POLICY)

    def leaf_value(self, state):
        return float(self.one(LEAF))

    def key(self, state):
        return state.time * self.one(KEY)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (STATE, "has 1 for state.mark as Python, but 0 once"),
        (REWARD, "for the reward as Python"),
        (INDEX, "fails once it is compiled .*out of bounds"),
        (LEGAL, r"has \[0, 1\] for the legal actions as Python, but \[0\]"),
        (POLICY, "for rollout_policy as Python"),
        (LEAF, "for leaf_value as Python"),
        (KEY, "A compiled key has 64 bits"),
    ],
)
def test_compiled_code_that_departs_from_python(where, message):
    with pytest.raises(ProblemError, match=message):
        check_model(Overflowing(where), steps=STEPS)


@mctsplan.compiled
class Rounding(Walk):
    def step(self, state, action):
        state.place += 0.5
        share = state.place
        state.place = int(2 * share)
        return 0.0, state.place > 5


def test_a_fraction_that_passes_through_a_whole_field():
    with pytest.raises(ProblemError, match=r"Rounding\.step .* a fraction is stored in state\.place"):
        check_model(Rounding(), steps=STEPS)


def started(env):
    env.reset(seed=0)
    return env


def test_the_model_inside_an_environment_is_checked():
    env = started(mctsplan.ModelEnv(variant(Walk, key=lambda self, state: 0)))
    with pytest.raises(ProblemError, match="key gives 0"):
        check_model(env, steps=STEPS)


@pytest.mark.parametrize("name", ["is_pomdp", "partialy_observed"])
def test_a_misnamed_member_is_pointed_out(name, caplog):
    model = Walk()
    vars(model).update({name: True, "layers": 3})
    mctsplan.Planner(model)
    assert f"`{name}` but no `partially_observed`, so the search sees the whole state" in caplog.text
    (warning,) = check_model(model, steps=STEPS).warnings
    assert warning in caplog.text
