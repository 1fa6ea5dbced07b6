"""A series as a future: rows that are revealed one after another."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.futures.cells import Cells, Column, codes_of, is_listed, with_rows
from mctsplan.adapters.gymnasium.futures.counters import QUEUE, CounterFit
from mctsplan.adapters.gymnasium.futures.fields import put, read, write
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError, Draw, Future
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Line
from mctsplan.adapters.gymnasium.futures.statistics import Matrix
from mctsplan.adapters.python_state.generator_paths import Path, follow_path


def _forward_filled(codes: Matrix, cells: Cells) -> Matrix:
    """The codes along the last axis, with each NaN among the cells replaced by the value before it."""
    gaps = np.asarray(cells != cells, bool)
    if gaps.shape != codes.shape or not gaps.any():
        return codes
    places = np.maximum.accumulate(np.where(gaps, 0, np.arange(codes.shape[-1])), axis=-1)
    return np.take_along_axis(codes, np.maximum(places, (~gaps).argmax(-1)[..., None]), -1)


@dataclass
class RevealOrder:
    """How a series is revealed, as experiments have shown."""

    column: Column
    fits: list[CounterFit | None]
    """For each column. One without a fit is the same in every episode, and so is known."""
    delay: int
    """The steps after a reset at which the series is drawn."""
    period: float = np.inf
    """The counter's range between refills."""
    may_resize: bool = False
    last_cell: Path | None = None
    """An attribute that holds the cell which was removed last."""
    previews: list[tuple[frozenset[int], bool]] = field(default_factory=list)
    """For each column that observations show early: their components, and whether it matters later too."""


class SeriesState(NamedTuple):
    """A series in one state, and how much of it has been revealed there."""

    cells: Cells
    table: Cells
    known: list[int]
    """For each column, how many of its leading rows have been revealed."""
    last_cell: list[Any]
    deck: NDArray[np.intp] | None
    """The indices of a deck's rows. The unrevealed ones are sorted, so that their real order is lost."""
    rows: list[Any] | None
    """A deck's own row objects, if it is a list of them."""


@dataclass
class Series(Future):
    """Rows that are revealed one after another."""

    order: RevealOrder
    donors: Cells
    """By donor, row and column."""
    is_deck: bool
    last_cells: list[Any]
    """The value of `order.last_cell` in each donor."""
    is_independent: bool = False
    """Whether the rows are independent of everything, and identically distributed."""

    def __post_init__(self) -> None:
        self.column, self.fits, self.path = self.order.column, self.order.fits, self.order.column.path
        self.drawn = [place for place, fit in enumerate(self.fits) if fit]
        self.is_queue = any(fit and fit.counter == QUEUE for fit in self.fits)
        self._pool = self.donors.reshape(-1, self.donors.shape[2])
        self.lines = [] if self.is_deck else [self._line(place) for place in self.drawn]

    def _line(self, place: int) -> Line:
        cells = self.donors[:, :, place]
        codes = codes_of(cells)
        if self.order.last_cell:
            codes = np.column_stack([codes_of(np.array(self.last_cells)), codes])
        return Line(
            _forward_filled(codes, cells), isinstance(cells.flat[0], int | float | np.number | np.bool_)
        )

    def known(self, roots: list[Any], length: int) -> list[int]:
        return [min(fit.passed(roots, self.order.period), length) if fit else length for fit in self.fits]

    def read_known(self, roots: list[Any]) -> SeriesState | None:
        value, cells = follow_path(roots, self.path), read(roots, self.path)
        if not isinstance(cells, np.ndarray) or not cells.size:
            return None
        table = self.column.table(cells)
        length, usual = len(table), self.donors.shape[1]
        if table.shape[1] != len(self.fits) or not (length == usual or self.order.may_resize or self.is_deck):
            raise CannotRedrawError(
                self.path, f"it has {length} rows here, and {usual} after a reset without options"
            )
        known, order = self.known(roots, length), None
        if self.is_deck:
            first = min(known)
            order = np.concatenate([np.arange(first), first + np.lexsort(codes_of(table[first:]).T)])
        rows = list(value) if self.is_deck and is_listed(value) else None
        last_cell = [follow_path(roots, self.order.last_cell)] if self.order.last_cell else []
        return SeriesState(cells, table, known, last_cell, order, rows)

    def start_of(self, state: SeriesState) -> int:
        """The donors' row that corresponds to the first row that the state still holds."""
        return max(self.donors.shape[1] - len(state.table), 0)

    def past(self, state: SeriesState | None) -> list[tuple[Matrix, slice]]:
        """For each line, codes aligned with the donors', and the slice of them that is revealed."""
        found = []
        for line, place in zip(self.lines, self.drawn, strict=False):
            codes, start, seen = np.zeros(line.codes.shape[1]), line.codes.shape[1], []
            if state:
                start, seen = (
                    self.start_of(state),
                    [*state.last_cell, *state.table[: state.known[place], place]],
                )
                seen = seen[: len(codes) - start]
                cells = np.fromiter(seen, object, len(seen))
                codes[start : start + len(seen)] = _forward_filled(codes_of(cells), cells)
            found.append((codes, slice(start, start + len(seen))))
        return found

    def redraw(self, roots: list[Any], state: SeriesState | None, draw: Draw) -> None:
        if state is None:
            return
        value, table = follow_path(roots, self.path), state.table
        if state.deck is not None:
            order = state.deck.copy()
            draw.rng.shuffle(order[min(state.known) :])
            if state.rows is not None:
                order = len(order) - 1 - order[::-1] if self.column.backwards else order
                put(roots, self.path, with_rows(value, [state.rows[index] for index in order.tolist()]))
                return
            table = table[order]
        else:
            table = self._continued(state, draw)
        write(roots, self.path, self.column.field(table, state.cells))

    def _continued(self, state: SeriesState, draw: Draw) -> Cells:
        table, length = state.table.copy(), len(state.table)
        if self.is_independent:
            start = int(draw.quantile * len(self._pool))
            rows = self._pool.take(np.arange(start, start + length), 0, mode="wrap")
        else:
            rows = self.donors[draw.donor, self.start_of(state) :]
            if len(rows) < length:
                raise CannotRedrawError(self.path, "it has grown longer than after any reset")
        for line, place in zip(self.lines, self.drawn, strict=True):
            future = rows[state.known[place] :, place]
            if len(future) and (shift := draw.shifts.get(line)) is not None:
                moved = line.moved(codes_of(future), shift)
                moved = moved.astype(np.int64) if line.is_whole else moved
                future = np.where(future != future, future, moved)  # a NaN stays NaN
            table[state.known[place] :, place] = future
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
