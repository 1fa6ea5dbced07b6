"""What `auto` chooses where the state is hidden."""

import math
from functools import lru_cache

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.parts.automatic import Automatic, given_options, takes_options
from mctsplan.algorithms.parts.hidden import LearnedTables
from mctsplan.algorithms.presets import ismcts, pbvi, pomcp, pomcpow
from mctsplan.errors import ProblemError
from mctsplan.model.abstraction import find_abstraction
from mctsplan.model.adapter import Adapter, Traits
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.probe import MeasuredTraits
from mctsplan.search.point_based.extension import PointBased

_SMALL_TABLE, _PAIRS_PER_STEP = 1_000, 4
"""Beyond both, too many pairs of a state and an action would have no sample."""
_THIN = 20_000
"""With fewer steps, most nodes below the root have only a few visits."""
_SHORT_LIFE = 5

PBVI, _ISMCTS, _ISMCTS_EACH = pbvi(), ismcts(), ismcts(view="each")


class TableSchedule:
    """When `pbvi` may use its tables, and when the abstraction behind them is studied anew.

    An abstraction holds until the problem's rules change or its tables are outgrown. A study takes thousands
    of steps. An episode's first is due at once. Each later one waits until the rules have stayed the same for
    twice as many decisions, so rules that keep changing are left to a tree. So is a problem whose
    abstraction has been refuted, for good: another study would likely overlook the same rare effect.
    """

    def __init__(self, algorithm: Algorithm, adapter: Adapter, measured: MeasuredTraits) -> None:
        self._adapter, self._is_named = adapter, algorithm.part(LearnedTables) is not None
        self._studied = self._present = adapter.rules
        self.pairs = 0
        """The abstraction's states times the actions; 0 without one."""
        if measured.few_outcomes and (self._is_named or _may_choose_tables(algorithm, adapter.traits)):
            self._study()
        if self._is_named and not self.pairs:
            raise ProblemError(
                f"pbvi needs few states, actions and observations, and {adapter.traits.name} has many. "
                "Use auto."
            )
        self.reset()

    def reset(self) -> None:
        """Begin an episode."""
        self._is_outgrown, self._waited, self._patience = False, 0, 0

    def serve(self, steps: float) -> bool:
        """Whether the tables hold, and `auto`'s decisions of about `steps` model steps can fill them."""
        most = math.inf if self._is_named else max(_PAIRS_PER_STEP * steps, _SMALL_TABLE)
        return self._holds and 0 < self.pairs <= most

    def review(self, last: PointBased | None, may_study: bool) -> bool:
        """Note what the last decision showed, before the next. Return whether there is a new abstraction."""
        if last and last.is_refuted:
            self.pairs = 0
        if not self.pairs:
            return False
        rules = self._adapter.rules
        self._waited = self._waited + 1 if rules == self._present and not self._holds else 0
        self._present, self._is_outgrown = rules, self._is_outgrown or bool(last and last.is_outgrown)
        if self._holds or not may_study or self._waited < self._patience:
            return False
        self._study()
        self._studied, self._is_outgrown, self._waited = rules, False, 0
        self._patience = max(2 * self._patience, 1)
        return True

    @property
    def _holds(self) -> bool:
        return self._present == self._studied and not self._is_outgrown

    def _study(self) -> None:
        adapter, self.pairs = self._adapter, 0
        if isinstance(adapter, HiddenAdapter) and (abstraction := find_abstraction(adapter)):
            adapter.use_abstraction(abstraction)
            self.pairs = abstraction.states * adapter.traits.actions.count


def _may_choose_tables(algorithm: Algorithm, traits: Traits) -> bool:
    if algorithm.part(Automatic) is None or traits.has_leaf_value or traits.has_rollout_policy:
        return False
    return traits.hidden and traits.players == 1 and takes_options(PBVI, given_options(algorithm))


def choose_for_hidden(traits: Traits, measured: MeasuredTraits, steps: float, horizon: int) -> Algorithm:
    """The tree for a decision of about `steps` model steps, where rewards count up to `horizon`."""
    if traits.players > 1:
        return _ISMCTS_EACH if measured.few_views else _ISMCTS
    weighs = traits.has_likelihood and not measured.few_outcomes
    if traits.has_rollout_policy or traits.has_leaf_value or not traits.actions.count:
        return _tree(weighs, False, None, None)
    if steps >= _THIN:
        return _tree(weighs, True, None, None)
    # Where each step's reward tells how things are going, later ones add more noise than knowledge.
    depth = max(round(0.75 * steps ** (1 / 3)), 2)
    is_cut = measured.shaped and depth < horizon and not traits.lookahead
    # A maximum improves on random play only in the larger nodes, so it favours actions with few observations.
    # That is the lesser evil only if random play is ruinous.
    averages = not measured.has_habit and measured.lifetime > _SHORT_LIFE
    return _tree(weighs, True, depth if is_cut else None, "mean" if averages else None)


@lru_cache(maxsize=256)
def _tree(weighs: bool, halving: bool, depth: int | None, backup: str | None) -> Algorithm:
    return (pomcpow if weighs else pomcp)(halving=halving, depth=depth, backup=backup)
