"""`solve`: its result, its workers, Ctrl-C, and what it does with faulty models."""

import math
from types import SimpleNamespace

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest
from sequence_problems import Assignment, FastAssignment, FastInformed, Informed

from mctsplan import Budget, Effort, ProblemError, SettingError, check_model, plot_convergence, solve
from mctsplan.adapters.models.simulator import ModelSimulator
from mctsplan_envs import ConnectFour, Sailing

SMALL = Budget(steps=5_000)


@pytest.mark.parametrize("algorithm", ["auto", "anneal", "beam", "nmcts", "nmcs"])
def test_a_counted_budget_repeats_with_any_workers(algorithm):
    def run(seed):
        result = solve(FastInformed(40), algorithm, budget=Budget(steps=200_000), seed=seed, workers=3)
        assert result.steps == pytest.approx(200_000, abs=3 * 40)
        return result.actions, result.simulations

    assert run(1) == run(1) != run(2)


def test_the_model_makes_the_solution():
    class Named(Assignment):
        def solution(self, actions):
            return dict(zip("abc", actions, strict=True))

    result = solve(Named(3), budget=SMALL)
    assert list(result.solution.values()) == list(result.actions)
    assert "'a':" in str(result)
    assert solve(Assignment(3), budget=SMALL).solution is None


def test_meeting_the_bound_ends_the_solve():
    model = FastInformed(20)
    model.pay += 1000 * np.eye(20)
    result = solve(model, budget=Budget(seconds=600), workers=2)
    assert (result.optimal, result.stop_reason, result.actions) == (True, "optimal", tuple(range(20)))


@pytest.mark.parametrize("kind", [Informed, FastInformed])
def test_ctrl_c_gives_the_best_so_far_even_inside_improve(kind):
    seen = []

    def press(seconds, value):
        seen.append(value)
        raise KeyboardInterrupt

    model = kind(30)
    result = solve(model, "nrpa:effort=1e12", budget=Budget(seconds=3600), workers=2, progress=press)
    assert result.stop_reason == "interrupted"
    assert result.value == model.value_of(result.actions) > seen[0]


def test_ctrl_c_while_the_answer_is_made_does_not_lose_it():
    class Pressed(Assignment):
        presses = 1

        def solution(self, actions):
            self.presses -= 1
            if self.presses == 0:
                raise KeyboardInterrupt
            return list(actions)

    result = solve(Pressed(3), budget=SMALL)
    assert (result.stop_reason, result.solution) == ("interrupted", list(result.actions))


def test_a_large_offset_brings_no_false_proof():
    model = FastInformed(6, seed=1)
    model.pay[0] += 1e11
    assert solve(model, "nrpa:effort=0", budget=Budget(steps=100_000), seed=0).value == model.optimum()
    assert solve(model, "uct:effort=0", budget=Budget(steps=100_000), seed=0).value == model.optimum()


def test_a_python_model_takes_no_step_once_its_time_is_up(monkeypatch):
    model, clock, step = Assignment(50), SimpleNamespace(now=0), ModelSimulator.step

    def slow_step(simulator, action):
        clock.now += 1
        return step(simulator, action)

    monkeypatch.setattr(ModelSimulator, "step", slow_step)
    for module in (
        "solver",
        "search.engine",
        "search.sequences.clock",
        "search.parallel.solving",
        "model.python_adapter",
    ):
        monkeypatch.setattr(f"mctsplan.{module}.perf_counter", lambda: clock.now)
    monkeypatch.setattr("mctsplan.solver.Entry", SimpleNamespace(compiling_seconds=0))
    assert solve(model, "nrpa", budget=Budget(seconds=170)).seconds <= 171 + 50  # and the replay


def test_a_long_improve_is_told_how_the_time_passes():
    shares = []

    class Watching(Informed):
        def improve(self, state, actions, rng, effort):
            while effort.spend():
                shares.append((effort.used, effort.overall))
            shares.append((effort.used, effort.overall))
            return actions

    assert solve(Watching(12), "nrpa:effort=1e12", budget=Budget(seconds=0.5)).stop_reason == "seconds"
    used, overall = np.array(shares).T
    assert used[0] < 0.5 < used[-1] == 1
    assert (np.diff(overall) >= 0).all()


def test_effort_counts_steps():
    effort = Effort(10)
    assert [effort.spend(4), effort.used, effort.spend(6), effort.spend()] == [True, 0.4, True, False]


def test_the_history_rises_and_plots():
    result = solve(FastAssignment(30), budget=Budget(seconds=0.2), workers=2)
    seconds, values = np.array(result.history).T
    assert (np.diff(seconds) >= 0).all()
    assert (np.diff(values) > 0).all()
    assert plot_convergence(result).lines[0].get_ydata()[-1] == result.value
    plt.close("all")


class Illegal(Informed):
    def improve(self, state, actions, rng, effort):
        return np.zeros_like(actions)


class Short(Informed):
    def improve(self, state, actions, rng, effort):
        return actions[:-1]


class Silent(Informed):
    def improve(self, state, actions, rng, effort):
        actions.sort()


class Boastful(Informed):
    def bound(self, state):
        return 1.0


class Undefined(Informed):
    def prior(self, state, action):
        return math.nan


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (Illegal, "improve.*not legal"),
        (Short, "improve.*(do not end|before the end)"),
        (Silent, "improve returned None"),
        (Boastful, "bound"),
        (Undefined, "prior"),
    ],
)
def test_a_faulty_model_is_named_by_solve_and_by_the_check(kind, message):
    with pytest.raises(ProblemError, match=message):
        solve(kind(8), budget=SMALL, seed=0)
    with pytest.raises(ProblemError, match=message):
        check_model(kind(8), steps=100)


def test_the_check_passes_a_sound_model_and_warns_of_a_harmful_improve():
    class Harmful(Informed):
        def improve(self, state, actions, rng, effort):
            return rng.integers(1) + np.sort(actions)

    assert not check_model(FastInformed(8), steps=200).warnings
    assert any("worse" in warning for warning in check_model(Harmful(8), steps=200).warnings)


def test_the_users_exception_passes_through():
    class Broken(Informed):
        def improve(self, state, actions, rng, effort):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        solve(Broken(8), budget=Budget(seconds=3600))


def test_a_model_that_never_ends_is_refused():
    class Endless:
        action_space = gym.spaces.Discrete(2)

        def initial_state(self, rng):
            return 0

        def step(self, state, action):
            return 1.0, False

    with pytest.raises(ProblemError, match="did not end"):
        solve(Endless(), budget=SMALL)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"model": "jobs.csv"}, ProblemError, "needs a model"),
        ({"model": Sailing()}, ProblemError, "solve needs a deterministic problem"),
        ({"model": ConnectFour()}, ProblemError, "solve needs a single player"),
        ({"algorithm": "random"}, SettingError, "cannot solve"),
        ({"algorithm": "nrpa:depth=3"}, SettingError, "without backup=, depth="),
        ({"algorithm": "uct:rollout.steps=3"}, SettingError, "whole, plain rollouts"),
        ({"workers": 0}, SettingError, "workers=0"),
        ({"budget": 10}, SettingError, "not a Budget"),
        ({"progress": True}, SettingError, "cannot be called"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        solve(**{"model": Assignment(3), **arguments})
