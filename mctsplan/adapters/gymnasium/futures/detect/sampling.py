"""Experiments that tell whether a series is used up in order, and which counter shows how far.

Each experiment changes one cell, and notes the step at which that first makes a difference. A counter *fits*
the series if, at that very step, it passes `rate * index + offset`.
"""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.futures.cells import Cells, Column, codes_of
from mctsplan.adapters.gymnasium.futures.counters import QUEUE, TOLERANCE, CounterFit, count_at
from mctsplan.adapters.gymnasium.futures.episodes import Difference, Episode, Experiments, Result, setting
from mctsplan.adapters.gymnasium.futures.fields import read
from mctsplan.adapters.python_state.generator_paths import Path

By = Literal["results", "rewards", "counters", "time"]
"""What is compared to find a difference. "time" compares results too, but treats the cells as times."""


SHORTEST, FEW_TIMES, MOST_SHARE = 3, 8, 0.75
_ENOUGH, _FEWEST = 24, 5
_MOST_EPISODES, _MOST_IDLE, _PER_EPISODE = 40, 4, 8
_HORIZON = 64
"""A series is followed for this many steps after it first matters."""


class Sample(NamedTuple):
    """A cell that was changed, and the first difference that this made."""

    episode: Episode
    mark: float
    """The cell's index or, if cells are times, its value."""
    difference: Difference
    before: NDArray[np.float64]
    """Each counter, before that step."""
    after: NDArray[np.float64]
    change: Any


def shift_between(before: Cells | None, after: Cells | None) -> int | None:
    """How many leading rows are gone, if the others have only moved up; `None` if they have changed."""
    if before is not None and after is not None and not len(after):
        return len(before)
    if before is None or after is None or before.shape[1:] != after.shape[1:]:
        return None
    if before.tobytes() == after.tobytes():
        return 0
    old, new = codes_of(before), codes_of(after)
    for gone in range(max(len(old) - len(new), 0), min(len(old), max(len(old) - len(new), 0) + 8) + 1):
        overlap = len(old) - gone
        is_evidence = gone == 0 or overlap == len(new) or overlap >= len(old) / 2
        if is_evidence and np.array_equal(old[gone:], new[:overlap]):
            return gone
    return None


def influential(count: int, test: Callable[[int, int], Any], most: int, rng: np.random.Generator) -> set[int]:
    """Some of the indices below `count` that matter, by bisection. `test(low, high)` says if a range does."""
    found, spent = set(), set()
    for _ in range(4 * most if test(0, count) else 0):
        low, high = 0, count
        while high - low > 1:
            middle = (low + high) // 2
            halves = [(low, middle), (middle, high)][:: rng.choice((1, -1))]
            half = next((half for half in halves if half not in spent and test(*half)), None)
            if half is None:
                break
            low, high = half
        else:
            found.add(low)
        spent.add((low, high))
        if len(found) == most or (0, count) in spent:
            break
    return found


def unlike(values: Cells, pool: Cells, rng: np.random.Generator) -> Cells:
    """For each value another one from `pool`, where that has any."""
    codes, first = np.unique(codes_of(pool), return_index=True)
    own = np.searchsorted(codes, codes_of(values))
    return pool[first[(own + rng.integers(1, max(len(codes), 2), len(values))) % len(codes)]]


class Sampler:
    """Changes the cells of series, and fits counters to the steps at which they matter."""

    def __init__(self, experiments: Experiments, counters: list[Path]) -> None:
        self._experiments, self.counters = experiments, [QUEUE, *counters]
        self._counts: dict[int, NDArray[np.float64]] = {}
        self._cells: dict[tuple[int, Path], list[Any]] = {}

    def cells(self, episode: Episode, path: Path) -> list[Any]:
        """The field in each of the episode's states."""
        if (id(episode), path) not in self._cells:
            self._cells[id(episode), path] = self._experiments.trace(episode, lambda roots: read(roots, path))
        return self._cells[id(episode), path]

    def counts(self, episode: Episode) -> NDArray[np.float64]:
        """The counters' values, with a row for each of the episode's states."""
        if id(episode) not in self._counts:
            paths = self.counters[1:]
            rows = self._experiments.trace(episode, lambda roots: [0, *(count_at(roots, at) for at in paths)])
            self._counts[id(episode)] = np.array(rows, np.float64)
        return self._counts[id(episode)]

    def shifts(self, episode: Episode, column: Column) -> list[int | None]:
        """For each step, what `shift_between` gives for the series before and after it."""
        tables = [
            column.table(cells) if isinstance(cells, np.ndarray) and cells.ndim > column.axis else None
            for cells in self.cells(episode, column.path)
        ]
        return [shift_between(*pair) for pair in pairwise(tables)]

    def samples(self, column: Column, pool: Cells, by: By = "results") -> list[Sample]:
        """Change cells to other values from `pool`, and look for the first difference in what `by` names."""
        samples: list[Sample] = []
        idle = jumbled = 0
        patience = _MOST_IDLE * (3 if by == "time" and len(pool) < 100 else 1)
        for index in range(_MOST_EPISODES):
            is_held = by == "time" and index % 3 > 0
            episode = (self._experiments.held_episode if is_held else self._experiments.episode)(index)
            found = self._sample(episode, column, pool, by)
            samples += found
            later = sum(sample.difference.step > 0 for sample in samples)
            idle += len(episode.actions) >= _PER_EPISODE and not any(one.difference.step for one in found)
            jumbled += by != "time" and _is_jumbled(found)
            if (later >= _ENOUGH and index >= 2) or (idle >= patience and not later) or jumbled == 2:
                break
        return samples

    def _sample(self, episode: Episode, column: Column, pool: Cells, by: By) -> list[Sample]:
        experiments, start = self._experiments, self.cells(episode, column.path)[0]
        cells = start if isinstance(start, np.ndarray) else np.array([start])
        if start is None or cells.ndim <= column.axis or not cells.size:
            return []
        table = column.table(cells)
        line = table[:, column.place % table.shape[1]]
        others = unlike(line, pool, experiments.rng)
        if by == "time" and np.ndim(start) and not self._has_timers(episode, column):
            others = line + np.ptp(line) + 1_000  # later, since an earlier time would wait in the queue
        tried: dict[tuple[int, int], tuple[Difference | None, Any]] = {}
        until: int | None = None

        def test(low: int, high: int) -> Any:
            if (low, high) not in tried:
                changed = table.copy()
                changed[low:high, column.place % table.shape[1]] = others[low:high]
                value = column.field(changed, cells) if cells is start else changed.item()
                change = setting(column.path, value, fresh=experiments.from_live)
                differs = self._comparison(episode, column.path, by)
                tried[low, high] = (
                    experiments.difference(episode, change, until=until, differs=differs),
                    change,
                )
            return tried[low, high][0]

        if not (first := test(0, len(line))):
            return []
        until = first.step + _HORIZON
        counts = self.counts(episode).copy()
        shifts = [1] * len(episode.actions) if by == "time" else self.shifts(episode, column)
        counts[1:, 0] = np.cumsum([np.nan if shift is None else shift for shift in shifts])
        found = []
        for index in sorted(influential(len(line), test, _PER_EPISODE, experiments.rng)):
            difference, change = tried[index, index + 1]
            assert difference
            mark, step = float(min(line[index], others[index])) if by == "time" else index, difference.step
            found.append(Sample(episode, mark, difference, counts[step], counts[step + 1], change))
        return found

    def _has_timers(self, episode: Episode, column: Column) -> bool:
        """Whether the field is a few times, which steps change without adding or removing any."""
        first, *later = self.cells(episode, column.path)
        is_few = first.ndim == 1 and len(first) <= FEW_TIMES
        return (
            is_few
            and all(np.shape(one) == first.shape for one in later)
            and any((one != first).any() for one in later)
        )

    def _comparison(self, episode: Episode, path: Path, by: By) -> Callable[[int, Result], bool] | None:
        """What counts as a difference. Counters show the use of a cell in a score that is paid at the end."""
        if by == "rewards":
            return lambda step, result: result.rewards.tobytes() != episode.results[step].rewards.tobytes()
        if by != "counters":
            return None
        others = [place for place, at in enumerate(self.counters) if place and at[: len(path)] != path]
        counts, runner = self.counts(episode)[1:, others], self._experiments.runner
        return lambda step, _: (
            not np.array_equal(
                [count_at(runner.roots(), self.counters[place]) for place in others],
                counts[step],
                equal_nan=True,
            )
        )

    def fits(self, samples: list[Sample], *, rate: float | None = None) -> list[CounterFit]:
        """The best fit of each counter, the best first. Differences at the first step are not used."""
        later = [sample for sample in samples if sample.difference.step > 0]
        if len(later) < _FEWEST or len({sample.mark for sample in later}) < 2:
            return []
        fits = []
        for place, counter in enumerate(self.counters):
            moved = np.nansum([sample.after[place] - sample.before[place] for sample in later])
            rates = (
                {rate} if rate else {1.0} if counter == QUEUE else {1.0, -1.0, _slope(later, place, moved)}
            )
            for slope in sorted(rates - {0.0}, key=lambda one: abs(one) != 1) if moved else ():
                fit = CounterFit(counter, float(np.sign(moved)), slope, 0.0, 0.0)
                fits.append(self.offsets(later, fit)[0])
        return sorted(fits, key=lambda fit: (-fit.share, fit.counter != QUEUE, abs(fit.rate) != 1))

    def crossing(self, samples: list[Sample], fit: CounterFit) -> NDArray[np.bool_]:
        """For each sample, whether the counter passed its mark in the step that made the difference."""
        place = self.counters.index(fit.counter)
        rows = [(one.mark, one.before[place], one.after[place]) for one in samples]
        index, before, after = np.array(rows).reshape(-1, 3).T
        marks = fit.rate * index + fit.offset - TOLERANCE
        return (fit.sign * before < marks) & (marks <= fit.sign * after)  # type: ignore[no-any-return]

    def offsets(self, samples: list[Sample], fit: CounterFit) -> list[CounterFit]:
        """The fit with each offset that some sample suggests: the best first, and of equals the latest."""
        place = self.counters.index(fit.counter)
        offsets = {0.0, *(fit.sign * one.after[place] - fit.rate * one.mark for one in samples)}
        fits = [fit._replace(offset=offset) for offset in offsets if not np.isnan(offset)]
        fits = [one._replace(share=float(self.crossing(samples, one).mean())) for one in fits]
        return sorted(fits, key=lambda one: (-one.share, -one.offset))

    def goes_back(self, samples: list[Sample], fit: CounterFit, column: Column) -> bool:
        """Whether the counter moves back other than by wrapping, as a position does and a clock does not."""
        place = self.counters.index(fit.counter)
        for episode in {id(sample.episode): sample.episode for sample in samples}.values():
            steps = np.diff(fit.sign * self.counts(episode)[:, place])
            start = self.cells(episode, column.path)[0]
            length = len(column.table(start)) if isinstance(start, np.ndarray) else np.inf
            is_wrap = -steps >= max(length - 2, 2) * abs(fit.rate)
            is_refill = np.array([shift is None for shift in self.shifts(episode, column)], bool)
            if ((steps < 0) & ~is_wrap & ~(is_refill & (length < np.inf))).any():
                return True
        return False


def _slope(samples: list[Sample], place: int, moved: float) -> float:
    """The median rise of a counter per cell (Theil–Sen), rounded to a simple fraction if one is near."""
    slopes = [
        np.sign(moved) * (one.after[place] - other.after[place]) / (one.mark - other.mark)
        for one, other in combinations(samples, 2)
        if one.episode is other.episode and one.mark != other.mark
    ]
    slope = float(np.median(slopes)) if slopes else 0.0
    if not np.isfinite(slope):
        return 0.0
    simple = float(Fraction(slope).limit_denominator(24))
    return simple if abs(simple - slope) < 0.02 * abs(slope) else slope


def _is_jumbled(samples: list[Sample]) -> bool:
    steps = np.diff([sample.difference.step for sample in samples])
    return bool((steps > 0).any() and (steps < 0).any())


def is_in_order(samples: list[Sample]) -> bool:
    """Whether, in each of several episodes, the cells came to matter one after another."""
    steps: dict[int, list[int]] = {}
    for sample in samples:
        steps.setdefault(id(sample.episode), []).append(sample.difference.step)
    trends = Counter(
        1 if line == sorted(line) else -1 if line == sorted(line, reverse=True) else 0
        for line in steps.values()
        if len(set(line)) >= 3
    )
    is_spread = any(len(set(line)) >= _FEWEST for line in steps.values()) or trends.total() >= 6
    return trends.total() >= 3 and is_spread and max(trends[1], trends[-1]) == trends.total()
