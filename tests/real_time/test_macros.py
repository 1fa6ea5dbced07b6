"""Macro-actions, decayed reuse, greedy backups and tactics, in Python models whose answers are known."""

import gc
import math

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from hypothesis import given, settings
from hypothesis import strategies as st

from mctsplan import Budget, Macros, Planner, ProblemError, SettingError, State, open_loop
from mctsplan.algorithms.text import from_text
from mctsplan_envs import TicTacToe


@pytest.fixture(autouse=True)
def _watched_models(monkeypatch):
    """These models report to the tests through global variables, which the planner would put back."""
    monkeypatch.setattr("mctsplan.adapters.models.simulator.STEP_METHODS", ())


class Corridors:
    """Two junctions, each with two corridors of `length` steps. Every step pays what its corridor does."""

    action_space = Discrete(2)
    discount = 0.9

    def __init__(self, pays=(1.0, 0.0, 0.0, 0.5, 3.0, 9.0), length=3):
        self.pays, self.length = pays, length

    def initial_state(self, rng):
        return State(tick=0, first=0)

    def step(self, state, action):
        state.first = action if state.tick == 0 else state.first
        reward = self.pays[action if state.tick < self.length else 2 + 2 * state.first + action]
        state.tick += 1
        return reward, state.tick == 2 * self.length

    def continuation(self, state, action):
        return action if state.tick % self.length else -1

    def worth(self, first, second):
        rewards = [self.pays[first]] * self.length + [self.pays[2 + 2 * first + second]] * self.length
        return sum(reward * self.discount**tick for tick, reward in enumerate(rewards))


class Unmarked(Corridors):
    """The same, with nothing to say where a corridor ends."""

    @property
    def continuation(self):
        raise AttributeError


def planner_for(model, algorithm, simulations=300):
    return Planner(model, algorithm, budget=Budget(simulations=simulations), seed=0)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.permutations(range(6)), st.integers(2, 4))
def test_greedy_backups_find_the_value_of_the_best_macro_actions(pays, length):
    model = Corridors(tuple(map(float, pays)), length)
    result = planner_for(model, "open-loop:macros=true,backup=max").plan()
    best = max(model.worth(first, second) for first in (0, 1) for second in (0, 1))
    assert result.value == pytest.approx(best, rel=0.03)
    assert result.tree.nodes == 3


def test_means_stay_below_what_greedy_backups_reach():
    model = Corridors()
    mean, greedy = (
        planner_for(model, f"open-loop:exploration=2,macros=true,backup={kind}") for kind in ("mean", "max")
    )
    assert mean.plan().value + 0.5 < (best := greedy.plan().value)
    assert best == pytest.approx(model.worth(1, 1), abs=0.05)


def test_repeating_actions_builds_the_tree_that_a_continuation_does():
    repeated = planner_for(Unmarked(), "open-loop:macros.repeat=3").plan()
    continued = planner_for(Corridors(), "open-loop:macros=true").plan()
    assert repeated.visits.tolist() == continued.visits.tolist()
    assert repeated.q_values == pytest.approx(continued.q_values)


def test_the_tree_stops_at_its_reach_and_the_rollout_goes_on():
    model = Corridors()
    result = planner_for(model, "open-loop:macros.reach=2").plan()
    assert result.tree.nodes == 1
    assert result.value == pytest.approx((model.worth(1, 0) + model.worth(1, 1)) / 2, rel=0.1)


@pytest.mark.parametrize(("model", "macros"), [(Corridors, Macros()), (Unmarked, Macros(repeat=3))])
def test_in_a_corridor_the_root_keeps_the_way_ahead_and_opens_the_other(model, macros):
    model = model(pays=(1.0, 2.0, 0.0, 0.5, 3.0, 9.0))
    planner = planner_for(model, open_loop(macros=macros))
    before = planner.plan()
    planner.advance(1)
    after = planner.plan(Budget(simulations=2))
    assert after.visits.tolist() == [1, before.visits[1] + 1]
    assert after.q_values[1] == pytest.approx((before.q_values[1] - 2.0) / model.discount, rel=0.01)

    planner.advance(1)
    passes = planner.plan(Budget(simulations=1000)).visits[1]
    planner.advance(1)
    at_junction = planner.plan(Budget(simulations=1))
    assert at_junction.visits.sum() == passes > before.visits[1]  # one made the node, and one is new
    assert at_junction.action == 1


def test_decay_fades_the_kept_visits_even_under_chance():
    class Noisy(Corridors):
        def step(self, state, action, rng):
            reward, done = Corridors.step(self, state, action)
            return reward + rng.random(), done

    kept = {}
    for algorithm in ("open-loop:macros=true,decay=0.5", "open-loop:macros=true"):
        planner = planner_for(Noisy(), algorithm)
        visits = planner.plan().visits[1]
        planner.advance(1, State(tick=1, first=1))
        after = planner.plan(Budget(simulations=2))
        assert after.visits.tolist() == [1, 1]  # the root's own means start anew
        kept[algorithm] = sum(child.visits for child in after.tree.branches[1].children) / visits
    assert list(kept.values()) == pytest.approx([0.5, 0], abs=0.01)


def test_a_tree_is_not_kept_for_a_state_that_the_action_does_not_lead_to():
    planner = planner_for(Corridors(), "open-loop:macros=true")
    planner.plan()
    planner.advance(1, State(tick=1, first=0))
    assert planner.plan(Budget(simulations=4)).visits.sum() == 4


def test_a_tactic_changes_only_the_searchs_copy_and_a_new_one_drops_the_tree():
    class Fickle(Corridors):
        def initial_state(self, rng):
            return State(tick=0, first=0, sign=1.0)

        def step(self, state, action):
            reward, done = Corridors.step(self, state, action)
            return state.sign * reward, done

        def choose_tactic(self, state, last, value):
            heard.append((last, value, state.sign))
            state.sign = -1.0 if state.tick < 2 else 1.0
            return state.sign

    heard = []
    planner = planner_for(Fickle(), "open-loop:macros=true")
    first = planner.plan()
    assert (first.action, heard[0][0], math.isnan(heard[-1][1])) == (0, None, True)
    planner.advance(0)
    assert planner.plan(Budget(simulations=2)).visits.sum() > 100
    assert heard[-1] == (-1.0, first.value, 1.0)
    planner.advance(0)
    assert planner.plan(Budget(simulations=2)).visits.sum() == 2


def test_auto_takes_a_models_macro_actions_and_lookahead():
    model = Corridors()
    model.lookahead = 3
    result = planner_for(model, "auto").plan()
    assert "macros" in result.algorithm
    assert (result.action, result.value) == (0, pytest.approx(1 + 0.9 + 0.81))


@pytest.mark.parametrize(
    "text", ["open-loop:macros=true", "open-loop:macros.repeat=4,decay=0.5", "open-loop:macros.reach=9"]
)
def test_the_text_form_is_read_back(text):
    assert str(from_text(text)) == text


@pytest.mark.parametrize(
    ("model", "algorithm", "error", "words"),
    [
        (Unmarked(), "open-loop:macros=true", ProblemError, "needs a continuation"),
        (TicTacToe(), "open-loop:macros.repeat=2", ProblemError, "single player"),
        (TicTacToe(), "uct:backup=max", ProblemError, "single player"),
        (Corridors(), "open-loop:decay=1.5", SettingError, "at most 1"),
        (Corridors(), "open-loop:decay=0.5,reuse=false", SettingError, "reuse=false"),
        (Corridors(), "open-loop:macros=true,backup=best", SettingError, "backup=mean or max"),
    ],
)
def test_what_cannot_work_is_refused(model, algorithm, error, words):
    with pytest.raises(error, match=words):
        Planner(model, algorithm, fast_lane=False)


class Endless:
    """One good action, so nearly all of the tree stays under the new root."""

    action_space = Discrete(2)

    def initial_state(self, rng):
        return State(tick=0, taken=0)

    def step(self, state, action):
        state.tick, state.taken = state.tick + 1, 2 * state.taken % 2**40 + action
        return float(action), False


collecting = []


class Watchful(Endless):
    def step(self, state, action):
        collecting.append(gc.isenabled())
        return super().step(state, action)


def test_a_tree_too_large_to_move_before_the_deadline_is_dropped():
    class Valued(Endless):
        def leaf_value(self, state):
            return 0.0

    visits = []
    for seconds in (1e-5, 100.0):
        planner = planner_for(Valued(), "uct:depth=30,rollout.steps=0", 2000)
        planner.advance(planner.plan().action)
        visits.append(planner.plan(Budget(simulations=1, seconds=seconds)).visits.sum())
    assert visits[0] == 1
    assert visits[1] > 1000


def test_the_garbage_collector_waits_for_a_short_decision_only():
    planner = planner_for(Watchful(), "uct:depth=3")
    for seconds, expected in ((0.5, False), (60.0, True)):
        collecting.clear()
        planner.plan(Budget(simulations=5, seconds=seconds))
        assert set(collecting) == {expected}
        assert gc.isenabled()


def test_a_decaying_tree_keeps_its_size_over_a_long_episode():
    planner, sizes = planner_for(Endless(), "open-loop:depth=8,macros.repeat=2,decay=0.9", 5), []
    for _ in range(600):
        result = planner.plan()
        planner.advance(result.action)
        sizes.append(result.tree.nbytes)
    assert np.max(sizes[300:]) <= 1.5 * np.max(sizes[:300])
