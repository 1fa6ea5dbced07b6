"""A first look at private episodes: which fields are random, and which of those the observations show."""

import time
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.futures.cells import codes_of, numbers_in
from mctsplan.adapters.gymnasium.futures.episodes import Experiments, Vector
from mctsplan.adapters.gymnasium.futures.fields import Fields, clocks_in, counters_in, read
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import Matrix, standardised
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path

_STARTS, _FEWEST_STARTS, _PLAYS, _STEPS = 24, 8, 4, 32
_SLOW_RESET = 0.02
"""Seconds. A problem whose fastest reset takes longer is reset sparingly."""
_MOST_CELLS = 64
_EXACT = 0.999


class Glimpse(NamedTuple):
    """One state of a private episode."""

    fields: Fields
    seen: Vector
    is_last: bool = False
    """The observation of a finished episode may be a placeholder."""


def equal(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        is_alike = np.shape(one) == np.shape(other) and type(one) is type(other)
        return is_alike and (
            one.tobytes() == other.tobytes() or np.array_equal(codes_of(one), codes_of(other))
        )
    return bool(one == other) or digest(one) == digest(other)


def differing(glimpses: list[Glimpse]) -> list[Path]:
    """The fields that are not the same in all of these states."""
    paths = dict.fromkeys(path for glimpse in glimpses for path in glimpse.fields)
    first = glimpses[0].fields
    return [at for at in paths if not all(equal(first[at], one.fields[at]) for one in glimpses[1:])]


def matrix_of(rows: list[Vector]) -> Matrix:
    """The rows, padded with zeros to the same length."""
    matrix = np.zeros((len(rows), max(map(len, rows), default=0)))
    for index, row in enumerate(rows):
        matrix[index, : len(row)] = row
    return matrix


def codes_in(glimpses: list[Glimpse], path: Path) -> Matrix:
    """A row for each state, and a column for each of the field's cells."""
    return matrix_of([codes_of(glimpse.fields[path]).ravel() for glimpse in glimpses])


def follow_from(sources: Matrix, targets: Matrix) -> NDArray[np.bool_]:
    """For each target, whether it is a linear function of the sources or, if those are many, of one."""
    sources, targets = standardised(sources), standardised(targets)
    sources = sources[:, sources.any(0)]
    follows = ~targets.any(0) | ((sources.T @ targets) ** 2 > _EXACT).any(0)
    if sources.shape[1] and 2 * sources.shape[1] + 6 <= len(np.unique(sources, axis=0)) and not follows.all():
        residuals = targets - sources @ np.linalg.lstsq(sources, targets, rcond=None)[0]
        follows |= (residuals**2).sum(0) < 1 - _EXACT
    return np.asarray(follows)


def shown_cells(glimpses: list[Glimpse], path: Path) -> dict[int, bool]:
    """For some of the field's cells that vary, whether they can be read off the observation."""
    codes = codes_in(glimpses, path)
    varying = np.flatnonzero(np.ptp(codes, axis=0))
    varying = varying[np.linspace(0, len(varying) - 1, min(len(varying), _MOST_CELLS)).astype(int)]
    follows = follow_from(matrix_of([glimpse.seen for glimpse in glimpses]), codes[:, varying])
    return dict(zip(varying.tolist(), follows.tolist(), strict=True))


class Census:
    def __init__(self, experiments: Experiments, steps: int = _STEPS) -> None:
        self.experiments, self._ground, self._steps = experiments, experiments.runner, steps
        experiments.learn_endings()
        self.carried = self._find_carried()
        """The fields that a reset does not start anew, such as a count of episodes."""
        self.starts = [self._start() for _ in range(_FEWEST_STARTS if self.is_slow else _STARTS)]
        self.plays = [self._play() for _ in range(2 if self.is_slow else _PLAYS)]
        self.onsets = dict.fromkeys(differing(self.starts), 0)
        """For each random field, the number of steps after which it first is."""
        for steps in range(1, max(map(len, self.plays))):
            glimpses = [play[steps] for play in self.plays if len(play) > steps]
            self.onsets |= {path: steps for path in differing(glimpses) if path not in self.onsets}

    def glimpse(self) -> Glimpse:
        return Glimpse(self._ground.fields(), numbers_in(self._ground.seen()))

    def _start(self, seed: int | None = None) -> Glimpse:
        self.experiments.start(seed)
        return self.glimpse()

    def _play(self) -> list[Glimpse]:
        """All play the same actions, as far as masks allow, so that only chance sets them apart."""
        glimpses: list[Glimpse] = []
        if self.experiments.play(0, self._steps, lambda: glimpses.append(self.glimpse())).has_ended:
            glimpses[-1] = glimpses[-1]._replace(is_last=True)
        return glimpses

    def _find_carried(self) -> set[Path]:
        experiments, seconds, starts = self.experiments, [], []
        for again, steps in [(False, 0), (False, 0), (True, 0), (True, _STEPS // 4)]:
            if steps:
                experiments.play(0, steps)
            began = time.process_time()
            self._ground.reseed(0)
            experiments.reset(0, again=again)
            seconds.append(time.process_time() - began)
            starts.append(self.glimpse())
        self.is_slow = min(seconds) > _SLOW_RESET or self._ground.most_steps < _STEPS
        erratic = set(differing(starts[:2]))
        series = [[start.fields[at] for start in starts[1:3]] for at in set(differing(starts[1:3])) - erratic]
        # A series that differs with the same seed was drawn by the count of episodes.
        experiments.again = any(
            np.size(one) > 4 and np.shape(one) == np.shape(other) for one, other in series
        )
        return set(differing(starts[1:])) - erratic - experiments.refills.keys()

    @cached_property
    def glimpses(self) -> list[Glimpse]:
        return [
            *self.starts,
            *(glimpse for play in self.plays for glimpse in play[1:] if not glimpse.is_last),
        ]

    @cached_property
    def moving(self) -> set[Path]:
        """The fields that steps change."""
        return {path for play in self.plays for path in differing(play)}

    def draws_later(self) -> bool:
        """Whether longer episodes make a series random that these have left alone."""
        if max(map(len, self.plays)) <= self._steps or self._steps >= self._ground.most_steps:
            return False
        ends = []
        for _ in range(2):
            self.experiments.play(0, self._ground.most_steps)
            ends.append(self.glimpse())
        paths = set(differing(ends)) - self.onsets.keys() - self.moving
        return any(np.size(ends[0].fields[path]) >= 8 for path in paths)

    def counters(self) -> list[Path]:
        paths = self.moving - self.carried
        moving = {at: value for play in self.plays for at, value in play[-1].fields.items() if at in paths}
        wholes = [path for path, value in moving.items() if type(value) is int]
        clocks = clocks_in(
            wholes, np.array([[one.fields[at] or 0 for at in wholes] for one in max(self.plays, key=len)])
        )
        return [*counters_in(moving), *clocks]

    def is_only_used_up(self, path: Path) -> bool:
        """Whether steps leave a field alone, or only make it shorter."""
        changes = [
            np.size(after.fields[path]) < np.size(before.fields[path])
            for play in (self.plays if path in self.moving else ())
            for before, after in pairwise(play)
            if not equal(before.fields[path], after.fields[path])
        ]
        return all(changes)

    def constants(self) -> list[Path]:
        return [path for path in self.starts[0].fields if path not in self.onsets and path not in self.moving]

    @cached_property
    def unshown(self) -> list[Path]:
        """The random fields that the observations do not show whole."""
        return [path for path in self.onsets if not self._is_shown(path)]

    def _is_shown(self, path: Path) -> bool:
        """Whether the observations show all of a field: each of them, or the first where it never changes."""
        is_fixed_at_reset = self.onsets[path] == 0 and path not in self.moving
        samples = [self.glimpses, *[self.starts] * is_fixed_at_reset]
        return any(all(shown_cells(glimpses, path).values()) for glimpses in samples)

    def donors(self, paths: list[Path], count: int) -> dict[Path, list[Any]]:
        """These fields after each of `count` more private resets."""
        found: dict[Path, list[Any]] = {path: [] for path in paths}
        for _ in range(count):
            self.experiments.start()
            roots = self._ground.roots()
            for path in paths:
                found[path].append(read(roots, path))
        return found
