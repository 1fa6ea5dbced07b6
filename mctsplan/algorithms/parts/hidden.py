"""The searches for a hidden state: trees of histories, and plans in a learned model."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.options import Widening
from mctsplan.algorithms.parts.children import widen_actions
from mctsplan.algorithms.rules import BACKUPS, trait_needs
from mctsplan.errors import SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.children.availability import AVAILABLE
from mctsplan.search.children.halving import Halving
from mctsplan.search.children.histories import HistoryTree
from mctsplan.search.children.particles import WeightedParticles
from mctsplan.search.data.hidden import EACH, WORLD
from mctsplan.search.point_based.extension import PointBased
from mctsplan.search.setup import Setup
from mctsplan.validation import require_choice, require_flag

VIEWS = ("own", "each")


@dataclass(frozen=True, kw_only=True)
class Histories(Part):
    """A node for each history of actions and observations; with `worlds`, for each state of a sample."""

    single_player: bool
    view: str = "own"
    worlds: int = 0
    actions: Widening | None = None
    observations: Widening | None = None
    halving: bool = False

    needs_full_state = False

    def check(self, algorithm: Algorithm) -> None:
        require_choice("view", self.view, VIEWS)
        require_flag("halving", self.halving)
        if algorithm.parts:
            raise SettingError(f"{algorithm} is not valid. Give backup=mean or max, and plain rollouts.")

    @property
    def merges_paths(self) -> bool:
        return self.view == "each"

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        name, listed, alone = traits.name, traits.actions.count > 0, self.single_player
        space, can_weigh = traits.actions.space, traits.has_likelihood
        needs = _hidden_needs(traits, alone) | {
            f"actions that can be listed, and those of {name} are {space}. Use pomcp": listed or alone,
            f"a likelihood, and {name} has none. Add one, or use pomcp": can_weigh or not self.observations,
            f"vectors to widen, and {name} lists its actions. Leave out actions=": not (
                listed and self.actions
            ),
        }
        require_all(algorithm.name, needs)

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings, hidden = setup.settings, setup.settings.hidden
        hidden.viewpoint, hidden.worlds = WORLD if self.worlds else VIEWS.index(self.view), self.worlds
        settings.has_outcomes, settings.transpositions = True, hidden.viewpoint == EACH
        settings.has_priors = traits.has_prior and traits.actions.count > 0
        widen_actions(setup, self.actions, traits)
        # A rollout policy's returns are worth averaging. Those of random actions would drown the best one's.
        setup.backup = setup.backup or BACKUPS["mean" if traits.has_rollout_policy else "max"]
        setup.extensions.append(HistoryTree)
        if traits.actions.count:
            setup.presenter, hidden.halves = AVAILABLE, self.halving and algorithm.final is None
        if hidden.halves:
            setup.extensions.append(Halving)
        if self.observations:
            hidden.observation_k, hidden.observation_alpha = self.observations.k, self.observations.alpha
            setup.extensions.append(WeightedParticles)


@dataclass(frozen=True)
class LearnedTables(Part):
    """Simulations fill tables of transitions, and plans are made in those."""

    needs_full_state = False

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        require_all(algorithm.name, _hidden_needs(traits, alone=True))
        require_all(algorithm.name, trait_needs(traits, "listed_actions"), "Use pomcp.")
        if traits.has_leaf_value or traits.has_rollout_policy:
            raise SettingError(
                f"{algorithm} has no use for a rollout policy, prior or leaf value. Use pomcp."
            )

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        setup.settings.never_descends = True
        setup.extensions.append(PointBased)


def _hidden_needs(traits: Traits, alone: bool) -> dict[str, bool]:
    name, players = traits.name, traits.players
    return {
        f"a hidden state, and {name} is fully observed. Use auto or uct, or give a belief=": traits.hidden,
        f"a single player, and {name} has {players}. Use ismcts": players == 1 or not alone,
    }
