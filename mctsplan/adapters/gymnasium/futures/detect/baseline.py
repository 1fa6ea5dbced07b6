"""Unchanged private episodes, which show what fields are random and what fields the observations reveal."""

import time
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of, numbers_in
from mctsplan.adapters.gymnasium.futures.counters import clocks_in, counters_in
from mctsplan.adapters.gymnasium.futures.episodes import Experiments
from mctsplan.adapters.gymnasium.futures.fields import Fields, equal, read
from mctsplan.adapters.gymnasium.futures.statistics import Matrix, Vector, follow_from, matrix_of
from mctsplan.adapters.python_state.generator_paths import Path

_STARTS, _FEWEST_STARTS, _PLAYS, _STEPS = 24, 8, 4, 32
_SLOW_RESET = 0.02
"""In seconds. A problem whose fastest reset takes longer is reset fewer times."""
_MOST_CELLS = 64


class Reading(NamedTuple):
    """The fields and the observation of one state."""

    fields: Fields
    seen: Vector
    is_last: bool = False
    """Whether the episode has ended, in which case the observation may be a placeholder."""


def differing(readings: list[Reading]) -> list[Path]:
    """The fields that are not the same in all of these states."""
    paths = dict.fromkeys(path for reading in readings for path in reading.fields)
    first = readings[0].fields
    return [at for at in paths if not all(equal(first[at], one.fields[at]) for one in readings[1:])]


def codes_in(readings: list[Reading], path: Path) -> Matrix:
    """A row for each state, and a column for each of the field's cells."""
    return matrix_of([codes_of(reading.fields[path]).ravel() for reading in readings])


def shown_cells(readings: list[Reading], path: Path) -> dict[int, bool]:
    """For some of the field's cells that vary, whether they can be read off the observation."""
    codes = codes_in(readings, path)
    varying = np.flatnonzero(np.ptp(codes, axis=0))
    varying = varying[np.linspace(0, len(varying) - 1, min(len(varying), _MOST_CELLS)).astype(int)]
    follows = follow_from(matrix_of([reading.seen for reading in readings]), codes[:, varying])
    return dict(zip(varying.tolist(), follows.tolist(), strict=True))


class Baseline:
    """Readings of many starts and of a few whole episodes, on which all further experiments build."""

    def __init__(self, experiments: Experiments, steps: int = _STEPS) -> None:
        self.experiments, self._runner, self._steps = experiments, experiments.runner, steps
        experiments.learn_endings()
        self.carried = self._find_carried()
        """The fields that carry over a reset, such as a count of episodes."""
        self.starts = [self._start() for _ in range(_FEWEST_STARTS if self.is_slow else _STARTS)]
        self.plays = [self._play() for _ in range(2 if self.is_slow else _PLAYS)]
        self.onsets = dict.fromkeys(differing(self.starts), 0)
        """For each random field, the number of steps after which it first differs between episodes."""
        for steps in range(1, max(map(len, self.plays))):
            readings = [play[steps] for play in self.plays if len(play) > steps]
            self.onsets |= {path: steps for path in differing(readings) if path not in self.onsets}

    def reading(self) -> Reading:
        return Reading(self._runner.fields(), numbers_in(self._runner.seen()))

    def _start(self, seed: int | None = None) -> Reading:
        self.experiments.start(seed)
        return self.reading()

    def _play(self) -> list[Reading]:
        """One episode. All use the same actions where masks allow, so that they differ only by chance."""
        readings: list[Reading] = []
        if self.experiments.play(0, self._steps, lambda: readings.append(self.reading())).has_ended:
            readings[-1] = readings[-1]._replace(is_last=True)
        return readings

    def _find_carried(self) -> set[Path]:
        experiments, seconds, starts = self.experiments, [], []
        for again, steps in [(False, 0), (False, 0), (True, 0), (True, _STEPS // 4)]:
            if steps:
                experiments.play(0, steps)
            began = time.process_time()
            self._runner.reseed(0)
            experiments.reset(0, again=again)
            seconds.append(time.process_time() - began)
            starts.append(self.reading())
        self.is_slow = min(seconds) > _SLOW_RESET or self._runner.most_steps < _STEPS
        erratic = set(differing(starts[:2]))
        series = [[start.fields[at] for start in starts[1:3]] for at in set(differing(starts[1:3])) - erratic]
        # If a series differs after a second reset with the same seed, the count of episodes must seed it.
        experiments.again = any(
            np.size(one) > 4 and np.shape(one) == np.shape(other) for one, other in series
        )
        return set(differing(starts[1:])) - erratic - experiments.refills.keys()

    @cached_property
    def readings(self) -> list[Reading]:
        return [
            *self.starts,
            *(reading for play in self.plays for reading in play[1:] if not reading.is_last),
        ]

    @cached_property
    def moving(self) -> set[Path]:
        """The fields that steps change."""
        return {path for play in self.plays for path in differing(play)}

    def draws_later(self) -> bool:
        """Whether a series that is constant in these episodes becomes random in longer ones."""
        if max(map(len, self.plays)) <= self._steps or self._steps >= self._runner.most_steps:
            return False
        ends = []
        for _ in range(2):
            self.experiments.play(0, self._runner.most_steps)
            ends.append(self.reading())
        paths = set(differing(ends)) - self.onsets.keys() - self.moving
        return any(np.size(ends[0].fields[path]) >= 8 for path in paths)

    def counters(self) -> list[Path]:
        """The paths of all that steps change and that could be a counter."""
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
        """Whether every observation shows all of a field, or the first does and the field never changes."""
        is_fixed_at_reset = self.onsets[path] == 0 and path not in self.moving
        samples = [self.readings, *[self.starts] * is_fixed_at_reset]
        return any(all(shown_cells(readings, path).values()) for readings in samples)

    def donors(self, paths: list[Path], count: int) -> dict[Path, list[Any]]:
        """These fields after each of `count` more private resets."""
        found: dict[Path, list[Any]] = {path: [] for path in paths}
        for _ in range(count):
            self.experiments.start()
            roots = self._runner.roots()
            for path in paths:
                found[path].append(read(roots, path))
        return found
