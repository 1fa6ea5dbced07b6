"""Cells that depend, not linearly, on cells of their row that are revealed earlier.

An example is a fare that depends on the places shown. It is drawn from the donors' nearest rows.
"""

from dataclasses import dataclass

import numpy as np

from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Line
from mctsplan.adapters.gymnasium.futures.statistics import Matrix

_MOST_ROWS, _TRIALS = 16_000, 200
_NEAR, _LOCAL = 6, 40
_GAIN = 0.1
"""The share of a line's variance that its neighbours must explain beyond a linear regression."""


@dataclass
class Neighbours:
    """A nearest-neighbour model of one line, given the `sources` in the same row."""

    target: Line
    sources: list[Line]

    def __post_init__(self) -> None:
        length = min(line.codes.shape[1] for line in (self.target, *self.sources))
        self._values = self.target.codes[:, :length].ravel()[:_MOST_ROWS]
        rows = np.column_stack([line.codes[:, :length].ravel()[:_MOST_ROWS] for line in self.sources])
        self._scales = np.maximum(rows.std(0), 1e-12)
        self._rows = rows / self._scales

    def _nearest(self, row: Matrix, count: int) -> tuple[Matrix, Matrix]:
        """The gaps to the nearest rows, and their values. Rows that tie are all among them."""
        gaps = self._rows - row
        distances = np.einsum("ij,ij->i", gaps, gaps)
        count = min(count, len(distances) - 1)
        places = np.flatnonzero(distances <= np.partition(distances, count)[count])
        return gaps[places], self._values[places]

    def beat_a_regression(self) -> bool:
        rows, values = self._rows, self._values
        design = np.column_stack([np.ones(len(rows)), rows])
        linear = np.var(values - design @ np.linalg.lstsq(design, values, rcond=None)[0])
        errors = []
        for place in np.linspace(0, len(rows) - 1, _TRIALS).astype(int):
            near = self._nearest(rows[place], 2 * _NEAR)[1]
            errors.append(values[place] - (near.sum() - values[place]) / (len(near) - 1))
        return bool(np.mean(np.square(errors)) < 0.7 * linear - _GAIN * values.var() / 2)

    def candidates(self, row: Matrix) -> Matrix:
        """Values for the target, given the sources' codes in one row."""
        if self.target.is_categorical:
            return self._nearest(row / self._scales, _NEAR)[1]
        gaps, values = self._nearest(row / self._scales, _LOCAL)
        slopes = np.linalg.lstsq(gaps - gaps.mean(0), values, rcond=None)[0]
        return self.target.moved(values, -gaps @ slopes)
