"""Macro-actions, and trees that are kept with decay."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.options import Macros
from mctsplan.algorithms.rules import trait_needs
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.children.macro_reuse import MacroTree
from mctsplan.search.setup import Setup
from mctsplan.validation import require_number


@dataclass(frozen=True)
class MacroActions(Part):
    """For an open-loop tree. Either option may be given alone."""

    macros: Macros | None
    decay: float | None

    needs_full_state = False

    def __bool__(self) -> bool:
        return self.macros is not None or self.decay is not None

    def check(self, algorithm: Algorithm) -> None:
        if self.decay is not None:
            require_number("decay", self.decay, 0, 1, above=True)
            if not algorithm.reuse:
                raise SettingError("decay fades the tree that is kept. Leave out reuse=false, or else decay.")
        if algorithm.parts != (self,):
            raise SettingError(
                "macros and decay need backup=mean or max, and plain rollouts. Leave out the other options."
            )
        if self.macros and (algorithm.rollout.hold > 1 or algorithm.rollout.habit):
            raise SettingError("Rollouts play macro-actions too. Leave out rollout.hold and rollout.habit.")

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        option, name = "macros" if self.macros else "decay", traits.name
        listed = f"actions that can be listed, and those of {name} are {traits.actions.space}"
        require_all(option, {listed: traits.actions.count}, "Leave it out, or use rollout.hold.")
        require_all(option, trait_needs(traits, "single_player"), "Leave it out.")
        if self.macros and self.macros.repeat == 1 and not traits.has_macros:
            raise ProblemError(
                f"macros needs a continuation, and {name} has none. Give macros.repeat above 1."
            )

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        macros, own = self.macros, setup.settings.macros
        own.repeat, own.continues = macros.repeat if macros else 1, bool(macros) and traits.has_macros
        own.own_rollouts = not macros or (macros.repeat == 1 and traits.has_rollout_policy)
        own.decay, setup.needs_leaves = self.decay or 0.0, True
        if self.decay:  # the root's means start afresh
            setup.settings.depends_on_horizon = False
        if macros and macros.reach:
            setup.settings.tree_depth = macros.reach
        setup.extensions.append(MacroTree)
