"""Counters: the numbers in a state that tell how far a series has been used, or what time it is."""

import math
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import number_of
from mctsplan.adapters.python_state.generator_paths import Path, follow_path

QUEUE: Path = ()
"""Stands for a counter that is always 0: that of a series whose used cells are removed, or of a countdown."""
TOLERANCE = 1e-6
_SMALL = 4
"""In a series this short, such as a position, each cell may be a counter."""


class CounterFit(NamedTuple):
    """Says that the cell at `index` is revealed when `sign * counter` reaches `rate * index + offset`."""

    counter: Path
    sign: float
    """1 for a counter that rises, and −1 for one that falls."""
    rate: float
    offset: float
    share: float
    """The share of the experiments that agree with this."""

    def reached(self, roots: list[Any], period: float = np.inf) -> float:
        """The highest index that has been revealed."""
        count = 0.0 if self.counter == QUEUE else self.sign * count_at(roots, self.counter)
        return ((count % period if period < np.inf else count) - self.offset + TOLERANCE) / self.rate

    def passed(self, roots: list[Any], period: float) -> int:
        """The number of cells that have been revealed; 0 if the state lacks the counter."""
        reached = self.reached(roots, period)
        return math.floor(reached) + 1 if reached >= 0 else 0

    def reversed(self, length: int) -> "CounterFit":
        """The fit for the same series in reverse order."""
        return self._replace(rate=-self.rate, offset=self.offset + self.rate * (length - 1))


def count_at(roots: list[Any], path: Path) -> float:
    number = number_of(follow_path(roots, path))
    return np.nan if number is None else number


def counters_in(fields: dict[Path, Any]) -> list[Path]:
    """The paths to all that could count time or point into a series: numbers, times and lengths."""
    paths: list[Path] = []
    for path, value in fields.items():
        if not isinstance(value, np.ndarray):
            paths += [path] * (number_of(value) is not None and not isinstance(value, bool))
        elif value.ndim:
            paths.append((*path, (_length, None)))
            is_small = value.ndim == 1 and len(value) <= _SMALL
            paths += [(*path, (getitem, index)) for index in range(len(value) * is_small)]
    return paths


def _length(series: Any, name: None) -> int:
    return len(series)


def clocks_in(paths: list[Path], counts: Any) -> list[Path]:
    """Find pairs such as day and hour, and give each as one counter. `counts` has a row for each state."""
    if counts.dtype.kind != "i" or len(counts) < 4:
        return []
    steps, clocks = np.diff(counts, axis=0).T, list[Path]()
    for fast, rises in zip(paths, steps, strict=True):
        period = 1 - int(rises.min())
        for slow, carries in zip(paths, steps, strict=True) if period > 1 else ():
            if (period * carries + rises == 1).mean() > 0.9 and carries.any():
                clocks.append(((_clock, (slow, period, fast)),))
    return clocks


def _clock(roots: list[Any], parts: tuple[Path, int, Path]) -> float:
    return count_at(roots, parts[0]) * parts[1] + count_at(roots, parts[2])
