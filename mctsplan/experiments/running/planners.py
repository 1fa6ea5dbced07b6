"""Planners for many episodes, each independent of the others, without the cost of a new one for each.

A new planner checks its simulator and, under `auto`, probes the problem by random play. That takes 10 to
70 ms, which is longer than many episodes.
"""

from typing import Any

from mctsplan.budget import Budget
from mctsplan.model.compiled_binding import CompiledBinding
from mctsplan.model.probe import Findings
from mctsplan.native.random import seed_sequence, seeded
from mctsplan.planner import Planner

_STATELESS_ARGUMENTS = {"algorithm", "discount", "memory", "fast_lane"}


class SeriesPlanner(Planner):
    """A planner that can be given the findings of another's probe, or begin again with another seed."""

    def __init__(self, env: Any, findings: Findings | None, **arguments: Any) -> None:
        self._given_findings, self._is_guided = findings, "evaluator" in arguments
        self._is_plain = arguments.keys() - {"seed", "budget"} <= _STATELESS_ARGUMENTS
        super().__init__(env, **arguments)
        self._at_first = self._binding, self._binding and self._binding.traits

    def findings_to_share(self) -> Findings | None:
        """None where there is nothing to pass on: a belief and an evaluator need checks of their own."""
        if self._decider and self._algorithm.name == "auto" and not (self._tracker or self._is_guided):
            return self._decider.findings
        return None

    @property
    def can_begin_again(self) -> bool:
        """Only in compiled code is a simulator's whole state known, so that none can carry over."""
        binding, traits = self._at_first
        unchanged = self._binding is binding and binding is not None and binding.traits is traits
        return self._is_plain and unchanged and type(binding) is CompiledBinding

    def begin_again(self, seed: int, budget: Budget | None) -> None:
        """Forget all that was searched, and take the random streams of a new planner with this seed."""
        assert self._binding
        self._seeds, self._budget, port = seed_sequence(seed), budget, self._binding.port
        _, for_search, for_chance = self._seeds.spawn(3)
        port.rng, port.luck = seeded(for_search), seeded(for_chance)
        self.reset()

    def _known_findings(self) -> Findings | None:
        findings, self._given_findings = self._given_findings, None
        return findings
