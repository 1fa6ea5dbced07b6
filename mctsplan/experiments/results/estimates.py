"""The mean and the interquartile mean of a sample, with percentile bootstrap intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 10_000
_MOST_DRAWS = 1 << 20
"""The most random numbers that are drawn at once, which bounds the memory."""


class Estimate(NamedTuple):
    """A statistic and the ends of its 95% interval; None where the sample is too small."""

    value: float | None
    low: float | None = None
    high: float | None = None


def mean_and_iqm(sample: Sequence[float]) -> tuple[Estimate, Estimate]:
    """Both depend on the values alone: not on their order, nor on any other sample."""
    if len(sample) < 2:
        only = Estimate(sample[0] if sample else None)
        return only, only
    ordered = np.sort(np.asarray(sample, np.float64))
    if ordered[0] == ordered[-1]:
        constant = Estimate(*[float(ordered[0])] * 3)
        return constant, constant
    cut = len(ordered) // 4  # as scipy.stats.trim_mean(sample, 0.25)
    scale = 2.0**64 if abs(ordered).max() > 1e280 else 1.0  # or sums overflow
    lows, highs = (scale * np.quantile(_resampled(ordered / scale, cut), [0.025, 0.975], axis=1)).tolist()
    values = _mean(ordered), _mean(ordered[cut : len(ordered) - cut])
    mean, iqm = map(Estimate, values, lows, highs)
    return mean, iqm


def _mean(values: NDArray[np.float64]) -> float:
    return math.fsum(values / len(values)) if abs(values).max() > 1e290 else math.fsum(values) / len(values)


def _resampled(ordered: NDArray[np.float64], cut: int) -> NDArray[np.float64]:
    """The means and the interquartile means of the resamples: [2, resamples]."""
    rng, size = np.random.default_rng(0), len(ordered)
    levels, counts = np.unique(ordered, return_counts=True)
    # Many episodes often have few different returns, and then it is cheaper to draw how often each comes.
    by_level = 8 * len(levels) < size
    batch = max(_MOST_DRAWS // (len(levels) if by_level else size), 1)
    parts = []
    for start in range(0, _RESAMPLES, batch):
        rows = min(batch, _RESAMPLES - start)
        if by_level:
            drawn = rng.multinomial(size, counts / size, rows)
            inner = np.diff(drawn.cumsum(axis=1).clip(cut, size - cut), axis=1, prepend=cut)
            parts.append([(drawn * levels).sum(1) / size, (inner * levels).sum(1) / (size - 2 * cut)])
        else:
            values = ordered[np.sort(rng.integers(size, size=(rows, size), dtype=np.int32))]
            parts.append([values.mean(axis=1), values[:, cut : size - cut].mean(axis=1)])
    return np.concatenate(parts, axis=1)
