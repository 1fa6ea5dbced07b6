"""The searches that score a population of plans in each round."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part, require_all
from mctsplan.algorithms.rules import trait_needs
from mctsplan.model.adapter import Traits
from mctsplan.search.data.populations import PopulationSettings
from mctsplan.search.feedback.extension import FeedbackRounds
from mctsplan.search.populations.rounds import PopulationRounds
from mctsplan.search.sequences.best import BestSequence
from mctsplan.search.setup import Setup
from mctsplan.validation import require_count, require_number

LONGEST_PLAN = 2_000
_LARGEST_POPULATION = 10_000


@dataclass(frozen=True)
class Plans(Part):
    """Stands for the children of a search that keeps whole plans, and no tree."""

    def check(self, algorithm: Algorithm) -> None:
        require_count("depth", algorithm.depth, most=LONGEST_PLAN)

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        bounded = f"bounded actions, and those of {traits.name} are not"
        needs = trait_needs(traits, "single_player") | {bounded: traits.actions.bounded}
        require_all(who, needs, "Use auto.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        setup.settings.rollout_steps, setup.settings.keeps_sequence = setup.settings.horizon, True
        setup.settings.never_descends = True
        setup.extensions.append(BestSequence)


@dataclass(frozen=True)
class Sampling(Part):
    """Draws the plans from a distribution, which one of two rules fits to the better ones."""

    rule: int
    population: int | None
    noise: float
    beta: float
    elites: float = 1.0
    temperature: float = 1.0

    def check(self, algorithm: Algorithm) -> None:
        if self.population is not None:
            require_count("population", self.population, least=2, most=_LARGEST_POPULATION)
        require_number("noise", self.noise, 0, 100, above=True)
        require_number("beta", self.beta, 0)
        require_number("elites", self.elites, 0, 1, above=True)
        require_number("temperature", self.temperature, 0, above=True)

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        setup.settings.populations = PopulationSettings(
            self.rule, self.population or 0, self.noise, self.beta, self.elites, self.temperature
        )
        setup.extensions.append(PopulationRounds)


@dataclass(frozen=True)
class FittedFeedback(Part):
    """Perturbs one plan under feedback, and may learn a policy and its values from that."""

    learn: bool

    def require(self, algorithm: Algorithm, traits: Traits, who: object) -> None:
        need = f"continuous actions, and those of {traits.name} are listed"
        require_all(who, {need: not traits.actions.count}, "Use auto or cem.")

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        setup.settings.learns_policy = self.learn
        setup.extensions.append(FeedbackRounds)
