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
    """A planner that can reuse the traits that another one measured, or restart with a new seed."""

    def __init__(self, env: Any, traits: MeasuredTraits | None, **arguments: Any) -> None:
        self._given_traits, self._is_guided = traits, "evaluator" in arguments
        self._is_stateless = arguments.keys() - {"seed", "budget"} <= _STATELESS_ARGUMENTS
        super().__init__(env, **arguments)
        self._initial_setup = self._adapter, self._adapter and self._adapter.traits

    def traits_to_share(self) -> MeasuredTraits | None:
        """The traits that `auto` measured. None with a belief or an evaluator, which need their own probe."""
        needs_own_probe = self._problem.belief is not None or self._is_guided
        if self._decider and self._decider.is_automatic and not needs_own_probe:
            return self._decider.measured
        return None

    @property
    def can_restart(self) -> bool:
        """Whether `restart` equals a new planner. A Python simulator could keep state between episodes."""
        adapter, traits = self._initial_setup
        unchanged = self._adapter is adapter and adapter is not None and adapter.traits is traits
        return self._is_stateless and unchanged and type(adapter) is CompiledAdapter

    def restart(self, seed: int, budget: Budget | None) -> None:
        """Discard the tree, and take the random streams that a new planner with this seed would have."""
        assert self._adapter
        self._seeds, self._budget, interface = seed_sequence(seed), budget, self._adapter.interface
        _, for_search, for_chance = self._seeds.spawn(3)
        interface.rng, interface.env_rng = seeded(for_search), seeded(for_chance)
        self.reset()

    def _known_traits(self) -> MeasuredTraits | None:
        traits, self._given_traits = self._given_traits, None
        return traits
