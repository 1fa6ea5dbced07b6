"""The survey's last checks, which catch what its experiments on single fields have missed."""

from collections import defaultdict
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import numbers_in
from mctsplan.adapters.gymnasium.futures.detect.census import Census, matrix_of
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.conditioning import standardised
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.python_state.digests import digest

_CHECKS, _TWINS, _STEPS = 64, 8, 32


def require_calibrated(census: Census, futures: Futures) -> None:
    """Refuse if an observation tells more of the next step in private episodes than after a redraw."""
    experiments, ground = census.experiments, census.experiments.runner
    count = _CHECKS // 4 if census.is_slow else _CHECKS
    for steps in (0, 3):
        rows: list[list[Any]] = []
        for _ in range(count):
            episode = experiments.play(steps, steps + 1)
            if len(episode.actions) > steps:
                roots = experiments.go_to(episode, steps)
                before = numbers_in(ground.seen())[:256]
                futures.redraw(roots, futures.read_known(roots), experiments.rng)
                results = episode.results[steps], experiments.step(episode.actions[steps])
                rows.append([before, *(np.concatenate([one.paid, one.seen[:256]]) for one in results)])
        if len(rows) < _CHECKS // 4:
            continue
        matrices = [matrix_of([row[part] for row in rows]) for part in range(3)]
        seen, real, redrawn = (standardised(matrix) * _is_spread(matrix) for matrix in matrices)
        if real.shape == redrawn.shape:
            strong, weak = (np.arctanh(np.abs(seen.T @ after).clip(max=0.95)) for after in (real, redrawn))
            if ((strong - weak) * redrawn.any(0) > 6 * np.sqrt(2 / len(rows))).any():
                raise CannotRedrawError(
                    futures.futures[0].path, "that would lose what observations have told of it"
                )


def _is_spread(matrix: Any) -> Any:
    return (matrix != np.median(matrix, 0)).sum(0) >= len(matrix) // 8


def hides_state_natively(census: Census) -> bool:
    """Whether episodes that start with equal fields and observations differ under the same actions and luck.

    Something in native code then sets them apart. If it keeps doing so while one action is held, it is taken
    for a generator, and refused.
    """
    if len({start.seen.tobytes() for start in census.starts}) > len(census.starts) / 2:
        return False
    experiments, plays = census.experiments, defaultdict(list)
    for index in range(_TWINS):
        seed = experiments.seed()
        experiments.start(seed)
        glimpse = census.glimpse()
        start = digest([glimpse.seen, *(glimpse.fields[path] for path in census.onsets)])
        for hold in (False, True):
            episode = experiments.play(0, _STEPS, hold=hold, seed=seed, luck=0)
            plays[start, hold].append(matrix_of([np.concatenate(result) for result in episode.results]))
        if index == 3 and len({one.tobytes() for group in plays.values() for one in group}) <= 2:
            return False
    differ = False
    for (_, hold), (first, *others) in plays.items():
        for other in others:
            steps, width = np.minimum(first.shape, other.shape)
            gaps = first[:steps, :width] - other[:steps, :width]
            differ |= bool(gaps.any())
            if hold and np.diff(gaps, axis=0).any(1).sum() >= 5:
                raise CannotRedrawError((), "it is a generator or a series inside native code")
    return differ
