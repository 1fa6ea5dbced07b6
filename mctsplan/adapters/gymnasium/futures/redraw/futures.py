"""All the futures of one problem, drawn anew together at the start of each simulation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of, is_scalar
from mctsplan.adapters.gymnasium.futures.fields import put, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError, Draw, Future
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Conditioner, Continuation, Line, Matrix
from mctsplan.adapters.gymnasium.futures.redraw.neighbours import Neighbours
from mctsplan.adapters.gymnasium.futures.redraw.series import Series
from mctsplan.adapters.python_state.digests import Outline
from mctsplan.adapters.python_state.generator_paths import Path, follow_path

_FEWEST_STRAYS, _MOST_SOURCES = 4, 8


@dataclass
class Held:
    """What is known of the futures in one state."""

    parts: list[Any]
    context: Matrix
    continuation: Continuation | None = None
    cells: dict[Line, dict[int, Matrix]] = field(default_factory=dict)


class Futures:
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
            line: series.fits[place]
            for series in self._series
            for line, place in zip(series.lines, series.drawn, strict=True)
            if not series.is_queue and series.period == np.inf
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
        return [one for one in found if one.tell_more_than_a_regression()]

    def read_known(self, roots: list[Any]) -> Held:
        context = [
            np.resize(codes_of(read(roots, path)), size)
            for path, size in ({} if self.are_independent else self._context).items()
        ]
        return Held(
            [future.read_known(roots) for future in self.futures], np.concatenate([np.zeros(0), *context])
        )

    def require_in_range(self, held: Held) -> None:
        """Refuse a series whose revealed part is not of the kind that private resets draw."""
        for future, part in zip(self.futures, held.parts, strict=True):
            if part and isinstance(future, Series) and future.is_independent:
                for line, place in zip(future.lines, future.drawn, strict=True):
                    seen = codes_of(part.table[: part.known[place], place])
                    strays = ((seen < line.values[0]) | (seen > line.values[-1])).sum()
                    if line.is_numeric and strays >= max(_FEWEST_STRAYS, len(seen) / 2):
                        raise CannotRedrawError(
                            future.path, "a reset without options draws quite other values"
                        )

    def require_typical(self, roots: list[Any]) -> None:
        """Refuse a series whose mean or spread no donor comes near. Only the verdict uses its future."""
        for series in self._series:
            held = series.read_known(roots)
            for line, place in zip(series.lines, series.drawn, strict=True) if held else ():
                assert held
                own, others = codes_of(held.table[:, place]), line.codes[:, -len(held.table) :]
                for measure in (np.mean, np.std) if line.is_numeric else ():
                    usual = measure(others, axis=1)
                    if abs(measure(own) - np.median(usual)) > 0.75 * np.ptp(usual) + 1e-9:
                        raise CannotRedrawError(
                            series.path, "a reset without options draws quite other values"
                        )

    def _continuation(self, held: Held) -> Continuation:
        if held.continuation is None:
            parts = {id(future): part for future, part in zip(self.futures, held.parts, strict=True)}
            pasts = [past for series in self._series for past in series.past(parts[id(series)])]
            held.continuation = self._conditioner.continuation(pasts, held.context)
            known = dict(zip(self._conditioner.lines, pasts, strict=True))
            for one in self._neighbours:
                ahead = min(one.target.codes.shape[1], *(known[line][1].stop for line in one.sources))
                held.cells[one.target] = {
                    row: one.candidates(np.array([known[line][0][row] for line in one.sources]))
                    for row in range(known[one.target][1].stop, ahead)
                }
        return held.continuation

    def redraw(self, roots: list[Any], held: Held, rng: np.random.Generator) -> None:
        place = rng.random()
        if self.are_independent:
            draw = Draw(rng, place, int(place * self._conditioner.count), {}, {})
        else:
            draw = Draw(rng, place, *self._continuation(held).pick(place), held.cells)
        for future, part in zip(self.futures, held.parts, strict=True):
            future.redraw(roots, part, draw)

    @contextmanager
    def hidden_from_keys(self, roots: list[Any]) -> Iterator[dict[int, Any]]:
        """Keep the futures out of a key. It gives what stands for their holders, by id."""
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
