"""What `auto` chooses without an evaluator."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.auto.games import EXPECTIMAX, choose_for_game, is_game
from mctsplan.algorithms.auto.hidden import PBVI, TableSchedule, choose_for_hidden
from mctsplan.algorithms.auto.lookahead import Lookahead, is_guided_by_value, outcomes_recur
from mctsplan.algorithms.auto.noisy import is_noisy_control, is_worth_learning, suits_graph
from mctsplan.algorithms.options import Macros, Rollout
from mctsplan.algorithms.parts.automatic import given_options, takes_options, with_given_options
from mctsplan.algorithms.parts.best_first import needs_of_best_first
from mctsplan.algorithms.presets import (
    anneal,
    beam,
    best_first,
    dpw,
    fitted_q,
    nrpa,
    open_loop,
    uct,
)
from mctsplan.model.adapter import Traits
from mctsplan.model.probe import MeasuredTraits

ANY_SIZE = 1e8, 1.0
"""Numbers of steps for which `auto` makes its most different choices."""

_MACRO_DECAY = 0.6
_MACRO_REACH = 0.6
"""The share of the depth within which a tree of macro-actions grows."""

_GRAPH, _UCT, _DPW = uct(backup="bellman", transpositions=True), uct(), dpw()
_BEST_FIRST, _LEARNING = best_first(), fitted_q()


def is_made_for_solving(traits: Traits) -> bool:
    """Whether the model offers what only a search for the best sequence uses."""
    offers = traits.has_improve or traits.has_codes or traits.has_bound
    return offers and traits.deterministic and traits.players == 1 and traits.actions.count > 0


def choose_for_solving(traits: Traits, auto: Algorithm, is_whole: bool = False) -> Algorithm:
    """`is_whole` says that one budget is for the whole sequence, and not for one decision."""
    anneals = is_whole and takes_options(anneal(), given_options(auto))
    chosen = nrpa() if traits.has_improve or traits.has_codes else anneal() if anneals else beam()
    return with_given_options(chosen, auto)


@lru_cache(maxsize=1024)
def choose_for_macros(traits: Traits, depth: int) -> Algorithm:
    reach = None if traits.deterministic else max(round(_MACRO_REACH * depth), 1)
    rollout = Rollout(steps=depth)
    return open_loop(0.5, depth=depth, rollout=rollout, macros=Macros(reach=reach), decay=_MACRO_DECAY)


class Chooser:
    """Chooses the algorithm for each decision of an episode."""

    def __init__(self, measured: MeasuredTraits, options: dict[str, Any], tables: TableSchedule) -> None:
        """`options` are those that the user gave."""
        self._measured, self._options, self._tables = measured, options, tables
        self.lookahead = Lookahead(measured, options)

    def choose(self, traits: Traits, steps: float, horizon: int) -> Algorithm:
        """The algorithm for a decision of about `steps` model steps, where rewards count up to `horizon`."""
        measured, recur = self._measured, outcomes_recur(traits, self._measured)
        if traits.hidden:
            return PBVI if self._tables.serve(steps) else choose_for_hidden(traits, measured, steps, horizon)
        if traits.has_macros and traits.players == 1:
            return choose_for_macros(traits, min(self._depth_for_macros(traits, steps), horizon))
        if is_game(traits) and recur:
            return choose_for_game(traits, measured.stated)
        if measured.is_puzzle and all(needs_of_best_first(traits).values()):
            return _BEST_FIRST if takes_options(_BEST_FIRST, self._options) else _GRAPH
        if traits.actions.count and measured.repeats and traits.players == 1:
            return (
                _LEARNING if self._may_learn(traits) and not suits_graph(traits, measured, steps) else _GRAPH
            )
        if traits.players > 1 or (is_guided_by_value(traits) and not traits.deterministic):
            return (EXPECTIMAX if measured.stated else _UCT) if recur else _DPW
        suits_plan = self.lookahead.is_quiet(traits) or is_noisy_control(traits, measured)
        if self._may_learn(traits) and not suits_plan:
            return _LEARNING
        return self.lookahead.choose(traits, steps, horizon)

    def foresee(self, traits: Traits, sizes: Iterable[float]) -> list[Algorithm]:
        """Each algorithm that first decisions of so many steps may need. The last size's comes last."""
        # A tree may have to stand in for tables, under a budget that is given later.
        trees = [
            choose_for_hidden(traits, self._measured, steps, 1) for steps in ANY_SIZE if self._tables.pairs
        ]
        chosen = trees + [self.choose(traits, steps, 1) for steps in sizes]
        return list(dict.fromkeys(chosen[::-1]))[::-1]

    def _may_learn(self, traits: Traits) -> bool:
        return is_worth_learning(traits, self._measured) and takes_options(_LEARNING, self._options)

    def _depth_for_macros(self, traits: Traits, steps: float) -> int:
        fixed: int | None = self._options.get("depth") or traits.lookahead
        return fixed or max(round(self.lookahead.depth_for_means(traits, steps)), 1)
