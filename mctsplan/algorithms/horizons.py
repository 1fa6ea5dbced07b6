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
    negligible = _NEGLIGIBLE_WHEN_HIDDEN if traits.hidden else _NEGLIGIBLE
    fading = math.log(negligible) / math.log(traits.discount) if traits.discount < 1 else UNLIMITED
    return min(steps_left or UNLIMITED, math.ceil(fading), traits.lookahead or UNLIMITED)


def longest_rollout(horizon: int) -> int:
    return ENDLESS_ROLLOUT if horizon == UNLIMITED else min(horizon, LONGEST_ROLLOUT)
