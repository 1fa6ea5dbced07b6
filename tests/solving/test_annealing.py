"""Simulated annealing of models that have rules alone, against exact answers."""

import numpy as np
import pytest
from gymnasium import spaces
from sequence_problems import Assignment, FastAssignment, Lock

from mctsplan import Budget, Planner, State, solve


def best_assignment(model):
    linear_sum_assignment = pytest.importorskip("scipy.optimize").linear_sum_assignment
    return model.pay[linear_sum_assignment(model.pay, maximize=True)].sum()


@pytest.mark.parametrize(
    ("kind", "size", "steps"), [(FastAssignment, 40, 1_500_000), (Assignment, 16, 40_000)]
)
def test_auto_anneals_an_assignment_to_near_its_optimum_where_the_beam_falls_short(kind, size, steps):
    model = kind(size)
    annealed, beam = (solve(model, text, budget=Budget(steps=steps), seed=0) for text in ("auto", "beam"))
    assert (annealed.algorithm, annealed.steps) == ("anneal", steps)
    assert annealed.value == model.value_of(annealed.actions)
    assert annealed.value >= 0.985 * best_assignment(model) > beam.value


class Packing:
    """Pick items until none fits, so that sequences differ in length and a change makes others illegal."""

    def __init__(self, size, discount=1.0):
        rng, self.discount, self.action_space = np.random.default_rng(0), discount, spaces.Discrete(size)
        self.weights, self.values = rng.integers(5, 40, size).tolist(), rng.integers(5, 40, size).tolist()

    def initial_state(self, rng):
        return State(room=200, packed=0)

    def fitting(self, state):
        return [
            at
            for at, weight in enumerate(self.weights)
            if weight <= state.room and not state.packed >> at & 1
        ]

    def legal_actions(self, state, out):
        items = self.fitting(state)
        out[: len(items)] = items
        return len(items)

    def step(self, state, action):
        assert action in self.fitting(state)
        state.room, state.packed = state.room - self.weights[action], state.packed | 1 << int(action)
        return float(self.values[action]), not self.fitting(state)

    def optimum(self):
        best = np.zeros(201)
        for weight, value in zip(self.weights, self.values, strict=True):
            best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
        return best[-1]


def test_illegal_actions_are_repaired_and_the_length_may_change():
    model = Packing(30)
    assert solve(model, "anneal", budget=Budget(steps=30_000), seed=0).value >= 0.97 * model.optimum()


def test_a_discounted_value_is_exact_also_from_a_checkpoint_and_under_a_depth():
    model = Packing(30, discount=0.9)
    result = Planner(model, "anneal:depth=7", seed=0).plan(Budget(steps=5_000))
    values = [model.values[action] for action in result.principal_variation]
    assert len(values) <= 7
    assert result.value == pytest.approx(0.9 ** np.arange(len(values)) @ values)


def test_a_sequence_that_any_change_ruins_is_still_found():
    assert solve(Lock(40, strict=True), budget=Budget(steps=400_000), seed=0).value == 40


def test_auto_leaves_an_option_of_a_tree_to_the_beam():
    result = solve(Packing(30), "auto:exploration=0.5", budget=Budget(steps=500), seed=0)
    assert result.algorithm == "beam:exploration=0.5"
