"""The arrays of the network, and keeping them in scale."""

import math

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.lanes import LANES
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.learning import (
    BRANCHES,
    COARSE,
    FINE,
    FORK_ROWS,
    Disasters,
    Experience,
    Factor,
    Moment,
    Network,
)
from mctsplan.search.data.search import Search
from mctsplan.search.learning.disasters import Pricing, floor_of
from mctsplan.search.learning.experience import StoredForks
from mctsplan.search.learning.levels import Levels

_SAMPLED_NUMBERS = 2**15


class Learner:
    """An untrained network for one problem, with room for experience."""

    def __init__(self, search: Search, buffers: Buffers, levels: Levels, window: int) -> None:
        self._search, self._provide, self.levels = search, buffers.provide, levels
        self.width = search.model.feature_count
        times = 1 << (2 * max(window, 4 * COARSE) - 1).bit_length()
        search.learning.network, search.learning.experience = Network(time_mask=times - 1), Experience()
        self._lay_out_actions()
        self._lay_out_weights(times)
        search.learning.disasters = Disasters()
        self._stored = StoredForks(search, buffers, len(levels.bases))
        self.pricing = Pricing(search, buffers, self._stored, levels.bases)
        self.moments = self._provide(search.learning, "moments", times, np.dtype(Moment))
        self._provide(search.learning, "errors", FORK_ROWS)
        self._provide(search.learning, "weights", BRANCHES)
        self.start_afresh()

    def _lay_out_actions(self) -> None:
        learning, bases, provide = self._search.learning, self.levels.bases, self._provide
        network, firsts = learning.network, np.cumsum([1] + [basis.shape[1] for basis in bases])
        network.factor_count, room = len(bases), LANES * math.ceil(max(map(len, bases)) / LANES)
        network.level_room, self._outputs = room, int(firsts[-1])
        factors = provide(network, "factors", len(bases), np.dtype(Factor))
        factors[:] = list(zip(map(len, bases), firsts, firsts[1:], strict=False))
        table = provide(network, "basis", (self._outputs, room), np.float32)
        for basis, first in zip(bases, firsts, strict=False):
            table[first : first + basis.shape[1], : len(basis)] = basis.T
        grid = provide(learning, "level_values", (len(bases), room))
        for row, values in zip(grid, self.levels.values, strict=False):
            row[: len(values)] = values
        self._scores = provide(network, "scores", (len(bases), room), np.float32)
        provide(network, "greedy", len(bases), np.int16)
        self._is_level = np.arange(room) < factors["levels"][:, None]
        provide(learning, "choices", (BRANCHES, len(bases)), np.int16)
        provide(learning, "free_levels", room, np.int16)

    def _lay_out_weights(self, times: int) -> None:
        network, provide = self._search.learning.network, self._provide
        groups = "first_bias", "fine_knots", "coarse_knots", "hidden", "second_bias", "outputs", "rows"
        sizes = self.width, 1, times // FINE, times // COARSE, LANES, 1, self._outputs
        for group, first in zip(groups, np.cumsum(sizes).tolist(), strict=True):
            setattr(network, group, first)
        names = "online", "target", "average", "gradient", "momentum", "magnitude"
        self._arrays = [provide(network, name, (network.rows, LANES), np.float32) for name in names]
        self._weights = self._arrays[:3]
        self._centres = provide(network, "centres", self.width)
        self._inverse_spreads = provide(network, "inverse_spreads", self.width)
        provide(network, "activity", (FORK_ROWS + 1, 2, LANES), np.float32)
        provide(network, "results", self._outputs)

    def start_afresh(self) -> None:
        learning = self._search.learning
        network, rng = learning.network, np.random.default_rng(self._search.model.rng.integers(2**53))
        for array in (*self._arrays, self.moments, self._centres, self._inverse_spreads):
            array[...] = 0
        online = self._weights[0]
        online[: self.width] = rng.normal(size=(self.width, LANES)) / math.sqrt(max(self.width, 1))
        online[network.first_bias] = 0.7 * rng.normal(size=LANES)
        online[network.hidden : network.second_bias] = rng.normal(size=(LANES, LANES)) / math.sqrt(LANES)
        online[network.second_bias] = 0.1
        for weights in self._weights[1:]:
            weights[:] = online
        network.updates, network.scale, learning.is_scaled = 0, 1.0, False
        learning.surprise = learning.usual_contrast = learning.rare_noise = learning.long_credit = 0.0
        self.drop_experience()

    def drop_experience(self) -> None:
        learning = self._search.learning
        learning.experience.count = learning.experience.steps = 0
        learning.owed = 0.0
        self.pricing.forget()

    def gaps(self) -> NDArray[np.float64]:
        """[factor, level]: how much worse than the best each level looks, in the state last assessed."""
        scores = np.where(self._is_level, self._scores, -math.inf).astype(np.float64)
        return (scores.max(axis=1, keepdims=True) - scores) * self._search.learning.network.scale

    def rescale(self) -> None:
        """Standardise the features and the rewards anew, without changing the function that was learned."""
        learning, network = self._search.learning, self._search.learning.network
        sample = self._stored.sample(max(_SAMPLED_NUMBERS // (FORK_ROWS * (self.width + 1)), 16))
        features, rewards = sample.features, np.maximum(sample.rewards, floor_of(sample.rewards))
        is_known = np.isfinite(features)
        features, counts = (
            np.where(is_known, features, 0.0).astype(np.float64),
            np.maximum(is_known.sum(axis=0), 1),
        )
        centres = features.sum(axis=0) / counts
        deviations = is_known * (features - centres)
        # A rare value would be huge in standard deviations.
        spreads = np.maximum(np.sqrt((deviations**2).sum(axis=0) / counts), np.ptp(deviations, axis=0) / 6)
        inverse = 1 / np.where(spreads > 1e-9 * np.abs(centres), spreads, np.maximum(np.abs(centres), 1))
        scale = math.sqrt(learning.surprise) or rewards.std() or np.abs(rewards).max() or network.scale
        if learning.is_scaled:
            for weights in self._weights:
                inputs = weights[: self.width]
                weights[network.first_bias] += (centres - self._centres) * self._inverse_spreads @ inputs
                inputs *= np.minimum(self._inverse_spreads / inverse, 4)[:, None]
                weights[network.outputs :] *= network.scale / scale
        self._centres[:], self._inverse_spreads[:] = centres, inverse
        network.scale, learning.surprise, learning.is_scaled = scale, scale**2, True
        learning.rescale_at = learning.experience.steps * 3 // 2
        self.pricing.update()
