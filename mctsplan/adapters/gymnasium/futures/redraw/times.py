"""Futures that are times: a list of scheduled events, and timers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import Cells, codes_of
from mctsplan.adapters.gymnasium.futures.counters import CounterFit, count_at
from mctsplan.adapters.gymnasium.futures.fields import read, write
from mctsplan.adapters.gymnasium.futures.redraw.base import Draw, Future
from mctsplan.adapters.gymnasium.futures.statistics import Matrix
from mctsplan.adapters.python_state.generator_paths import Path, follow_path

_FEWEST_WAITS = 24


@dataclass
class Events(Future):
    """Rows that each wait for their time, such as arrivals; or one such time."""

    path: Path
    place: int
    """The column of the times."""
    fit: CounterFit
    donors: list[Cells]
    like: Any = None
    """One row, as the environment holds it."""

    def __post_init__(self) -> None:
        self._times = [self._times_of(donor) for donor in self.donors]
        self._is_counted = len({len(donor) for donor in self.donors}) == 1
        self._latest: tuple[Any, list[Cells]] = None, []

    def _times_of(self, cells: Cells) -> Matrix:
        return codes_of(cells if cells.ndim == 1 else cells[:, self.place])

    def read_known(self, roots: list[Any]) -> tuple[Cells, int, float]:
        """The rows whose time has come, the number of the others, and the latest time that has come."""
        value = read(roots, self.path)
        cells, now = value if isinstance(value, np.ndarray) else np.array([value]), self.fit.reached(roots)
        if not cells.size:
            return self.donors[0][:0], 0, now
        has_come = self._times_of(cells) <= now
        return cells[has_come], int((~has_come).sum()), now

    def _later(self, count: int, now: float) -> list[Cells]:
        """Each donor's rows that are still to come. If their number is known, it must match."""
        if self._latest[0] != (count, now):
            later = [donor[times > now] for donor, times in zip(self.donors, self._times, strict=True)]
            if self._is_counted:
                enough = sorted((rows for rows in later if len(rows) >= count), key=len)
                longest = len(enough[:16][-1]) if enough else 0
                later = [rows[:count] for rows in enough if len(rows) <= longest]
            self._latest = (count, now), later
        return self._latest[1]

    def redraw(self, roots: list[Any], state: Any, draw: Draw) -> None:
        (come, count, now), value = state, follow_path(roots, self.path)
        if self._is_counted and not count:
            return
        if later := self._later(count, now):
            rows = later[int(draw.quantile * len(later))]
        else:  # no donor has as many still to come, so shift a donor's whole schedule to start now
            rows = self.donors[int(draw.quantile * len(self.donors))][:count].copy()
            times = rows if rows.ndim == 1 else rows[:, self.place]
            times += type(times[0])(np.ceil(now))
        is_scalar = not isinstance(read(roots, self.path), np.ndarray) if count == 1 else False
        cells = np.concatenate([come, rows]) if len(come) and len(rows) else come if len(come) else rows
        write(roots, self.path, type(value)(rows[0]) if is_scalar else cells, self.like)

    def revealed(self, roots: list[Any]) -> Any:
        come, count, _ = self.read_known(roots)
        return [come, count * self._is_counted]


class Waits(NamedTuple):
    """The remaining waits of one timer, sampled from the states of private episodes."""

    values: Matrix
    predictors: list[Path]
    """The counter that best predicts the wait, such as an age, if any does."""
    readings: Matrix
    """Its value with each sample."""


@dataclass
class Timers(Future):
    """One time or a few, which steps count down or draw again once they have come."""

    path: Path
    fit: CounterFit
    waits: list[Waits]

    def read_known(self, roots: list[Any]) -> Any:
        pools = []
        for values, predictors, readings in self.waits:
            gaps = np.abs(readings - [count_at(roots, sign) for sign in predictors]).sum(1)
            pools.append(values[gaps <= np.sort(gaps)[:_FEWEST_WAITS][-1]] if len(gaps) else values)
        return read(roots, self.path), self.fit.reached(roots), pools

    def redraw(self, roots: list[Any], state: Any, draw: Draw) -> None:
        value, now, pools = state
        times = np.array(value, ndmin=1)
        for cell, pool in enumerate(pools):
            if times[cell] > now and len(pool):
                time = now + pool[draw.rng.integers(len(pool))]
                times[cell] = np.ceil(time - 1e-3) if times.dtype.kind in "iu" else time
        write(roots, self.path, times if isinstance(value, np.ndarray) else type(value)(times[0]))

    def revealed(self, roots: list[Any]) -> Any:
        return np.minimum(codes_of(read(roots, self.path)), self.fit.reached(roots))
