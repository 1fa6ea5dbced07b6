"""Whether a random field is hidden state: it bears on what happens, and the observations do not show it."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of
from mctsplan.adapters.gymnasium.futures.detect.census import (
    Census,
    Glimpse,
    codes_in,
    differing,
    equal,
    follow_from,
    matrix_of,
    shown_cells,
)
from mctsplan.adapters.gymnasium.futures.episodes import Episode, setting
from mctsplan.adapters.gymnasium.futures.fields import read
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import standardised
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path

_TRIALS, _LUCKS, _FEWEST_MEETINGS = 12, 32, 8
_SHOWN_SHARE = 0.6
"""A field is shown if so many changes to it alter the very next observation. A wall may absorb a few."""


class HiddenState:
    def __init__(self, census: Census) -> None:
        self._census, self._experiments = census, census.experiments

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
        others = self._noisy | (set() if self._is_related_to_observation(path) else self._taken)
        shows = []
        for episode, at, own, other in trials:
            found = difference(episode, setting(path, self._one_cell(path, own, other)), at, at + 1)
            shows.append(bool(found and found.components - others))
        return bool(np.mean(shows) < _SHOWN_SHARE)

    def _is_function_of_observation(self, path: Path) -> bool | None:
        """Whether equal observations come with equal values; `None` if too few are equal to tell."""
        census, values = self._census, defaultdict(list)
        for episode, glimpses in enumerate([*([start] for start in census.starts), *census.plays]):
            for glimpse in (one for one in glimpses if not one.is_last):
                values[glimpse.seen.tobytes()].append((episode, digest(codes_of(glimpse.fields[path]))))
        met = [group for group in values.values() if len({episode for episode, _ in group}) > 1]
        if any(len({value for _, value in group}) > 1 for group in met):
            return False
        return True if len(met) >= _FEWEST_MEETINGS else None

    def _trial(self, path: Path, index: int) -> tuple[Episode, int, Any, Any] | None:
        """An episode, a step in it, the field's value there, and a value that it has in another episode."""
        census, experiments = self._census, self._experiments
        episode = experiments.held_episode(index) if index % 3 == 2 else experiments.episode(index % 4)
        at = census.onsets[path] + index // 2
        at = at if at < len(episode.actions) else census.onsets[path]
        if at >= len(episode.actions):
            return None
        own = read(self._experiments.go_to(episode, at), path)
        is_fixed = path not in census.moving
        alike = census.starts if is_fixed else [play[at] for play in census.plays if len(play) > at]
        turn = 3 * index % max(len(alike), 1)
        for glimpse in [*alike[turn:], *alike[:turn], *census.glimpses[::-1]]:
            other = glimpse.fields[path]
            if isinstance(other, np.ndarray) == isinstance(own, np.ndarray) and not equal(own, other):
                return episode, at, own, other
        return None

    def _one_cell(self, path: Path, own: Any, other: Any) -> Any:
        """`own` with a single cell from `other`, and not one that is known to be shown."""
        if not isinstance(own, np.ndarray) or own.shape != other.shape:
            return other
        differs = np.flatnonzero(codes_of(own) != codes_of(other)).tolist()
        shown = shown_cells(self._census.glimpses, path)
        cell = self._experiments.rng.choice([at for at in differs if not shown.get(at)] or differs)
        changed = own.copy()
        changed.flat[cell] = other.flat[cell]
        return changed

    def _is_related_to_observation(self, path: Path) -> bool:
        """As an angle is to its sine, which the environment may keep in a field of its own."""
        starts = self._census.starts
        seen, codes = matrix_of([start.seen for start in starts]), codes_in(starts, path)[:, :64]
        strengths = np.abs(standardised(seen).T @ standardised(codes)).max(0, initial=0.0)
        return bool((strengths > 0.7).all())

    @cached_property
    def _outcomes(self) -> list[Glimpse]:
        """What one step leads to, from one state and with different random numbers."""
        experiments, episode = self._experiments, self._experiments.episode(0)
        at, outcomes = min(2, len(episode.actions) - 1), []
        experiments.go_to(episode, at)
        saved = experiments.runner.save()
        for luck in range(_LUCKS if not self._census.is_slow else _LUCKS // 4):
            experiments.runner.load(saved)
            experiments.runner.reseed(luck)
            experiments.step(episode.actions[at])
            outcomes.append(self._census.glimpse())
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
    def _taken(self) -> set[int]:
        """The observation's components that only repeat some cell of a random field."""
        glimpses = self._census.glimpses
        seen = standardised(matrix_of([glimpse.seen for glimpse in glimpses]))
        cells = [standardised(codes_in(glimpses, path)[:, :256]) for path in self._census.onsets]
        return {
            int(index) for part in cells for index in np.flatnonzero(((part.T @ seen) ** 2 > 0.999).any(0))
        }
