"""What a policy's outputs mean: as the planner's priors, and as an action drawn with its generator."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from mctsplan.adapters.sb3.layers import Array
from mctsplan.model.actions import MOST_COMBINATIONS


class Choices:
    """Independent choices, from the logits of all their options side by side: [batch, options]."""

    def __init__(self, space: Any) -> None:
        self._space = space
        if isinstance(space, spaces.MultiBinary):
            sizes = [2] * math.prod(space.shape)
        else:
            sizes = [int(space.n)] if isinstance(space, spaces.Discrete) else space.nvec.tolist()
        ends = np.cumsum(sizes).tolist()
        self._parts = [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]
        self._options = ends[-1]
        self._is_listed = len(sizes) == 1 or math.prod(sizes) <= MOST_COMBINATIONS

    def priors(self, logits: Array) -> Any:
        joint, *others = parts = self._probabilities(logits)
        if not self._is_listed:
            return _modes_and_spreads(parts)
        for part in others:
            joint = (joint[:, :, None] * part[:, None, :]).reshape(len(logits), -1)
        return joint

    def draw(self, logits: Array, rng: Any, mask: Any = None) -> Any:
        if mask is not None and np.size(mask) == self._options == logits.shape[1]:
            logits = np.where(np.ravel(mask), logits, -np.inf)
        totals = [part[0].cumsum() for part in self._probabilities(logits)]
        picks = [int(total.searchsorted(rng.random() * total[-1], "right")) for total in totals]
        return picks[0] if isinstance(self._space, spaces.Discrete) else np.array(picks, self._space.dtype)

    def _probabilities(self, logits: Array) -> list[Array]:
        if logits.shape[1] < self._options:  # one logit a switch, that of "on"
            logits = np.stack([np.zeros_like(logits), logits], axis=2).reshape(len(logits), -1)
        # In double precision: a mask may leave only actions whose odds would vanish in single.
        logits = logits.astype(np.float64)
        return [_softmax(logits[:, part]) for part in self._parts]


def _softmax(logits: Array) -> Array:
    odds = np.exp(logits - np.maximum.reduce(logits, 1, keepdims=True))
    odds /= np.add.reduce(odds, 1, keepdims=True)
    return odds


def _modes_and_spreads(parts: list[Array]) -> tuple[Array, Array]:
    """Each part's likeliest option, and the root of the mean squared distance from it."""
    modes = [part.argmax(axis=1) for part in parts]
    squares = [
        (part * (np.arange(part.shape[1]) - mode[:, None]) ** 2).sum(axis=1)
        for part, mode in zip(parts, modes, strict=True)
    ]
    return np.stack(modes, axis=1).astype(np.float64), np.sqrt(np.stack(squares, axis=1))


class Greedy:
    """The best of several actions, from their Q-values: [batch, actions]."""

    def __init__(self, exploration_rate: float) -> None:
        self._exploration_rate = exploration_rate

    def priors(self, q_values: Array) -> Array:
        """A softmax of standard scores, which a shift or a scale of the values leaves as they are."""
        count = q_values.shape[1]
        gaps = q_values - np.add.reduce(q_values, 1, np.float64, keepdims=True) / count
        return _softmax(gaps / np.sqrt(np.add.reduce(gaps * gaps, 1, keepdims=True) / count + 1e-300))

    def draw(self, q_values: Array, rng: Any, mask: Any = None) -> int:
        allowed = np.arange(q_values.shape[1]) if mask is None else np.flatnonzero(mask)
        if rng.random() < self._exploration_rate:
            return int(allowed[rng.integers(len(allowed))])
        return int(allowed[q_values[0, allowed].argmax()])


class Gaussian:
    """Vectors, from means and deviations that are clipped to the bounds or squashed into them by tanh."""

    def __init__(self, space: Any, squashed: bool) -> None:
        self._space, self._squashed = space, squashed
        self._low, self._high = space.low.ravel(), space.high.ravel()
        self._shape = (-1, *space.shape)

    def priors(self, outputs: tuple[Array, Array]) -> tuple[Array, Array]:
        means, deviations = outputs
        if self._squashed:  # half the width of what one deviation to either side is squashed to
            deviations = (self._bound(means + deviations) - self._bound(means - deviations)) / 2
        return self._bound(means).reshape(self._shape), deviations.reshape(self._shape)

    def draw(self, outputs: tuple[Array, Array], rng: Any, mask: Any = None) -> Array:
        means, deviations = outputs
        return self._action(means + deviations * [rng.normal() for _ in self._low])

    def _action(self, vector: Array) -> Array:
        return self._bound(vector).reshape(self._space.shape).astype(self._space.dtype)

    def _bound(self, vectors: Array) -> Array:
        return self._stretch(np.tanh(vectors)) if self._squashed else self._clip(vectors)

    def _stretch(self, units: Array) -> Array:
        return self._clip(self._low + (units + 1) * 0.5 * (self._high - self._low))

    def _clip(self, vectors: Array) -> Array:
        return np.minimum(np.maximum(vectors, self._low), self._high)


class Point(Gaussian):
    """The one vector of a deterministic actor, from -1 to 1 in each part: [batch, parts]."""

    _SPREAD = 0.1
    """As a fraction of the bounds' width. It is the noise of TD3's target policy (Fujimoto et al. 2018)."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, squashed=False)

    def priors(self, outputs: Any) -> tuple[Array, Array]:
        deviations = np.ones_like(outputs) * (self._SPREAD * (self._high - self._low))
        return super().priors((self._stretch(outputs), deviations))

    def draw(self, outputs: Any, rng: Any, mask: Any = None) -> Array:
        return self._action(self._stretch(outputs))
