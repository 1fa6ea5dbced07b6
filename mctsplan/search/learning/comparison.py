"""Correcting the fitted values of the root's actions by rollouts, as far as those show that the fit errs.

The fit's errors and the rollouts' noise are both taken to be Gaussian, and alike for like actions. How many
rollouts the fit is worth is not assumed: it is weighed by the evidence of this decision and the last few.
That is done apart for the first step and for the rest of a rollout, since the rest has more noise, and says
something only where the next states' values are wrong.
"""

import math

import numpy as np
from numpy.typing import NDArray

_POWERS = np.arange(-4, 4)
_WORTHS = 16.0 * 4.0**_POWERS
"""The numbers of rollouts that the fit may be worth."""
_PRIOR = -0.15 * _POWERS**2
_MEMORY, _MOST_PREJUDICE = 0.8, 4.0
"""Evidence fades by this factor at each decision, and never counts for more than so many nats."""


class Comparison:
    """The posterior of some candidates' values. `likeness` is their prior covariance, up to a factor."""

    _earlier: NDArray[np.float64]
    _evidence: NDArray[np.float64]
    """[2, worth]: log-likelihoods, from the decisions before and from this one."""

    def __init__(
        self, fitted: NDArray[np.float64], likeness: NDArray[np.float64], before: "Comparison | None"
    ) -> None:
        self.fitted = self.values = fitted
        self._loadings, self._covariance, size = np.linalg.cholesky(likeness), likeness, len(fitted)
        self._earlier = (
            _MEMORY * before._earlier + before._evidence if before else np.zeros((2, len(_WORTHS)))
        )
        self._evidence = np.zeros_like(self._earlier)
        self._gram, self._moments, self._squares = np.zeros((size, size)), np.zeros((size, 2)), np.zeros(2)
        self._plays, self._total = np.zeros(size), 0.0
        self.contrasts = 0

    def add(self, compared: NDArray[np.intp], returns: NDArray[np.float64]) -> None:
        """Take candidates [fork, branch] and their returns [fork, branch, 2] after one step and in all."""
        self._plays += np.bincount(compared.ravel(), minlength=len(self._plays))
        self._total += returns[..., 1].sum()
        errors = np.stack(
            [returns[..., 0] - self.fitted[compared], returns[..., 1] - returns[..., 0]], axis=-1
        )
        rows = self._loadings[compared[:, 1:]] - self._loadings[compared[:, :1]]
        if rows.size:
            whitening = np.linalg.inv(np.linalg.cholesky(rows @ rows.mT))
            rows = (whitening @ rows).reshape(-1, len(self._gram))
            contrasts = (whitening @ (errors[:, 1:] - errors[:, :1])).reshape(-1, 2)
            self._gram += rows.T @ rows
            self._moments += rows.T @ contrasts
            self._squares += (contrasts**2).sum(axis=0)
            self.contrasts += len(rows)
            self._infer()
        if self._plays.any():  # contrasts say nothing of what all the values share
            self.values = self.values + (self._total - self._plays @ self.values) / self._plays.sum()

    def _infer(self) -> None:
        spectrum, axes = np.linalg.eigh(self._gram)
        moments, variances = axes.T @ self._moments, 1 / (spectrum + _WORTHS[:, None])
        unexplained = np.maximum(self._squares[:, None] - (moments**2).T @ variances.T, 1e-300)
        complexity = np.log1p(spectrum / _WORTHS[:, None]).sum(axis=1)
        self._evidence = -(self.contrasts * np.log(unexplained) + complexity) / 2
        logits = _PRIOR + self._evidence + np.maximum(_from_top(self._earlier), -_MOST_PREJUDICE)
        weights = np.exp(_from_top(logits))
        weights /= weights.sum(axis=1, keepdims=True)
        loadings = self._loadings @ axes
        self.values = self.fitted + loadings @ ((weights @ variances).T * moments).sum(axis=1)
        noise = weights * unexplained / self.contrasts
        self._covariance = loadings * (noise @ variances).sum(axis=0) @ loadings.T

    def standings(self, unit: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each candidate's gap to the leader, and its standard error; `unit` scales that before any data."""
        leader, covariance = self.values.argmax(), self._covariance
        variances = np.diag(covariance) + covariance[leader, leader] - 2 * covariance[leader]
        errors = np.sqrt(np.maximum(variances, 0)) * (1 if self.contrasts else unit)
        return self.values[leader] - self.values, errors + 1e-9 * unit

    def expected_loss(self, unit: float) -> float:
        """What playing the leader is expected to lose against its strongest rival."""
        return max(
            error * math.exp(-((gap / error) ** 2) / 2) / math.sqrt(2 * math.pi)
            - gap * math.erfc(gap / error / math.sqrt(2)) / 2
            for gap, error in zip(*self.standings(unit), strict=True)
        )


def _from_top(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    return logits - logits.max(axis=1, keepdims=True)
