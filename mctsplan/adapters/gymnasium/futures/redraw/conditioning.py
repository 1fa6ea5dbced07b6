"""Continuing series from their revealed parts, given the same series from many private resets.

Those are the *donors*, as in hot-deck imputation. A future is taken from a donor whose past is near the real
one, and a regression corrects it for the remaining difference. A random walk thus goes on from where it is.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.futures.statistics import SIGMAS, Matrix, informative, standardised

FEW_VALUES = 12
"""A column with at most this many values holds categories, which a regression cannot correct."""
_RECENT, _AHEAD = 4, 24
_NEIGHBOURS = 32


@dataclass(eq=False)
class Line:
    """One column of a series, in all donors."""

    codes: Matrix
    """A row for each donor."""
    is_numeric: bool

    def __post_init__(self) -> None:
        self.values = np.unique(self.codes)
        self.is_categorical = not self.is_numeric or len(self.values) <= FEW_VALUES
        self.is_whole = bool((self.values == np.rint(self.values)).all())
        low, high = self.values[[0, -1]]
        # An extreme that many donors reach is a real bound. Any other is just the extreme of this sample.
        is_rule = [
            (self.codes == bound).any(axis=1).sum() > 8 + len(self.codes) // 50 for bound in (low, high)
        ]
        self.low = low if is_rule[0] or low == 0 else low / 1e3 if low > 0 else -np.inf
        self.high = high if is_rule[1] else np.inf

    def indicators(self, codes: Matrix) -> list[Matrix]:
        return [codes[:, None] == self.values] if 2 < len(self.values) <= FEW_VALUES else []

    def past(self, codes: Matrix, known: slice) -> list[Matrix]:
        """Features of the revealed part: its latest values, its mean, and indicators of its last category."""
        seen = codes[:, known]
        if not seen.shape[1]:
            return []
        return [*self.indicators(seen[:, -1]), seen[:, ::-1][:, : _RECENT + _AHEAD], seen.mean(1)[:, None]]

    def future(self, known: slice) -> list[Matrix]:
        """The same for the part to come, in each donor."""
        ahead = self.codes[:, known.stop :]
        if not ahead.shape[1]:
            return []
        return [*self.indicators(ahead[:, 0]), ahead[:, :_AHEAD], ahead.mean(1)[:, None]]

    def moved(self, values: Matrix, shift: Matrix) -> Matrix:
        """The values plus a shift, kept within the line's bounds, and whole if its values are."""
        values = np.clip(values + shift, self.low, self.high)
        return np.rint(values) if self.is_whole else values

    def is_stationary(self) -> bool:
        """Whether each position has the same mean and spread."""
        count, length = self.codes.shape
        for values in (self.codes, np.abs(self.codes - self.codes.mean())):
            scores = (values.mean(0) - values.mean()) / (values.std() or 1.0) * np.sqrt(count)
            if (scores**2).sum() > length + SIGMAS * np.sqrt(2 * length) or abs(scores).max() > 2 * SIGMAS:
                return False
        return True


class Regression(NamedTuple):
    """Predicts the lines' futures from the `chosen` features of their pasts, held for each donor."""

    chosen: list[int]
    features: Matrix
    weights: Matrix
    """The weight of each feature in the distance between two pasts."""
    slopes: dict[Line, Matrix]
    """For each line, the coefficients from the features to its unrevealed cells."""


class Continuation(NamedTuple):
    """The donors whose futures may follow one past."""

    donors: NDArray[np.intp]
    gaps: Matrix
    """The real features less those of each of these donors."""
    slopes: dict[Line, Matrix]

    def pick(self, quantile: float) -> tuple[int, dict[Line, Matrix]]:
        """A donor, and for each line the shift that makes its future follow the real past."""
        index = int(quantile * len(self.donors))
        return int(self.donors[index]), {
            line: self.gaps[index] @ slope for line, slope in self.slopes.items()
        }


class Conditioner:
    """Finds the donors that suit a real past, for all of a problem's series together."""

    def __init__(self, lines: list[Line], context: Matrix) -> None:
        """`context` holds, for each donor, the other numbers that its reset drew and showed."""
        self.lines, self._context, self.count = lines, context, len(context)
        self._regressions: dict[tuple[tuple[int, int], ...], Regression] = {}

    def _features(self, codes: list[Matrix], known: list[slice], context: Matrix) -> Matrix:
        parts = zip(self.lines, codes, known, strict=True)
        return np.hstack([*(part for line, own, seen in parts for part in line.past(own, seen)), context])

    def regression(self, known: list[slice]) -> Regression:
        key = tuple((seen.start, seen.stop) for seen in known)
        if key not in self._regressions:
            if len(self._regressions) > 256:
                self._regressions.clear()
            self._regressions[key] = self._regress(known)
        return self._regressions[key]

    def _regress(self, known: list[slice]) -> Regression:
        pairs = list(zip(self.lines, known, strict=True))
        features = self._features([line.codes for line in self.lines], known, self._context)
        targets = np.hstack([features[:, :0], *(part for line, seen in pairs for part in line.future(seen))])
        chosen = informative(features, targets)
        features = features[:, chosen]
        if not chosen:
            return Regression(chosen, features, np.zeros(0), {})
        inverse = np.linalg.pinv(features - features.mean(0))
        slopes = {
            line: inverse @ line.codes[:, seen.stop :] for line, seen in pairs if not line.is_categorical
        }
        weights = ((standardised(features).T @ standardised(targets)) ** 2).max(1) / features.var(0)
        return Regression(chosen, features, weights, slopes)

    def are_independent(self) -> bool:
        """Whether nothing predicts the rows to come: not the context, their own past, or another line's."""
        for share in (0.0, 0.1, 0.5, 0.9) if self.lines else ():
            stops = [int(share * line.codes.shape[1]) for line in self.lines]
            for leader in range(min(len(stops), 8)):
                known = [slice(0, stop + (index == leader and share > 0)) for index, stop in enumerate(stops)]
                if self.regression(known).chosen:
                    return False
        return True

    def continuation(self, pasts: list[tuple[Matrix, slice]], context: Matrix) -> Continuation:
        """`pasts` holds, for each line, codes aligned with the donors', and the slice that is revealed."""
        codes, known = [one[None] for one, _ in pasts], [seen for _, seen in pasts]
        chosen, features, weights, slopes = self.regression(known)
        if not chosen:
            return Continuation(np.arange(self.count), features, {})
        gaps = self._features(codes, known, context[None])[0, chosen] - features
        distances, wanted = gaps**2 @ weights, min(_NEIGHBOURS, self.count // 4)
        if slopes and (distances == 0).sum() < wanted:
            wanted = self.count // 4
        donors = np.flatnonzero(distances <= np.partition(distances, wanted - 1)[wanted - 1])
        return Continuation(donors, gaps[donors], slopes)
