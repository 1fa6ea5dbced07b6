"""Series that private resets do not vary, and that may have been drawn at random even so."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import with_cells
from mctsplan.adapters.gymnasium.futures.detect.census import Census, equal
from mctsplan.adapters.gymnasium.futures.detect.sampling import (
    MOST_SHARE,
    SHORTEST,
    Column,
    Sampler,
    is_in_order,
)
from mctsplan.adapters.gymnasium.futures.episodes import Change, EpisodeRunner, Experiments
from mctsplan.adapters.gymnasium.futures.fields import Fields, put, read
from mctsplan.adapters.python_state.generator_paths import Path, follow_path
from mctsplan.side_effects import simulated

_SHORTEST_BLOCK, _MOST_TRIED = 8, 32


def series_in(fields: Fields) -> list[Path]:
    return [path for path, value in fields.items() if np.ndim(value) and max(value.shape) >= SHORTEST]


@simulated
def read_in_order(runner: EpisodeRunner, paths: list[Path] | None = None) -> Path | None:
    """One of these series, by default of all, that play from the live state uses cell by cell."""
    runner.rewind()
    fields = runner.fields(tables=True)
    paths = [path for path in series_in(fields) if paths is None or path in paths]
    if not paths:
        return None
    experiments = Experiments(runner, from_live=True)
    try:
        sampler = Sampler(experiments, Census(experiments).counters())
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


def refills(census: Census) -> dict[Path, Change]:
    """For each block of numbers that outlives a reset and that steps refill, a change that uses it up."""
    experiments, found = census.experiments, {}
    for path in series_in(census.starts[0].fields)[:_MOST_TRIED] if census.carried & census.moving else ():
        for changed, change in _ways_to_use_up(census, path) if census.onsets.get(path) != 0 else ():
            blocks: list[Any] = []
            for luck in range(2):
                experiments.start(0)
                blocks.append(
                    read(experiments.runner.roots(), path) if experiments.use_up(change, luck) else None
                )
            if all(np.size(block) >= _SHORTEST_BLOCK for block in blocks) and not equal(*blocks):
                found[changed] = change
                break
    return found


def _ways_to_use_up(census: Census, path: Path) -> Iterator[tuple[Path, Change]]:
    start, carried = census.starts[0].fields, census.carried & census.moving
    length = len(start[path])

    def shorten(roots: list[Any]) -> None:
        put(roots, path, with_cells(follow_path(roots, path), start[path][:1], fresh=True))

    if path in carried and any(np.size(play[-1].fields[path]) < start[path].size for play in census.plays):
        yield path, shorten
    elif length >= _SHORTEST_BLOCK:
        for counter in (at for at in start if at in carried and type(start[at]) is int):
            yield counter, lambda roots, counter=counter: put(roots, counter, length - 1)  # type: ignore[misc]
