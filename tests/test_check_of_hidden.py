"""`check_model` on hidden state and macro-actions. The models run as Python, or fail before compiling."""

import math
import random

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import mctsplan
from mctsplan import ModelEnv, ProblemError, State, check_model
from mctsplan.check.model import PythonTrial
from mctsplan.check.trial import run_trial


class Gauge:
    """Guess a level from noisy readings."""

    partially_observed = True
    action_space, observation_space = Discrete(3), Box(-50, 50, (1,))

    def initial_state(self, rng):
        return State(level=rng.integers(3), reading=-40.0, time=0)

    def step(self, state, action, rng):
        state.reading, state.time = state.level + rng.uniform(-1, 1), state.time + 1
        return float(action == state.level), state.time == 4

    def observe(self, state):
        return state.reading

    def likelihood(self, state, observation):
        return 0.5 * (abs(observation[0] - state.level) <= 1)

    def perturb(self, state, rng):
        state.level = rng.integers(3)


class Cards:
    """Each player holds one of four cards, and may name any other."""

    partially_observed, players = True, 2
    action_space, observation_space = Discrete(4), Discrete(4)

    def initial_state(self, rng):
        first = rng.integers(4)
        return State(cards=np.array([first, (first + rng.integers(1, 4)) % 4]), turn=0, barred=first)

    def player(self, state):
        return state.turn

    def legal_actions(self, state, out):
        out[:3] = [card for card in range(4) if card != state.barred]
        return 3

    def step(self, state, action):
        won = float(action == state.cards[1 - state.turn]) * (1 - 2 * state.turn)
        state.turn, state.barred = 1 - state.turn, int(state.cards[1 - state.turn])
        return (won, -won), state.turn == 0

    def observe(self, state, player):
        return state.cards[player]

    def resample(self, state, rng):
        state.cards[1 - state.turn] = (state.cards[state.turn] + rng.integers(1, 4)) % 4


class Corridor:
    """Action 0 is barred in every third cell."""

    action_space = Discrete(2)

    def initial_state(self, rng):
        return State(place=1, thrift=0)

    def legal_actions(self, state, out):
        out[:] = 1, 0
        return 1 + (state.place % 3 > 0)

    def step(self, state, action):
        state.place += 1
        return action - state.thrift, state.place == 9

    def continuation(self, state, action):
        return action if state.place % 3 else -1

    def choose_tactic(self, state, last, value):
        state.thrift = 1
        return "thrift"


def variant(base, **members):
    return type("Faulty", (base,), members)()


def compiled(base, **members):
    return mctsplan.compiled(type("Faulty", (base,), members))()


def setting(**fields):
    return lambda self, state, rng: vars(state).update(fields)


def aiming(**fields):
    return lambda self, state, last, value: vars(state).update(fields)


def rotating(self, state, rng):
    """The right distribution, but from the true card."""
    mine, theirs = state.cards[state.turn], state.cards[1 - state.turn]
    state.cards[1 - state.turn] = (mine + 1 + ((theirs - mine) % 4 + rng.integers(3)) % 3) % 4


FAULTS = [
    (variant(Gauge, observe=lambda self, state: 60.0), "not in its observation_space"),
    (variant(Gauge, observe=lambda self, state: (0.0, 1.0)), "not in its observation_space"),
    (variant(Cards, observe=lambda self, state, player: 1.5), "not in its observation_space"),
    (variant(Cards, observe=lambda self, state, player: 4 * player), "observe returned 4"),
    (variant(Gauge, likelihood=lambda self, state, seen: float(seen[0] == state.level)), "likelihood is 0"),
    (variant(Gauge, likelihood=lambda self, state, seen: -0.7), "not its logarithm"),
    (
        variant(Gauge, likelihood=lambda self, state, seen: 1 if seen == state.reading else math.nan),
        "gave nan",
    ),
    (variant(Gauge, perturb=lambda self, state, rng: state.copy()), "perturb returned a new state"),
    (
        variant(Gauge, perturb=lambda self, state, rng: setattr(state, "level", random.random())),
        "perturb gave two values of state.level",
    ),
    (compiled(Gauge, perturb=setting(level=0.5)), "perturb stores 0.5 in state.level"),
    (variant(Cards, resample=setting(turn=1)), "changes the player to move"),
    (variant(Cards, resample=setting(cards=np.array([0, 1]))), "changes what the player to move observes"),
    (variant(Cards, resample=setting(barred=0)), "changes the legal actions"),
    (variant(Cards, resample=rotating), "state.cards from the same rng, in states that differ"),
    (
        variant(Corridor, continuation=lambda self, state, action: action),
        "continuation chose .* not legal: 0",
    ),
    (
        variant(Corridor, continuation=lambda self, state, action: None),
        "continuation chose .* not legal: None",
    ),
    (variant(Corridor, choose_tactic=lambda self, state, last, value: np.zeros(2)), "neither true nor false"),
    (compiled(Corridor, choose_tactic=aiming(aim=1)), "choose_tactic adds state.aim"),
    (compiled(Corridor, choose_tactic=aiming(thrift=0.5)), "choose_tactic stores 0.5 in state.thrift"),
    (
        variant(Corridor, leaf_value=lambda self, state: math.inf if state.thrift else 0.0),
        "(?s)leaf_value was inf.*as choose_tactic leaves it",
    ),
]


@pytest.mark.parametrize(("model", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named(model, message):
    with pytest.raises(ProblemError, match=message):
        check_model(model, steps=100)


@pytest.mark.parametrize("model", [Gauge, Cards, Corridor])
def test_a_sound_model_passes(model):
    assert run_trial(PythonTrial(model()), 0, 100) == []


def test_an_environment_is_checked_in_mid_episode_and_left_as_it_was():
    env = ModelEnv(Gauge())
    env.reset(seed=0)
    env.step(0)
    before = env.state.copy()
    assert check_model(env, steps=20).algorithm.startswith("pomcpow")
    assert env.state == before
