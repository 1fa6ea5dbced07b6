"""The searches for the best sequence of one player's actions in a deterministic problem."""

from dataclasses import dataclass
from typing import ClassVar

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.horizons import LONGEST_ROLLOUT, longest_rollout
from mctsplan.algorithms.options import Rollout
from mctsplan.algorithms.rules import trait_needs
from mctsplan.errors import SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.annealing.extension import AnnealingSearch
from mctsplan.search.backup.simple import MeanBackup
from mctsplan.search.data.core import UNLIMITED
from mctsplan.search.data.sequences import DEEPEST_NESTING
from mctsplan.search.selection.ucb import SpMcts
from mctsplan.search.sequences.best import BestSequence
from mctsplan.search.sequences.nested import NestedSearch
from mctsplan.search.sequences.nmcs import NmcsSearch
from mctsplan.search.sequences.nrpa import NrpaSearch
from mctsplan.search.sequences.trees import SequenceTreeSearch
from mctsplan.search.setup import Setup
from mctsplan.validation import require_count, require_number

EFFORT = 200.0
_WIDEST_BEAM = 10_000
_EXPAND_AFTER = 8
"""Saves memory and time where simulations are many and cheap."""
_DEVIATIONS = 2.0


@dataclass(frozen=True, kw_only=True)
class SequenceSearch(Part):
    """Plays whole sequences, has the model improve them if it can, and keeps the best."""

    effort: float = EFFORT
    level: int | None = None
    iterations: int | None = None

    can_solve = True
    extension: ClassVar[type[NestedSearch]]

    def check(self, algorithm: Algorithm) -> None:
        require_number("effort", self.effort, 0)
        for name in ("level", "iterations"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        require_number("level", self.level or 1, 1, DEEPEST_NESTING)
        needs = trait_needs(traits, "single_player", "deterministic", "listed_actions")
        require_all(who, needs, "Plan in it with Planner and auto.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings, own = setup.settings, setup.settings.sequences
        must_end = settings.must_end or (traits.has_improve and settings.horizon == UNLIMITED)
        settings.horizon = settings.rollout_steps = (
            LONGEST_ROLLOUT if must_end else longest_rollout(settings.horizon)
        )
        settings.keeps_sequence, settings.has_priors, setup.needs_leaves = True, False, True
        own.effort, own.levels = self.effort * traits.has_improve, self.level or 0
        own.iterations = self.iterations or 0
        setup.extensions += [BestSequence, self.extension]


@dataclass(frozen=True, kw_only=True)
class SequenceTree(SequenceSearch):
    """By tree search: plain, nested, or narrowed to a beam of this `width`."""

    width: int | None = None
    expands_late: bool = False

    extension: ClassVar[type[NestedSearch]] = SequenceTreeSearch

    def check(self, algorithm: Algorithm) -> None:
        super().check(algorithm)
        if self.width is not None:
            require_count("width", self.width)
            require_number("width", self.width, 1, _WIDEST_BEAM)
        if not isinstance(algorithm.backup, MeanBackup) or algorithm.rollout != Rollout():
            raise SettingError(
                "The best sequence is kept from whole, plain rollouts. Leave out backup= and rollout options."
            )

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        super().configure(setup, algorithm, traits)
        settings, own = setup.settings, setup.settings.sequences
        own.levels, own.width = self.level or 1, self.width or 0
        settings.has_closed, settings.has_outcomes = True, settings.transpositions
        if (self.expands_late or isinstance(algorithm.selection, SpMcts)) and not own.effort:
            settings.expand_after = settings.expand_after or _EXPAND_AFTER


@dataclass(frozen=True, kw_only=True)
class Annealing(SequenceTree):
    """By simulated annealing or by a beam, whichever does better in a trial."""

    extension = AnnealingSearch


@dataclass(frozen=True, kw_only=True)
class Nmcs(SequenceSearch):
    """By nested Monte-Carlo search."""

    extension = NmcsSearch


@dataclass(frozen=True, kw_only=True)
class Nrpa(SequenceSearch):
    """By nested rollout policy adaptation."""

    rate: float
    deviations: float | None

    extension = NrpaSearch

    def check(self, algorithm: Algorithm) -> None:
        super().check(algorithm)
        require_number("rate", self.rate, 0)
        if self.deviations is not None:
            require_number("deviations", self.deviations, 0)

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        super().configure(setup, algorithm, traits)
        own = setup.settings.sequences
        deviations = _DEVIATIONS * (own.effort > 0) if self.deviations is None else self.deviations
        own.rate, own.deviations = self.rate, deviations if self.rate else 0.0
