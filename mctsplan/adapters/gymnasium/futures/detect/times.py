"""Whether a random field holds the times at which things will happen."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import Column, codes_of
from mctsplan.adapters.gymnasium.futures.counters import QUEUE, CounterFit, count_at
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline
from mctsplan.adapters.gymnasium.futures.detect.sampling import FEW_TIMES, MOST_SHARE, Sampler
from mctsplan.adapters.gymnasium.futures.fields import read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.times import Timers, Waits
from mctsplan.adapters.gymnasium.futures.statistics import informative
from mctsplan.adapters.python_state.generator_paths import Path

_MOST_COLUMNS, _MOST_PREDICTORS = 12, 32
_STATES, _STEPS = 3_000, 64


def timing_of(baseline: Baseline, sampler: Sampler, path: Path) -> tuple[int, CounterFit] | None:
    """If the field holds times at which things happen: their column, and the clock that reaches them.

    The clock of a countdown is `QUEUE`.
    """
    values = [reading.fields[path] for reading in baseline.starts]
    tables = [np.array(value, ndmin=1) for value in values if np.size(value) and np.ndim(value) <= 2]
    tables = [table.reshape(len(table), -1) for table in tables]
    if not tables or len({table.shape[1] for table in tables}) > 1 or tables[0].shape[1] > _MOST_COLUMNS:
        return None
    is_renewed = _are_timers(baseline, path)
    for place, times in enumerate(np.concatenate(tables).T):
        is_numeric = all(isinstance(time, int | float | np.number) for time in times[:8])
        if is_numeric and len(np.unique(codes_of(times))) >= 3:
            column = Column(path, 0, place)
            samples = sampler.samples(column, times, by="time")
            fits = [
                fit for fit in sampler.fits(samples, rate=1.0) if fit.share >= MOST_SHARE and fit.sign > 0
            ]
            counts_down = is_renewed and _counts_down(baseline, path)
            for fit in (fit for fit in fits if (fit.counter == QUEUE) == counts_down):
                if is_renewed or not sampler.goes_back(samples, fit, column):
                    return place, fit
    return None


def _are_timers(baseline: Baseline, path: Path) -> bool:
    """Whether it is one time or a few, which steps count down or draw again."""
    shape, *others = {np.shape(reading.fields[path]) for reading in baseline.readings}
    return path in baseline.moving and not others and len(shape) <= 1 and shape <= (FEW_TIMES,)


def _counts_down(baseline: Baseline, path: Path) -> bool:
    falls = [
        np.diff([codes_of(reading.fields[path]) for reading in play], axis=0) == -1 for play in baseline.plays
    ]
    return bool(np.concatenate(falls).mean() > 0.2)


def timers_of(baseline: Baseline, sampler: Sampler, path: Path, place: int, fit: CounterFit) -> Timers | None:
    """The field as timers that steps renew, or None if the reset draws all its times."""
    if not _are_timers(baseline, path):
        _refuse_additions(baseline, sampler, path, place, fit)
        return None
    experiments, rows = baseline.experiments, list[Any]()
    known = [at for at in sampler.counters[1:] if _is_known(baseline, at) or at == fit.counter][
        :_MOST_PREDICTORS
    ]

    def note() -> None:
        roots = experiments.runner.roots()
        waits = np.ravel(codes_of(read(roots, path))) - fit.reached(roots)
        rows.append([*waits, *(count_at(roots, at) for at in known)])

    for index in range(_STATES // 4):
        experiments.play(index, _STEPS, note, hold=index % 2 == 1)
        if len(rows) >= (_STATES // 8 if baseline.is_slow else _STATES):
            break
    table = np.nan_to_num(np.array(rows))
    count, pools = table.shape[1] - len(known), []
    for cell in range(count):
        pending = table[table[:, cell] > 0]
        # Successive states are not independent, so the test of significance uses every fourth.
        predictors = informative(pending[::4, count:], pending[::4, [cell]])[:1]
        pools.append(
            Waits(pending[:, cell], [known[at] for at in predictors], pending[:, count:][:, predictors])
        )
    return Timers(path, fit, pools)


def _is_known(baseline: Baseline, counter: Path) -> bool:
    """Whether an agent knows a counter, because it follows from its actions or shows in observations."""
    path = counter if counter in baseline.starts[0].fields else counter[:-1]
    return path not in baseline.unshown


def _refuse_additions(baseline: Baseline, sampler: Sampler, path: Path, place: int, fit: CounterFit) -> None:
    for episode in map(baseline.experiments.episode, range(4)):
        values, nows = sampler.cells(episode, path), baseline.experiments.trace(episode, fit.reached)
        tables = [np.array(value, ndmin=1) for value in values]
        times = [codes_of(one if one.ndim == 1 else one[:, place]) for one in tables]
        if any(not np.isin(one[one > now], times[0]).all() for one, now in zip(times, nows, strict=True)):
            raise CannotRedrawError(path, "steps add to its times")
