"""A random generator that gives the same numbers in Python and in compiled code."""

import math
from typing import Any

import numpy as np

from mctsplan.native.bits import mix
from mctsplan.native.structs import Struct, struct
from mctsplan.validation import require_count

GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64
FRACTION_BITS = 2**53 - 1
_OWN_STREAM = 0x6D637473
"""Mixed into the seed: `default_rng(seed)` is the very stream that `env.reset(seed=seed)` starts."""

ONLY_RNG = (
    "Draw only from the `rng` that the method is given; a step takes it as step(self, state, action, rng)"
)
EMPTY_RANGE = "rng.integers got an empty range. Its upper end is left out, so it must be above the lower"


@struct
class Random(Struct):
    """The `rng` that a model's methods receive: SplitMix64, with a few of NumPy's method names.

    `Random(seed)` makes one.
    """

    _state: int
    # What the draws of the present step were, so that the search can tell explicit chance from sampled.
    _chance: float  # the probability of its `outcome` draws; 0 after a draw of any other kind
    _trace: int  # a digest of those outcomes
    _steered: bool  # draw outcomes evenly, to find the rare ones
    _weight: float  # true probability over steered probability

    def random(self) -> float:
        """A number in [0, 1)."""
        self._chance = 0.0
        return next_bits(self) * 2.0**-53

    def integers(self, low: int, high: int | None = None) -> int:
        """A whole number in [0, low), or in [low, high)."""
        self._chance = 0.0
        if high is None:
            return share_of(low, next_bits(self))
        return low + share_of(high - low, next_bits(self))

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A number in [low, high)."""
        return low + (high - low) * self.random()

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        """A Gaussian number (Box and Muller)."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return loc + scale * radius * math.cos(2.0 * math.pi * self.random())

    def outcome(self, probabilities: Any) -> int:
        """An index, drawn with these probabilities. The search uses them exactly: an explicit chance node."""
        total, possible = 0.0, 0
        for probability in probabilities:
            if not probability >= 0:
                raise ValueError("rng.outcome got a negative or NaN probability. Give numbers from 0 to 1.")
            total += probability
            possible += probability > 0
        if abs(total - 1.0) > 1e-6:
            raise ValueError("rng.outcome got probabilities that do not sum to 1. Divide them by their sum.")
        rest, index = next_bits(self) * 2.0**-53, 0
        for candidate in range(len(probabilities)):
            if probabilities[candidate] > 0:
                index = candidate
                rest -= 1.0 / possible if self._steered else probabilities[candidate]
                if rest < 0:
                    break
        self._chance *= probabilities[index]
        self._trace = (self._trace * 1_000_003 + index + 1) & 0x7FFFFFFF
        if self._steered:
            self._weight *= probabilities[index] * possible
        return index


def seed_sequence(seed: int | None) -> np.random.SeedSequence:
    if seed is not None:
        require_count("seed", seed, least=0)
    return np.random.SeedSequence(seed, spawn_key=(_OWN_STREAM,))


def seeded(seed: np.random.SeedSequence) -> Random:
    return Random(int(seed.generate_state(1, np.uint64)[0]))


def share_of(count: int, fraction: int) -> int:
    """⌊count × fraction / 2⁵³⌋"""
    if count < 1:
        raise ValueError(f"{EMPTY_RANGE}.")
    return int(count) * fraction >> 53


def next_bits(rng: Random) -> int:
    """Advance the generator and return 53 random bits."""
    rng._state += GOLDEN_GAMMA
    return mix(rng._state) >> 11 & FRACTION_BITS
