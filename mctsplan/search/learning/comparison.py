"""Correcting the fitted values of the root's actions by rollouts, as far as those show that the fit errs.

The fit's errors and the rollouts' noise are both taken to be Gaussian, and alike for like actions. How many
rollouts the fit is worth is not assumed: it is weighed by the evidence of this decision and the last few.
That is done apart for each stage of a rollout, since a later one has more noise, and says something only
where the values at the end of the one before are wrong.
"""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mctsplan.search.data.learning import STAGES

_POWERS = np.arange(-4, 4)
_WORTHS = 16.0 * 4.0**_POWERS
"""The numbers of rollouts that the fit may be worth."""
_PRIORS = -0.15 * _POWERS**2, -0.15 * _POWERS**2, 0.55 * _POWERS
"""The logarithms of their prior probabilities, at each stage."""
_NOISE_WORTH = 6
"""The noise that was met before counts as so many contrasts, since a few may all agree by chance."""
_LATE_NOISE = 2
"""Long rollouts are too few to show their own noise, so it is put at so many times that of short ones."""
_MEMORY, _MOST_PREJUDICE = 0.8, 4.0
"""Evidence fades by this factor at each decision, and never counts for more than so many nats."""


class _Correction:
    """What one stage of the rollouts adds to the candidates' values. It is inferred from contrasts."""

    def __init__(self, loadings: NDArray[Any], prior: NDArray[Any], before: Self | None) -> None:
        size = len(loadings)
        self._loadings, self._prior = loadings, prior
        self._evidence = np.zeros(len(_WORTHS))
        """The log-likelihood of each worth."""
        self._earlier: NDArray[np.float64] = self._evidence
        self._usual_noise: float = 0.0
        self._noise: float = 0.0
        if before:
            self._earlier = _MEMORY * before._earlier + before._evidence
            self._usual_noise = self._noise = before.noise()
        self._gram, self._moments, self._squares = np.zeros((size, size)), np.zeros(size), 0.0
        self.count, self.means, self.covariance = 0, np.zeros(size), np.zeros((size, size))

    def noise(self) -> float:
        """The variance of a contrast, in this decision and those before."""
        return _MEMORY * self._usual_noise + (1 - _MEMORY) * self._noise if self._usual_noise else self._noise

    def worth_weights(self) -> NDArray[np.float64]:
        logits = (
            self._prior + self._evidence + np.maximum(self._earlier - self._earlier.max(), -_MOST_PREJUDICE)
        )
        weights = np.exp(logits - logits.max())
        return weights / weights.sum()

    def add(self, rows: NDArray[np.float64], contrasts: NDArray[np.float64], least_noise: float) -> None:
        """Take contrasts whose noise is independent, and their loadings [contrast, candidate]."""
        self._gram += rows.T @ rows
        self._moments += rows.T @ contrasts
        self._squares += float(contrasts @ contrasts)
        self.count += len(rows)
        spectrum, axes = np.linalg.eigh(self._gram)
        moments, variances = axes.T @ self._moments, 1 / (spectrum + _WORTHS[:, None])
        expected = _NOISE_WORTH * max(self._usual_noise, least_noise)
        unexplained = np.maximum(self._squares - variances @ moments**2 + expected, 1e-300)
        complexity, freedom = np.log1p(spectrum / _WORTHS[:, None]).sum(axis=1), self.count + _NOISE_WORTH
        self._evidence = -(freedom * np.log(unexplained) + complexity) / 2
        weights, loadings = self.worth_weights(), self._loadings @ axes
        # Averaging over the worths would let an unlikely small one pass on much of the noise.
        variance = 1 / (spectrum + np.exp(weights @ np.log(_WORTHS)))
        self._noise = float(weights @ unexplained) / freedom
        self.means = loadings @ (variance * moments)
        self.covariance = self._noise * loadings * (weights @ variances) @ loadings.T


class Comparison:
    """The posterior of some candidates' values. `likeness` is their prior covariance, up to a factor.

    `noise` is the variance that rare events add to a contrast.
    """

    def __init__(
        self,
        fitted: NDArray[np.float64],
        likeness: NDArray[np.float64],
        noise: float,
        before: "Comparison | None",
    ) -> None:
        self._fitted = self.values = fitted
        self._loadings, self._covariance = np.linalg.cholesky(likeness), likeness
        earlier: list[_Correction | None] = [*before._stages] if before else [None] * STAGES
        self._stages: list[_Correction] = [
            _Correction(self._loadings, *pair) for pair in zip(_PRIORS, earlier, strict=True)
        ]
        self._rare_noise = noise
        self._plays, self._total = np.zeros(len(fitted)), 0.0

    @property
    def contrasts(self) -> int:
        return self._stages[0].count

    @property
    def late_doubt(self) -> float:
        """How likely it is that the fit errs about what comes after a short rollout."""
        return float(self._stages[-1].worth_weights()[_WORTHS <= 1].sum())

    def add(
        self, compared: NDArray[np.intp], returns: NDArray[np.float64], is_long: NDArray[np.bool_]
    ) -> None:
        """Take candidates [fork, branch] and returns [fork, branch, stage]. Only long forks have all."""
        self._plays += np.bincount(compared.ravel(), minlength=len(self._plays))
        self._total += returns[..., 1].sum()
        errors = np.diff(returns, prepend=self._fitted[compared][..., None])
        rows = self._loadings[compared[:, 1:]] - self._loadings[compared[:, :1]]
        if rows.size:
            whitening = np.linalg.inv(np.linalg.cholesky(rows @ rows.mT))
            rows, contrasts = whitening @ rows, whitening @ (errors[:, 1:] - errors[:, :1])
            noise = self._rare_noise
            for index, stage in enumerate(self._stages):
                forks = is_long | (index < STAGES - 1)
                if forks.any():
                    stage.add(np.concatenate(rows[forks]), contrasts[forks, :, index].ravel(), noise)
                noise = max(noise, index * _LATE_NOISE * stage.noise())
            self.values = self._fitted + np.sum([stage.means for stage in self._stages], axis=0)
            self._covariance = np.sum([stage.covariance for stage in self._stages], axis=0)
        if self._plays.any():  # contrasts say nothing of what all the values share
            self.values = self.values + (self._total - self._plays @ self.values) / self._plays.sum()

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
