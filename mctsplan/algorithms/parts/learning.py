"""The part that learns values while it plans."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.rules import trait_needs
from mctsplan.model.adapter import Traits
from mctsplan.search.learning.extension import LearnedValues
from mctsplan.search.learning.levels import MOST_LISTED
from mctsplan.search.setup import Setup
from mctsplan.validation import require_flag

_WINDOW, _LONGEST_WINDOW = 128, 10_000


def learning_needs(traits: Traits) -> dict[str, bool]:
    name, count = traits.name, traits.actions.count
    return trait_needs(traits, "single_player") | {
        f"at most {MOST_LISTED:,} listed actions, and {name} has {count:,}": count <= MOST_LISTED,
        f"listed actions where there is a rollout policy or a proposal, as in {name}": bool(count)
        or not (traits.has_rollout_policy or traits.has_proposal),
    }


@dataclass(frozen=True)
class Learning(Part):
    """Stands for the children of a search that keeps only a root, and a network in place of a tree."""

    across_episodes: bool

    def check(self, algorithm: Algorithm) -> None:
        require_flag("across_episodes", self.across_episodes)

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        require_all(who, learning_needs(traits), "Use auto.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        own = setup.settings.learning
        own.window = min(algorithm.depth or traits.lookahead or _WINDOW, _LONGEST_WINDOW)
        own.across_episodes = self.across_episodes
        setup.settings.never_descends = True
        setup.extensions.append(LearnedValues)
