"""Correlations and regressions, on matrices with a row for each sample."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Vector = NDArray[np.float64]

SIGMAS = 4.6
"""How many standard errors make a correlation significant. It is high because thousands are tested."""
EXACT = 0.999
"""The share of a column's variance that must be explained for it to count as a function of others."""
_MOST_FEATURES = 24


def matrix_of(rows: list[Vector]) -> Matrix:
    """The rows, padded with zeros to the same length."""
    matrix = np.zeros((len(rows), max(map(len, rows), default=0)))
    for index, row in enumerate(rows):
        matrix[index, : len(row)] = row
    return matrix


def standardised(columns: Matrix) -> Matrix:
    """Centred and of length 1, so that products are correlations. Constant columns become 0."""
    centred = columns - columns.mean(0)
    norms = np.linalg.norm(centred, axis=0)
    is_constant = norms <= 1e-9 * np.abs(columns).max(0, initial=0.0)
    return centred / np.where(is_constant, np.inf, norms)


def follow_from(sources: Matrix, targets: Matrix) -> NDArray[np.bool_]:
    """For each target, whether it is a linear function of one source or, given enough rows, of all."""
    sources, targets = standardised(sources), standardised(targets)
    sources = sources[:, sources.any(0)]
    follows = ~targets.any(0) | ((sources.T @ targets) ** 2 > EXACT).any(0)
    if sources.shape[1] and 2 * sources.shape[1] + 6 <= len(np.unique(sources, axis=0)) and not follows.all():
        residuals = targets - sources @ np.linalg.lstsq(sources, targets, rcond=None)[0]
        follows |= (residuals**2).sum(0) < 1 - EXACT
    return np.asarray(follows)


def informative(features: Matrix, targets: Matrix) -> list[int]:
    """The features that predict the targets, by forward selection, the strongest first."""
    count, chosen = len(features), list[int]()
    if not features.size or not targets.size:
        return []
    # Leave out columns that are nearly constant, whose few odd values could match by chance.
    features, targets = (
        standardised(part) * ((part != np.median(part, 0)).sum(0) >= count // 16)
        for part in (features, targets)
    )
    while len(chosen) < min(_MOST_FEATURES, count // 8):
        strengths = np.abs(features.T @ targets).max(1)
        best = int(strengths.argmax())
        if strengths[best] < np.tanh(SIGMAS / np.sqrt(count - 3)):
            break
        chosen.append(best)
        direction = features[:, [best]]
        features, targets = (_without(part, direction) for part in (features, targets))
    return chosen


def _without(columns: Matrix, direction: Matrix) -> Matrix:
    """The columns less their projection on `direction`, scaled to length 1."""
    rest = columns - direction @ (direction.T @ columns)
    norms = np.linalg.norm(rest, axis=0)
    return rest / np.where(norms < 1e-5, np.inf, norms)
