"""Whether a random field is hidden state: it affects what happens, and the observations do not show it."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of
from mctsplan.adapters.gymnasium.futures.detect.baseline import (
    Baseline,
    Reading,
    codes_in,
    differing,
    shown_cells,
)
from mctsplan.adapters.gymnasium.futures.episodes import Episode, setting
from mctsplan.adapters.gymnasium.futures.fields import equal, read
from mctsplan.adapters.gymnasium.futures.statistics import EXACT, follow_from, matrix_of, standardised
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path

_TRIALS, _STREAMS, _FEWEST_MEETINGS = 12, 32, 8
_SHOWN_SHARE = 0.6
"""A field is shown if this share of changes to it alter the next observation. A wall may hide a few."""


class HiddenState:
    """Tests fields by giving each the value that it has in another episode."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._experiments = baseline, baseline.experiments

    def includes(self, path: Path) -> bool:
        is_function = self._is_function_of_observation(path)
        if is_function:
            return False
        trials = [trial for index in range(_TRIALS) if (trial := self._trial(path, index))]
        difference = self._experiments.difference
        if not any(difference(episode, setting(path, other), at) for episode, at, _, other in trials):
            return False
        if is_function is False:
            return True
        if (outcomes := shown_cells(self._outcomes, path)) and all(outcomes.values()):
            return False
        others = self._noisy | (set() if self._is_related_to_observation(path) else self._copies_of_fields)
        shows = []
        for episode, at, own, other in trials:
            found = difference(episode, setting(path, self._one_cell(path, own, other)), at, at + 1)
            shows.append(bool(found and found.components - others))
        return bool(np.mean(shows) < _SHOWN_SHARE)

    def _is_function_of_observation(self, path: Path) -> bool | None:
        """Whether equal observations come with equal values; `None` if too few are equal to tell."""
        baseline, values = self._baseline, defaultdict(list)
        for episode, readings in enumerate([*([start] for start in baseline.starts), *baseline.plays]):
            for reading in (one for one in readings if not one.is_last):
                values[reading.seen.tobytes()].append((episode, digest(codes_of(reading.fields[path]))))
        met = [group for group in values.values() if len({episode for episode, _ in group}) > 1]
        if any(len({value for _, value in group}) > 1 for group in met):
            return False
        return True if len(met) >= _FEWEST_MEETINGS else None

    def _trial(self, path: Path, index: int) -> tuple[Episode, int, Any, Any] | None:
        """An episode, a step in it, the field's value there, and a value that it has in another episode."""
        baseline, experiments = self._baseline, self._experiments
        episode = experiments.held_episode(index) if index % 3 == 2 else experiments.episode(index % 4)
        at = baseline.onsets[path] + index // 2
        at = at if at < len(episode.actions) else baseline.onsets[path]
        if at >= len(episode.actions):
            return None
        own = read(self._experiments.go_to(episode, at), path)
        is_fixed = path not in baseline.moving
        alike = baseline.starts if is_fixed else [play[at] for play in baseline.plays if len(play) > at]
        turn = 3 * index % max(len(alike), 1)
        for reading in [*alike[turn:], *alike[:turn], *baseline.readings[::-1]]:
            other = reading.fields[path]
            if isinstance(other, np.ndarray) == isinstance(own, np.ndarray) and not equal(own, other):
                return episode, at, own, other
        return None

    def _one_cell(self, path: Path, own: Any, other: Any) -> Any:
        """`own` with a single cell from `other`, and not one that is known to be shown."""
        if not isinstance(own, np.ndarray) or own.shape != other.shape:
            return other
        differs = np.flatnonzero(codes_of(own) != codes_of(other)).tolist()
        shown = shown_cells(self._baseline.readings, path)
        cell = self._experiments.rng.choice([at for at in differs if not shown.get(at)] or differs)
        changed = own.copy()
        changed.flat[cell] = other.flat[cell]
        return changed

    def _is_related_to_observation(self, path: Path) -> bool:
        """Whether each cell correlates with some observed number, as an angle does with its sine."""
        starts = self._baseline.starts
        seen, codes = matrix_of([start.seen for start in starts]), codes_in(starts, path)[:, :64]
        strengths = np.abs(standardised(seen).T @ standardised(codes)).max(0, initial=0.0)
        return bool((strengths > 0.7).all())

    @cached_property
    def _outcomes(self) -> list[Reading]:
        """What one step leads to, from one state and with different random numbers."""
        experiments, episode = self._experiments, self._experiments.episode(0)
        at, outcomes = min(2, len(episode.actions) - 1), []
        experiments.go_to(episode, at)
        saved = experiments.runner.save()
        for stream in range(_STREAMS if not self._baseline.is_slow else _STREAMS // 4):
            experiments.runner.load(saved)
            experiments.runner.reseed(stream)
            experiments.step(episode.actions[at])
            outcomes.append(self._baseline.reading())
        return outcomes

    @cached_property
    def _noisy(self) -> set[int]:
        """The observation's components that vary with chance, and not with the state alone."""
        outcomes = self._outcomes
        seen = matrix_of([outcome.seen for outcome in outcomes])
        fields = np.hstack([seen[:, :0], *(codes_in(outcomes, path) for path in differing(outcomes))])
        states = len(np.unique(fields, axis=0)) if fields.size else 1
        is_function = [
            len(np.unique(np.column_stack([fields, one]), axis=0)) == states for one in seen.T[:64]
        ]
        if states < len(outcomes) / 2:
            return {index for index, follows in enumerate(is_function) if not follows}
        return set(np.flatnonzero(~follow_from(fields, seen)).tolist())

    @cached_property
    def _copies_of_fields(self) -> set[int]:
        """The observation's components that merely copy a cell of some random field."""
        readings = self._baseline.readings
        seen = standardised(matrix_of([reading.seen for reading in readings]))
        cells = [standardised(codes_in(readings, path)[:, :256]) for path in self._baseline.onsets]
        return {int(at) for part in cells for at in np.flatnonzero(((part.T @ seen) ** 2 > EXACT).any(0))}
