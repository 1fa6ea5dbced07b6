"""Best-first search, for one player's deterministic problem whose states recur."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.rules import trait_needs
from mctsplan.model.adapter import Traits
from mctsplan.search.best_first.extension import BestFirstSearch
from mctsplan.search.setup import Setup

_MOST_STEPS, _MOST_NEW_EDGES = 100, 50_000
"""In one simulation."""


def needs_of_best_first(traits: Traits) -> dict[str, bool]:
    has_hooks = traits.has_leaf_value or traits.has_rollout_policy
    return trait_needs(traits, "single_player", "deterministic", "listed_actions") | {
        f"no leaf value, prior or rollout policy, since it would not use that of {traits.name}": not has_hooks
    }


@dataclass(frozen=True)
class BestFirst(Part):
    """Expands a frontier of saved states, in place of simulations from the root."""

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        require_all(who, needs_of_best_first(traits), "Plan in it with auto.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings = setup.settings
        settings.stores_states = settings.timeless = settings.never_descends = True
        settings.depends_on_horizon, settings.rollout_steps = False, 0
        settings.new_nodes = max(min(_MOST_STEPS, _MOST_NEW_EDGES // traits.actions.count), 2)
        setup.extensions.append(BestFirstSearch)
