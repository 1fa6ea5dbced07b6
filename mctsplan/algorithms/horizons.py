"""How far simulations look, where no option says."""

import math

from mctsplan.model.adapter import Traits
from mctsplan.search.data.core import UNLIMITED

ENDLESS_ROLLOUT = 1_000
"""Steps after which a rollout is given up where nothing is known to end it."""
LONGEST_ROLLOUT = 100_000
_NEGLIGIBLE = 1e-4
_NEGLIGIBLE_WHEN_HIDDEN = 0.01
"""Silver and Veness's: the noise of a belief drowns anything smaller."""


def natural_horizon(traits: Traits, steps_left: int | None) -> int:
    """The steps beyond which rewards cannot count: the time limit, or where the discount makes them tiny."""
    fading = math.log(_negligible(traits)) / math.log(traits.discount) if traits.discount < 1 else UNLIMITED
    return min(steps_left or UNLIMITED, math.ceil(fading), traits.lookahead or UNLIMITED)


def depends_on_horizon(traits: Traits, horizon: int) -> bool:
    """Whether a return that is cut off there leaves out rewards that count."""
    return not traits.has_leaf_value and traits.discount**horizon > _negligible(traits)


def _negligible(traits: Traits) -> float:
    return _NEGLIGIBLE_WHEN_HIDDEN if traits.hidden else _NEGLIGIBLE


def longest_rollout(horizon: int) -> int:
    return ENDLESS_ROLLOUT if horizon == UNLIMITED else min(horizon, LONGEST_ROLLOUT)
