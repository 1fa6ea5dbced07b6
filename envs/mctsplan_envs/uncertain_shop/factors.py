"""The distribution of the factor by which a duration differs from the stated one."""

import reprlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan_envs.common.errors import InstanceError

DEFAULT_FACTORS = (0.6, 1.0, 1.4)
MOST_FACTORS = 100
_LARGEST_FACTOR = 1e6


class Factors(NamedTuple):
    """An operation is at stage k once it has outlasted the k smallest factors."""

    values: NDArray[np.float64]  # [stages], rising
    probabilities: NDArray[np.float64]  # [stages], none of them 0

    def hazards(self) -> NDArray[np.float64]:
        """[stages, 2]: the chances that an operation at a stage ends with it, and that it goes on."""
        ends = self.probabilities / _tail_sums(self.probabilities)
        return np.column_stack([ends, 1 - ends])

    def means(self) -> NDArray[np.float64]:
        """[stages]: the expected factor of an operation at a stage."""
        return _tail_sums(self.probabilities * self.values) / _tail_sums(self.probabilities)

    def draw(self, generator: np.random.Generator, *shape: int) -> NDArray[np.int64]:
        """The stages with which operations end."""
        return generator.choice(len(self.values), shape, p=self.probabilities)


def make_factors(factors: Any, probabilities: Any) -> Factors:
    """Check the arguments of `UncertainShop`."""
    values = _numbers(factors)
    if not 0 < len(values) <= MOST_FACTORS or not ((values > 0) & (values <= _LARGEST_FACTOR)).all():
        raise InstanceError(
            f"factors={reprlib.repr(factors)} is not valid. Give a list of 1 to {MOST_FACTORS} numbers, "
            f"each above 0 and at most {_LARGEST_FACTOR:,.0f}, such as {DEFAULT_FACTORS}."
        )
    chances = np.full(len(values), 1 / len(values)) if probabilities is None else _numbers(probabilities)
    if len(chances) != len(values) or not ((chances >= 0).all() and abs(chances.sum() - 1) <= 1e-6):
        raise InstanceError(
            f"probabilities={reprlib.repr(probabilities)} does not fit factors={reprlib.repr(factors)}. "
            "Give one for each factor, none negative, that sum to 1."
        )
    distinct, places = np.unique(values[chances > 0], return_inverse=True)
    return Factors(distinct, np.bincount(places, chances[chances > 0]) / chances.sum())


def _numbers(given: Any) -> NDArray[np.float64]:
    """Empty for anything but a flat list of numbers."""
    try:
        array = np.asarray(given)
    except ValueError:  # ragged
        return np.empty(0)
    return array.astype(np.float64) if array.ndim == 1 and array.dtype.kind in "fiu" else np.empty(0)


def _tail_sums(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.cumsum(values[::-1])[::-1]
