"""All the futures of one problem, redrawn together at the start of each simulation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of, is_scalar
from mctsplan.adapters.gymnasium.futures.fields import put, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError, Draw, Future
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Conditioner, Continuation, Line
from mctsplan.adapters.gymnasium.futures.redraw.neighbours import Neighbours
from mctsplan.adapters.gymnasium.futures.redraw.series import Series
from mctsplan.adapters.gymnasium.futures.statistics import Matrix
from mctsplan.adapters.python_state.digests import Outline
from mctsplan.adapters.python_state.generator_paths import Path, follow_path

_FEWEST_OUTLIERS, _MOST_SOURCES = 4, 8
_ATYPICAL = "a reset without options draws quite other values"


@dataclass
class FuturesState:
    """What is known of the futures in one state."""

    parts: list[Any]
    context: Matrix
    continuation: Continuation | None = None
    cells: dict[Line, dict[int, Matrix]] = field(default_factory=dict)


class Futures:
    """Redraws a problem's futures jointly, given what its observations have revealed."""

    def __init__(self, futures: list[Future], context: dict[Path, Matrix]) -> None:
        """`context` holds the other fields that a reset draws and shows, with their codes in each donor."""
        self.futures, self._context = futures, {path: codes.shape[1] for path, codes in context.items()}
        self._series = [one for one in futures if isinstance(one, Series) and one.lines]
        lines = [line for series in self._series for line in series.lines]
        count = len(lines[0].codes) if lines else 0
        self._conditioner = Conditioner(
            lines, np.hstack([np.zeros((count, 0)), *context.values()][: None if lines else 1])
        )
        self._neighbours = self._find_neighbours()
        self.are_independent = not self._neighbours and self._conditioner.are_independent()
        for series in self._series:
            series.is_independent = self.are_independent and all(
                line.is_stationary() for line in series.lines
            )

    def _find_neighbours(self) -> list[Neighbours]:
        fits = {
            line: series.order.fits[place]
            for series in self._series
            for line, place in zip(series.lines, series.drawn, strict=True)
            if not series.is_queue and series.order.period == np.inf
        }
        found = []
        for line, fit in fits.items():
            sources = [
                one
                for one, other in fits.items()
                if fit and other and other[:3] == fit[:3] and other.offset < fit.offset
            ]
            if line.is_numeric and 0 < len(sources) <= _MOST_SOURCES:
                found.append(Neighbours(line, sources))
        return [one for one in found if one.beat_a_regression()]

    def read_known(self, roots: list[Any]) -> FuturesState:
        context = [
            np.resize(codes_of(read(roots, path)), size)
            for path, size in ({} if self.are_independent else self._context).items()
        ]
        return FuturesState(
            [future.read_known(roots) for future in self.futures], np.concatenate([np.zeros(0), *context])
        )

    def require_in_range(self, state: FuturesState) -> None:
        """Refuse a series whose revealed part is not of the kind that private resets draw."""
        for future, part in zip(self.futures, state.parts, strict=True):
            if part and isinstance(future, Series) and future.is_independent:
                for line, place in zip(future.lines, future.drawn, strict=True):
                    seen = codes_of(part.table[: part.known[place], place])
                    outliers = ((seen < line.values[0]) | (seen > line.values[-1])).sum()
                    if line.is_numeric and outliers >= max(_FEWEST_OUTLIERS, len(seen) / 2):
                        raise CannotRedrawError(future.path, _ATYPICAL)

    def require_typical(self, roots: list[Any]) -> None:
        """Refuse a series whose mean or spread is unlike any donor's. The real future decides only that."""
        for series in self._series:
            state = series.read_known(roots)
            for line, place in zip(series.lines, series.drawn, strict=True) if state else ():
                assert state
                own, others = codes_of(state.table[:, place]), line.codes[:, -len(state.table) :]
                for measure in (np.mean, np.std) if line.is_numeric else ():
                    usual = measure(others, axis=1)
                    if abs(measure(own) - np.median(usual)) > 0.75 * np.ptp(usual) + 1e-9:
                        raise CannotRedrawError(series.path, _ATYPICAL)

    def _continuation(self, state: FuturesState) -> Continuation:
        if state.continuation is None:
            parts = {id(future): part for future, part in zip(self.futures, state.parts, strict=True)}
            pasts = [past for series in self._series for past in series.past(parts[id(series)])]
            state.continuation = self._conditioner.continuation(pasts, state.context)
            known = dict(zip(self._conditioner.lines, pasts, strict=True))
            for one in self._neighbours:
                ahead = min(one.target.codes.shape[1], *(known[line][1].stop for line in one.sources))
                state.cells[one.target] = {
                    row: one.candidates(np.array([known[line][0][row] for line in one.sources]))
                    for row in range(known[one.target][1].stop, ahead)
                }
        return state.continuation

    def redraw(self, roots: list[Any], state: FuturesState, rng: np.random.Generator) -> None:
        quantile = rng.random()
        if self.are_independent:
            draw = Draw(rng, quantile, int(quantile * self._conditioner.count), {}, {})
        else:
            draw = Draw(rng, quantile, *self._continuation(state).pick(quantile), state.cells)
        for future, part in zip(self.futures, state.parts, strict=True):
            future.redraw(roots, part, draw)

    @contextmanager
    def hidden_from_keys(self, roots: list[Any]) -> Iterator[dict[int, Any]]:
        """Keep unrevealed parts out of a key. Yields what stands for each future's container, by its id."""
        labels, scalars = {}, []
        for future in self.futures:
            value, revealed = follow_path(roots, future.path), Outline().of(future.revealed(roots))
            if not is_scalar(value):
                labels[id(value)] = revealed
            elif value is not None:
                scalars.append((future.path, value, repr(revealed)))
        for path, _, label in scalars:
            put(roots, path, label)
        try:
            yield labels
        finally:
            for path, value, _ in scalars:
                put(roots, path, value)
