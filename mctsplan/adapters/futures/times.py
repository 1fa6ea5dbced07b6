"""Telling whether a random field holds the times at which things will happen."""

import numpy as np

from mctsplan.adapters.futures.cells import codes_of
from mctsplan.adapters.futures.census import Census
from mctsplan.adapters.futures.kinds import UnfitError
from mctsplan.adapters.futures.order import MOST_SHARE, QUEUE, Column, Fit, Sampler
from mctsplan.adapters.state.generator_paths import Path

_MOST_COLUMNS = 12


def timing_of(census: Census, sampler: Sampler, path: Path) -> tuple[int, Fit] | None:
    """If the field holds times at which things happen: their column, and the clock that reaches them."""
    values = [glimpse.fields[path] for glimpse in census.starts]
    tables = [np.array(value, ndmin=1) for value in values if np.size(value) and np.ndim(value) <= 2]
    tables = [table.reshape(len(table), -1) for table in tables]
    if not tables or len({table.shape[1] for table in tables}) > 1 or tables[0].shape[1] > _MOST_COLUMNS:
        return None
    for place, times in enumerate(np.concatenate(tables).T):
        is_numeric = all(isinstance(time, int | float | np.number) for time in times[:8])
        if is_numeric and len(np.unique(codes_of(times))) >= 5:
            column = Column(path, 0, place)
            samples = sampler.samples(column, None)
            for fit in sampler.fits(samples, rate=1.0)[:1]:
                is_clock = (
                    fit.counter != QUEUE and fit.sign > 0 and not sampler.goes_back(samples, fit, column)
                )
                if fit.share >= MOST_SHARE and is_clock:
                    return place, fit
    return None


def waits_of(census: Census, sampler: Sampler, path: Path, place: int, fit: Fit) -> list[float]:
    """How far away a time is that steps draw one after another. It is empty if a reset draws them all."""
    waits, is_renewed = [], False
    for episode in map(census.experiments.episode, range(4)):
        values, nows = sampler.cells(episode, path), census.experiments.trace(episode, fit.reached)
        tables = [np.array(value, ndmin=1) for value in values]
        times = [codes_of(one if one.ndim == 1 else one[:, place]) for one in tables]
        is_renewed |= any(
            not np.isin(one[one > now], times[0]).all() for one, now in zip(times, nows, strict=True)
        )
        waits += [
            float(one[0] - now) for one, now in zip(times, nows, strict=True) if len(one) and one[0] > now
        ]
    if is_renewed and any(isinstance(start.fields[path], np.ndarray) for start in census.starts):
        raise UnfitError(path, "steps add to its times")
    return waits if is_renewed else []
