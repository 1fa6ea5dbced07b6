"""Pricing rare disasters: losses far beyond the usual rewards, which strike by chance.

The network would learn each one by heart, and rollouts that miss them would overrule it. So a step's reward
is cut off at a floor, and every step pays the expected excess instead. That is a Poisson regression on the
state, the time and the action, which with few disasters is near their frequency under each action.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.learning import Learning
from mctsplan.search.data.search import Search
from mctsplan.search.learning.experience import Steps, StoredForks
from mctsplan.search.learning.network import LARGEST_INPUT, scaled_input

_USUAL, _MARGIN = (0.02, 0.98), 5
"""A disaster lies below these quantiles of the rewards, by so many times the range between them."""
_SAMPLED_FORKS, _MOST_FEATURES = 256, 64
_NEIGHBOURS, _MOST_EXAMINED, _FREQUENT = 4, 32, 0.1
_ACTION_VARIANCE, _SLOPE_VARIANCE, _CURVE_VARIANCE = 4.0, 0.5, 0.03
"""Of the regression's prior."""
_NEWTON_STEPS, _LONGEST_STEP, _CONVERGED = 12, 2.0, 0.1


@inlined
def priced_reward(learning: Learning, row: int, time: int) -> float:
    """The reward of a stored step, with a disaster's expected loss in the place of its real one."""
    reward, disasters = learning.experience.rewards[row], learning.disasters
    if not disasters.size:
        return reward
    return max(reward, disasters.floor) - disasters.size * frequency(learning, row, time)


@kernel
def frequency(learning: Learning, row: int, time: int) -> float:
    disasters, network, experience = learning.disasters, learning.network, learning.experience
    logarithm, width = disasters.intercept, network.first_bias
    for index in range(width + 1):
        if index < width:
            number = scaled_input(network, experience.features + row * width, index)
        else:
            number = (time - disasters.mean_time) / disasters.time_spread
        logarithm += number * (disasters.slopes[index] + number * disasters.slopes[width + 1 + index])
    for factor in range(network.factor_count):
        level = experience.levels[row * network.factor_count + factor]
        logarithm += disasters.effects[factor * network.level_room + level]
    return math.exp(min(logarithm, 0.0))


def floor_of(rewards: NDArray[np.float64]) -> float:
    """Where rare losses are the only rewards, they are all that there is to learn, and none is a disaster."""
    low, high = np.quantile(rewards, _USUAL)
    usual = high - low or abs(low) or rewards.max()
    return float(low - _MARGIN * usual) if usual else -math.inf


class Pricing:
    """Keeps a search's `Disasters` up to date with its stored forks."""

    def __init__(
        self, search: Search, buffers: Buffers, stored: StoredForks, bases: list[NDArray[Any]]
    ) -> None:
        self._search, self._buffers, self._stored, self._bases = search, buffers, stored, bases
        disasters, self._width = search.learning.disasters, search.model.feature_count + 1
        self._slopes = buffers.provide(disasters, "slopes", 2 * self._width)
        self._effects = buffers.provide(
            disasters, "effects", (len(bases), search.learning.network.level_room)
        )

    def forget(self) -> None:
        disasters = self._search.learning.disasters
        disasters.floor, disasters.worst, disasters.size, disasters.is_stale = -math.inf, math.inf, 0.0, False

    def update(self) -> None:
        """Those that the state or the time foretells are left to the network, which learns them better."""
        disasters, stored = self._search.learning.disasters, self._stored
        if self._width > _MOST_FEATURES:
            return
        sample = stored.sample(_SAMPLED_FORKS)
        disasters.floor, disasters.size, disasters.is_stale = floor_of(sample.rewards), 0.0, False
        if disasters.worst >= disasters.floor:
            return
        forks = np.flatnonzero((stored.rewards[: stored.count] < disasters.floor).any(axis=(1, 2)))
        struck = stored.steps(forks, below=disasters.floor)
        if not len(struck.times):
            return
        disasters.mean_time, disasters.time_spread = sample.times.mean(), sample.times.std() + 1
        if self._strike_at_deadlines(struck) or self._recur(struck, sample):
            disasters.floor = -math.inf
        else:
            self._fit(struck, sample)

    def _inputs(self, steps: Steps) -> NDArray[np.float64]:
        """[step, input]: 1, the scaled features and time, their squares, and the action's basis."""
        learning, held = self._search.learning, self._buffers.held
        features = (steps.features - held(learning.network, "centres")) * held(
            learning.network, "inverse_spreads"
        )
        times = (steps.times - learning.disasters.mean_time) / learning.disasters.time_spread
        state = np.column_stack([np.nan_to_num(features).clip(-LARGEST_INPUT, LARGEST_INPUT), times])
        actions = [basis[levels] for basis, levels in zip(self._bases, steps.levels.T, strict=True)]
        return np.column_stack([np.ones(len(state)), state, state**2, *actions])

    def _strike_at_deadlines(self, struck: Steps) -> bool:
        learning = self._search.learning
        moments = self._buffers.held(learning, "moments")[struck.times & learning.network.time_mask]
        return bool(np.mean((moments["visits"] > 0) & (moments["survival"] < 0.5)) > 0.5)

    def _recur(self, struck: Steps, sample: Steps) -> bool:
        """Whether they are frequent among the steps of other forks that are most like the latest ones."""
        inputs, is_spared = self._inputs(struck), sample.rewards >= self._search.learning.disasters.floor
        to_struck, to_spared = (
            (others**2).sum(axis=1) - 2 * inputs[-_MOST_EXAMINED:] @ others.T
            for others in (inputs, self._inputs(sample)[is_spared])
        )
        to_struck[struck.forks[-_MOST_EXAMINED:, None] == struck.forks] = math.inf
        radii = np.sort(to_spared)[:, :_NEIGHBOURS][:, -1:] + 1e-9
        spared = (to_spared < radii).sum(axis=1) * self._stored.step_count / len(sample.times)
        return bool(np.mean((to_struck < radii).sum(axis=1) > _FREQUENT * spared) > 0.5)

    def _strike_regardless(self, forks: NDArray[np.intp]) -> bool:
        """Whether they have struck branches with different actions, and have never spared a branch."""
        is_played, levels = self._stored.is_played(forks), self._stored.levels[forks]
        is_struck = is_played & (self._stored.rewards[forks] < self._search.learning.disasters.floor)
        differs = (levels != np.roll(levels, 1, axis=1)).any(axis=-1)
        is_spared = is_played & ~is_struck & is_struck.any(axis=1, keepdims=True)
        return bool((is_struck & np.roll(is_struck, 1, axis=1) & differs).any() and not is_spared.any())

    def _fit(self, struck: Steps, sample: Steps) -> None:
        disasters, forks, steps = (
            self._search.learning.disasters,
            np.unique(struck.forks),
            self._stored.step_count,
        )
        excess, inputs, width = disasters.floor - struck.rewards, self._inputs(sample), self._width
        disasters.size, weights = excess.mean(), np.zeros(inputs.shape[1])
        weights[0] = math.log(len(excess) / steps)
        if not self._strike_regardless(forks):
            variances = np.full(len(weights), _ACTION_VARIANCE)
            variances[0] = math.inf
            variances[1 : 1 + 2 * width] = np.repeat([_SLOPE_VARIANCE, _CURVE_VARIANCE], width) / width**0.5
            # The branches of a fork meet the same random numbers, so together they count as one disaster.
            variances *= len(forks) / len(excess)
            observed = excess / disasters.size @ self._inputs(struck)
            _maximise_posterior(weights, variances, observed, inputs, steps / len(inputs))
        disasters.intercept, self._slopes[:] = weights[0], weights[1 : 1 + 2 * width]
        rest = weights[1 + 2 * width :]
        for row, basis in zip(self._effects, self._bases, strict=True):
            row[: len(basis)], rest = basis @ rest[: basis.shape[1]], rest[basis.shape[1] :]


def _maximise_posterior(
    weights: NDArray[Any],
    variances: NDArray[Any],
    observed: NDArray[Any],
    inputs: NDArray[Any],
    exposure: float,
) -> None:
    """By Newton's method. `observed` sums the events' inputs; a row of `inputs` is `exposure` steps."""
    for _ in range(_NEWTON_STEPS):
        expected = exposure * np.exp(np.minimum(inputs @ weights, 0))
        curvature = inputs.T * expected @ inputs + np.diag(1 / variances)
        change = np.linalg.solve(curvature, observed - expected @ inputs - weights / variances)
        reach = np.abs(inputs @ change).max()
        weights += change / max(reach / _LONGEST_STEP, 1)
        if reach < _CONVERGED:
            return
