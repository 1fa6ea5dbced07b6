"""Guidance by priors, and by an evaluator."""

from dataclasses import dataclass

from mctsplan.algorithms.algorithm import Algorithm, Part
from mctsplan.errors import SettingError
from mctsplan.model.adapter import Traits
from mctsplan.search.data.guided import GuidanceSettings
from mctsplan.search.leaves.guided import GuidedSearch
from mctsplan.search.selection.root import GUIDED
from mctsplan.search.setup import Setup
from mctsplan.validation import require_count, require_number

_LARGEST_BATCH = 4_096
_WIDEST_HALVING = 10_000


@dataclass(frozen=True)
class SequentialHalving:
    """Gumbel search's rule for the root."""

    width: int
    scale: float

    def __post_init__(self) -> None:
        require_count("width", self.width)
        require_number("width", self.width, 1, _WIDEST_HALVING)
        require_number("scale", self.scale, 0, 1_000)


@dataclass(frozen=True)
class Guidance(Part):
    """Leaves are evaluated in batches, and the root's priors may get noise."""

    noise: float
    temperature: float
    mix: float
    batch: int
    samples: int
    concentration: float = 1.0
    halving: SequentialHalving | None = None

    def check(self, algorithm: Algorithm) -> None:
        require_number("noise", self.noise, 0, 1_000 if self.halving else 1)
        require_number("concentration", self.concentration, 0, above=True)
        require_number("temperature", self.temperature, 0)
        require_number("mix", self.mix, 0, 1)
        require_count("batch", self.batch, most=_LARGEST_BATCH)
        require_count("samples", self.samples, most=_LARGEST_BATCH)
        if self.noise and not (self.halving or (algorithm.selection and algorithm.selection.scores_untried)):
            raise SettingError(
                "noise changes the priors, and this selection rule reads none. Leave out either."
            )
        if algorithm.rollout.is_informed or algorithm.rollout.habit:
            raise SettingError(
                f"{algorithm.name} takes only rollout.steps, .hold and .count. Leave out the others."
            )

    def configure(self, setup: Setup, algorithm: Algorithm, traits: Traits) -> None:
        settings, halving = setup.settings, self.halving
        settings.guidance = GuidanceSettings(
            halving=halving is not None,
            scale=halving.scale if halving else 0.0,
            width=halving.width if halving else 0,
            noise=self.noise,
            concentration=self.concentration,
            temperature=self.temperature,
            mix=self.mix,
            batch=self.batch,
            samples=self.samples,
        )
        settings.has_priors = settings.has_pending = setup.needs_leaves = True
        settings.first_width, setup.presenter = self.samples, GUIDED
        if traits.deterministic and not traits.compiled:
            # With one stored outcome for each action, a simulation in Python takes one step, however deep.
            settings.has_outcomes, settings.outcome_k, settings.outcome_alpha = True, 1.0, 0.0
        setup.extensions.append(GuidedSearch)
