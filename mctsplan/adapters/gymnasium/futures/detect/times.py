"""Telling whether a random field holds the times at which things will happen."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of
from mctsplan.adapters.gymnasium.futures.detect.census import Census
from mctsplan.adapters.gymnasium.futures.detect.sampling import (
    FEW_TIMES,
    MOST_SHARE,
    QUEUE,
    Column,
    Fit,
    Sampler,
)
from mctsplan.adapters.gymnasium.futures.fields import count_at, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import informative
from mctsplan.adapters.gymnasium.futures.redraw.times import Timers, Waits
from mctsplan.adapters.python_state.generator_paths import Path

_MOST_COLUMNS, _MOST_SIGNS = 12, 32
_STATES, _STEPS = 3_000, 64


def timing_of(census: Census, sampler: Sampler, path: Path) -> tuple[int, Fit] | None:
    """If the field holds times at which things happen: their column, and the clock that reaches them.

    The clock of a countdown is `QUEUE`.
    """
    values = [glimpse.fields[path] for glimpse in census.starts]
    tables = [np.array(value, ndmin=1) for value in values if np.size(value) and np.ndim(value) <= 2]
    tables = [table.reshape(len(table), -1) for table in tables]
    if not tables or len({table.shape[1] for table in tables}) > 1 or tables[0].shape[1] > _MOST_COLUMNS:
        return None
    is_renewed = _are_timers(census, path)
    for place, times in enumerate(np.concatenate(tables).T):
        is_numeric = all(isinstance(time, int | float | np.number) for time in times[:8])
        if is_numeric and len(np.unique(codes_of(times))) >= 3:
            column = Column(path, 0, place)
            samples = sampler.samples(column, times, by="time")
            fits = [
                fit for fit in sampler.fits(samples, rate=1.0) if fit.share >= MOST_SHARE and fit.sign > 0
            ]
            counts_down = is_renewed and _counts_down(census, path)
            for fit in (fit for fit in fits if (fit.counter == QUEUE) == counts_down):
                if is_renewed or not sampler.goes_back(samples, fit, column):
                    return place, fit
    return None


def _are_timers(census: Census, path: Path) -> bool:
    """Whether it is one time or a few, which steps count down or draw again."""
    shapes = {np.shape(glimpse.fields[path]) for glimpse in census.glimpses}
    return (
        path in census.moving
        and len(shapes) == 1
        and shapes.pop() <= (FEW_TIMES,)
        and np.ndim(census.starts[0].fields[path]) <= 1
    )


def _counts_down(census: Census, path: Path) -> bool:
    falls = [
        np.diff([codes_of(glimpse.fields[path]) for glimpse in play], axis=0) == -1 for play in census.plays
    ]
    return bool(np.concatenate(falls).mean() > 0.2)


def timers_of(census: Census, sampler: Sampler, path: Path, place: int, fit: Fit) -> Timers | None:
    """`None` where a reset draws all the times."""
    if not _are_timers(census, path):
        _refuse_additions(census, sampler, path, place, fit)
        return None
    experiments, rows = census.experiments, list[Any]()
    known = [at for at in sampler.counters[1:] if _is_known(census, at) or at == fit.counter][:_MOST_SIGNS]

    def note() -> None:
        roots = experiments.runner.roots()
        waits = np.ravel(codes_of(read(roots, path))) - fit.reached(roots)
        rows.append([*waits, *(count_at(roots, at) for at in known)])

    for index in range(_STATES // 4):
        experiments.play(index, _STEPS, note, hold=index % 2 == 1)
        if len(rows) >= (_STATES // 8 if census.is_slow else _STATES):
            break
    table = np.nan_to_num(np.array(rows))
    count, pools = table.shape[1] - len(known), []
    for cell in range(count):
        pending = table[table[:, cell] > 0]
        # Successive states are alike, so chance correlations are judged on every fourth.
        signs = informative(pending[::4, count:], pending[::4, [cell]])[:1]
        pools.append(Waits(pending[:, cell], [known[at] for at in signs], pending[:, count:][:, signs]))
    return Timers(path, fit, pools)


def _is_known(census: Census, counter: Path) -> bool:
    """Whether an agent knows a counter, because it follows from its actions or shows in observations."""
    path = counter if counter in census.starts[0].fields else counter[:-1]
    return path not in census.unshown


def _refuse_additions(census: Census, sampler: Sampler, path: Path, place: int, fit: Fit) -> None:
    for episode in map(census.experiments.episode, range(4)):
        values, nows = sampler.cells(episode, path), census.experiments.trace(episode, fit.reached)
        tables = [np.array(value, ndmin=1) for value in values]
        times = [codes_of(one if one.ndim == 1 else one[:, place]) for one in tables]
        if any(not np.isin(one[one > now], times[0]).all() for one, now in zip(times, nows, strict=True)):
            raise CannotRedrawError(path, "steps add to its times")
