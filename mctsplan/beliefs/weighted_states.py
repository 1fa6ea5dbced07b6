"""Weighted states, and the questions that a user asks of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import SettingError, unknown_name
from mctsplan.model.definition import copy_state

Feature = str | Callable[[Any], Any]


class WeightedStates(ABC):
    """A distribution over states, with summaries of their features."""

    @property
    @abstractmethod
    def states(self) -> tuple[Any, ...]:
        """Copies of the states that it holds."""

    @property
    @abstractmethod
    def weights(self) -> NDArray[np.float64]:
        """One for each state; they sum to 1."""

    def __len__(self) -> int:
        return len(self.weights)

    def sample(self, rng: Any) -> Any:
        """One of the states, as likely as its weight. `rng` needs only `random()`."""
        totals = np.cumsum(self.weights)
        return self._copy_at(int(np.searchsorted(totals, rng.random() * totals[-1], "right")))

    def _copy_at(self, place: int) -> Any:
        return copy_state(self.states[place])

    def values(self, feature: Feature) -> list[Any]:
        """A feature of each state: the name of a field, or a function of the state."""
        if callable(feature):
            return [feature(state) for state in self.states]
        if not isinstance(feature, str):
            raise SettingError(
                f"{feature!r} is not a feature. Give the name of a field, or a function of a state."
            )
        if not hasattr(self.states[0], feature):
            fields = [name for name in getattr(self.states[0], "__dict__", {}) if not name.startswith("_")]
            raise unknown_name("field", feature, fields)
        return [getattr(state, feature) for state in self.states]

    def mean(self, feature: Feature) -> Any:
        """The expected value of a feature that is a number or an array."""
        values = self.values(feature)
        try:
            mean = np.average(np.array(values, np.float64), 0, self.weights)
        except (TypeError, ValueError):
            raise SettingError(
                f"A feature with values such as {values[0]!r} has no mean. Give one that is a number, or an "
                "array of one shape; or ask for its probabilities."
            ) from None
        return mean if mean.ndim else float(mean)

    def probabilities(self, feature: Feature) -> dict[Any, float]:
        """The probability of each value of a feature, the likeliest first. An array counts as a tuple."""
        totals: dict[Any, float] = {}
        for value, weight in zip(self.values(feature), self.weights.tolist(), strict=True):
            if isinstance(value, np.ndarray | np.generic | list):
                value = tuple(np.ravel(value).tolist()) if np.ndim(value) else np.asarray(value).item()
            if not isinstance(value, Hashable):
                raise SettingError(
                    f"A feature with values such as {value!r} cannot be counted. Give one that is a number, "
                    "a string, a tuple or an array."
                )
            totals[value] = totals.get(value, 0.0) + weight
        return dict(sorted(totals.items(), key=lambda item: -item[1]))


class Determinisations(WeightedStates):
    """Equally likely states."""

    def __init__(self, states: list[Any]) -> None:
        self._states = tuple(states)

    @property
    def states(self) -> tuple[Any, ...]:
        return self._states

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.full(len(self._states), 1 / len(self._states))

    def __repr__(self) -> str:
        return f"{len(self):,} samples of what is hidden"
