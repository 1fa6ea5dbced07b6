"""Series that are the same after every private reset, but may still have been drawn at random."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import Column
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline
from mctsplan.adapters.gymnasium.futures.detect.sampling import MOST_SHARE, SHORTEST, Sampler, is_in_order
from mctsplan.adapters.gymnasium.futures.episodes import Change, EpisodeRunner, Experiments, setting
from mctsplan.adapters.gymnasium.futures.fields import Fields, equal, read
from mctsplan.adapters.python_state.generator_paths import Path
from mctsplan.side_effects import simulated

_SHORTEST_BLOCK, _MOST_TRIED = 8, 32


def series_in(fields: Fields) -> list[Path]:
    return [path for path, value in fields.items() if np.ndim(value) and max(value.shape) >= SHORTEST]


@simulated
def read_in_order(runner: EpisodeRunner, paths: list[Path] | None = None) -> Path | None:
    """A series, among `paths` if given, that play from the live state uses cell by cell; or None."""
    runner.rewind()
    fields = runner.fields(tables=True)
    paths = [path for path in series_in(fields) if paths is None or path in paths]
    if not paths:
        return None
    experiments = Experiments(runner, from_live=True)
    try:
        sampler = Sampler(experiments, Baseline(experiments).counters())
        for path in paths[:_MOST_TRIED]:
            axis = int(np.argmax(fields[path].shape))
            table = Column(path, axis, 0).table(fields[path])
            for place in range(min(table.shape[1], 4)):
                column, line = Column(path, axis, place), table[:, place]
                others = ~line if line.dtype == bool else line + 1 if line.dtype.kind in "iuf" else line
                samples = sampler.samples(column, np.concatenate([line, others]))
                fit = next((one for one in sampler.fits(samples) if one.share >= MOST_SHARE), None)
                if not sampler.goes_back(samples, fit, column) if fit else is_in_order(samples):
                    return path
        return None
    finally:
        experiments.undo()


def refills(baseline: Baseline) -> dict[Path, Change]:
    """For each buffer of random numbers that outlives resets and is refilled, a change that empties it."""
    experiments, found = baseline.experiments, {}
    for path in (
        series_in(baseline.starts[0].fields)[:_MOST_TRIED] if baseline.carried & baseline.moving else ()
    ):
        for changed, change in _ways_to_use_up(baseline, path) if baseline.onsets.get(path) != 0 else ():
            blocks: list[Any] = []
            for stream in range(2):
                experiments.start(0)
                is_used_up = experiments.use_up(change, stream)
                blocks.append(read(experiments.runner.roots(), path) if is_used_up else None)
            if all(np.size(block) >= _SHORTEST_BLOCK for block in blocks) and not equal(*blocks):
                found[changed] = change
                break
    return found


def _ways_to_use_up(baseline: Baseline, path: Path) -> Iterator[tuple[Path, Change]]:
    """Changes that might exhaust a buffer: cutting it short, or moving a counter to its end."""
    start, carried = baseline.starts[0].fields, baseline.carried & baseline.moving
    length = len(start[path])

    if path in carried and any(np.size(play[-1].fields[path]) < start[path].size for play in baseline.plays):
        yield path, setting(path, start[path][:1], fresh=True)
    elif length >= _SHORTEST_BLOCK:
        for counter in (at for at in start if at in carried and type(start[at]) is int):
            yield counter, setting(counter, length - 1)
