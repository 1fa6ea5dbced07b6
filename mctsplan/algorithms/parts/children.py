"""How the children of an action are told apart, where the state is fully observed."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.options import MOST_VISITS, Widening
from mctsplan.algorithms.rules import title_of, trait_needs
from mctsplan.errors import SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.children.open_loop import LEGAL_NOW, LegalityChecks
from mctsplan.search.data.core import UNLIMITED
from mctsplan.search.setup import Setup
from mctsplan.validation import require_count, require_flag


def widen_actions(setup: Setup, widening: Widening | None, traits: Traits) -> None:
    """Vectors are always widened."""
    if widening := widening or (None if traits.actions.count else Widening()):
        setup.settings.action_k, setup.settings.action_alpha = widening.k, widening.alpha


@dataclass(frozen=True)
class States(Part):
    """A node for each state that an action has led to. Actions must be listed."""

    transpositions: bool = False
    actions: Widening | None = None
    expand_after: int = 0

    can_solve = True

    def check(self, algorithm: Algorithm) -> None:
        require_flag("transpositions", self.transpositions)
        require_count("expand_after", self.expand_after, least=0, most=MOST_VISITS)

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        remedy = "Use auto, dpw or open-loop, which sample continuous actions."
        require_all(algorithm.name, trait_needs(traits, "listed_actions"), remedy)

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings = setup.settings
        settings.has_outcomes, settings.transpositions = not traits.deterministic, self.transpositions
        settings.expand_after = self.expand_after
        settings.has_priors = self.actions is not None and traits.has_prior  # the likeliest are added first
        widen_actions(setup, self.actions, traits)

    @property
    def can_share_tree(self) -> bool:
        return not self.transpositions

    @property
    def merges_paths(self) -> bool:
        return self.transpositions


@dataclass(frozen=True)
class SampledStates(Part):
    """The same for any actions, with progressive widening of them and of their outcomes."""

    actions: Widening | None = None
    outcomes: Widening | None = None

    def check(self, algorithm: Algorithm) -> None:
        if any(part.needs_exact_children for part in algorithm.parts):
            raise SettingError(f"{algorithm} is not valid. Give backup=mean or max, or a rule of your own.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings = setup.settings
        settings.has_outcomes = not traits.deterministic
        if self.outcomes and settings.has_outcomes:
            settings.outcome_k, settings.outcome_alpha = self.outcomes.k, self.outcomes.alpha
        widen_actions(setup, self.actions, traits)

    @property
    def can_share_tree(self) -> bool:
        return True


@dataclass(frozen=True)
class ActionSequences(Part):
    """Open loop: a node for each sequence of actions, whatever states it leads to."""

    actions: Widening | None = None
    tree_depth: int = UNLIMITED

    needs_full_state = False

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        if algorithm.selection and algorithm.selection.scores_untried:
            need = f"the same legal actions at each visit of a node, and in {traits.name} chance changes them"
            require_all(title_of(algorithm.selection), {need: not legality_varies(traits)}, "Use uct or dpw.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings = setup.settings
        settings.tree_depth = self.tree_depth
        settings.has_outcomes = settings.keys_by_player = traits.players > 1 and not traits.deterministic
        widen_actions(setup, self.actions, traits)
        if legality_varies(traits):
            settings.lists_every_action, setup.presenter = True, LEGAL_NOW
            setup.extensions.append(LegalityChecks)


def legality_varies(traits: Traits) -> bool:
    return traits.masked and not traits.deterministic and traits.actions.count > 0


@dataclass(frozen=True)
class NoSearch(Part):
    """Stands for the children of an algorithm that plays at random."""

    needs_full_state = False
