"""A series as a future: rows that are revealed one after another."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.futures.cells import Cells, codes_of, is_listed, reordered, with_cells
from mctsplan.adapters.gymnasium.futures.detect.sampling import QUEUE, Column, Fit
from mctsplan.adapters.gymnasium.futures.fields import put, read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError, Draw, Future
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Line, Matrix
from mctsplan.adapters.python_state.generator_paths import Path, follow_path


def _bridged(codes: Matrix, cells: Cells) -> Matrix:
    """The codes along the last axis, with each NaN among the cells replaced by the value before it."""
    gaps = np.asarray(cells != cells, bool)
    if gaps.shape != codes.shape or not gaps.any():
        return codes
    places = np.maximum.accumulate(np.where(gaps, 0, np.arange(codes.shape[-1])), axis=-1)
    return np.take_along_axis(codes, np.maximum(places, (~gaps).argmax(-1)[..., None]), -1)


class HeldSeries(NamedTuple):
    cells: Cells
    table: Cells
    known: list[int]
    """For each column, how many of its leading rows have been revealed."""
    echo: list[Any]
    order: NDArray[np.intp] | None
    """The rows of a deck, with the unrevealed ones sorted so that their real order counts for nothing."""
    rows: list[Any] | None


@dataclass
class Series(Future):
    """Rows that are revealed one after another."""

    column: Column
    fits: list[Fit | None]
    """For each column. One without a fit is the same in every episode, and so is known."""
    donors: Cells
    """By donor, row and column."""
    is_deck: bool
    period: float = np.inf
    """The counter's range between refills."""
    may_resize: bool = False
    echo: Path | None = None
    """An attribute that holds the cell which was removed last."""
    echoes: list[Any] = field(default_factory=list)
    """Its value in each donor."""
    is_independent: bool = False
    """Whether the rows are alike, and tell nothing of one another or of anything else."""

    def __post_init__(self) -> None:
        self.path = self.column.path
        self.drawn = [place for place, fit in enumerate(self.fits) if fit]
        self.is_queue = any(fit and fit.counter == QUEUE for fit in self.fits)
        self._pool = self.donors.reshape(-1, self.donors.shape[2])
        self.lines = [] if self.is_deck else [self._line(place) for place in self.drawn]

    def _line(self, place: int) -> Line:
        cells = self.donors[:, :, place]
        codes = (
            np.column_stack([codes_of(np.array(self.echoes)), codes_of(cells)])
            if self.echo
            else codes_of(cells)
        )
        return Line(_bridged(codes, cells), isinstance(cells.flat[0], int | float | np.number | np.bool_))

    def known(self, roots: list[Any], length: int) -> list[int]:
        return [min(fit.passed(roots, self.period), length) if fit else length for fit in self.fits]

    def read_known(self, roots: list[Any]) -> HeldSeries | None:
        value, cells = follow_path(roots, self.path), read(roots, self.path)
        if not isinstance(cells, np.ndarray) or not cells.size:
            return None
        table = self.column.table(cells)
        length, usual = len(table), self.donors.shape[1]
        if table.shape[1] != len(self.fits) or not (length == usual or self.may_resize or self.is_deck):
            raise CannotRedrawError(
                self.path, f"it has {length} rows here, and {usual} after a reset without options"
            )
        known, order = self.known(roots, length), None
        if self.is_deck:
            first = min(known)
            order = np.concatenate([np.arange(first), first + np.lexsort(codes_of(table[first:]).T)])
        rows = list(value) if self.is_deck and is_listed(value) else None
        return HeldSeries(
            cells, table, known, [follow_path(roots, self.echo)] if self.echo else [], order, rows
        )

    def start_of(self, held: HeldSeries) -> int:
        """The donors' row that corresponds to the first one held."""
        return max(self.donors.shape[1] - len(held.table), 0)

    def past(self, held: HeldSeries | None) -> list[tuple[Matrix, slice]]:
        """For each line, codes that lie like a donor's, and where among them the revealed ones are."""
        found = []
        for line, place in zip(self.lines, self.drawn, strict=False):
            codes, start, seen = np.zeros(line.codes.shape[1]), line.codes.shape[1], []
            if held:
                start, seen = self.start_of(held), [*held.echo, *held.table[: held.known[place], place]]
                seen = seen[: len(codes) - start]
                cells = np.fromiter(seen, object, len(seen))
                codes[start : start + len(seen)] = _bridged(codes_of(cells), cells)
            found.append((codes, slice(start, start + len(seen))))
        return found

    def redraw(self, roots: list[Any], held: HeldSeries | None, draw: Draw) -> None:
        if held is None:
            return
        value, table = follow_path(roots, self.path), held.table
        if held.order is not None:
            order = held.order.copy()
            draw.rng.shuffle(order[min(held.known) :])
            if held.rows is not None:
                order = len(order) - 1 - order[::-1] if self.column.backwards else order
                put(roots, self.path, reordered(value, held.rows, order))
                return
            table = table[order]
        else:
            table = self._continued(held, draw)
        put(roots, self.path, with_cells(value, self.column.field(table, held.cells)))

    def _continued(self, held: HeldSeries, draw: Draw) -> Cells:
        table, length = held.table.copy(), len(held.table)
        if self.is_independent:
            start = int(draw.place * len(self._pool))
            rows = self._pool.take(np.arange(start, start + length), 0, mode="wrap")
        else:
            rows = self.donors[draw.donor, self.start_of(held) :]
            if len(rows) < length:
                raise CannotRedrawError(self.path, "it has grown longer than after any reset")
        for line, place in zip(self.lines, self.drawn, strict=True):
            future = rows[held.known[place] :, place]
            if len(future) and (shift := draw.shifts.get(line)) is not None:
                moved = line.moved(codes_of(future), shift)
                moved = moved.astype(np.int64) if line.is_whole else moved
                future = np.where(future != future, future, moved)  # a gap stays one
            table[held.known[place] :, place] = future
            for row, values in draw.cells.get(line, {}).items():
                value = values[draw.rng.integers(len(values))]
                table[row, place] = int(value) if line.is_whole else value
        return table

    def revealed(self, roots: list[Any]) -> Any:
        cells = read(roots, self.path)
        if not isinstance(cells, np.ndarray) or not cells.size:
            return None
        table = self.column.table(cells)
        known = self.known(roots, len(table))
        if self.is_deck:
            rest = codes_of(table[min(known) :])
            return [table[: min(known)], rest[np.lexsort(rest.T)]]
        return [len(table), *(table[:count, place] for place, count in enumerate(known))]
