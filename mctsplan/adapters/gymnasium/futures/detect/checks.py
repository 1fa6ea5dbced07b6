"""The survey's checks of whole episodes, which catch what the experiments on single fields miss."""

from collections import defaultdict
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import numbers_in
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.redraw.futures import Futures
from mctsplan.adapters.gymnasium.futures.statistics import matrix_of, standardised
from mctsplan.adapters.python_state.digests import digest

_CHECKS, _STARTS, _STEPS = 64, 8, 32


def require_calibrated(baseline: Baseline, futures: Futures) -> None:
    """Refuse a redraw after which an observation predicts the next step less well than it really does."""
    experiments, runner = baseline.experiments, baseline.experiments.runner
    count = _CHECKS // 4 if baseline.is_slow else _CHECKS
    for steps in (0, 3):
        rows: list[list[Any]] = []
        for _ in range(count):
            episode = experiments.play(steps, steps + 1)
            if len(episode.actions) > steps:
                roots = experiments.go_to(episode, steps)
                before = numbers_in(runner.seen())[:256]
                futures.redraw(roots, futures.read_known(roots), experiments.rng)
                results = episode.results[steps], experiments.step(episode.actions[steps])
                rows.append([before, *(np.concatenate([one.rewards, one.seen[:256]]) for one in results)])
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
    """For each column, whether enough values differ from its median for a correlation to be trusted."""
    return (matrix != np.median(matrix, 0)).sum(0) >= len(matrix) // 8


def hides_state_natively(baseline: Baseline) -> bool:
    """Whether episodes with equal fields, observations, actions and random streams still differ.

    If so, native code holds hidden state. If the difference keeps changing while one action is repeated, that
    state is taken for a generator, and refused.
    """
    if len({start.seen.tobytes() for start in baseline.starts}) > len(baseline.starts) / 2:
        return False
    experiments, plays = baseline.experiments, defaultdict(list)
    for index in range(_STARTS):
        seed = experiments.seed()
        experiments.start(seed)
        reading = baseline.reading()
        start = digest([reading.seen, *(reading.fields[path] for path in baseline.onsets)])
        for hold in (False, True):
            episode = experiments.play(0, _STEPS, hold=hold, seed=seed, stream=0)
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
