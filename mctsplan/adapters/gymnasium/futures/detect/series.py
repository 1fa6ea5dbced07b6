"""Whether a random field is a series that is revealed in order, and how."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import Cells, Column, codes_of, number_of
from mctsplan.adapters.gymnasium.futures.counters import QUEUE, CounterFit
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline
from mctsplan.adapters.gymnasium.futures.detect.decks import are_shuffles
from mctsplan.adapters.gymnasium.futures.detect.sampling import (
    MOST_SHARE,
    SHORTEST,
    Sample,
    Sampler,
    is_in_order,
)
from mctsplan.adapters.gymnasium.futures.episodes import setting
from mctsplan.adapters.gymnasium.futures.fields import equal, put, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.series import RevealOrder, Series
from mctsplan.adapters.python_state.generator_paths import Path, follow_path

_MOST_COLUMNS, _TRIED_COLUMNS = 12, 4
_FEW_SHARE, _MAP_SHARE = 0.2, 0.3
_UNCOUNTED = "no single attribute counts how far it has been used"
_LONGEST_EPISODE = 2_000


class _IsMapError(Exception):
    """The cells along an axis are positions on a map, which can be visited again, and not times."""


def series_of(order: RevealOrder, donors: dict[Path, list[Any]]) -> Series:
    """The future that is revealed in this order, given the values of fields after many private resets."""
    column, cells = order.column, donors[order.column.path]
    shape = Counter(map(np.shape, cells)).most_common(1)[0][0]
    tables = [column.table(one) for one in cells if np.ndim(one) == len(shape) and one.size]
    if is_deck := are_shuffles(tables):
        last = max(filter(None, order.fits), key=lambda fit: fit.offset)  # a card is revealed as a whole
        tables, order = tables[:1], replace(order, fits=[last] * len(order.fits))
    elif any(np.shape(one) != shape for one in cells):
        raise CannotRedrawError(column.path, "its length is random too")
    return Series(order, np.stack(tables), is_deck, donors[order.last_cell] if order.last_cell else [])


def _trend_of(fits: dict[int, CounterFit]) -> tuple[float, float] | None:
    """The slope and intercept of the offsets, if they are linear in the column, as a day's hours are."""
    if len({fit[:3] for fit in fits.values()}) > 1:
        return None
    places, offsets = np.array(list(fits), float), np.array([fit.offset for fit in fits.values()])
    slope = 0.0 if len(fits) == 1 else float((offsets[-1] - offsets[0]) / (places[-1] - places[0]))
    intercept = float(offsets[0] - slope * places[0])
    return (slope, intercept) if np.allclose(slope * places + intercept, offsets) else None


class SeriesFinder:
    """Finds a field's axis of time, and for each column the counter that tells how far it is revealed."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._experiments = baseline, baseline.experiments
        self.sampler = Sampler(baseline.experiments, baseline.counters())

    def values(self, path: Path) -> list[Cells]:
        """The field's value in several episodes, at the step where it first becomes random."""
        onset = self._baseline.onsets[path]
        readings = [play[onset] for play in self._baseline.plays if len(play) > onset]
        found = [reading.fields[path] for reading in readings + self._baseline.starts * (onset == 0)]
        return [cells for cells in found if isinstance(cells, np.ndarray) and cells.size]

    def order_of(self, path: Path) -> RevealOrder | None:
        """None if the field is no series. A long one that never matters is tried again in longer episodes."""
        runner, values = self._experiments.runner, self.values(path)
        order, usual = self._order_of(path), runner.most_steps
        length = min(max(values[0].shape, default=0), _LONGEST_EPISODE) if values else 0
        episode = self._experiments.episode(0)
        if order or length <= usual or self._baseline.is_slow or episode.has_ended or len(values) < 2:
            return order
        if self._experiments.difference(episode, setting(path, values[1])):
            return None
        try:
            runner.most_steps = length
            return self._order_of(path)
        finally:
            runner.most_steps = usual

    def _order_of(self, path: Path) -> RevealOrder | None:
        values = self.values(path)
        shape = values[0].shape if values else ()
        unexplained, places = None, 0
        for axis in sorted(range(len(shape)), key=lambda axis: -shape[axis]):
            if shape[axis] >= SHORTEST:
                try:
                    if order := self._order_along(Column(path, axis, 0), values):
                        return order
                except _IsMapError:
                    places += 1
                except CannotRedrawError as error:
                    unexplained = unexplained or error
        if unexplained and not places:
            raise unexplained
        return None

    def _order_along(self, column: Column, values: list[Cells]) -> RevealOrder | None:
        column = self._oriented(column)
        tables = [column.table(cells) for cells in values if cells.ndim == values[0].ndim]
        tables = [table for table in tables if table.shape[1] == tables[0].shape[1]]
        shortest, pool = min(map(len, tables)), np.concatenate(tables)
        spreads = np.ptp([codes_of(table[:shortest]) for table in tables], axis=0)
        drawn = np.flatnonzero(spreads.any(0)).tolist()
        tried = drawn if len(drawn) <= _MOST_COLUMNS else drawn[:: len(drawn) // _TRIED_COLUMNS]
        order = RevealOrder(column, [None] * pool.shape[1], self._experiments.delay)
        found: dict[int, CounterFit] = {}
        for count, place in enumerate(tried):
            if fit := self._fit(replace(column, place=place), pool[:, place], order):
                found[place] = fit
            elif not found and count >= _TRIED_COLUMNS and len(tried) > len(pool) / len(tables) / 2:
                break  # a map, not a table
        if not found:
            return None
        latest = max(found.values(), key=lambda fit: fit.offset)
        kinds = {(fit.counter == QUEUE, fit.rate > 0) for fit in found.values()}
        trend = _trend_of(found)
        if len(kinds) > 1 or (len(tried) < len(drawn) and trend is None):
            raise CannotRedrawError(column.path, "its columns are used in different ways")
        for place in drawn:
            guess = (
                latest._replace(offset=trend[0] * place + trend[1]) if trend and len(found) > 2 else latest
            )
            order.fits[place] = found.get(place, guess)
        if latest.rate < 0:
            column.backwards = not column.backwards
            order.fits = [fit and fit.reversed(shortest) for fit in order.fits]
        self._follow_changes(order, latest.counter == QUEUE)
        return order

    def _oriented(self, column: Column) -> Column:
        """The column, reversed if steps remove its rows from the end."""
        backwards = Column(column.path, column.axis, 0, True)
        episodes = [self._experiments.episode(index) for index in range(4)]
        forth, back = (
            sum(bool(shift) for episode in episodes for shift in self.sampler.shifts(episode, one))
            for one in (column, backwards)
        )
        return backwards if back > forth else column

    def _fit(self, column: Column, pool: Cells, order: RevealOrder) -> CounterFit | None:
        """Fit a counter to when each cell alters the results or, failing that, another counter."""
        samples, failure = self.sampler.samples(column, pool), None
        try:
            if fit := self._fit_to(samples, column, pool, order):
                return fit
        except CannotRedrawError as error:
            if error.reason != _UNCOUNTED:
                raise
            failure = error
        shows_at_once = samples and not any(sample.difference.step for sample in samples)
        if not shows_at_once and (
            fit := self._fit_to(self.sampler.samples(column, pool, "counters"), column, pool, order)
        ):
            return fit
        if failure:
            raise failure
        return None

    def _fit_to(
        self, samples: list[Sample], column: Column, pool: Cells, order: RevealOrder
    ) -> CounterFit | None:
        sampler = self.sampler
        if len(samples) >= SHORTEST and not any(sample.difference.step for sample in samples):
            self._refuse_summary(column, pool, samples)
        later = [sample for sample in samples if sample.difference.step]
        fits = sampler.fits(samples)
        if any(any(sampler.shifts(sample.episode, column)) for sample in samples[:: len(samples) // 4 + 1]):
            fits = [fit for fit in fits if fit.counter == QUEUE] or fits
        if any(fit.share >= _MAP_SHARE and sampler.goes_back(samples, fit, column) for fit in fits[:1]):
            raise _IsMapError
        fits = [fit for fit in fits if not sampler.goes_back(samples, fit, column)]
        fit = self._causal([fit for fit in fits if fit.share == fits[0].share]) if fits else None
        if fit and fit.share < MOST_SHARE:
            fit = self._first_use(later, fit, column)
        if fit is None:
            if is_in_order(samples):
                raise CannotRedrawError(column.path, _UNCOUNTED)
            return None
        self._note_previews(list(compress(later, sampler.crossing(later, fit))), order)
        return fit

    def _causal(self, fits: list[CounterFit]) -> CounterFit:
        """Of counters that fit equally well, prefer one that affects the results when it is changed."""

        def matters(counter: Path) -> bool:
            def advance(roots: list[Any]) -> None:
                put(roots, counter, follow_path(roots, counter) + 1)

            return bool(self._experiments.difference(self._experiments.episode(0), advance, until=8))

        is_open = len({fit.counter for fit in fits}) > 1 and fits[0].counter != QUEUE
        return next((fit for fit in fits if is_open and matters(fit.counter)), fits[0])

    def _first_use(self, samples: list[Sample], fit: CounterFit, column: Column) -> CounterFit | None:
        """The fit for the earlier of two steps at which cells are used, depending on the actions."""
        usual = [one for one in self.sampler.offsets(samples, fit) if one.share >= _FEW_SHARE]
        crossings = [self.sampler.crossing(samples, one) for one in usual]
        if not usual or np.any(crossings, 0).mean() < MOST_SHARE:
            return None
        episodes = [{id(one.episode) for one in compress(samples, hits)} for hits in crossings]
        if not set.intersection(*episodes):
            return None  # each episode has an offset of its own
        first = min(usual, key=lambda one: one.offset)
        hits = compress(samples, self.sampler.crossing(samples, first))
        if np.mean([sample.difference.in_reward for sample in hits]) < MOST_SHARE:
            raise CannotRedrawError(column.path, "observations show it ahead of its time, but only in part")
        return first

    def _refuse_summary(self, column: Column, pool: Cells, samples: list[Sample]) -> None:
        """Every cell alters the next observation. Refuse if that is only through a summary such as a mean."""
        components = frozenset().union(*(sample.difference.components for sample in samples))
        places = {sample.mark for sample in samples}
        if 2 * len(components) < len(places) or all(
            one.difference.components == components for one in samples
        ):
            by_reward = self.sampler.samples(column, pool, "rewards")
            if any(
                fit.share >= 0.5 and not self.sampler.goes_back(by_reward, fit, column)
                for fit in self.sampler.fits(by_reward)[:1]
            ):
                raise CannotRedrawError(
                    column.path, "observations depend on all of it, as on its mean, without showing it"
                )

    def _note_previews(self, samples: list[Sample], order: RevealOrder) -> None:
        """Note where observations show cells before they affect rewards. Refuse if they add noise."""
        experiments = self._experiments
        shown = [sample for sample in samples if not sample.difference.in_reward][:6]
        if 2 * len(shown) < min(len(samples), 6):
            return
        components = frozenset().union(*(sample.difference.components for sample in shown))
        counts_later = noisy = 0
        for episode, _, (step, _, own), _, _, change in shown:
            counts_later += bool(change and experiments.difference(episode, change, step + 1, step + 32))
            other = experiments.difference(episode, lambda _: experiments.runner.reseed(1), step, step + 1)
            noisy += bool(other and own and own <= other.components)
        order.previews.append((components, counts_later > 0))
        if counts_later and noisy > len(shown) / 2:
            raise CannotRedrawError(
                order.column.path, "observations show it ahead of its time, but with noise"
            )

    def _follow_changes(self, order: RevealOrder, is_queue: bool) -> None:
        """Record whether steps shorten, extend or refill the series. Refuse if they change its future."""
        column, sampler, fit = order.column, self.sampler, next(fit for fit in order.fits if fit)
        first = self._experiments.episode(0)
        length = len(column.table(sampler.cells(first, column.path)[0]))
        if is_queue:
            order.may_resize, order.last_cell = (
                True,
                self._last_cell_of(column) if len(order.fits) == 1 else None,
            )
            return
        is_refilled = False
        for episode in map(self._experiments.episode, range(4)):
            tables = [column.table(cells) for cells in sampler.cells(episode, column.path) if np.ndim(cells)]
            passed = self._experiments.trace(episode, lambda roots: fit.passed(roots, np.inf))
            for before, after, count, now in zip(tables, tables[1:], passed, passed[1:], strict=False):
                order.may_resize |= len(after) > len(before)
                shared = min(len(before), len(after))
                changed = np.flatnonzero((codes_of(before[:shared]) != codes_of(after[:shared])).any(1))
                if len(changed) and count >= length - 2:
                    is_refilled |= changed[0] < length - 2
                elif len(changed) and changed[-1] > max(count, now):
                    raise CannotRedrawError(column.path, "steps change the part that is still to come")
        if not order.may_resize and (is_refilled or self._is_refilled_later(fit, column, length)):
            order.period = fit.rate * length

    def _is_refilled_later(self, fit: CounterFit, column: Column, length: int) -> bool:
        """Whether the series is redrawn once the counter, set to the last rows, runs past the end."""
        roots = self._experiments.go_to(self._experiments.episode(0), 0)
        before, count = read(roots, column.path), follow_path(roots, fit.counter)
        if not isinstance(count, int | np.integer) or fit.sign < 0:
            return False
        try:
            put(roots, fit.counter, type(count)(fit.rate * (length - 2)))
            for _ in range(int(4 * max(fit.rate, 1))):
                if self._experiments.step(self._experiments.runner.choose(self._experiments.rng)).rewards[-1]:
                    break
        except Exception:  # the episode never gets there
            return False
        after = read(roots, column.path)
        return np.ndim(after) > 0 and not equal(column.table(before)[:-4], column.table(after)[:-4])

    def _last_cell_of(self, column: Column) -> Path | None:
        """A field that holds the cell which the last step removed."""
        plays, onset = self._baseline.plays, self._baseline.onsets[column.path]
        removed = [
            (column.table(before.fields[column.path])[-len(now) - 1, 0], after.fields)
            for play in plays
            for before, after in zip(play[onset:], play[onset + 1 :], strict=False)
            if np.size(now := after.fields[column.path]) < np.size(before.fields[column.path])
            and np.ndim(now)
        ]
        starts = self._baseline.starts[0].fields
        scalars = (path for path in self._baseline.onsets if number_of(starts[path]) is not None)
        return next(
            (at for at in scalars if removed and all(equal(cell, fields[at]) for cell, fields in removed)),
            None,
        )
