"""A problem that is searched from a belief about its hidden state."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from mctsplan.adapters.problem import Problem
from mctsplan.beliefs.belief import lock_of
from mctsplan.beliefs.tracker import Tracker, tracker_for
from mctsplan.errors import SettingError
from mctsplan.interrupts import TimelyCtrlC
from mctsplan.model.adapter import Adapter
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.interface import ModelInterface
from mctsplan.result import SearchResult


class BeliefProblem(Problem):
    """Wraps another problem, whose real state the search then never reads."""

    def __init__(self, inner: Problem, tracker: Tracker) -> None:
        super().__init__(inner.given, inner.options)
        self.inner, self.tracker = inner, tracker
        self.live, self.env, self.belief = inner.live, inner.env, tracker.belief

    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        return self.tracker.make_adapter(interface, self.options)

    def begin(self) -> bool:
        if has_begun := self.inner.begin():
            self.tracker.observe_start()
        return has_begun

    def move_to(self, state: Any) -> None:
        raise SettingError("state= would reveal what is hidden. Set planner.belief = Belief(model, [state]).")

    def observe(self, adapter: Adapter | None, observation: Any, info: Any) -> Any:
        self.inner.observe(None, observation, info)
        self.tracker.catch_up(observation, info)
        return observation

    def sync(self, adapter: Adapter, observation: Any, info: Any) -> bool:
        assert isinstance(adapter, HiddenAdapter)
        adapter.sync(observation, info)
        return self.tracker.load_particles(adapter)

    def require_root_actions(self, adapter: Adapter) -> None:
        self.tracker.require_mask(adapter)

    def report(self, adapter: Adapter, result: SearchResult) -> SearchResult:
        return self.inner.report(adapter, result)

    def advance(self, adapter: Adapter | None, action: Any, observation: Any) -> None:
        with TimelyCtrlC(waits_for_end=True):  # half an update would be a wrong belief
            self.tracker.advance(action, observation)

    def reset(self) -> None:
        self.inner.reset()
        self.tracker.reset()

    def lock(self) -> AbstractContextManager[Any]:
        return lock_of(self.belief)


def with_belief(problem: Problem, belief: Any, seeds: np.random.SeedSequence) -> tuple[Problem, bool]:
    """The problem with this belief in place of any that it had; and whether its adapter can be kept.

    Given None, a partially observed model gets a belief from its prior, and any other problem has none.
    """
    inner, before = (
        (problem.inner, problem.tracker) if isinstance(problem, BeliefProblem) else (problem, None)
    )
    if belief is None and inner.hidden_model() is None:
        return inner, False
    # A branch of its own, so that keeping a belief does not shift the search's seeds.
    seed = np.random.SeedSequence(seeds.entropy, spawn_key=(*seeds.spawn_key, 2**32))
    tracker = tracker_for(inner, belief, seed, before)
    if tracker is None:
        return inner, False
    return BeliefProblem(inner, tracker), before is not None and before.dynamics is tracker.dynamics
