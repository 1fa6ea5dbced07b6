"""The kinds of future that an environment can hold, and how each is drawn anew."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.futures.cells import Cells, codes_of, is_listed, reordered, with_cells
from mctsplan.adapters.futures.conditioning import Line, Matrix
from mctsplan.adapters.futures.fields import name_of, put, read
from mctsplan.adapters.futures.order import QUEUE, Column, Fit
from mctsplan.adapters.state.generator_paths import Path, follow_path


class UnfitError(Exception):
    """A future cannot be drawn anew."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(reason)
        self.field = f"`{name_of(path)}`" if path else "something"


class Draw(NamedTuple):
    """The chance behind one simulation's future. Series share it, so that they vary together as they do."""

    rng: np.random.Generator
    place: float
    """From 0 to 1: where in the donors' rows, laid end to end, series of independent rows begin."""
    donor: int
    shifts: dict[int, Matrix]
    """By the id of a line, what moves that donor's future to follow the real past."""


class Future(ABC):
    path: Path

    @abstractmethod
    def hold(self, roots: list[Any]) -> Any:
        """What `redraw` needs to know of this state."""

    @abstractmethod
    def redraw(self, roots: list[Any], held: Any, draw: Draw) -> None: ...

    @abstractmethod
    def revealed(self, roots: list[Any]) -> Any:
        """What stands for the field in a key."""


@dataclass
class Secret(Future):
    """A seed, or a number drawn one step before its use. Nothing of it is known."""

    path: Path
    pool: list[Any]
    is_seed: bool

    def __post_init__(self) -> None:
        is_whole = isinstance(self.pool[0], int | np.integer | np.ndarray) and self.is_seed
        self._span = (int(np.min(self.pool)), int(np.max(self.pool))) if is_whole else None

    def hold(self, roots: list[Any]) -> Any:
        return None

    def redraw(self, roots: list[Any], held: Any, draw: Draw) -> None:
        value = self.pool[int(draw.place * len(self.pool))]
        if isinstance(value, np.random.SeedSequence):
            value = np.random.SeedSequence(draw.rng.bit_generator.random_raw())
        elif self._span:
            low, high = self._span
            words = [
                low + int(word) % (high - low + 1)
                for word in draw.rng.bit_generator.random_raw(np.size(value))
            ]
            value = np.array(words, value.dtype) if isinstance(value, np.ndarray) else type(value)(words[0])
        is_series = isinstance(value, np.ndarray)
        put(roots, self.path, with_cells(follow_path(roots, self.path), value) if is_series else value)

    def revealed(self, roots: list[Any]) -> Any:
        return None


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
        return Line(codes, isinstance(cells.flat[0], int | float | np.number))

    def known(self, roots: list[Any], length: int) -> list[int]:
        return [min(fit.passed(roots, self.period), length) if fit else length for fit in self.fits]

    def hold(self, roots: list[Any]) -> HeldSeries | None:
        value, cells = follow_path(roots, self.path), read(roots, self.path)
        if not isinstance(cells, np.ndarray) or not cells.size:
            return None
        table = self.column.table(cells)
        length, usual = len(table), self.donors.shape[1]
        if table.shape[1] != len(self.fits) or not (length == usual or self.may_resize or self.is_deck):
            raise UnfitError(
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
                codes[start : start + len(seen)] = codes_of(np.fromiter(seen, object, len(seen)))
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
                raise UnfitError(self.path, "it has grown longer than after any reset")
        for line, place in zip(self.lines, self.drawn, strict=True):
            future = rows[held.known[place] :, place]
            if len(future) and (shift := draw.shifts.get(id(line))) is not None:
                moved = line.moved(codes_of(future), shift)
                future = moved.astype(np.int64) if line.is_whole else moved
            table[held.known[place] :, place] = future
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


@dataclass
class Events(Future):
    """Rows that each wait for their time, such as arrivals; or one such time."""

    path: Path
    place: int
    """The column of the times."""
    fit: Fit
    donors: list[Cells]
    like: Any = None
    """One row, as the environment holds it."""
    waits: list[float] = field(default_factory=list)
    """Where steps draw one time after another: how long the next one was seen to be away."""

    def __post_init__(self) -> None:
        self._times = [self._times_of(donor) for donor in self.donors]
        self._is_counted = len({len(donor) for donor in self.donors}) == 1
        self._latest: tuple[Any, list[Cells]] = None, []

    def _times_of(self, cells: Cells) -> Matrix:
        return codes_of(cells if cells.ndim == 1 else cells[:, self.place])

    def _split(self, roots: list[Any]) -> tuple[Cells, int, float]:
        """The rows whose time has come, the number of the others, and the latest time that has come."""
        value = read(roots, self.path)
        cells, now = value if isinstance(value, np.ndarray) else np.array([value]), self.fit.reached(roots)
        if not cells.size:
            return self.donors[0][:0], 0, now
        has_come = self._times_of(cells) <= now
        return cells[has_come], int((~has_come).sum()), now

    def hold(self, roots: list[Any]) -> Any:
        return self._split(roots)

    def _later(self, count: int, now: float) -> list[Cells]:
        """Each donor's rows that are still to come. If their number is known, it must match."""
        if self._latest[0] != (count, now):
            later = [donor[times > now] for donor, times in zip(self.donors, self._times, strict=True)]
            if self._is_counted:
                enough = sorted((rows for rows in later if len(rows) >= count), key=len)
                longest = len(enough[:16][-1]) if enough else 0
                later = [rows[:count] for rows in enough if len(rows) <= longest]
            self._latest = (count, now), later
        return self._latest[1]

    def redraw(self, roots: list[Any], held: Any, draw: Draw) -> None:
        (come, count, now), value = held, follow_path(roots, self.path)
        if self._is_counted and not count:
            return
        if self.waits:
            time = now + self.waits[int(draw.place * len(self.waits))]
            put(roots, self.path, type(value)(time if isinstance(value, float) else np.ceil(time - 1e-3)))
            return
        if later := self._later(count, now):
            rows = later[int(draw.place * len(later))]
        else:  # no donor has as many to come, so one's whole schedule is put off until now
            rows = self.donors[int(draw.place * len(self.donors))][:count].copy()
            times = rows if rows.ndim == 1 else rows[:, self.place]
            times += type(times[0])(np.ceil(now))
        is_scalar = not isinstance(read(roots, self.path), np.ndarray) if count == 1 else False
        cells = np.concatenate([come, rows]) if len(come) and len(rows) else come if len(come) else rows
        put(roots, self.path, type(value)(rows[0]) if is_scalar else with_cells(value, cells, self.like))

    def revealed(self, roots: list[Any]) -> Any:
        come, count, _ = self._split(roots)
        return [come, count * self._is_counted]
