"""Planners for many episodes, each independent of the others, without the cost of a new one for each.

A new planner checks its simulator and, under `auto`, probes the problem by random play. That takes 10 to
70 ms, which is longer than many episodes.
"""

from typing import Any

from mctsplan.budget import Budget
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.probe import MeasuredTraits
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.planner import Planner

_STATELESS_ARGUMENTS = {"algorithm", "discount", "memory", "fast_lane"}


class SeriesPlanner(Planner):
    """A planner that can be given the findings of another's probe, or begin again with another seed."""

    def __init__(self, env: Any, findings: MeasuredTraits | None, **arguments: Any) -> None:
        self._given_findings, self._is_guided = findings, "evaluator" in arguments
        self._is_plain = arguments.keys() - {"seed", "budget"} <= _STATELESS_ARGUMENTS
        super().__init__(env, **arguments)
        self._at_first = self._adapter, self._adapter and self._adapter.traits

    def findings_to_share(self) -> MeasuredTraits | None:
        """None where there is nothing to pass on: a belief and an evaluator need checks of their own."""
        if (
            self._decider
            and self._algorithm.name == "auto"
            and self._problem.belief is None
            and not self._is_guided
        ):
            return self._decider.measured
        return None

    @property
    def can_begin_again(self) -> bool:
        """Only in compiled code is a simulator's whole state known, so that none can carry over."""
        adapter, traits = self._at_first
        unchanged = self._adapter is adapter and adapter is not None and adapter.traits is traits
        return self._is_plain and unchanged and type(adapter) is CompiledAdapter

    def begin_again(self, seed: int, budget: Budget | None) -> None:
        """Forget all that was searched, and take the random streams of a new planner with this seed."""
        assert self._adapter
        self._seeds, self._budget, interface = seed_sequence(seed), budget, self._adapter.interface
        _, for_search, for_chance = self._seeds.spawn(3)
        interface.rng, interface.env_rng = seeded(for_search), seeded(for_chance)
        self.reset()

    def _known_traits(self) -> MeasuredTraits | None:
        findings, self._given_findings = self._given_findings, None
        return findings
