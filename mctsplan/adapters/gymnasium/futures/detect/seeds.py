"""Whether a hidden number is a seed, or a draw that is made one step before it is used."""

from itertools import pairwise
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import codes_of, numbers_in
from mctsplan.adapters.gymnasium.futures.detect.baseline import Baseline, codes_in
from mctsplan.adapters.gymnasium.futures.episodes import FAILED, Episode, setting
from mctsplan.adapters.gymnasium.futures.fields import equal, read
from mctsplan.adapters.gymnasium.futures.statistics import Matrix, informative, matrix_of
from mctsplan.adapters.python_state.generator_paths import Path

_STEPS, _TRIALS, _STATES, _DRAWS = 48, 4, 12, 512
_WIDE = 30_000
"""A whole number with a wider range than this is nearly always a seed."""


def is_seed(baseline: Baseline, path: Path) -> bool:
    """Whether adding 1 to the field gives a wholly different episode, as no quantity or position would."""
    values = [start.fields[path] for start in baseline.starts]
    if all(isinstance(value, np.random.SeedSequence) for value in values):
        return True
    is_whole = all(
        isinstance(one, int) or (np.asarray(one).dtype.kind in "iu" and np.size(one) <= 4) for one in values
    )
    if not is_whole or len({np.shape(value) for value in values}) > 1:
        return False
    codes = codes_in(baseline.starts, path)
    if len(np.unique(codes, axis=0)) < 0.75 * len(codes):
        return False
    sizes = (len(value) for value in baseline.starts[0].fields.values() if np.ndim(value))
    is_wide = np.ptp(codes) > _WIDE
    if codes.min() >= 0 and any(codes.max() < size <= 4 * codes.max() for size in sizes):
        return False  # an index into a table
    if not is_wide and np.ndim(values[0]):
        return False  # a position
    near = far = distant = 0.0
    kinds = 0
    for trial in range(_TRIALS):
        episode = baseline.experiments.play(trial, _STEPS, hold=not is_wide)
        own = read(baseline.experiments.go_to(episode, 0), path)
        gaps = _gaps(baseline, episode, path, own + 1)
        beyond = gaps if is_wide else _gaps(baseline, episode, path, own + 2**24)
        if gaps is None or beyond is None:
            return False
        distant += np.abs(beyond).sum()
        others = _gaps(baseline, episode, path, values[trial])
        near, far = near + np.abs(gaps).sum(), far + (0.0 if others is None else np.abs(others).sum())
        kinds = max(kinds, int(np.diff(gaps, axis=0).any(1).sum()))
    if is_wide:
        return bool(near > 0.3 * far and near > 0)
    return bool(kinds >= 5 and near > 0.6 * far and 0.5 * near < distant < 2 * near)


def _gaps(baseline: Baseline, episode: Episode, path: Path, value: Any) -> Any:
    """By how much each step's results differ if the field has `value`; `None` if that fails."""
    try:
        results = list(baseline.experiments.replay(episode, setting(path, value)))
    except Exception:
        return None
    if not results or results[-1].rewards[0] == FAILED:
        return None
    pairs = zip(results, episode.results, strict=False)
    rows = [np.concatenate([result.rewards, result.seen]) for pair in pairs for result in pair]
    matrix = matrix_of(rows)
    return matrix[::2] - matrix[1::2]


def next_draws(baseline: Baseline, path: Path) -> list[Any]:
    """Values of the field, if each step draws it for the next step regardless of the state; else none."""
    pairs = [pair for play in baseline.plays for pair in pairwise(play)]
    changes = [not equal(before.fields[path], after.fields[path]) for before, after in pairs]
    if len(pairs) < 8 or np.mean(changes) < 0.1:
        return []
    experiments, runner, origins = baseline.experiments, baseline.experiments.runner, []
    for index in range(_STATES):
        episode = experiments.episode(index % _TRIALS)
        at = 3 * index % max(len(episode.actions) - 1, 1)
        experiments.go_to(episode, at)
        origins.append((runner.save(), episode.actions[at]))

    def drawn(origin: tuple[Any, Any], stream: int) -> Any:
        runner.load(origin[0])
        runner.reseed(stream)
        experiments.step(origin[1])
        return read(runner.roots(), path)

    for stream in range(_STATES):
        first = drawn(origins[0], stream)
        if not all(equal(first, drawn(origin, stream)) for origin in origins[1:]):
            return []
    values, observations = [], []
    for stream in range(_STATES if baseline.is_slow else _DRAWS):
        values.append(drawn(origins[0], stream))
        observations.append(numbers_in(runner.seen()))
    codes = matrix_of([codes_of(value).ravel() for value in values])
    return values if np.ptp(codes, axis=0).any() and not _tells_of(matrix_of(observations), codes) else []


def _tells_of(seen: Matrix, codes: Matrix) -> bool:
    """Whether the observation that comes with a draw depends on it, which makes the draw present state."""
    seen = seen[:, np.ptp(seen, axis=0) > 0][:, :256]
    values, kinds = np.unique(codes, axis=0, return_inverse=True)
    if len(values) > len(codes) - 8:
        return bool(informative(seen, np.hstack([codes, np.abs(codes - codes.mean(0))])))
    pairs = (len(np.unique(np.column_stack([kinds, component]), axis=0)) for component in seen.T)
    is_function = any(count == len(values) for count in pairs)
    indicators = kinds.reshape(-1, 1) == np.arange(min(len(values), 16))
    return is_function or bool(informative(seen, np.hstack([codes, indicators])))
